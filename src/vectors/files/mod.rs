//! Vector files: word2vec text and binary, GloVe text, and fastText `.vec` and `.bin`.
//!
//! The contents decide the format, not the name. Memory grows with the rows that are really there
//! and never from what a header claims.

mod binary;
mod error;
mod fasttext;
mod read;
mod rows;
mod text;
mod write;

pub use error::ReadError;
pub use read::{read, read_from};
pub use rows::Loaded;
pub use write::{Encoding, write};
