//! Static vectors of words and texts: train them, align two sets, trace words across periods, judge
//! an embedding.
//!
//! These are jobs for an archive, done before monitoring starts. The daemon uses none of this.

pub(crate) mod align;
mod casing;
pub(crate) mod corpus;
pub(crate) mod document_model;
mod embedding;
pub(crate) mod eval;
pub mod files;
mod linalg;
mod matrix;
pub(crate) mod near;
mod ngrams;
mod progress;
mod spill;
mod table;
pub(crate) mod texts;
pub(crate) mod trace;
pub(crate) mod train;

pub use embedding::WordVectors;
pub use matrix::Matrix;
pub(crate) use matrix::is_zero;
pub(crate) use progress::Progress;
pub(crate) use spill::SpillError;
