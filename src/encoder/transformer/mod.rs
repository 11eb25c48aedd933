//! The forward pass of a BERT-like encoder, on tract's kernels.
//!
//! A batch is its sequences end to end, one row a piece, with no padding. Every step treats each
//! row, or each sequence, on its own, which is why a vector cannot depend on its batch. The last
//! layer computes only the rows that are averaged.

mod activation;
mod arithmetic;
mod attention;
mod buffer;
mod forward;
mod linear;
mod matrix;
mod norm;
mod prepare;
mod weights;

pub use self::arithmetic::has_bf16;
pub(super) use self::{
    activation::Activation,
    forward::{mean, relative_distance},
    matrix::Matrix,
    weights::{Dense, Embeddings, Layer, Norm, Weights},
};
