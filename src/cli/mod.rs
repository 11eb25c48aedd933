//! The commands. Results go to standard output, logs and progress to standard error.

mod args;
mod baseline;
mod by_time;
mod check;
mod commands;
mod compare;
mod demo;
mod late_labels;
mod logging;
mod progress;
mod table;
mod validation;
mod vectors;

pub use commands::main;
