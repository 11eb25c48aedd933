//! Panes, offsets and results that outlive the process.
