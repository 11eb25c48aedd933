//! A closed window: what gets scored.

use rustc_hash::FxHashMap;

use super::{Pane, Tally};
use crate::text::SubjectId;

/// One subject's part of a window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    pub tally: Tally,
    /// The number of messages that it was looked for in.
    pub searched: u64,
    /// Where the sample begins, if it reaches back before the window.
    pub since: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub name: String,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub messages: u64,
    /// The length of all messages together.
    pub words: u64,
    pub subjects: FxHashMap<SubjectId, Observed>,
}

impl Window {
    /// A window that is not cut by time, such as a file.
    pub fn untimed(name: String, pane: Pane) -> Self {
        let Pane { messages, words, tallies, .. } = pane;
        let observe = |(id, tally)| (id, Observed { tally, searched: messages, since: None });
        let subjects = tallies.into_iter().map(observe).collect();
        Self { name, start: None, end: None, messages, words, subjects }
    }
}
