//! A subject's sampled messages as JSON Lines, for labelling and retraining.

use serde::Serialize;

use super::history::{Entry, History};
use crate::{
    result::{SampledUse, SubjectResult},
    text::json_for_terminal,
};

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    sampled: &'a SampledUse,
    word: Option<&'a str>,
    window: &'a str,
}

/// Most changed first.
pub fn uses(subject: &SubjectResult) -> &[SampledUse] {
    subject.evidence.as_ref().map_or(&[], |evidence| &evidence.uses)
}

pub fn json_lines(history: &History, entry: Entry) -> anyhow::Result<String> {
    let word = Some(entry.subject.word.as_str()).filter(|word| !word.is_empty());
    let window = &history.windows[entry.at].window.name;
    let line = |sampled| Ok(json_for_terminal(&Line { sampled, word, window })? + "\n");
    uses(entry.subject).iter().map(line).collect()
}

pub fn file_name(history: &History, entry: Entry) -> String {
    let stem = match entry.subject.word.as_str() {
        "" => "messages".into(),
        word => word.replace(|c: char| !c.is_alphanumeric(), "_"),
    };
    format!("{stem}-{}.jsonl", history.key(entry.at))
}
