//! lexdrift tells the owner of a text model which words changed their meaning in production.
//!
//! `docs/architecture.md` shows how the modules fit together. What is public is so for the binary,
//! the tests and the benchmarks, and is not stable.

pub mod baseline;
pub mod cli;
mod daemon;
pub mod details;
pub mod drift;
pub mod encoder;
pub mod engine;
mod export;
mod impact;
mod input;
pub mod kafka;
pub mod monitor;
pub mod page;
mod replace;
mod replica;
mod requests;
pub mod result;
mod rows;
pub mod similarity;
pub mod source;
mod store;
pub mod text;
pub mod themes;
pub mod time;
pub mod vectors;
pub mod window;
mod worker;

#[cfg(test)]
mod testing;
