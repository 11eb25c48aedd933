//! Words that are frequent now, and absent or nearly so from the baseline.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Monitor, names_with_digits_in};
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
        let names_with_digits = names_with_digits_in(messages);
        let new = new_terms(&self.vocabulary, current)
            .chain(new_terms(&self.names_with_digits, &names_with_digits))
            .sorted_by_key(|new| (Reverse(new.now), new.term));
        let count = new.len();
        let (shown, words): (Vec<_>, Vec<Word>) =
            new.filter_map(|new| Some((new, new.term.parse::<Word>().ok()?))).take(SHOWN).unzip();
        let describe = |(new, draw): (&Counted, Draw)| {
            let written = draw.uses.first().and_then(|kept| kept.text.get(kept.span()?));
            NewWord {
                word: new.term.into(),
                messages: new.now as u64,
                reference_messages: new.before as u64,
                pieces: self.vectors.encoder().count_pieces(written.unwrap_or(new.term)).total,
                examples: draw
                    .uses
                    .iter()
                    .filter_map(|kept| self.settings.examples.excerpt(kept))
                    .collect(),
            }
        };
        (count, shown.iter().zip(messages.draw_words(&words, EXAMPLES)).map(describe).collect())
    }
}

/// A term, and how many messages hold it on each side.
#[derive(Clone, Copy)]
struct Counted<'a> {
    term: &'a str,
    before: usize,
    now: usize,
}

fn new_terms<'a>(
    reference: &Vocabulary,
    current: &'a Vocabulary,
) -> impl Iterator<Item = Counted<'a>> {
    let counted = |(term, now)| Counted { term, before: reference.messages_with(term), now };
    current.terms().map(counted).filter(|&Counted { before, now, .. }| {
        let grown_share = GROWTH * (before + 1) as f64 / reference.messages() as f64;
        now >= FEWEST_MESSAGES
            && before < COMMON_ENOUGH_TO_NAME
            && now as f64 / current.messages() as f64 >= SMALLEST_SHARE.max(grown_share)
    })
}
