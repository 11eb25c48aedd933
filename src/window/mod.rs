//! Samples, panes and event time. No I/O and no clock.
//!
//! Times are milliseconds since the Unix epoch.

mod draw;
mod grid;
mod near_copies;
mod observed;
mod pane;
mod sample;
mod sampler;
mod settings;
mod span;

pub use draw::{Draw, Messages, share};
pub use grid::{Grid, PaneIndex, timestamp};
pub use near_copies::without_near_copies;
pub use observed::{Observed, Window};
pub use pane::{Pane, Tally};
pub use sample::{Sample, Use};
pub use sampler::{DEFAULT_SEED, MESSAGE_SAMPLE, Moment, Sampler, rank};
pub use settings::{MAX_USES, WindowError, WindowSettings};
pub use span::Span;
