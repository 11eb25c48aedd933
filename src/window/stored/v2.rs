//! Version 2, in which a word's use has its pattern, and messages have their requests.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::v1::{self, Use};
use crate::{
    requests::stored::{Requests, Stored},
    text::{Pattern, SubjectId, Tokens},
    time::Time,
};

/// Today's types.
mod live {
    pub(super) use crate::window::{Observed, Pane, Sample, Tally, Use, Window};
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    capacity: usize,
    highest_rank: u64,
    uses: Vec<(Use, Option<u32>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Tally {
    messages: u64,
    sample: Sample,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pane {
    messages: u64,
    words: u64,
    tallies: Vec<(u64, Tally)>,
    watched: Option<Vec<u64>>,
    requests: Option<Requests>,
}

#[derive(Serialize, Deserialize)]
struct Observed {
    tally: Tally,
    found: u64,
    searched: u64,
    since: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Window {
    name: String,
    start: Option<i64>,
    end: Option<i64>,
    messages: u64,
    words: u64,
    subjects: Vec<(u64, Observed)>,
    requests: Option<Requests>,
}

impl From<v1::Sample> for Sample {
    fn from(v1::Sample { capacity, highest_rank, uses }: v1::Sample) -> Self {
        let mut tokens = Tokens::default();
        let with_pattern = |old: Use| {
            let kept = live::Use::from(old);
            (Use::from(&kept), kept.span.map(|_| kept.pattern(&mut tokens).0))
        };
        Self { capacity, highest_rank, uses: uses.into_iter().map(with_pattern).collect() }
    }
}

impl From<v1::Tally> for Tally {
    fn from(old: v1::Tally) -> Self {
        Self { messages: old.messages, sample: old.sample.into() }
    }
}

impl From<v1::Pane> for Pane {
    fn from(v1::Pane { messages, words, tallies, watched }: v1::Pane) -> Self {
        let tallies = tallies.into_iter().map(|(id, tally)| (id, tally.into())).collect();
        Self { messages, words, tallies, watched, requests: None }
    }
}

impl From<v1::Window> for Window {
    fn from(v1::Window { name, start, end, messages, words, subjects }: v1::Window) -> Self {
        let subjects =
            subjects.into_iter().map(|(id, v1::Observed { tally, found, searched, since })| {
                (id, Observed { tally: tally.into(), found, searched, since })
            });
        Self { name, start, end, messages, words, subjects: subjects.collect(), requests: None }
    }
}

impl From<Use> for live::Use {
    fn from(Use { rank, key, text, span, time }: Use) -> Self {
        Self { rank, key, text, span, time: time.map(Time::from_millis) }
    }
}

impl From<&live::Use> for Use {
    fn from(kept: &live::Use) -> Self {
        let live::Use { rank, key, text, span, time } = kept.clone();
        Self { rank, key, text, span, time: time.map(Time::millis) }
    }
}

impl From<Sample> for live::Sample {
    fn from(Sample { capacity, highest_rank, uses }: Sample) -> Self {
        let uses = uses.into_iter().map(|(kept, pattern)| (kept.into(), pattern.map(Pattern)));
        Self::restore(capacity, highest_rank, uses)
    }
}

impl From<&live::Sample> for Sample {
    fn from(sample: &live::Sample) -> Self {
        let uses =
            sample.with_patterns().map(|(kept, pattern)| (kept.into(), pattern.map(|p| p.0)));
        Self {
            capacity: sample.capacity(),
            highest_rank: sample.highest_rank(),
            uses: uses.collect(),
        }
    }
}

impl From<Tally> for live::Tally {
    fn from(stored: Tally) -> Self {
        Self { messages: stored.messages, sample: stored.sample.into() }
    }
}

impl From<&live::Tally> for Tally {
    fn from(tally: &live::Tally) -> Self {
        Self { messages: tally.messages, sample: (&tally.sample).into() }
    }
}

impl From<Pane> for live::Pane {
    fn from(Pane { messages, words, tallies, watched, requests }: Pane) -> Self {
        Self {
            messages,
            words,
            tallies: tallies.into_iter().map(|(id, tally)| (SubjectId(id), tally.into())).collect(),
            requests: Stored::restore(requests),
            watched: watched.map(|ids| Arc::new(ids.into_iter().map(SubjectId).collect())),
        }
    }
}

impl From<&live::Pane> for Pane {
    fn from(pane: &live::Pane) -> Self {
        Self {
            messages: pane.messages,
            words: pane.words,
            tallies: pane.tallies().map(|(id, tally)| (id.0, tally.into())).collect(),
            requests: pane.requests.store(),
            watched: pane.watched.as_ref().map(|ids| ids.iter().map(|id| id.0).collect()),
        }
    }
}

impl From<Window> for live::Window {
    fn from(Window { name, start, end, messages, words, subjects, requests }: Window) -> Self {
        let subjects =
            subjects.into_iter().map(|(id, Observed { tally, found, searched, since })| {
                let since = since.map(Time::from_millis);
                (SubjectId(id), live::Observed { tally: tally.into(), found, searched, since })
            });
        let [start, end] = [start, end].map(|time| time.map(Time::from_millis));
        Self {
            name,
            start,
            end,
            messages,
            words,
            subjects: subjects.collect(),
            requests: Stored::restore(requests),
        }
    }
}

impl From<&live::Window> for Window {
    fn from(window: &live::Window) -> Self {
        let subjects = window.subjects.iter().map(|(id, observed)| {
            let live::Observed { ref tally, found, searched, since } = *observed;
            (
                id.0,
                Observed { tally: tally.into(), found, searched, since: since.map(Time::millis) },
            )
        });
        Self {
            name: window.name.clone(),
            start: window.start.map(Time::millis),
            end: window.end.map(Time::millis),
            messages: window.messages,
            words: window.words,
            requests: window.requests.store(),
            subjects: subjects.collect(),
        }
    }
}
