//! Logs, on standard error.

use std::io::{self, IsTerminal};

use anyhow::Context;
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn start(format: Format) -> anyhow::Result<()> {
    let wanted = std::env::var("LEXDRIFT_LOG").or_else(|_| std::env::var("RUST_LOG"));
    let wanted = EnvFilter::try_new(wanted.as_deref().unwrap_or("info"))
        .context("LEXDRIFT_LOG is not a log filter; try debug, info or warn")?;
    // The tokenizer and the parsers quote their input when they trace, so no filter turns them up.
    let private = Targets::new()
        .with_target("lexdrift", LevelFilter::TRACE)
        .with_targets([("librdkafka", LevelFilter::WARN), ("rdkafka", LevelFilter::WARN)]);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match format {
        Format::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    Ok(tracing_subscriber::registry().with(wanted).with(private).with(lines).try_init()?)
}
