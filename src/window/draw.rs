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
    pub fn from_tally(tally: &Tally, share: Option<f64>, limit: usize) -> Self {
        Self {
            uses: tally.sample.iter().take(limit).cloned().collect(),
            share,
            repetition: tally.sample.repetition(tally.messages),
        }
    }
}

/// `None` if no message was searched.
pub fn share(found: u64, searched: u64) -> Option<f64> {
    (searched > 0).then(|| found as f64 / searched as f64)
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
    /// how often that was sent. Shares are of the distinct messages.
    pub fn draw_words(self, words: &[Word], limit: usize) -> Vec<Draw> {
        self.draw_words_weighted(words, limit, std::iter::repeat(1))
    }

    /// The same, with each message in turn counting by its weight towards the shares.
    pub fn draw_words_weighted(
        self,
        words: &[Word],
        limit: usize,
        weights: impl Iterator<Item = u64>,
    ) -> Vec<Draw> {
        #[derive(Clone, Default)]
        struct Search {
            uses: Vec<Use>,
            keys: FxHashSet<u64>,
            weight: u64,
            messages_drawn_from: usize,
        }
        if words.is_empty() {
            return Vec::new();
        }
        let finder = Finder::new(words);
        let (mut tokens, mut found) = (Tokens::default(), Vec::new());
        let mut searches = vec![Search::default(); words.len()];
        let mut total_weight = 0;
        for ((message, text), weight) in self.texts().zip(weights) {
            total_weight += weight;
            tokens.read(text);
            finder.find(text, &tokens, &mut found);
            for hit in found.drain(..) {
                let search = &mut searches[hit.word];
                search.weight += weight;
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
            share: share(search.weight, total_weight),
            repetition: repetition * search.messages_drawn_from as f64
                / search.uses.len().max(1) as f64,
            uses: search.uses,
        };
        searches.into_iter().map(draw).collect()
    }
}
