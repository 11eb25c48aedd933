//! Turning the ledger into what the listeners serve, and telling the log what is new.

use std::sync::Arc;

use itertools::Itertools;

use super::{Config, now, survey::Survey};
use crate::{
    engine::clock_at,
    export::{Board, View},
    result::{BaselineInfo, Status, WindowResult},
    store::{Ledger, Quoting},
    window::timestamp,
};

/// Scores outlive a stall by `window.max_age`, and by at least this much.
const SHORTEST_GRACE: i64 = 3_600_000;
const MOST_WORDS_LOGGED: usize = 20;

pub struct Viewer {
    lateness: i64,
    grace: i64,
    history: Vec<Arc<WindowResult>>,
    /// The newest window and the quoting that `history` was made for.
    made_for: Option<(Option<i64>, Quoting)>,
    has_told_when: bool,
}

impl Viewer {
    pub fn new(config: &Config) -> Self {
        let max_age =
            config.window.panes_of_max_age().saturating_mul(config.window.every().millis());
        Self {
            lateness: config.window.lateness.millis(),
            grace: max_age.max(SHORTEST_GRACE),
            history: Vec::new(),
            made_for: None,
            has_told_when: false,
        }
    }

    pub fn publish(
        &mut self,
        board: &Board,
        ledger: &Ledger,
        survey: Option<&Survey>,
        baseline: Option<&BaselineInfo>,
        quoting: Quoting,
    ) {
        let newest = ledger.history().last();
        let (end, next_window) = (newest.map(|verdict| verdict.end), self.next_window(ledger));
        if self.made_for != Some((end, quoting)) {
            let shown = ledger.history().iter().map(|verdict| verdict.quoting_at_most(quoting));
            self.history = shown.map(|verdict| verdict.result.0).collect();
            if let Some(verdict) = newest
                && self.made_for.is_some_and(|(before, _)| before < end)
            {
                log_result(&verdict.result.0, verdict.scoring_seconds);
                self.has_told_when = false;
            }
            self.made_for = Some((end, quoting));
        }
        if let Some(due) = next_window.filter(|&due| !self.has_told_when && due > now()) {
            tracing::info!(at = %timestamp(due / 1000 * 1000), "the next window closes");
            self.has_told_when = true;
        }
        board.metrics.windows_waiting.set(ledger.waiting().len() as i64);
        board.show(View {
            history: self.history.clone(),
            is_fresh: next_window.is_none_or(|due| now().saturating_sub(due) < self.grace),
            scoring_seconds: newest.map(|verdict| verdict.scoring_seconds),
            next_window,
            lag: survey.map(|survey| lag(ledger, survey)),
            baseline: baseline.cloned(),
        });
    }

    /// When the next result's window closes, or closed. If something is stuck, it stays in the past.
    fn next_window(&self, ledger: &Ledger) -> Option<i64> {
        if let Some(waiting) = ledger.waiting().front() {
            return Some(waiting.closed_at);
        }
        let (grid, positions) = (ledger.grid(), ledger.positions().values());
        let end = ledger.next_occupied_window().or_else(|| {
            let first_seen = positions.clone().map(|position| position.heard).min();
            Some(grid.end_of(grid.pane_of(ledger.closed_until().or(first_seen)?)))
        })?;
        Some(clock_at(end.saturating_add(self.lateness), positions))
    }
}

fn lag(ledger: &Ledger, survey: &Survey) -> i64 {
    let behind = survey.extents.iter().filter_map(|(partition, extent)| {
        Some((extent.end - ledger.positions().get(partition)?.offset.max(extent.low)).max(0))
    });
    behind.sum()
}

/// Names only listed words: the others were taken from messages.
fn log_result(result: &WindowResult, seconds: f64) {
    let drifted = result.words.iter().filter(|word| word.status() == Status::Drifted);
    let (discovered, listed): (Vec<_>, Vec<_>) =
        drifted.partition(|word| word.subject.is_discovered());
    tracing::info!(
        window = result.window.name,
        messages = result.window.messages,
        whole_message = result.messages.status().label(),
        drifted = listed.len(),
        words =
            listed.iter().take(MOST_WORDS_LOGGED).filter_map(|word| word.subject.word()).join(", "),
        discovered = discovered.len(),
        seconds = (seconds * 10.0).round() / 10.0,
        "scored a window"
    );
}
