//! A bounded sample of distinct uses that does not depend on the order of arrival.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

/// Bytes of text kept on each side of a word: some sixty words of English.
const CONTEXT_BYTES: usize = 400;
const MESSAGE_BYTES: usize = 1024;

/// One occurrence of a subject. The order of the fields is the order of preference.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Use {
    pub rank: u64,
    pub key: u64,
    /// The message, or of a long one the part around the word.
    pub text: Arc<str>,
    span: Option<(u32, u32)>,
    pub time: Option<i64>,
}

impl Use {
    /// Keeps the text around `span`, or with no span the start of the message.
    pub fn new(
        rank: u64,
        key: u64,
        message: &str,
        span: Option<Range<usize>>,
        time: Option<i64>,
    ) -> Self {
        let kept = match &span {
            Some(span) => {
                cut_before(message, span.start)..cut_after(message, span.end, CONTEXT_BYTES)
            }
            None => 0..cut_after(message, 0, MESSAGE_BYTES),
        };
        let within = |offset: usize| (offset.min(kept.end) - kept.start) as u32;
        let span = span.map(|span| (within(span.start), within(span.end)));
        Self { rank, key, text: message[kept].into(), span, time }
    }

    /// Keeps up to `bytes` of a whole message.
    pub fn of_long_message(
        rank: u64,
        key: u64,
        message: &str,
        bytes: usize,
        time: Option<i64>,
    ) -> Self {
        Self { rank, key, text: message[..cut_after(message, 0, bytes)].into(), span: None, time }
    }

    /// As much of a whole message as a pane keeps.
    pub fn opening(&self) -> &str {
        &self.text[..cut_after(&self.text, 0, MESSAGE_BYTES)]
    }

    /// Where the word is in `text`; `None` for a whole message.
    pub fn span(&self) -> Option<Range<usize>> {
        let span = self.span.map(|(start, end)| start as usize..end as usize);
        span.filter(|span| self.text.get(span.clone()).is_some())
    }
}

/// Where text is cut, the cut falls outside any number or address: half a card number would no
/// longer be recognised and masked.
fn is_clean_cut(c: char) -> bool {
    c.is_whitespace() || !(c.is_ascii() || c.is_numeric())
}

fn cut_before(message: &str, start: usize) -> usize {
    if start <= CONTEXT_BYTES {
        return 0;
    }
    let limit = message.ceil_char_boundary(start - CONTEXT_BYTES);
    let whole_words = message[limit..start].trim_start_matches(|c| !is_clean_cut(c));
    start - whole_words.trim_start_matches(|c: char| !c.is_alphabetic()).len()
}

fn cut_after(message: &str, end: usize, room: usize) -> usize {
    if message.len() <= end + room {
        return message.len();
    }
    let kept = &message[end..message.floor_char_boundary(end + room)];
    let whole_words = kept.trim_end_matches(|c| !is_clean_cut(c));
    match whole_words.trim_end_matches(|c: char| !c.is_alphabetic()).len() {
        0 if end == 0 => kept.len(),
        length => end + length,
    }
}

/// The `capacity` keys of lowest rank, each with its best occurrence.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Stored")]
pub struct Sample {
    capacity: usize,
    by_rank: BTreeMap<(u64, u64), Use>,
    rank_of_key: FxHashMap<u64, u64>,
    /// No higher rank can get in. Cached, because nearly all traffic fails this one comparison.
    highest_rank: u64,
    text_bytes: usize,
}

impl Sample {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            by_rank: BTreeMap::new(),
            rank_of_key: FxHashMap::default(),
            highest_rank: u64::MAX,
            text_bytes: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.by_rank.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_rank.is_empty()
    }

    /// The uses, lowest rank first. Any prefix is itself a fair sample.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Use> + Clone {
        self.by_rank.values()
    }

    /// The sample has the key of every occurrence that ranks no higher.
    pub fn highest_rank(&self) -> u64 {
        self.highest_rank
    }

    /// False if inserting such an occurrence would change nothing.
    pub fn admits(&self, rank: u64, key: u64) -> bool {
        rank <= self.highest_rank && self.rank_of_key.get(&key).is_none_or(|&held| rank <= held)
    }

    pub fn insert(&mut self, new: Use) {
        if let Some(&held) = self.rank_of_key.get(&new.key) {
            if held <= new.rank && self.by_rank.get(&(held, new.key)).is_some_and(|old| *old <= new)
            {
                return;
            }
            let old = self.by_rank.remove(&(held, new.key));
            self.text_bytes -= old.map_or(0, |old| old.text.len());
        }
        self.text_bytes += new.text.len();
        self.rank_of_key.insert(new.key, new.rank);
        self.by_rank.insert((new.rank, new.key), new);
        self.limit_to(self.capacity);
    }

    /// Commutative and associative. The smaller capacity holds, as the larger could not be filled
    /// fairly.
    pub fn merge(&mut self, other: &Self) {
        self.limit_to(other.capacity);
        for candidate in other.iter() {
            if self.admits(candidate.rank, candidate.key) {
                self.insert(candidate.clone());
            }
        }
    }

    pub fn limit_to(&mut self, capacity: usize) {
        self.capacity = self.capacity.min(capacity);
        while self.len() > self.capacity {
            self.remove_highest();
        }
        if self.len() == self.capacity {
            self.highest_rank = self.by_rank.last_key_value().map_or(0, |(&(rank, _), _)| rank);
        }
    }

    /// Drops the highest ranks until the texts fit in `bytes`, and admits none as high again.
    pub fn limit_text_to(&mut self, bytes: usize) {
        while self.text_bytes > bytes
            && let Some(rank) = self.remove_highest()
        {
            self.highest_rank = rank.saturating_sub(1);
        }
    }

    /// About how many times each sampled use was sent, of `occurrences` in all.
    ///
    /// Ranks are uniform, so the highest one tells what share of occurrences it took to fill the
    /// sample.
    pub fn repetition(&self, occurrences: u64) -> f64 {
        let share_drawn = self.highest_rank as f64 / u64::MAX as f64;
        share_drawn * occurrences as f64 / self.len().max(1) as f64
    }

    /// Returns its rank.
    fn remove_highest(&mut self) -> Option<u64> {
        let (_, gone) = self.by_rank.pop_last()?;
        self.rank_of_key.remove(&gone.key);
        self.text_bytes -= gone.text.len();
        Some(gone.rank)
    }
}

/// The capacity, the highest rank that can get in, and the uses.
type Stored = (usize, u64, Vec<Use>);

impl From<Stored> for Sample {
    fn from((capacity, highest_rank, uses): Stored) -> Self {
        let mut sample = Self::new(capacity);
        uses.into_iter().for_each(|stored| sample.insert(stored));
        Self { highest_rank, ..sample }
    }
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.capacity, self.highest_rank, self.iter().collect::<Vec<_>>()).serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample_of(capacity: usize, uses: &[(u64, u64, &str)]) -> Vec<String> {
        let uses = uses.iter().map(|&(rank, key, text)| Use::new(rank, key, text, None, None));
        let mut sample = Sample::new(capacity);
        uses.for_each(|offered| sample.insert(offered));
        sample.iter().map(|kept| kept.text.to_string()).collect()
    }

    #[test]
    fn the_lowest_ranks_stay_and_a_key_fills_one_slot() {
        let uses = [(5, 1, "a5"), (9, 2, "b9"), (7, 3, "c7"), (1, 2, "b1"), (2, 2, "b2")];
        assert_eq!(sample_of(2, &uses), ["b1", "a5"]);
    }

    #[test]
    fn a_text_budget_keeps_the_lowest_ranks_that_fit() {
        let uses =
            [(3, "ccc"), (1, "aaa"), (2, "bbb")].map(|(n, text)| Use::new(n, n, text, None, None));
        let mut sample = Sample::from((9, u64::MAX, uses.to_vec()));
        sample.limit_text_to(7);
        assert!(sample.len() == 2 && !sample.admits(4, 4));
        let stored = postcard::to_stdvec(&sample).unwrap();
        assert_eq!(postcard::from_bytes::<Sample>(&stored).unwrap(), sample);
    }

    #[test]
    fn a_tie_keeps_the_bytewise_smallest_text() {
        assert_eq!(sample_of(2, &[(1, 1, "mask"), (1, 1, "Mask"), (1, 1, "mask!")]), ["Mask"]);
    }

    #[test]
    fn a_long_message_is_cut_around_the_word_between_words() {
        let message = format!("{}mask{}", "étude ".repeat(5000), " étude".repeat(5000));
        let kept = Use::new(0, 0, &message, Some(35_000..35_004), None);
        assert_eq!(&kept.text[kept.span().unwrap()], "mask");
        assert!((700..=804).contains(&kept.text.len()));
    }

    #[test]
    fn a_cut_leaves_no_half_of_a_number() {
        let message = format!("{} card 4111 1111 1111 1111 end", "a".repeat(1005));
        assert!(Use::new(0, 0, &message, None, None).text.ends_with(" card"));
    }
}
