//! The words that tell a group of uses from the others.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    drift::likelihood_ratio,
    text::{NEIGHBOURHOOD, Tokens, is_function_word},
    window::Use,
};

const KEYWORDS: usize = 5;
/// A word of one message says nothing about a group, and could be a secret.
const FEWEST_USES: usize = 2;

pub(super) struct Keywords {
    /// The distinct content words near each use.
    terms: Vec<Vec<String>>,
    uses_with: FxHashMap<String, usize>,
}

impl Keywords {
    pub fn new<'a>(uses: impl Iterator<Item = &'a Use>) -> Self {
        let terms = uses.map(nearby_terms).collect_vec();
        let mut uses_with = FxHashMap::default();
        terms.iter().flatten().for_each(|term| *uses_with.entry(term.clone()).or_default() += 1);
        Self { terms, uses_with }
    }

    /// Most telling first. `members` index the uses that this was made from.
    pub fn of(&self, members: &[usize]) -> Vec<String> {
        let inside = members.iter().flat_map(|&member| &self.terms[member]).counts();
        let others = self.terms.len() - members.len();
        let weigh = |(term, count): (&String, usize)| {
            let evidence =
                likelihood_ratio((count, members.len()), (self.uses_with[term] - count, others));
            (count >= FEWEST_USES && evidence > 0.0).then(|| (evidence, term.clone()))
        };
        let telling = inside
            .into_iter()
            .filter_map(weigh)
            .sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        telling.take(KEYWORDS).map(|(_, term)| term).collect()
    }
}

fn nearby_terms(kept: &Use) -> Vec<String> {
    let tokens = Tokens::of(&kept.text);
    let word = kept.span().unwrap_or_default();
    let near = kept.span().map_or(0..kept.text.len(), |span| neighbourhood(&tokens, &span));
    let terms = tokens.terms().filter(|term| near.contains(&term.span.start));
    let beside = terms.filter(|term| term.span.end <= word.start || term.span.start >= word.end);
    let content =
        beside.map(|term| term.folded).filter(|term| term.len() > 1 && !is_function_word(term));
    content.unique().map(String::from).collect()
}

fn neighbourhood(tokens: &Tokens, span: &Range<usize>) -> Range<usize> {
    let own = tokens.within(span);
    let start_of = |index| tokens.get(index).map_or(usize::MAX, |token| token.span.start);
    start_of(own.start.saturating_sub(NEIGHBOURHOOD))..start_of(own.end + NEIGHBOURHOOD)
}
