//! Panes in, windows out.
