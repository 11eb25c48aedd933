//! Exact counts of predictions.

use std::collections::BTreeMap;

use super::{Known, Lowest, Name};

/// With more, the field holds something other than a class.
pub(crate) const MOST_CLASSES: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ClassCounts {
    pub total: u64,
    /// One more than [`MOST_CLASSES`] is kept, which shows that there are too many.
    pub classes: Lowest<Name, u64>,
    /// By the confidence in whole percent.
    pub confidences: BTreeMap<u8, u64>,
}

impl Default for ClassCounts {
    fn default() -> Self {
        Self { total: 0, classes: Lowest::new(MOST_CLASSES + 1), confidences: BTreeMap::new() }
    }
}

impl ClassCounts {
    pub fn add(&mut self, class: Name, known: &Known) {
        self.total += 1;
        if let Some(count) = self.classes.entry(class, || 0) {
            *count += 1;
        }
        if let Some(confidence) = known.confidence() {
            *self.confidences.entry((confidence * 100.0).round() as u8).or_default() += 1;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.total += other.total;
        self.classes.merge(&other.classes, |held, more| *held += more);
        for (&percent, count) in &other.confidences {
            *self.confidences.entry(percent).or_default() += count;
        }
    }
}
