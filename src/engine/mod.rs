//! Panes in, windows out. Synchronous, and shared by `run` and `compare`.

mod timeline;

pub use timeline::Timeline;
