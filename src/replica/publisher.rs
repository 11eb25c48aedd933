//! Sending each result to the results topic, at least once and in order.
//!
//! It works from the ledger's history, through a worker, so trouble with that topic delays
//! neither scores nor alerts.

use std::time::{Duration, Instant};

use crate::{
    export::{Fault, Metrics},
    monitor::Examples,
    store::{Entry, Ledger, ScoredWindow},
    time::Time,
    worker::{Crashed, Worker},
};

const RETRY: Duration = Duration::from_secs(5);

pub(super) type ResultsWorker = Box<dyn Worker<ScoredWindow, anyhow::Result<()>>>;

/// Windows go by their ends.
#[derive(Clone, Copy)]
enum State {
    Idle,
    Sending(Time),
    /// The ledger may not know of it yet.
    Sent(Time),
    Failed {
        retry_at: Instant,
    },
}

pub(super) struct Publisher {
    worker: ResultsWorker,
    state: State,
}

impl Publisher {
    pub fn new(worker: ResultsWorker) -> Self {
        Self { worker, state: State::Idle }
    }

    /// Returns the entry that records a sent result, until the ledger holds it.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        examples: Examples,
        now: Instant,
        metrics: &Metrics,
    ) -> Result<Option<Entry>, Crashed> {
        match (self.worker.answer()?, self.state) {
            (Some(Ok(())), State::Sending(end)) => self.state = State::Sent(end),
            (Some(Err(cause)), _) => {
                metrics.fault(Fault::Results, format_args!("{cause:#}"));
                self.state = State::Failed { retry_at: now + RETRY };
            }
            _ => {}
        }
        let Some(next) = ledger.first_unpublished() else { return Ok(None) };
        match self.state {
            State::Sent(end) if end == next.end => return Ok(Some(Entry::Published { end })),
            State::Failed { retry_at } if now < retry_at => {}
            State::Sending(_) => {}
            State::Idle | State::Sent(_) | State::Failed { .. } => {
                self.worker.ask(next.showing_at_most(examples));
                self.state = State::Sending(next.end);
            }
        }
        Ok(None)
    }
}
