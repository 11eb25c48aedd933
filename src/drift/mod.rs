//! Distances and permutation tests.
