//! The result for one word, or for the whole message.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Example;

/// Ordered by how much attention it deserves, most first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A real change, above the floor.
    Drifted,
    /// A real change, within ordinary variation.
    Minor,
    /// No evidence of change.
    Stable,
    /// Too few distinct uses on either side.
    #[default]
    Insufficient,
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Drifted => "drifted",
            Self::Minor => "minor",
            Self::Stable => "stable",
            Self::Insufficient => "insufficient",
        }
    }
}

/// Scores are `None` exactly when the status is `insufficient`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SubjectResult {
    /// Empty for the whole message.
    pub word: String,
    pub status: Status,
    pub discovered: bool,
    pub reference_uses: usize,
    pub current_uses: usize,
    /// Where the sample begins, if a rare word reached back before the window.
    pub since: Option<Timestamp>,
    /// The share of uses that moved.
    pub shift: Option<f64>,
    /// The share of uses unlike any in the baseline.
    pub novelty: Option<f64>,
    /// Standard errors. Half of one comes off an effect before it meets its floor.
    pub shift_error: Option<f64>,
    pub novelty_error: Option<f64>,
    pub floors: Floors,
    pub p_value: Option<f64>,
    pub q_value: Option<f64>,
    /// Whether the verdict had to bring the two sides to like lengths.
    pub length_matched: bool,
    pub frequency: Frequency,
    pub distances: Option<Distances>,
    /// The groups that grew, most grown first, and then those that shrank.
    pub senses: Vec<Sense>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl SubjectResult {
    /// The larger effect as a multiple of its floor, after the margin for error. At 1 or more a
    /// real change is `drifted`.
    pub fn severity(&self) -> f64 {
        let over = |effect: Option<f64>, error: Option<f64>, floor: f64| {
            (effect.unwrap_or(0.0) - error.unwrap_or(0.0) / 2.0).max(0.0) / floor.max(f64::EPSILON)
        };
        let shift = over(self.shift, self.shift_error, self.floors.shift);
        shift.max(over(self.novelty, self.novelty_error, self.floors.novelty))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Floors {
    pub shift: f64,
    pub novelty: f64,
    pub source: FloorSource,
}

impl Default for Floors {
    fn default() -> Self {
        Self { shift: 0.3, novelty: 0.1, source: FloorSource::Fixed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FloorSource {
    Fixed,
    Learned,
    Configured,
}

/// The share of messages that hold the word. `None` where there were no messages to look in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frequency {
    pub reference_share: Option<f64>,
    pub current_share: Option<f64>,
}

/// `docs/methods.md` defines each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distances {
    pub kmeans_jsd: f64,
    pub mmd: f64,
    pub ks: f64,
    pub mean_cosine: f64,
    pub mean_euclidean: f64,
    pub hausdorff: f64,
    pub kmeans_cosine: f64,
    pub kmeans_euclidean: f64,
    pub mean_pairwise: f64,
}

impl Distances {
    pub fn named(&self) -> [(&'static str, f64); 9] {
        [
            ("kmeans_jsd", self.kmeans_jsd),
            ("mmd", self.mmd),
            ("ks", self.ks),
            ("mean_cosine", self.mean_cosine),
            ("mean_euclidean", self.mean_euclidean),
            ("hausdorff", self.hausdorff),
            ("kmeans_cosine", self.kmeans_cosine),
            ("kmeans_euclidean", self.kmeans_euclidean),
            ("mean_pairwise", self.mean_pairwise),
        ]
    }
}

/// A group of like uses whose share changed. For whole messages, a topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sense {
    pub reference_share: f64,
    pub current_share: f64,
    pub keywords: Vec<String>,
    pub current_examples: Vec<Example>,
    pub reference_examples: Vec<Example>,
}

impl Sense {
    pub fn grew(&self) -> bool {
        self.current_share > self.reference_share
    }
}

/// The samples behind a verdict, for the page's map and its download.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub reference_map: Vec<MapPoint>,
    pub current_map: Vec<MapPoint>,
    /// The window's uses, most changed first. Empty when examples are turned off.
    pub uses: Vec<SampledUse>,
}

/// A use on the two principal axes of both samples, within -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MapPoint {
    pub x: f32,
    pub y: f32,
    /// An index into the subject's senses.
    pub sense: Option<usize>,
}

/// A line of the download.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SampledUse {
    pub text: String,
    /// Where the word is in `text`, in characters.
    pub start: Option<usize>,
    pub end: Option<usize>,
    pub time: Option<Timestamp>,
    /// How much nearer it is to the window's uses than to the baseline's.
    pub change: f32,
    pub sense: Option<usize>,
}
