//! The page: as served, as a report, and in a real browser.

mod browser;
mod chromium;
mod demo;
mod fixtures;
mod impact;
mod incidents;
mod report;
mod served;
mod server;
mod themes;
