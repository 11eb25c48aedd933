//! A subject's sampled messages as JSON Lines, for labelling and retraining.

use std::fmt::Write;

use serde::Serialize;

use super::history::{Entry, History};
use crate::result::{SampledUse, SubjectResult};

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
    let mut lines = String::new();
    for sampled in uses(entry.subject) {
        for c in serde_json::to_string(&Line { sampled, word, window })?.chars() {
            if acts_on_a_reader(c) {
                write!(lines, "\\u{:04x}", u32::from(c))?;
            } else {
                lines.push(c);
            }
        }
        lines.push('\n');
    }
    Ok(lines)
}

/// JSON allows these as they are, but terminals obey them and some readers split lines at them.
fn acts_on_a_reader(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn file_name(history: &History, entry: Entry) -> String {
    let stem = match entry.subject.word.as_str() {
        "" => "messages".into(),
        word => word.replace(|c: char| !c.is_alphanumeric(), "_"),
    };
    format!("{stem}-{}.jsonl", history.key(entry.at))
}
