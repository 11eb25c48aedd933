//! Panes in, windows out. Synchronous, and shared by `run` and `compare`.

mod closing;
mod timeline;

pub use closing::{Closing, FURTHEST_AHEAD, Position, Timing, Watermark, clock_at};
pub use timeline::Timeline;
