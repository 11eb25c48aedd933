//! The requests of a pane or a window.

use std::sync::Arc;

use super::{ClassCounts, Known, Lowest, MOST_CLASSES, Name, Spellings};
use crate::details::Details;

/// Requests whose text is kept. Unlike the sample of distinct messages, it counts every one.
pub(crate) const TRAFFIC_SAMPLE: usize = 2000;
pub(crate) const DEFAULT_INDEXED_IDS: usize = 2_000_000;
const MOST_VERSIONS: usize = 16;

/// The order of sampling. One record's messages share its id, and so its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RequestKey {
    /// A seeded hash of the id or, without one, of all else that the message says.
    pub id: u64,
    pub text: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Requests {
    /// Holds no text. Its first keys are those of `texts`.
    pub index: Lowest<RequestKey, Known>,
    pub texts: Lowest<RequestKey, Arc<str>>,
    pub counts: ClassCounts,
    pub by_version: Lowest<Name, ClassCounts>,
    pub classes: Spellings,
    pub versions: Spellings,
}

impl Requests {
    pub fn new(indexed: usize) -> Self {
        Self {
            index: Lowest::new(indexed.max(TRAFFIC_SAMPLE)),
            texts: Lowest::new(TRAFFIC_SAMPLE),
            counts: ClassCounts::default(),
            by_version: Lowest::new(MOST_VERSIONS),
            classes: Spellings::new(MOST_CLASSES + 1),
            versions: Spellings::new(MOST_VERSIONS),
        }
    }

    /// If this will be merged into `earlier`, it leaves out what that would refuse.
    pub fn add(&mut self, key: RequestKey, text: &str, details: &Details, earlier: Option<&Self>) {
        let known = Known::of(details);
        self.count(&known, details.prediction.as_deref(), details.version.as_deref());
        if earlier.is_none_or(|earlier| earlier.index.admits(key))
            && let Some(held) = self.index.entry(key, Known::default)
        {
            *held = held.and(known);
        }
        if earlier.is_none_or(|earlier| earlier.texts.admits(key))
            && let Some(held) = self.texts.entry(key, || text.into())
            && text < &**held
        {
            *held = text.into();
        }
    }

    pub fn merged(held: Option<Arc<Self>>, more: Option<&Arc<Self>>) -> Option<Arc<Self>> {
        let Some(mut held) = held else { return more.cloned() };
        more.into_iter().for_each(|more| Arc::make_mut(&mut held).merge(more));
        Some(held)
    }

    /// Commutative and associative.
    pub fn merge(&mut self, other: &Self) {
        self.index.merge(&other.index, |held, more| *held = held.and(*more));
        self.texts.merge(&other.texts, |held, text| *held = Arc::clone(text.min(held)));
        self.counts.merge(&other.counts);
        self.by_version.merge(&other.by_version, ClassCounts::merge);
        self.classes.merge(&other.classes);
        self.versions.merge(&other.versions);
    }

    /// The traffic sample.
    pub fn sampled(&self) -> impl Iterator<Item = (&str, &Known)> {
        self.texts.kept().values().map(|text| &**text).zip(self.index.kept().values())
    }

    /// No id of a higher hash is in the index.
    pub fn cut_off(&self) -> u64 {
        self.index.cut_off().map_or(u64::MAX, |key| key.id)
    }

    pub fn has_id(&self, id: u64) -> bool {
        let with_id = RequestKey { id, text: 0 }..=RequestKey { id, text: u32::MAX };
        self.index.kept().range(with_id).next().is_some()
    }

    pub fn forget_texts(&mut self) {
        self.texts = Lowest::new(TRAFFIC_SAMPLE);
    }

    pub(super) fn count(&mut self, known: &Known, class: Option<&str>, version: Option<&str>) {
        known
            .version
            .zip(version)
            .into_iter()
            .for_each(|(name, written)| self.versions.add(name, written));
        let Some(prediction) = known.prediction() else { return };
        self.counts.add(prediction, known);
        class.into_iter().for_each(|written| self.classes.add(prediction, written));
        if let Some(name) = known.version
            && let Some(counts) = self.by_version.entry(name, ClassCounts::default)
        {
            counts.add(prediction, known);
        }
    }
}
