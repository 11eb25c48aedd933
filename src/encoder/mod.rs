//! Word vectors from a transformer.
