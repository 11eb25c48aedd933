//! HTML for the daemon and for reports.
