//! What the daemon shows: Prometheus metrics, probes, the page and the API.

mod access;
mod gauges;
mod http;
mod metrics;
mod settings;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

pub use access::Access;
pub use http::{metrics_routes, page_routes};
pub use metrics::{Fault, LATE, Metrics, WINDOW_CLOSED};
use parking_lot::Mutex;
use prometheus::TextEncoder;
pub use settings::{ListenSettings, MetricSettings};

use crate::result::{BaselineInfo, WindowResult};

/// Far longer than any wait for a broker or a registry, so that only a stuck loop fails it.
const LONGEST_STALL: Duration = Duration::from_secs(180);

/// What the state amounts to at one moment. It is the same on every replica.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Oldest first.
    pub history: Vec<Arc<WindowResult>>,
    /// False once the newest result is too old to stand for the present.
    pub is_fresh: bool,
    pub scoring_seconds: Option<f64>,
    /// When the next result is due, by the clock.
    pub next_window: Option<i64>,
    pub lag: Option<i64>,
    pub baseline: Option<BaselineInfo>,
}

/// Where the poll loop leaves what the listeners serve.
pub struct Board {
    pub metrics: Metrics,
    settings: MetricSettings,
    view: Mutex<Arc<View>>,
    last_beat: Mutex<Option<Instant>>,
    is_ready: AtomicBool,
}

impl Board {
    pub fn new(settings: MetricSettings) -> prometheus::Result<Self> {
        Ok(Self {
            metrics: Metrics::new()?,
            settings,
            view: Mutex::default(),
            last_beat: Mutex::default(),
            is_ready: AtomicBool::new(false),
        })
    }

    pub fn show(&self, view: View) {
        *self.view.lock() = Arc::new(view);
    }

    pub fn view(&self) -> Arc<View> {
        Arc::clone(&self.view.lock())
    }

    /// The poll loop is turning.
    pub fn beat(&self) {
        *self.last_beat.lock() = Some(Instant::now());
    }

    pub fn has_started(&self) -> bool {
        self.last_beat.lock().is_some()
    }

    pub fn is_alive(&self) -> bool {
        self.last_beat.lock().is_some_and(|beat| beat.elapsed() < LONGEST_STALL)
    }

    pub fn set_ready(&self) {
        self.is_ready.store(true, Ordering::Relaxed);
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    /// The body of `/metrics`.
    pub fn scrape(&self) -> prometheus::Result<String> {
        let mut families = gauges::of(&self.view(), &self.settings);
        families.extend(self.metrics.gather());
        TextEncoder::new().encode_to_string(&families)
    }
}
