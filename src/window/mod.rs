//! Samples, panes and event time. No I/O and no clock.

mod census;
mod draw;
mod grid;
mod near_copies;
mod observed;
mod occurrence;
mod pane;
mod sample;
mod sampler;
mod segments;
mod set_aside;
mod settings;
mod span;
pub(crate) mod stored;
mod thinning;

pub(crate) use census::Census;
pub(crate) use draw::{Draw, Messages, share};
pub use grid::Grid;
pub(crate) use grid::PaneIndex;
pub(crate) use near_copies::without_near_copies;
pub(crate) use observed::Observed;
pub use observed::Window;
pub(crate) use occurrence::{Use, opening_of};
pub use pane::Pane;
pub(crate) use pane::Tally;
pub(crate) use sample::Sample;
pub(crate) use sampler::{DEFAULT_SEED, rank};
pub use sampler::{Moment, Sampler};
pub(crate) use segments::{Segments, Tracked, Tracking};
pub(crate) use settings::WindowError;
pub use settings::{MAX_USES, WindowSettings};
pub use span::Span;
pub(crate) use thinning::thinned;
