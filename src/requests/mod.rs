//! How the model answered a stretch of traffic, and the outcomes that come for it later.
//!
//! Everything here is bounded, and merges in any order.

mod counts;
mod known;
mod lowest;
mod name;
mod outcomes;
mod segment;
pub(crate) mod stored;
mod stretch;
#[cfg(test)]
mod tests;

pub(crate) use counts::{ClassCounts, MOST_CLASSES, whole_percent};
pub(crate) use known::Known;
pub(crate) use lowest::Lowest;
pub(crate) use name::{Name, Spellings, TEXT_MARK};
pub(crate) use outcomes::{Fate, Fates, Joined, OutcomeBatch, Outcomes, id_hash};
pub use segment::SegmentId;
pub(crate) use segment::SegmentPlace;
pub(crate) use stretch::{DEFAULT_INDEXED_IDS, RequestKey, Requests, TRAFFIC_SAMPLE};
