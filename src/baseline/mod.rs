//! The training text that windows are compared with.

mod builder;
mod file;
mod pick;
mod sendings;

use std::{collections::BTreeMap, sync::Arc};

pub use builder::{BaselineBuilder, KEPT_PERIODS};
pub use file::{BaselineError, is_baseline};
use half::f16;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    encoder::ModelIdentity,
    result::BaselineInfo,
    text::{SubjectId, Watchlist, Word},
    window::{Draw, Messages, Sample, Span, Tally, share},
};

/// A word that nobody listed is named in metrics only if this many distinct training messages
/// hold it, so that no secret becomes a label.
pub const COMMON_ENOUGH_TO_NAME: usize = 20;

/// Half precision halves the memory, and moves a cosine by less than a millionth.
pub type Vector = Arc<[f16]>;

/// Vectors by a hash of the passage that they encode.
pub type Vectors = FxHashMap<u64, Vector>;

#[derive(Debug, PartialEq)]
pub struct Baseline {
    about: About,
    text: Sample,
    /// For each message of `text`, in proportion to how often it was sent.
    sendings: Vec<u64>,
    /// The words that were looked for in every training message, and not only in those kept.
    tallies: BTreeMap<SubjectId, Tally>,
    pub floors: Option<LearnedFloors>,
    /// A cache: anything missing is encoded from the text.
    pub vectors: Vectors,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct About {
    id: String,
    model: ModelIdentity,
    words: Watchlist,
    messages: u64,
    /// The length of all messages together.
    length_in_words: u64,
}

/// How much subjects varied from one training period to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedFloors {
    /// They hold for windows of this size only.
    pub window: Span,
    pub subjects: BTreeMap<SubjectId, LearnedFloor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedFloor {
    pub shift: f64,
    pub novelty: f64,
}

impl Baseline {
    pub fn model(&self) -> &ModelIdentity {
        &self.about.model
    }

    pub fn words(&self) -> &Watchlist {
        &self.about.words
    }

    pub fn info(&self) -> BaselineInfo {
        let About { id, model, messages, .. } = &self.about;
        BaselineInfo {
            id: id.clone(),
            model: model.name.clone(),
            revision: model.revision.clone(),
            layer: model.layer,
            context: model.context,
            messages: *messages,
        }
    }

    /// Mean words a message.
    pub fn message_length(&self) -> Option<f64> {
        let About { messages, length_in_words, .. } = self.about;
        (messages > 0).then(|| length_in_words as f64 / messages as f64)
    }

    pub fn messages(&self) -> Messages<'_> {
        Messages { sample: &self.text, total: self.about.messages, openings_only: false }
    }

    /// Up to `limit` uses of each word. Those that the baseline was not built for come from its text.
    pub fn draw_words(&self, words: &[Word], limit: usize) -> Vec<Draw> {
        let is_new = |word: &&Word| !self.tallies.contains_key(&word.id());
        let new: Vec<Word> = words.iter().filter(is_new).cloned().collect();
        let mut from_text = self
            .messages()
            .draw_words_weighted(&new, limit, self.sendings.iter().copied())
            .into_iter();
        let draw = |word: &Word| match self.tallies.get(&word.id()) {
            Some(tally) => {
                Draw::from_tally(tally, share(tally.messages, self.about.messages), limit)
            }
            None => from_text.next().unwrap_or_default(),
        };
        words.iter().map(draw).collect()
    }
}
