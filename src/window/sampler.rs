//! The path of every message: find the words, hash, and count.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use itertools::Itertools;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Pane, Use, opening_of};
use crate::{
    details::Details,
    requests::{DEFAULT_INDEXED_IDS, RequestKey, Requests, id_hash},
    text::{Finder, Found, SubjectId, Tokens, Word},
    time::Time,
};

/// Whole messages kept for each pane, for discovery and new words.
const MESSAGE_SAMPLE: usize = 20_000;
pub const DEFAULT_SEED: u64 = u64::from_be_bytes(*b"lexdrift");

/// What tells one occurrence of a text from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Time(Time),
    /// How many messages came before it, where there are no times.
    Position(u64),
}

impl Moment {
    fn time(self) -> Option<Time> {
        match self {
            Self::Time(time) => Some(time),
            Self::Position(_) => None,
        }
    }
}

/// An occurrence's lottery ticket. A key that recurs draws more of them; a replay draws the same.
pub fn rank(key: u64, moment: Moment, seed: u64) -> u64 {
    let moment = match moment {
        Moment::Time(time) => time.millis().cast_unsigned(),
        Moment::Position(position) => position,
    };
    xxh3_64_with_seed(&(u128::from(key) << 64 | u128::from(moment)).to_le_bytes(), seed)
}

#[derive(Clone, Debug)]
pub struct Sampler {
    finder: Finder,
    ids: Vec<SubjectId>,
    watched: Arc<BTreeSet<SubjectId>>,
    max_uses: usize,
    max_messages: usize,
    indexed_ids: usize,
    seed: u64,
    tokens: Tokens,
    found: Vec<Found>,
}

impl Sampler {
    pub fn new(words: &[Word], max_uses: usize, seed: u64) -> Self {
        let ids = words.iter().map(Word::id).collect_vec();
        Self {
            finder: Finder::new(words),
            watched: Arc::new(ids.iter().copied().chain([SubjectId::MESSAGES]).collect()),
            ids,
            max_uses,
            max_messages: MESSAGE_SAMPLE,
            indexed_ids: DEFAULT_INDEXED_IDS,
            seed,
            tokens: Tokens::default(),
            found: Vec::new(),
        }
    }

    /// Keeps only as many whole messages as uses of a word, which is enough without discovery.
    pub(crate) fn without_discovery(self) -> Self {
        Self { max_messages: self.max_uses, ..self }
    }

    /// How many requests a pane or a window indexes for their labels.
    pub(crate) fn indexing(self, indexed_ids: usize) -> Self {
        Self { indexed_ids, ..self }
    }

    pub(crate) fn id_hash(&self, id: &str) -> u64 {
        id_hash(id, self.seed)
    }

    pub fn add(&mut self, pane: &mut Pane, text: &str, moment: Moment) {
        self.add_beyond(pane, None, text, moment);
    }

    /// Adds a message of a corpus, which may have no times.
    pub fn add_next(&mut self, pane: &mut Pane, text: &str, time: Option<Time>) -> Moment {
        let moment = time.map_or(Moment::Position(pane.messages()), Moment::Time);
        self.add(pane, text, moment);
        moment
    }

    /// Adds to a `delta` that will be merged into `known`, leaving out the uses that `known`
    /// would refuse. The merge gives the same pane, and deltas shrink as samples fill.
    pub(crate) fn add_beyond(
        &mut self,
        delta: &mut Pane,
        known: Option<&Pane>,
        text: &str,
        moment: Moment,
    ) {
        self.tokens.read(text);
        self.finder.find(text, &self.tokens, &mut self.found);
        delta.watch_only(&self.watched);
        delta.messages += 1;
        delta.words += self.tokens.len() as u64;

        let mut offer = |subject, capacity, key, span: Option<Range<usize>>| {
            let Some(tally) = delta.tally_mut(subject, capacity) else { return };
            tally.messages += 1;
            let rank = rank(key, moment, self.seed);
            let known = known.and_then(|pane| pane.tally(subject)).map(|known| &known.sample);
            let samples = || known.into_iter().chain([&tally.sample]);
            if !samples().all(|sample| sample.admits(rank, key)) {
                return;
            }
            // Whole messages have no pattern: their sample is large, and its shares must be true.
            let pattern =
                span.as_ref().map(|span| self.tokens.pattern_around(self.tokens.within(span)));
            if pattern
                .is_none_or(|pattern| samples().all(|held| held.admits_pattern(rank, pattern)))
            {
                tally.sample.insert(Use::new(rank, key, text, span, moment.time()), pattern);
            }
        };
        offer(SubjectId::MESSAGES, self.max_messages, self.tokens.message_key(), None);
        for found in &self.found {
            offer(self.ids[found.word], self.max_uses, found.key, Some(found.span.clone()));
        }
    }

    /// Adds what the message says beside its text. `known` is as in [`Self::add_beyond`].
    pub fn add_details(
        &self,
        delta: &mut Pane,
        known: Option<&Pane>,
        text: &str,
        moment: Moment,
        details: &Details,
    ) {
        let Details { id, prediction, label, .. } = details;
        if [id, prediction, label].iter().all(|field| field.is_none()) {
            return;
        }
        let text_hash = xxh3_64(text.as_bytes());
        let id = id.as_deref().map_or_else(
            || {
                let classes = [prediction, label].map(|class| class.as_deref().unwrap_or_default());
                rank(
                    classes.iter().fold(text_hash, |seed, class| id_hash(class, seed)),
                    moment,
                    self.seed,
                )
            },
            |id| self.id_hash(id),
        );
        let requests = delta.requests.get_or_insert_with(|| Requests::new(self.indexed_ids).into());
        let (key, earlier) = (
            RequestKey { id, text: text_hash as u32 },
            known.and_then(|pane| pane.requests.as_deref()),
        );
        Arc::make_mut(requests).add(key, opening_of(text), details, earlier);
    }

    /// The tokens of the message last added.
    pub(crate) fn tokens(&self) -> &Tokens {
        &self.tokens
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{text::Watchlist, window::stored::v2};

    type Traffic = Vec<(String, i64)>;

    fn at(millis: i64) -> Moment {
        Moment::Time(Time::from_millis(millis))
    }

    fn sampler(words: &[&str], max_uses: usize) -> Sampler {
        Sampler::new(&Watchlist::parse(words).unwrap(), max_uses, DEFAULT_SEED).without_discovery()
    }

    fn pane_of(traffic: &[(String, i64)]) -> Pane {
        let (mut sampler, mut pane) = (sampler(&["a", "b c", "d*"], 4), Pane::default());
        traffic.iter().for_each(|(text, time)| sampler.add(&mut pane, text, at(*time)));
        pane
    }

    fn merged(mut left: Pane, right: &Pane) -> Pane {
        left.merge(right);
        left
    }

    /// A tiny alphabet, so that keys, ranks and texts collide often.
    fn traffic() -> impl Strategy<Value = Traffic> {
        prop::collection::vec(("([aAbcd1][ ,]){1,3}", 0..4i64), 0..60)
    }

    fn id(entry: &str) -> SubjectId {
        entry.parse::<Word>().unwrap().id()
    }

    #[test]
    fn one_message_sent_ten_thousand_times_is_one_use() {
        let (mut sampler, mut pane) = (sampler(&["retry"], 300), Pane::default());
        for attempt in 0..10_000 {
            sampler.add(&mut pane, &format!("retry {attempt} of the job"), at(attempt));
        }
        let tally = pane.tally(id("retry")).unwrap();
        assert_eq!((tally.messages, tally.sample.len()), (10_000, 1));
    }

    #[test]
    fn a_word_added_in_the_middle_of_a_pane_starts_at_the_next() {
        let mut pane = Pane::default();
        sampler(&["old"], 9).add(&mut pane, "old new", at(1));
        sampler(&["old", "new"], 9).add(&mut pane, "new old", at(2));
        assert_eq!(pane.tally(id("old")).unwrap().messages, 2);
        assert!(!pane.watches(id("new")) && pane.tally(id("new")).is_none());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn order_changes_nothing(
            (traffic, shuffled) in traffic().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle())),
        ) {
            prop_assert_eq!(pane_of(&traffic), pane_of(&shuffled));
        }

        #[test]
        fn splitting_and_merging_in_any_order_changes_nothing(a in traffic(), b in traffic(), c in traffic()) {
            let whole = pane_of(&[a.clone(), b.clone(), c.clone()].concat());
            let [a, b, c] = [a, b, c].map(|part| pane_of(&part));
            prop_assert_eq!(&merged(merged(a.clone(), &b), &c), &whole);
            prop_assert_eq!(&merged(c, &merged(b, &a)), &whole);
        }

        #[test]
        fn a_delta_beyond_a_known_pane_merges_to_the_same_pane(early in traffic(), late in traffic()) {
            let known = pane_of(&early);
            let (mut sampler, mut delta) = (sampler(&["a", "b c", "d*"], 4), Pane::default());
            for (text, time) in &late {
                sampler.add_beyond(&mut delta, Some(&known), text, at(*time));
            }
            prop_assert_eq!(merged(known, &delta), pane_of(&[early, late].concat()));
        }

        #[test]
        fn a_pane_survives_serialisation(traffic in traffic()) {
            let pane = pane_of(&traffic);
            let bytes = postcard::to_stdvec(&v2::Pane::from(&pane)).unwrap();
            prop_assert_eq!(Pane::from(postcard::from_bytes::<v2::Pane>(&bytes).unwrap()), pane);
        }
    }
}
