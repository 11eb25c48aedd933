//! Telling which texts are alike without the model: TF-IDF on character n-grams, and a search.

mod grams;
mod index;
mod signature;
#[cfg(test)]
mod tests;
mod tfidf;
mod weighted;

pub use index::{Index, Neighbour};
pub use signature::{Grams, Signature};
pub use tfidf::{SparseVector, Tfidf};
