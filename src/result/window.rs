//! The result for one window.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    example::Example,
    scores::Sense,
    subject::{Status, SubjectResult},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindowResult {
    pub window: WindowInfo,
    pub baseline: BaselineInfo,
    pub settings: SettingsInfo,
    /// The arithmetic that the encoder used, such as `fp32`.
    pub precision: String,
    pub traffic: Traffic,
    /// The whole message as a subject.
    pub messages: SubjectResult,
    /// The listed words in their order, then the discovered ones, most changed first.
    pub words: Vec<SubjectResult>,
    /// How many words discovery screened, and so corrects for.
    pub screened_words: usize,
    /// How many new words there are; `new_words` holds the most frequent.
    pub new_word_count: usize,
    pub new_words: Vec<NewWord>,
}

impl WindowResult {
    pub fn subjects(&self) -> impl Iterator<Item = &SubjectResult> {
        [&self.messages].into_iter().chain(&self.words)
    }

    pub fn subjects_mut(&mut self) -> impl Iterator<Item = &mut SubjectResult> {
        [&mut self.messages].into_iter().chain(&mut self.words)
    }

    /// A window with no messages has no verdicts.
    pub fn is_empty(&self) -> bool {
        self.window.messages == 0
    }

    /// The gravest status of the whole message and the listed words. Discovered ones page nobody.
    pub fn status(&self) -> Status {
        let listed = self.subjects().filter(|result| !result.subject.is_discovered());
        listed.map(SubjectResult::status).min().unwrap_or(Status::Insufficient)
    }

    /// Whether the whole message or a listed word drifted.
    pub fn pages(&self) -> bool {
        self.status() == Status::Drifted
    }

    /// The public form: without the bulky samples behind the page's map and download.
    pub fn without_evidence(mut self) -> Self {
        self.subjects_mut().for_each(SubjectResult::drop_evidence);
        self
    }

    /// Without anything quoted from messages: examples, keywords and new words' spellings.
    pub fn without_text(self) -> Self {
        let mut result = self.without_evidence();
        let scored = result.subjects_mut().filter_map(SubjectResult::scores_mut);
        for sense in scored.flat_map(|scores| &mut scores.senses) {
            let (reference_share, current_share) = (sense.reference_share, sense.current_share);
            *sense = Sense { reference_share, current_share, ..Sense::default() };
        }
        result.new_words.clear();
        result
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindowInfo {
    /// A file's name, or `start/end`.
    pub name: String,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub messages: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BaselineInfo {
    /// A hash of the baseline's text and model.
    pub id: String,
    pub model: String,
    pub revision: Option<String>,
    pub layer: usize,
    pub context: usize,
    pub messages: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SettingsInfo {
    pub version: String,
    pub min_uses: usize,
    pub max_uses: usize,
    pub baseline_uses: usize,
    /// The q-value at or below which a change counts as real.
    pub significance: f64,
    pub discovery: bool,
}

/// Plain facts about the messages, now and in the baseline. `None` where there are no messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    /// Mean words a message.
    pub reference_length: Option<f64>,
    pub current_length: Option<f64>,
    /// The share of word pieces that the model's tokenizer does not know.
    pub reference_unknown_share: Option<f64>,
    pub current_unknown_share: Option<f64>,
}

/// Frequent now, and absent or nearly so from the baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewWord {
    pub word: String,
    /// Distinct messages that hold it, in the window's sample.
    pub messages: u64,
    pub reference_messages: u64,
    /// How many pieces the model cuts it into.
    pub pieces: usize,
    pub examples: Vec<Example>,
}
