//! Whether the model is hurt: its predictions, its accuracy, and what late labels say of both.
//!
//! No I/O, clock, randomness or encoding. `docs/impact.md` gives the method.

mod accuracy;
mod agreement;
mod assessment;
mod assessor;
mod chance;
mod estimator;
mod guide;
mod inputs;
mod labels;
mod logistic;
mod measured;
mod neighbours;
mod norm;
mod picks;
mod predictions;
mod quality;
mod reading;
mod segments;
mod statistics;
pub(crate) mod stored;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use assessment::{Assessed, Assessment};
pub(crate) use assessor::Assessor;
pub(crate) use estimator::Estimator;
pub(crate) use guide::Guide;
pub(crate) use quality::Quality;
pub(crate) use verdict::Rule;
