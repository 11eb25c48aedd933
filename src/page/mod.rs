//! HTML for the daemon and for reports.
//!
//! Three views (a window's overview, a subject, the list of windows) are rendered from results
//! alone. [`respond`] serves them one at a time and [`report`] binds them into one file; only
//! their links differ. Nothing here uses a script, a clock or the network.

pub mod chart;
mod download;
mod format;
mod history;
mod links;
mod overview;
mod parts;
mod report;
mod serve;
mod subject;
mod windows;

pub use report::report;
pub use serve::{Response, Site, respond};
