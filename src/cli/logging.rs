//! Logs, on standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use itertools::Itertools;
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::text::for_terminal;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// A command that someone waits for needs no `timestamps`.
pub fn start(format: Format, timestamps: bool) -> anyhow::Result<()> {
    let wanted = std::env::var("LEXDRIFT_LOG").or_else(|_| std::env::var("RUST_LOG"));
    let wanted = EnvFilter::try_new(wanted.as_deref().unwrap_or("info"))
        .context("LEXDRIFT_LOG is not a log filter; try debug, info or warn")?;
    // The highest level of any filter is what libraries go by, and rdkafka traces each record.
    let highest = wanted.max_level_hint().unwrap_or(LevelFilter::TRACE);
    // The tokenizer and the parsers quote their input when they trace, so no filter turns them up.
    let private = Targets::new()
        .with_target("lexdrift", highest)
        .with_targets([("librdkafka", LevelFilter::WARN), ("rdkafka", LevelFilter::WARN)]);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let lines = match format {
        Format::Text if timestamps => lines.with_ansi(has_colour).boxed(),
        Format::Text => lines.with_ansi(has_colour).without_time().boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    // Not as filters of the layer, which drop the line that follows a library's `log_enabled!`.
    Ok(tracing_subscriber::registry().with(wanted).with(private).with(lines).try_init()?)
}

/// The error that ends the program.
pub fn report(error: &anyhow::Error, format: Format) {
    let text = format!("{error:#}").lines().map(for_terminal).join("\n");
    match format {
        Format::Json if tracing::enabled!(tracing::Level::ERROR) => tracing::error!("{text}"),
        _ => drop(writeln!(io::stderr(), "error: {text}")),
    }
}
