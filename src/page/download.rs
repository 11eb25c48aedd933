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
    subject.evidence().map_or(&[], |evidence| &evidence.uses)
}

pub fn json_lines(history: &History, entry: Entry) -> anyhow::Result<String> {
    let word = entry.word();
    let window = &history.windows[entry.at].window.name;
    let line = |sampled| Ok(json_for_terminal(&Line { sampled, word, window })? + "\n");
    uses(entry.result).iter().map(line).collect()
}

pub fn file_name(history: &History, entry: Entry) -> String {
    let stem = match entry.word() {
        None => "messages".into(),
        Some(word) => word.replace(|c: char| !c.is_alphanumeric(), "_"),
    };
    format!("{stem}-{}.jsonl", history.key(entry.at))
}
