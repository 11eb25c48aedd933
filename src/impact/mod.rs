//! Whether the model is hurt: its predictions, its accuracy, and what late labels say of both.
//!
//! No I/O, clock, randomness or encoding. `docs/impact.md` gives the method.

mod accuracy;
mod agreement;
mod assessor;
mod chance;
mod estimator;
mod guide;
mod inputs;
mod labels;
mod logistic;
mod measured;
mod neighbours;
mod predictions;
mod quality;
mod reading;
mod statistics;
pub(crate) mod stored;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use assessor::{Assessment, Assessor};
pub(crate) use estimator::Estimator;
pub(crate) use guide::Guide;
pub(crate) use quality::Quality;
pub(crate) use verdict::Rule;
