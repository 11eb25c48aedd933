//! What one replica does, as a state machine with no I/O, threads or clock of its own.
//!
//! It reaches the world through [`Input`](crate::input::Input), [`Log`](crate::store::Log),
//! [`Clock`](crate::time::Clock) and [`Worker`](crate::worker::Worker). The daemon gives it the
//! real ones, and `simulation` ones that live in memory and fail as a seed says.

mod coordinator;
mod delta_builder;
mod input_state;
mod intake;
mod log_state;
mod machine;
mod outcome;
mod publisher;
mod scoring;
mod scoring_job;
mod settings;
#[cfg(test)]
mod simulation;
mod view;

pub(crate) use machine::{Pace, Replica, Starting};
pub(crate) use publisher::{ResultsTopic, ResultsWorker};
pub(crate) use scoring_job::ScoringJob;
pub(crate) use settings::{ReplicaSettings, TURN};
