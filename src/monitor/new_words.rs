//! Words that are frequent now, and absent or nearly so from the baseline.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Monitor;
use crate::{
    baseline::COMMON_ENOUGH_TO_NAME,
    result::NewWord,
    text::{Vocabulary, Word},
    window::{Draw, Messages},
};

const SHOWN: usize = 50;
const EXAMPLES: usize = 3;
const FEWEST_MESSAGES: usize = 10;
const SMALLEST_SHARE: f64 = 0.001;
/// Times as frequent as in the baseline, with that given one message more than it has.
const GROWTH: f64 = 10.0;

impl Monitor {
    /// How many there are, and the most frequent of them.
    pub(super) fn new_words(
        &self,
        messages: Messages,
        current: &Vocabulary,
    ) -> (usize, Vec<NewWord>) {
        let reference = &self.vocabulary;
        let is_new = |&(term, now): &(&str, usize)| {
            let share = now as f64 / current.messages() as f64;
            let before = reference.messages_with(term);
            now >= FEWEST_MESSAGES
                && before < COMMON_ENOUGH_TO_NAME
                && share
                    >= SMALLEST_SHARE
                        .max(GROWTH * (before + 1) as f64 / reference.messages() as f64)
        };
        let new = current.terms().filter(is_new).sorted_by_key(|&(term, now)| (Reverse(now), term));
        let count = new.len();
        let shown: Vec<Word> = new.filter_map(|(term, _)| term.parse().ok()).take(SHOWN).collect();
        let describe = |(word, draw): (&Word, Draw)| {
            let written = draw.uses.first().and_then(|kept| kept.text.get(kept.span()?));
            NewWord {
                word: word.name().into(),
                messages: current.messages_with(word.name()) as u64,
                reference_messages: reference.messages_with(word.name()) as u64,
                pieces: self.vectors.encoder().count_pieces(written.unwrap_or(word.name())).total,
                examples: draw
                    .uses
                    .iter()
                    .filter_map(|kept| self.settings.examples.excerpt(kept))
                    .collect(),
            }
        };
        (count, shown.iter().zip(messages.draw_words(&shown, EXAMPLES)).map(describe).collect())
    }
}
