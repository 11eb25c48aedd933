//! Static word vectors: train them, align two sets, trace words across periods, judge an embedding.
//!
//! These are jobs for an archive, done before monitoring starts. The daemon uses none of this.

pub(crate) mod align;
mod casing;
pub(crate) mod corpus;
mod embedding;
pub(crate) mod eval;
pub mod files;
mod linalg;
mod matrix;
mod ngrams;
mod progress;
mod table;
pub(crate) mod trace;
pub(crate) mod train;

pub use embedding::WordVectors;
pub use matrix::Matrix;
pub(crate) use progress::Progress;
