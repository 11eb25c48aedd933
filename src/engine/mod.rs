//! Panes in, windows out. Synchronous, and shared by `run` and `compare`.

mod closing;
mod position;
mod timeline;

pub(crate) use closing::{Closing, Watermark, clock_at};
pub(crate) use position::{Jump, Position, Timing};
pub use timeline::Timeline;
