//! The poll loop. Each turn folds the log, reads some input, and writes what is due as one batch.

use std::{
    sync::{Arc, atomic::Ordering},
    thread,
    time::{Duration, Instant},
};

use super::{
    Config, Flags,
    announcer::Announcer,
    bookkeeper::Bookkeeper,
    intake::{Counts, Intake},
    judge::{self, Judge},
    now,
    reload::{Reloader, Stamps},
    scoring::Scoring,
    survey::{self, Survey, Surveyor},
    view::Viewer,
};
use crate::{
    export::{Board, Fault, Metrics, WINDOW_CLOSED},
    source::explain_kafka_error,
    store::{EmbeddedLog, Entry, Followed, KafkaLog, Outcome, Share, Store, StoreError},
};

/// The longest that a turn waits for input, and so how quickly the loop notices anything else.
const TURN: Duration = Duration::from_millis(50);
const STORE_RETRY: Duration = Duration::from_secs(2);

pub struct Replica {
    config: Config,
    board: Arc<Board>,
    flags: Arc<Flags>,
    judge: Arc<Judge>,
    store: Store,
    intake: Intake,
    bookkeeper: Bookkeeper,
    scoring: Scoring,
    announcer: Option<Announcer>,
    reloader: Reloader,
    viewer: Viewer,
    surveyor: Surveyor,
    /// The last one, unless it failed.
    survey: Option<Survey>,
    /// Whether the first has ended, well or not.
    has_surveyed: bool,
    /// Those of the delta on its way to the ledger.
    counts: Option<Counts>,
    next_survey: Instant,
    next_commit: Instant,
    store_retry: Instant,
}

impl Replica {
    pub fn start(config: Config, board: Arc<Board>, flags: Arc<Flags>) -> anyhow::Result<Self> {
        let metrics = &board.metrics;
        metrics.window_size.set(config.window.size.duration().as_secs_f64());
        metrics.window_every.set(config.window.every().duration().as_secs_f64());
        // Loading a model takes a while. "Latest" means now, and the last scores are served now.
        let mut surveyor = survey::spawn(&config)?;
        surveyor.ask(Default::default());
        let (store, mut viewer) = (open_store(&config, metrics)?, Viewer::new(&config));
        if store.is_restored() {
            viewer.publish(&board, store.ledger(), None, None, judge::quoting(&config));
        }

        let stamps = Stamps::of(&config);
        let judge = Arc::new(Judge::load(&config, metrics.encoded_uses.clone())?);
        let results = config.results.clone();
        Ok(Self {
            intake: Intake::new(&config, judge.sampler.clone())?,
            bookkeeper: Bookkeeper::new(&config),
            scoring: Scoring::spawn()?,
            announcer: results
                .map(|results| Announcer::spawn(config.kafka()?, results))
                .transpose()?,
            reloader: Reloader::spawn(config.clone(), stamps)?,
            config,
            board,
            flags,
            judge,
            store,
            viewer,
            surveyor,
            survey: None,
            has_surveyed: false,
            counts: None,
            next_survey: Instant::now(),
            next_commit: Instant::now(),
            store_retry: Instant::now(),
        })
    }

    pub fn run(mut self) -> anyhow::Result<()> {
        while !self.flags.stop.load(Ordering::Relaxed) {
            self.board.beat();
            self.turn()?;
        }
        if self.store.is_settled() {
            self.commit(Vec::new())?;
        }
        Ok(())
    }

    fn turn(&mut self) -> anyhow::Result<()> {
        self.reload()?;
        let is_usable = Instant::now() >= self.store_retry && self.follow()?;
        let share = self.store.share();
        self.look_at_brokers()?;
        if is_usable && self.store.is_settled() {
            self.work(&share)?;
        } else if !is_usable {
            thread::sleep(TURN);
        }
        if self.store.is_restored() {
            let (ledger, survey, judge) = (self.store.ledger(), self.survey.as_ref(), &self.judge);
            self.viewer.publish(&self.board, ledger, survey, Some(&judge.baseline), judge.quoting);
            self.board.set_ready();
        }
        Ok(())
    }

    fn work(&mut self, share: &Share) -> anyhow::Result<()> {
        let (ledger, metrics) = (self.store.ledger(), &self.board.metrics);
        self.scoring.advance(ledger, &self.judge, share, metrics)?;
        let mut decisions = Vec::new();
        if share.keeps_books() {
            let is_overloaded =
                self.scoring.time_on_window() > self.config.window.every().duration();
            decisions = self.bookkeeper.decide(ledger, self.survey.as_ref(), is_overloaded, now());
            if let Some(announcer) = &mut self.announcer {
                decisions.extend(announcer.advance(ledger, self.judge.quoting, metrics)?);
            }
        }

        let is_urgent = !decisions.is_empty() || self.scoring.is_finished();
        // What is read from an old topic's offsets would be read again, and count twice.
        let trusts_offsets =
            self.has_surveyed && self.survey.as_ref().is_none_or(|survey| !survey.outdates(ledger));
        let read = self.intake.steer(ledger, share).and_then(|()| match is_urgent {
            true => Ok(()),
            false if trusts_offsets => self.intake.read(ledger, TURN, metrics),
            false => {
                thread::sleep(TURN);
                Ok(())
            }
        });
        if let Err(error) = read {
            metrics.fault(Fault::Kafka, explain_kafka_error(&error, ""));
            thread::sleep(TURN);
        }
        metrics.partitions_paused.set(self.intake.paused() as i64);

        if share.keeps_books()
            && let Err(error) = self.store.compact_if_due()
        {
            return self.store_failed(error);
        }
        if is_urgent || self.intake.is_full() || Instant::now() >= self.next_commit {
            self.commit(decisions)?;
        }
        Ok(())
    }

    /// If it fails, the input is read again and the decisions are made again.
    fn commit(&mut self, decisions: Vec<Entry>) -> anyhow::Result<()> {
        self.next_commit = Instant::now() + self.config.commit_interval();
        let (delta, counts) = self.intake.take_delta().unzip();
        let scored = self.scoring.take_entries();
        let entries = delta.map(Entry::Delta).into_iter().chain(scored.clone()).chain(decisions);
        let entries: Vec<_> = entries.collect();
        if entries.is_empty() {
            return Ok(());
        }
        match self.store.append(entries) {
            Ok(()) => {
                self.counts = counts;
                Ok(())
            }
            Err(error) => {
                self.scoring.keep(scored);
                self.store_failed(error)
            }
        }
    }

    /// Returns whether the log could be read.
    fn follow(&mut self) -> anyhow::Result<bool> {
        match self.store.follow(TURN) {
            Ok(Followed::Nothing) => {}
            Ok(Followed::Own(outcome)) => self.account_for(&outcome),
            Ok(Followed::Restored) => {
                self.board.metrics.store_up.set(1);
                self.bookkeeper.disconnect();
                self.scoring.forget_orders();
            }
            Err(error) => return self.store_failed(error).map(|()| false),
        }
        Ok(true)
    }

    fn account_for(&mut self, outcome: &Outcome) {
        let metrics = &self.board.metrics;
        metrics.store_up.set(1);
        metrics.reject(WINDOW_CLOSED, outcome.closed_out);
        if let Some(counts) = self.counts.take().filter(|_| !outcome.delta_refused) {
            counts.report(metrics);
            // Replicas commit theirs in the log's transaction.
            if self.config.state.kafka.is_none()
                && let Err(error) = self.intake.advertise_offsets()
            {
                tracing::debug!(%error, "cannot tell the consumer group the offsets");
            }
        }
        if outcome.unannounced > 0 && self.announcer.is_some() {
            let cause =
                "a result was dropped before it reached the results topic; raise state.retention";
            metrics.fault(Fault::Results, cause);
        }
        report(outcome, metrics);
    }

    /// Only a state that another version wrote stops the daemon; it must not be overwritten.
    fn store_failed(&mut self, error: StoreError) -> anyhow::Result<()> {
        let pause = if matches!(error, StoreError::Rebalancing) { TURN } else { STORE_RETRY };
        self.store_retry = Instant::now() + pause;
        report_store_error(error, &self.board.metrics)
    }

    fn look_at_brokers(&mut self) -> anyhow::Result<()> {
        let (ledger, metrics) = (self.store.ledger(), &self.board.metrics);
        let answer = self.surveyor.answer()?;
        self.has_surveyed |= answer.is_some();
        match answer {
            Some(Ok(survey)) => {
                report_survey(&survey, self.survey.is_none(), metrics);
                self.bookkeeper.observe(&survey, ledger);
                if !survey.outdates(ledger)
                    && let Err(error) = self.intake.reconcile(&survey, metrics)
                {
                    metrics.fault(Fault::Kafka, explain_kafka_error(&error, ""));
                }
                self.survey = Some(survey);
            }
            Some(Err(cause)) => {
                metrics.kafka_up.set(0);
                metrics.fault(Fault::Kafka, format_args!("{cause}; retrying"));
                self.bookkeeper.disconnect();
                self.survey = None;
            }
            None => {}
        }
        let is_due = Instant::now() >= self.next_survey || self.bookkeeper.awaits_survey(ledger);
        if is_due && !self.surveyor.is_busy() {
            self.surveyor.ask(ledger.positions().clone());
            self.next_survey = Instant::now() + self.config.survey_interval();
        }
        Ok(())
    }

    fn reload(&mut self) -> anyhow::Result<()> {
        let is_forced = self.flags.reload.swap(false, Ordering::Relaxed);
        if let Some(judge) = self.reloader.poll(&self.judge, is_forced, &self.board.metrics)? {
            self.intake.use_sampler(judge.sampler.clone());
            self.judge = Arc::new(judge);
        }
        Ok(())
    }
}

/// A folder is read at once. Kafka may be out of reach, so the loop reads that.
fn open_store(config: &Config, metrics: &Metrics) -> anyhow::Result<Store> {
    if let Some(settings) = config.state.kafka.clone() {
        let inputs = config.source.kafka.subscription();
        return Ok(Store::new(KafkaLog::new(config.kafka()?, &config.name, settings, inputs)));
    }
    let mut store = Store::new(EmbeddedLog::open(&config.state_dir())?);
    match store.follow(Duration::ZERO) {
        Ok(_) => metrics.store_up.set(1),
        Err(error) => report_store_error(error, metrics)?,
    }
    Ok(store)
}

fn report_store_error(error: StoreError, metrics: &Metrics) -> anyhow::Result<()> {
    let fault = match error {
        StoreError::Locked(_) | StoreError::Version { .. } => return Err(error.into()),
        StoreError::Rebalancing => {
            tracing::debug!("{error}");
            return Ok(());
        }
        StoreError::Full(_) => Fault::DiskFull,
        StoreError::Damaged(_) => Fault::StateLost,
        StoreError::Unavailable(_) => Fault::Store,
    };
    if fault != Fault::StateLost {
        metrics.store_up.set(0);
    }
    metrics.fault(fault, error);
    Ok(())
}

fn report(outcome: &Outcome, metrics: &Metrics) {
    metrics.windows_scored.inc_by(outcome.scored);
    for window in &outcome.skipped {
        metrics.windows_skipped.inc();
        let fix = "add cores or replicas, watch fewer words, or lengthen window.every";
        tracing::warn!(window, "skipped a window; if scoring is too slow, {fix}");
    }
    if outcome.added > 0 {
        metrics.partitions_added.inc_by(outcome.added);
        tracing::info!(partitions = outcome.added, "found new partitions, and reading them");
    }
    for topic in &outcome.replaced {
        let cause = format!(
            "topic {topic} was deleted and made anew; reading it from its start, and open windows \
             may lack or repeat messages"
        );
        metrics.fault(Fault::OffsetsLost, cause);
    }
    if outcome.discarded > 0 {
        let cause = format!(
            "window.every or the seed changed, so the open windows start anew without their {} \
             messages",
            outcome.discarded
        );
        metrics.fault(Fault::StateLost, cause);
    }
}

fn report_survey(survey: &Survey, is_first: bool, metrics: &Metrics) {
    if is_first {
        tracing::info!(partitions = survey.extents.len(), "connected to Kafka");
    }
    metrics.kafka_up.set(1);
    metrics.partitions.set(survey.extents.len() as i64);
    metrics.topics_missing.set(survey.missing.len() as i64);
    if !survey.missing.is_empty() {
        let topics = survey.missing.join(", ");
        let fix = "create it, or correct source.kafka.topics";
        metrics.fault(
            Fault::TopicMissing,
            format_args!("topic {topics} does not exist; {fix}; retrying"),
        );
    }
}
