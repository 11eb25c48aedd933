//! Scoring the oldest waiting window, or this replica's share of it.
//!
//! Every replica makes the same plan, scores the subjects at its own places in it, and writes the
//! scores to the log. When the log holds them all, the bookkeeper concludes.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::anyhow;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{judge::Judge, worker::Worker};
use crate::{
    export::{Fault, Metrics},
    monitor::Plan,
    result::Measurement,
    store::{Entry, Ledger, Scores, Share, Verdict},
    window::Window,
};

/// With no new score for this long, the bookkeeper scores what is missing itself. Another replica
/// may be in the group and yet never deliver, for example while it has another baseline.
const PATIENCE: Duration = Duration::from_secs(60);

/// What an order depends on. While it stays the same, another order would find nothing to do.
#[derive(Clone, PartialEq)]
struct Situation {
    end: i64,
    judge: u64,
    scores: usize,
    share: Share,
}

struct Order {
    end: i64,
    window: Arc<Window>,
    judge: Arc<Judge>,
    scores: Scores,
    share: Share,
    began: Instant,
    is_cancelled: Arc<AtomicBool>,
}

/// The window being scored.
struct Turn {
    end: i64,
    judge: u64,
    began: Instant,
    scores: usize,
    last_progress: Instant,
    has_taken_over: bool,
    is_cancelled: Arc<AtomicBool>,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

pub struct Scoring {
    worker: Worker<Order, anyhow::Result<()>>,
    /// At most one window's worth: no order is given until these are in the ledger.
    entries: Arc<Mutex<Vec<Entry>>>,
    turn: Option<Turn>,
    ordered: Option<Situation>,
}

impl Scoring {
    pub fn spawn() -> anyhow::Result<Self> {
        let entries = Arc::default();
        let mut scorer = Scorer { entries: Arc::clone(&entries), planned: None };
        let worker = Worker::spawn("scoring", move |order| {
            // Otherwise one window that trips a bug would stop the daemon at every restart.
            panic::catch_unwind(AssertUnwindSafe(|| scorer.carry_out(&order)))
                .unwrap_or_else(|_| Err(anyhow!("it crashed; please report the lines above")))
        })?;
        Ok(Self { worker, entries, turn: None, ordered: None })
    }

    /// How long the oldest waiting window has been in the works.
    pub fn time_on_window(&self) -> Duration {
        self.turn.as_ref().map_or(Duration::ZERO, |turn| turn.began.elapsed())
    }

    /// Whether all that the last order will bring is ready to be written.
    pub fn is_finished(&self) -> bool {
        !self.worker.is_busy() && !self.entries.lock().is_empty()
    }

    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.entries.lock())
    }

    /// Takes back entries that could not be written.
    pub fn keep(&mut self, entries: Vec<Entry>) {
        self.entries.lock().extend(entries);
    }

    /// After the ledger was rebuilt, an order may be needed again.
    pub fn forget_orders(&mut self) {
        self.ordered = None;
    }

    /// The ledger must hold all entries taken so far.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        judge: &Arc<Judge>,
        share: &Share,
        metrics: &Metrics,
    ) -> anyhow::Result<()> {
        if let Some(Err(error)) = self.worker.answer()? {
            metrics.fault(Fault::Scoring, format_args!("cannot score a window: {error:#}"));
            let failed = self.ordered.as_ref().filter(|ordered| ordered.share.keeps_books());
            self.entries.lock().extend(failed.map(|ordered| Entry::Skip { end: ordered.end }));
        }
        let Some(waiting) = ledger.waiting().front() else {
            self.turn = None;
            return Ok(());
        };
        let (end, scores) = (waiting.end, waiting.scores.get(&judge.id));
        self.turn.take_if(|turn| (turn.end, turn.judge) != (end, judge.id));
        let turn = self.turn.get_or_insert_with(|| Turn::new(end, judge.id));
        turn.note_progress(scores.map_or(0, Scores::len), self.worker.is_busy());

        let takes_all = turn.has_taken_over && share.keeps_books();
        let share = if takes_all { Share::Everything } else { share.clone() };
        let situation = Situation { end, judge: judge.id, scores: turn.scores, share };
        let is_free = !self.worker.is_busy() && self.entries.lock().is_empty();
        if is_free && self.ordered.as_ref() != Some(&situation) {
            self.worker.ask(Order {
                end,
                window: Arc::clone(&waiting.window),
                judge: Arc::clone(judge),
                scores: scores.cloned().unwrap_or_default(),
                share: situation.share.clone(),
                began: turn.began,
                is_cancelled: Arc::clone(&turn.is_cancelled),
            });
            self.ordered = Some(situation);
        }
        Ok(())
    }
}

impl Turn {
    fn new(end: i64, judge: u64) -> Self {
        let (began, is_cancelled) = (Instant::now(), Arc::default());
        let (scores, last_progress, has_taken_over) = (0, began, false);
        Self { end, judge, began, scores, last_progress, has_taken_over, is_cancelled }
    }

    fn note_progress(&mut self, scores: usize, is_working: bool) {
        if is_working || scores != self.scores {
            (self.scores, self.last_progress) = (scores, Instant::now());
        }
        self.has_taken_over |= self.last_progress.elapsed() > PATIENCE;
    }
}

/// The scoring thread's side.
struct Scorer {
    entries: Arc<Mutex<Vec<Entry>>>,
    /// The plan for one window and judge, kept from order to order.
    planned: Option<((i64, u64), Plan)>,
}

impl Scorer {
    fn carry_out(&mut self, order: &Order) -> anyhow::Result<()> {
        let Order { end, ref window, ref judge, ref scores, ref share, .. } = *order;
        let (monitor, key) = (&judge.monitor, (end, judge.id));
        let kept = self.planned.take().filter(|(planned_for, _)| *planned_for == key);
        let plan = kept.map_or_else(|| monitor.plan(window), |(_, plan)| plan);

        if share.keeps_books()
            && plan.subjects.iter().all(|subject| scores.contains_key(&subject.id()))
        {
            let scores = plan.subjects.iter().map(|subject| &*scores[&subject.id()].0);
            let scores: Vec<Measurement> = scores.cloned().collect();
            let result = monitor.conclude(window, plan, scores).into();
            let scoring_seconds = order.began.elapsed().as_secs_f64();
            let verdict = Verdict { end, result, quoting: judge.quoting, scoring_seconds };
            self.entries.lock().push(Entry::Verdict(verdict));
            return Ok(());
        }

        let own = plan.subjects.iter().enumerate().filter(|&(place, _)| share.scores(place));
        let missing = own.filter(|(_, subject)| !scores.contains_key(&subject.id()));
        missing.par_bridge().try_for_each(|(_, subject)| {
            if !order.is_cancelled.load(Ordering::Relaxed) {
                let result = monitor.measure(window, subject)?.into();
                let score = Entry::Score { end, judge: judge.id, subject: subject.id(), result };
                self.entries.lock().push(score);
            }
            anyhow::Ok(())
        })?;
        self.planned = Some((key, plan));
        Ok(())
    }
}
