//! Scoring a window against the baseline: no clock, no history, and seeds taken from the contents.

mod discovery;
mod explain;
mod floors;
mod keywords;
mod lengths;
mod like_for_like;
mod new_words;
mod parallel;
mod plan;
mod references;
mod scoring;
mod settings;
#[cfg(test)]
mod tests;
mod training;
mod variation;
mod vector_cache;
mod verdict;

pub use parallel::Progress;
pub use plan::{Plan, PlannedSubject};
pub use references::distinct_uses;
pub use scoring::Monitor;
pub use settings::{DiscoverySettings, Examples, FloorSettings, MonitorSettings, VerdictSettings};
pub use training::train;
