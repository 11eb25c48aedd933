//! Samples, panes and event time.
