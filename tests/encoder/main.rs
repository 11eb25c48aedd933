//! The encoder, on MiniLM and on tiny models of each family.
//!
//! `benches/encoder/fixtures.py` made the tiny models and every expected vector.

mod folders;
mod hub;
mod parity;
mod passages;
mod pinning;
mod refusals;
mod support;
mod tokenizer;
