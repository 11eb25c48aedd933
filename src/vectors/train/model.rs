//! What skip-gram's threads share.

use std::slice;

use super::sampling::{Negatives, Subsampler};
use super::settings::TrainSettings;
use super::shared::SharedRows;

pub struct Model<'a> {
    pub settings: &'a TrainSettings,
    /// Each word's own input row, then its n-grams'. Empty if there are no n-grams.
    pub parts: Vec<Vec<u32>>,
    pub input: SharedRows,
    pub output: SharedRows,
    pub negatives: Negatives,
    pub subsampler: Subsampler,
}

impl Model<'_> {
    /// The input rows whose mean is the word's vector.
    #[inline(always)]
    pub fn rows_of<'a>(&'a self, word: &'a u32) -> &'a [u32] {
        self.parts.get(*word as usize).map_or(slice::from_ref(word), Vec::as_slice)
    }
}
