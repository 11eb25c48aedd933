//! What the daemon shows: Prometheus metrics, probes, the page and the API.

mod access;
mod gauge_set;
mod gauges;
mod http;
mod impact_gauges;
mod metrics;
mod segment_gauges;
mod settings;
mod status;
mod view;

pub(crate) use access::{Access, page_token};
pub(crate) use http::{metrics_routes, page_routes};
pub(crate) use metrics::{Fault, Metrics};
pub(crate) use settings::{ListenSettings, MetricSettings};
pub(crate) use status::DaemonStatus;
pub(crate) use view::View;
