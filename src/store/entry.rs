//! The changes that the log records. A window goes by the time at which it ends.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Json;
use crate::{
    engine::Position,
    result::{Measurement, WindowResult},
    text::SubjectId,
    window::{Pane, PaneIndex, Span, WindowSettings},
};

const DEFAULT_RESULTS_KEPT: i64 = 168;

/// Each takes effect at most once, however often and by whomever it is written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    Layout(Layout),
    /// The topics and patterns whose partitions have been given their starts.
    Subscription(Vec<String>),
    /// Partitions seen for the first time, and where reading them starts.
    Partitions(Vec<(PartitionId, Position)>),
    /// A topic that had another id before was made anew, and is read from its start.
    Topic(TopicId),
    Delta(Delta),
    /// This window closes, and with it the empty ones before it. `at` is the clock.
    Close {
        end: i64,
        at: i64,
    },
    /// `judge` stands for the baseline, words and settings that gave the score.
    Score {
        end: i64,
        judge: u64,
        subject: SubjectId,
        result: Json<Measurement>,
    },
    Verdict(Verdict),
    Skip {
        end: i64,
    },
    /// Results up to this window have reached the results topic.
    Announced {
        end: i64,
    },
}

impl Entry {
    pub(super) fn advances(&self) -> &[Advance] {
        match self {
            Self::Delta(delta) => &delta.advances,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TopicId {
    pub name: String,
    pub uuid: [i64; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PartitionId {
    pub topic: String,
    pub number: i32,
}

impl PartitionId {
    pub fn new(topic: &str, number: i32) -> Self {
        Self { topic: topic.to_owned(), number }
    }
}

impl fmt::Display for PartitionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.topic, self.number)
    }
}

/// The samples and counts of a stretch of input, with the offsets that it spans.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delta {
    /// The writer's [`Layout::sampling`].
    pub sampling: u64,
    pub advances: Vec<Advance>,
    pub panes: BTreeMap<PaneIndex, Pane>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advance {
    pub partition: PartitionId,
    /// The delta counts only if the ledger stands exactly here, so no message counts twice.
    pub from: i64,
    pub to: Position,
}

/// A window's whole result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub end: i64,
    pub result: Json<WindowResult>,
    pub quoting: Quoting,
    pub scoring_seconds: f64,
}

impl Verdict {
    /// A stricter `examples` setting also holds for the results made before it.
    pub fn quoting_at_most(&self, quoting: Quoting) -> Self {
        if self.quoting <= quoting {
            return self.clone();
        }
        let result = WindowResult::clone(&self.result.0).without_text().into();
        Self { result, quoting: Quoting::Nothing, ..*self }
    }
}

/// How much of the messages a result shows, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Quoting {
    Nothing,
    Masked,
    Raw,
}

/// The settings that the fold depends on. They are in the log, so that replicas agree on them
/// even in the middle of a rollout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Panes can be merged only if this is equal: it stands for their length and the seed.
    pub sampling: u64,
    pub(super) results_kept: usize,
    size: Span,
    every: Span,
    max_age: Option<Span>,
    min_uses: usize,
    max_uses: usize,
}

impl Layout {
    pub const MOST_RESULTS_KEPT: i64 = 2000;

    pub fn new(window: &WindowSettings, retention: Option<Span>) -> Self {
        let every = window.every();
        let kept = retention.map(|retention| retention.millis() / every.millis().max(1));
        Self {
            sampling: xxh3_64_with_seed(every.to_string().as_bytes(), window.hash_seed()),
            results_kept: kept.unwrap_or(DEFAULT_RESULTS_KEPT).max(1) as usize,
            size: window.size,
            every,
            max_age: window.max_age,
            min_uses: window.min_uses,
            max_uses: window.max_uses,
        }
    }

    pub(super) fn window_settings(&self) -> WindowSettings {
        let Self { size, every, max_age, min_uses, max_uses, .. } = *self;
        let (every, baseline_uses) = (Some(every), max_uses);
        WindowSettings { size, every, max_age, min_uses, max_uses, baseline_uses, ..<_>::default() }
    }
}
