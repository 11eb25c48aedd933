//! lexdrift tells the owner of a text model which words changed their meaning in production.
//!
//! `docs/architecture.md` shows how the modules fit together.

pub mod baseline;
pub mod cli;
pub mod daemon;
pub mod drift;
pub mod encoder;
pub mod engine;
pub mod export;
pub mod monitor;
pub mod page;
pub mod result;
pub mod source;
pub mod store;
pub mod text;
pub mod vectors;
pub mod window;

#[cfg(test)]
mod testing;
