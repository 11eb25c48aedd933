//! The daemon's own health: counters and gauges that live as long as the process.

use std::{
    collections::HashMap,
    fmt::Display,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use prometheus::{
    Gauge, IntCounter, IntCounterVec, IntGauge, Opts, Registry, core::Collector,
    proto::MetricFamily,
};

use crate::source::Rejection;

/// Reasons for a rejection that only the daemon can see.
pub const LATE: &str = "late";
pub const WINDOW_CLOSED: &str = "window_closed";

/// A lasting fault is counted each time, but logged only this often.
const LOG_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Kafka,
    TopicMissing,
    OffsetsLost,
    Registry,
    Store,
    DiskFull,
    StateLost,
    Scoring,
    Results,
    Reload,
}

impl Fault {
    pub const ALL: [Self; 10] = [
        Self::Kafka,
        Self::TopicMissing,
        Self::OffsetsLost,
        Self::Registry,
        Self::Store,
        Self::DiskFull,
        Self::StateLost,
        Self::Scoring,
        Self::Results,
        Self::Reload,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Kafka => "kafka",
            Self::TopicMissing => "topic_missing",
            Self::OffsetsLost => "offsets_lost",
            Self::Registry => "registry",
            Self::Store => "store",
            Self::DiskFull => "disk_full",
            Self::StateLost => "state_lost",
            Self::Scoring => "scoring",
            Self::Results => "results",
            Self::Reload => "reload",
        }
    }

    /// Whether it is one state reported again and again, and not a series of events.
    fn lasts(self) -> bool {
        !matches!(self, Self::OffsetsLost | Self::StateLost | Self::Scoring | Self::Reload)
    }
}

pub struct Metrics {
    pub messages: IntCounter,
    pub filtered: IntCounter,
    pub lost: IntCounter,
    pub windows_scored: IntCounter,
    pub windows_skipped: IntCounter,
    pub encoded_uses: IntCounter,
    pub partitions_added: IntCounter,
    pub windows_waiting: IntGauge,
    pub window_size: Gauge,
    pub window_every: Gauge,
    pub partitions: IntGauge,
    pub partitions_paused: IntGauge,
    pub topics_missing: IntGauge,
    pub kafka_up: IntGauge,
    pub store_up: IntGauge,
    pub reload_failed: IntGauge,
    rejected: IntCounterVec,
    faults: IntCounterVec,
    registry: Registry,
    last_logged: Mutex<HashMap<&'static str, Instant>>,
}

impl Metrics {
    pub(super) fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        #[cfg(target_os = "linux")]
        registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("lexdrift");
        let counter = |name, help| shared(&registry, IntCounter::with_opts(opts(name, help))?);
        let gauge = |name, help| shared(&registry, IntGauge::with_opts(opts(name, help))?);
        let seconds = |name, help| shared(&registry, Gauge::with_opts(opts(name, help))?);
        // A series that starts at zero lets `increase` see its first event.
        let counters = |name, help, label, values: &[&str]| {
            let counters = IntCounterVec::new(opts(name, help), &[label])?;
            values.iter().for_each(|value| counters.with_label_values(&[value]).reset());
            shared(&registry, counters)
        };
        let reasons = Rejection::ALL.iter().map(|reason| reason.label());
        let reasons: Vec<_> = reasons.chain([LATE, WINDOW_CLOSED]).collect();
        let kinds = Fault::ALL.map(Fault::label);

        Ok(Self {
            messages: counter("messages_total", "Messages read, the rejected ones included.")?,
            filtered: counter("messages_filtered_total", "Records that source.filter left out.")?,
            lost: counter(
                "messages_lost_total",
                "Offsets that Kafka deleted before they were read.",
            )?,
            windows_scored: counter("windows_scored_total", "Windows given a result.")?,
            windows_skipped: counter(
                "windows_skipped_total",
                "Closed windows that got no result.",
            )?,
            encoded_uses: counter("encoded_uses_total", "Uses passed through the model.")?,
            partitions_added: counter("partitions_added_total", "Input partitions newly found.")?,
            windows_waiting: gauge("windows_waiting", "Closed windows that await their result.")?,
            window_size: seconds("window_size_seconds", "The length of a window.")?,
            window_every: seconds("window_every_seconds", "The time from one window to the next.")?,
            partitions: gauge("partitions", "Input partitions that exist.")?,
            partitions_paused: gauge(
                "partitions_paused",
                "Partitions that this replica holds back.",
            )?,
            topics_missing: gauge("topics_missing", "Input topics that do not exist.")?,
            kafka_up: gauge("kafka_up", "1 if the brokers answered when last asked.")?,
            store_up: gauge("store_up", "1 if the state could last be read and written.")?,
            reload_failed: gauge("reload_failed", "1 while changed files cannot be loaded.")?,
            rejected: counters(
                "messages_rejected_total",
                "Messages in no window.",
                "reason",
                &reasons,
            )?,
            faults: counters("faults_total", "Faults; the log has the cause.", "kind", &kinds)?,
            registry,
            last_logged: Mutex::default(),
        })
    }

    /// Counts a fault and logs it. `cause` must hold no message text.
    pub fn fault(&self, fault: Fault, cause: impl Display) {
        let kind = fault.label();
        self.faults.with_label_values(&[kind]).inc();
        if !fault.lasts() || self.is_time_to_log(kind) {
            tracing::warn!(fault = kind, "{cause}");
        }
    }

    pub fn reject(&self, reason: &'static str, messages: u64) {
        let counter = self.rejected.with_label_values(&[reason]);
        counter.inc_by(messages);
        if messages > 0 && self.is_time_to_log(reason) {
            let cause = match Rejection::ALL.iter().find(|known| known.label() == reason) {
                Some(rejection) => rejection.cause(),
                None if reason == LATE => "older than window.lateness allows",
                None => "their window had closed while their partition was idle",
            };
            tracing::warn!(reason, so_far = counter.get(), "rejecting messages: {cause}");
        }
    }

    pub(super) fn gather(&self) -> Vec<MetricFamily> {
        self.registry.gather()
    }

    fn is_time_to_log(&self, subject: &'static str) -> bool {
        let mut last_logged = self.last_logged.lock();
        let is_time = last_logged.get(subject).is_none_or(|last| last.elapsed() >= LOG_EVERY);
        if is_time {
            last_logged.insert(subject, Instant::now());
        }
        is_time
    }
}

fn shared<C: Collector + Clone + 'static>(registry: &Registry, metric: C) -> prometheus::Result<C> {
    registry.register(Box::new(metric.clone())).map(|()| metric)
}
