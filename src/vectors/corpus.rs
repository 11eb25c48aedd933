//! A corpus in memory, at four bytes a word. A message is a sentence.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::casing::Casing;
use crate::text::Tokens;

/// Anything longer is encoded data, not a word.
const MAX_WORD_BYTES: usize = 100;
/// A longer sentence is trained in pieces, so that threads can share it.
const MAX_PIECE_WORDS: usize = 1000;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Sentences")]
pub struct SentenceFilter {
    /// Leave out sentences with fewer words
    #[arg(long, value_name = "N")]
    pub min_length: Option<usize>,
    /// Leave out sentences with more words
    #[arg(long, value_name = "N")]
    pub max_length: Option<usize>,
    /// Keep sentences whose words repeat an earlier one's
    #[arg(long)]
    pub keep_duplicates: bool,
}

impl SentenceFilter {
    fn admits(&self, words: usize) -> bool {
        (self.min_length.unwrap_or(1).max(1)..=self.max_length.unwrap_or(usize::MAX))
            .contains(&words)
    }
}

/// How many sentences were left out, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    pub duplicates: u64,
    pub wrong_length: u64,
}

/// Sentences of word numbers, stored end to end.
#[derive(Default)]
struct Sentences {
    words: Vec<u32>,
    ends: Vec<usize>,
}

impl Sentences {
    fn push(&mut self, sentence: &[u32]) {
        self.words.extend_from_slice(sentence);
        self.ends.push(self.words.len());
    }

    fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let starts = [0].iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.words[start..end])
    }
}

#[derive(Default)]
pub struct CorpusBuilder {
    filter: SentenceFilter,
    /// Folded words, except that one with a capital `I` is as written until the language is known.
    spellings: HashMap<String, u32>,
    periods: BTreeMap<i64, Sentences>,
    seen: HashSet<u128>,
    dropped: Dropped,
    tokens: Tokens,
}

impl CorpusBuilder {
    pub fn new(filter: SentenceFilter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Adds a sentence to a period. Only a repeat within one period is a duplicate.
    pub fn add(&mut self, period: i64, text: &str) {
        self.tokens.read(text);
        let terms =
            self.tokens.terms().filter(|term| term.folded.len() <= MAX_WORD_BYTES).collect_vec();
        if !self.filter.admits(terms.len()) {
            self.dropped.wrong_length += 1;
            return;
        }
        if !self.filter.keep_duplicates {
            let folded =
                terms.iter().map(|term| term.folded).collect_vec().join(" ").replace('ı', "i");
            if !self.seen.insert(xxh3_128_with_seed(folded.as_bytes(), period as u64)) {
                self.dropped.duplicates += 1;
                return;
            }
        }
        let mut sentence = Vec::with_capacity(terms.len());
        for term in terms {
            let written = &text[term.span];
            let spelling = if written.contains('I') { written } else { term.folded };
            sentence.push(self.spellings.get(spelling).copied().unwrap_or_else(|| {
                let number = self.spellings.len() as u32;
                self.spellings.insert(spelling.to_owned(), number);
                number
            }));
        }
        self.periods.entry(period).or_default().push(&sentence);
    }

    pub fn finish(self) -> Corpus {
        let Self { spellings, mut periods, dropped, .. } = self;
        let uses = count(periods.values().flat_map(Sentences::iter), spellings.len());
        let casing = Casing::of(spellings.keys().map(String::as_str));
        let by_word = (spellings.into_iter())
            .map(|(spelling, number)| (casing.fold(&spelling), number as usize))
            .into_group_map();
        let total = |numbers: &[usize]| numbers.iter().map(|&number| uses[number]).sum::<u64>();
        let ranked = (by_word.into_iter())
            .map(|(word, numbers)| (Reverse(total(&numbers)), word, numbers))
            .sorted_unstable();

        let mut ranks = vec![0; uses.len()];
        let mut words = Vec::new();
        for (rank, (_, word, numbers)) in (0..).zip(ranked) {
            numbers.into_iter().for_each(|number| ranks[number] = rank);
            words.push(word);
        }
        for word in periods.values_mut().flat_map(|sentences| &mut sentences.words) {
            *word = ranks[*word as usize];
        }
        Corpus { words, periods, dropped }
    }
}

/// A word's number is its rank in the whole corpus, commonest first.
pub struct Corpus {
    words: Vec<String>,
    periods: BTreeMap<i64, Sentences>,
    dropped: Dropped,
}

impl Corpus {
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn dropped(&self) -> Dropped {
        self.dropped
    }

    pub fn sentences(&self) -> Vec<&[u32]> {
        self.periods.values().flat_map(Sentences::iter).collect()
    }

    /// Each period that has a sentence, earliest first.
    pub fn periods(&self) -> impl ExactSizeIterator<Item = (i64, Vec<&[u32]>)> {
        self.periods.iter().map(|(&period, sentences)| (period, sentences.iter().collect()))
    }
}

/// Some sentences of a corpus, with rare words removed and the others numbered without gaps. The
/// words keep the corpus's order.
pub struct TrainingSet<'a> {
    corpus: &'a Corpus,
    corpus_numbers: Vec<u32>,
    counts: Vec<u64>,
    sentences: Sentences,
}

impl<'a> TrainingSet<'a> {
    pub fn new(corpus: &'a Corpus, sentences: &[&[u32]], min_count: u64) -> Self {
        let mut set = Self {
            corpus,
            corpus_numbers: vec![],
            counts: vec![],
            sentences: Sentences::default(),
        };
        let mut own_numbers = vec![None; corpus.words.len()];
        for (number, uses) in (0..).zip(count(sentences.iter().copied(), corpus.words.len())) {
            if uses >= min_count {
                own_numbers[number as usize] = Some(set.len() as u32);
                set.corpus_numbers.push(number);
                set.counts.push(uses);
            }
        }
        let mut kept = Vec::new();
        for sentence in sentences {
            kept.clear();
            kept.extend(sentence.iter().filter_map(|&word| own_numbers[word as usize]));
            let pieces = kept.chunks(MAX_PIECE_WORDS).filter(|piece| piece.len() >= 2);
            pieces.for_each(|piece| set.sentences.push(piece));
        }
        set
    }

    /// The size of the vocabulary.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.corpus_numbers.iter().map(|&number| self.corpus.words[number as usize].as_str())
    }

    /// Each word's number in the corpus, ascending.
    pub fn corpus_numbers(&self) -> &[u32] {
        &self.corpus_numbers
    }

    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The sentences that still have two words.
    pub fn sentences(&self) -> impl Iterator<Item = &[u32]> {
        self.sentences.iter()
    }
}

fn count<'a>(sentences: impl Iterator<Item = &'a [u32]>, words: usize) -> Vec<u64> {
    let mut counts = vec![0; words];
    sentences.flatten().for_each(|&word| counts[word as usize] += 1);
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corpus(filter: SentenceFilter, sentences: &[(i64, &str)]) -> Corpus {
        let mut builder = CorpusBuilder::new(filter);
        sentences.iter().for_each(|&(period, text)| builder.add(period, text));
        builder.finish()
    }

    #[test]
    fn a_repeat_is_dropped_within_a_period_whatever_its_case_and_numbers() {
        let sentences = [(0, "Order 12 is late."), (0, "ORDER 97 IS LATE"), (1, "order is late")];
        let deduplicated = corpus(SentenceFilter::default(), &sentences);
        assert_eq!(deduplicated.sentences().len(), 2);
        assert_eq!(deduplicated.dropped(), Dropped { duplicates: 1, wrong_length: 0 });
        let keep = SentenceFilter { keep_duplicates: true, ..SentenceFilter::default() };
        assert_eq!(corpus(keep, &sentences).sentences().len(), 3);
    }

    #[test]
    fn length_limits_are_inclusive() {
        let filter =
            SentenceFilter { min_length: Some(2), max_length: Some(3), keep_duplicates: false };
        let corpus = corpus(filter, &[(0, "a"), (0, "b c"), (0, "d e f"), (0, "g h i j")]);
        assert_eq!(corpus.words(), ["b", "c", "d", "e", "f"]);
    }

    #[test]
    fn capital_i_follows_the_language_of_the_corpus() {
        let words = |text| corpus(SentenceFilter::default(), &[(0, text)]).words;
        assert_eq!(words("Işık ışık IŞIK İzmir izmir"), ["ışık", "izmir"]);
        assert_eq!(words("It it IT I"), ["it", "i"]);
    }

    #[test]
    fn a_training_set_closes_the_gaps_that_rare_words_leave() {
        let corpus =
            corpus(SentenceFilter::default(), &[(0, "b rare a b"), (0, "a odd"), (0, "b a")]);
        let set = TrainingSet::new(&corpus, &corpus.sentences(), 2);
        assert_eq!(set.words().collect_vec(), ["a", "b"]);
        assert_eq!(set.sentences().collect_vec(), [&[1, 0, 1][..], &[1, 0]]);
    }
}
