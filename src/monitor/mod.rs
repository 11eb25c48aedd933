//! Scoring a window.
