//! A model's layers, whichever file they come from and whatever runs them.

use std::ops::Range;

use super::{error::Fault, settings::Precision};

/// The model's input for one passage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// Piece ids, with the model's opening and closing tokens.
    pub ids: Vec<u32>,
    /// The positions in `ids` whose hidden states are averaged. Never empty.
    pub focus: Range<usize>,
}

/// The layers of a model, ready to run.
pub trait Network: Send + Sync {
    /// For each sequence, the mean hidden state of its focus.
    fn run(&self, batch: &[Sequence]) -> anyhow::Result<Vec<Vec<f32>>>;
}

/// A model's weights in either file format, opened but not yet cut to a layer.
pub(super) trait StoredModel {
    fn hash(&self) -> String;
    fn layers(&self) -> usize;
    fn has_classifier(&self) -> bool;
    fn cut(self: Box<Self>, layer: usize, precision: Precision) -> Result<CutModel, Fault>;
}

pub struct CutModel {
    pub network: Box<dyn Network>,
    pub precision: &'static str,
    pub dimensions: usize,
    /// Rows of the word embedding table.
    pub vocabulary: usize,
    /// The most pieces in a sequence.
    pub longest: usize,
}
