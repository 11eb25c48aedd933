//! Scoring one subject.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Monitor, explain::Explanation, lengths, vector_cache::VectorCache};
use crate::{
    drift::{Comparison, Effort, Pool},
    result::{Frequency, Status, SubjectResult},
    text::{SubjectId, Word},
    window::{Draw, Use, Window, timestamp, without_near_copies},
};

/// Above this many sendings a use, a larger sample reaches deeper into the rare messages.
const HEAVY_REPETITION: f64 = 1.25;

#[derive(Clone, Debug)]
pub enum Subject {
    Messages,
    Listed(Word),
    /// Nobody sampled it on arrival, so it carries its uses, found in the whole messages.
    Discovered {
        word: Word,
        reference: Draw,
        current: Draw,
    },
}

impl Subject {
    pub fn id(&self) -> SubjectId {
        self.word().map_or(SubjectId::MESSAGES, Word::id)
    }

    pub fn word(&self) -> Option<&Word> {
        match self {
            Self::Messages => None,
            Self::Listed(word) | Self::Discovered { word, .. } => Some(word),
        }
    }
}

impl Monitor {
    /// Everything but the q-value and the status, which depend on the other words.
    pub fn score_subject(
        &self,
        window: &Window,
        subject: &Subject,
    ) -> anyhow::Result<SubjectResult> {
        let (reference, current) = self.draws(window, subject);
        let min_uses = self.settings.window.min_uses;
        let observed = window.subjects.get(&match subject {
            Subject::Listed(word) => word.id(),
            Subject::Messages | Subject::Discovered { .. } => SubjectId::MESSAGES,
        });
        let unscored = SubjectResult {
            word: subject.word().map(Word::name).unwrap_or_default().into(),
            discovered: matches!(subject, Subject::Discovered { .. }),
            reference_uses: reference.uses.len(),
            current_uses: current.uses.len(),
            since: observed.and_then(|observed| observed.since).map(timestamp),
            floors: self.floors.of(subject.word()),
            frequency: Frequency { reference_share: reference.share, current_share: current.share },
            ..SubjectResult::default()
        };
        if reference.uses.len().min(current.uses.len()) < min_uses {
            return Ok(unscored);
        }
        let like = LikeForLike::new(&reference, &current, subject.word().is_some(), min_uses);
        let [reference, current] = [&reference.uses, &current.uses].map(|uses| by_key(uses));
        let plain = compare(&self.vectors, &reference, &current)?;
        let adjusted = like.is_adjusted.then(|| like.compare(&self.vectors)).transpose()?;
        let verdict = adjusted.as_ref().unwrap_or(&plain);
        let (shift, novelty) = (verdict.shift(), verdict.novelty());
        let explanation = Explanation::new(&plain, &reference, &current, self.settings.examples);
        Ok(SubjectResult {
            status: Status::Stable,
            shift: Some(shift.size),
            novelty: Some(novelty.size),
            shift_error: Some(shift.error),
            novelty_error: Some(novelty.error),
            p_value: Some(verdict.p_value()),
            length_matched: like.is_length_matched,
            distances: Some(plain.distances()),
            senses: explanation.senses(),
            evidence: Some(explanation.evidence()),
            ..unscored
        })
    }

    fn draws<'a>(
        &'a self,
        window: &Window,
        subject: &'a Subject,
    ) -> (Cow<'a, Draw>, Cow<'a, Draw>) {
        if let Subject::Discovered { reference, current, .. } = subject {
            return (Cow::Borrowed(reference), Cow::Borrowed(current));
        }
        let reference = self.references.get(&subject.id()).map(Cow::Borrowed).unwrap_or_default();
        let current = window.draw(subject.id(), self.settings.window.max_uses);
        (reference, Cow::Owned(without_near_copies(current)))
    }
}

/// The samples that a verdict rests on: without the differences that sampling and length make.
pub(super) struct LikeForLike<'a> {
    reference: Cow<'a, [Use]>,
    current: Cow<'a, [Use]>,
    is_adjusted: bool,
    is_length_matched: bool,
}

impl<'a> LikeForLike<'a> {
    /// For the whole message, length is part of what is watched, so `match_lengths` is false.
    pub fn new(
        reference: &'a Draw,
        current: &'a Draw,
        match_lengths: bool,
        min_uses: usize,
    ) -> Self {
        let smaller = reference.uses.len().min(current.uses.len());
        let cut = |side: &'a Draw| match side.repetition > HEAVY_REPETITION {
            true => &side.uses[..smaller],
            false => &side.uses[..],
        };
        let sides = [cut(reference), cut(current)];
        let is_cut = sides[0].len() + sides[1].len() < reference.uses.len() + current.uses.len();
        let matched =
            match_lengths.then(|| lengths::at_like_lengths(sides[0], sides[1], min_uses)).flatten();
        let is_length_matched = matched.is_some();
        let [reference, current] =
            matched.map_or(sides.map(Cow::Borrowed), |sides| sides.map(Cow::Owned));
        Self { reference, current, is_adjusted: is_cut || is_length_matched, is_length_matched }
    }

    pub fn compare(&self, vectors: &VectorCache) -> anyhow::Result<Comparison> {
        compare(vectors, &by_key(&self.reference), &by_key(&self.current))
    }
}

/// In this order, scores depend on which uses were sampled and not on when they came.
fn by_key(uses: &[Use]) -> Vec<Use> {
    uses.iter().sorted_by_key(|kept| kept.key).cloned().collect()
}

fn compare(
    vectors: &VectorCache,
    reference: &[Use],
    current: &[Use],
) -> anyhow::Result<Comparison> {
    let pool = Pool::new(&vectors.vectors(reference)?, &vectors.vectors(current)?);
    let pool = pool.ok_or_else(|| {
        anyhow::anyhow!("the model's vectors do not fit the baseline's; rebuild the baseline")
    })?;
    let places: FxHashMap<u64, usize> = reference.iter().map(|kept| kept.key).zip(0..).collect();
    let twins = current
        .iter()
        .enumerate()
        .filter_map(|(index, kept)| Some((*places.get(&kept.key)?, index)));
    let keys =
        reference.iter().chain(current).flat_map(|kept| kept.key.to_le_bytes()).collect_vec();
    Ok(Comparison::new(
        pool.with_twins(twins),
        Effort::default(),
        xxhash_rust::xxh3::xxh3_64(&keys),
    ))
}
