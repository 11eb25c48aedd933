//! Panes in, windows out. Synchronous, and shared by `run` and `compare`.

mod closing;
mod timeline;

pub use closing::{Closing, Position, Timing, Watermark, clock_at};
pub use timeline::Timeline;
