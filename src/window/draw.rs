//! A subject's uses, taken out of a sample to be compared.

use rustc_hash::FxHashSet;

use super::{Sample, Tally, Use};
use crate::text::{Finder, Tokens, Word};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draw {
    /// Distinct, lowest rank first.
    pub uses: Vec<Use>,
    /// The share of messages that hold the subject.
    pub share: Option<f64>,
    /// About how many times each use was sent.
    pub repetition: f64,
}

impl Draw {
    /// Up to `limit` uses of a subject that was looked for in `searched` messages.
    pub fn from_tally(tally: &Tally, searched: u64, limit: usize) -> Self {
        Self {
            uses: tally.sample.iter().take(limit).cloned().collect(),
            share: (searched > 0).then(|| tally.messages as f64 / searched as f64),
            repetition: tally.sample.repetition(tally.messages),
        }
    }
}

/// A sample of whole messages, in which any word can be looked up after the fact.
#[derive(Clone, Copy, Debug)]
pub struct Messages<'a> {
    pub sample: &'a Sample,
    /// How many messages it was drawn from.
    pub total: u64,
    /// Whether to read only as much of each as a pane keeps.
    pub openings_only: bool,
}

impl<'a> Messages<'a> {
    pub fn openings(self) -> Self {
        Self { openings_only: true, ..self }
    }

    pub fn texts(self) -> impl Iterator<Item = (&'a Use, &'a str)> {
        self.sample.iter().map(move |message| match self.openings_only {
            true => (message, message.opening()),
            false => (message, &*message.text),
        })
    }

    /// Up to `limit` whole messages, as uses of the whole-message subject.
    pub fn draw_whole(self, limit: usize) -> Draw {
        let opening =
            |message: &Use| Use::new(message.rank, message.key, &message.text, None, message.time);
        Draw {
            uses: self.sample.iter().take(limit).map(opening).collect(),
            share: (self.total > 0).then_some(1.0),
            repetition: self.sample.repetition(self.total),
        }
    }

    /// Up to `limit` uses of each word. A use inherits its message's rank, which already reflects
    /// how often that was sent.
    pub fn draw_words(self, words: &[Word], limit: usize) -> Vec<Draw> {
        #[derive(Clone, Default)]
        struct Search {
            uses: Vec<Use>,
            keys: FxHashSet<u64>,
            messages: usize,
            messages_drawn_from: usize,
        }
        if words.is_empty() {
            return Vec::new();
        }
        let finder = Finder::new(words);
        let (mut tokens, mut found) = (Tokens::default(), Vec::new());
        let mut searches = vec![Search::default(); words.len()];
        for (message, text) in self.texts() {
            tokens.read(text);
            finder.find(text, &tokens, &mut found);
            for hit in found.drain(..) {
                let search = &mut searches[hit.word];
                search.messages += 1;
                if search.uses.len() < limit {
                    search.messages_drawn_from += 1;
                    if search.keys.insert(hit.key) {
                        search.uses.push(Use::new(
                            message.rank,
                            hit.key,
                            text,
                            Some(hit.span),
                            message.time,
                        ));
                    }
                }
            }
        }
        let repetition = self.sample.repetition(self.total);
        let draw = |search: Search| Draw {
            share: (!self.sample.is_empty())
                .then(|| search.messages as f64 / self.sample.len() as f64),
            repetition: repetition * search.messages_drawn_from as f64
                / search.uses.len().max(1) as f64,
            uses: search.uses,
        };
        searches.into_iter().map(draw).collect()
    }
}
