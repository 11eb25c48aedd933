//! `lexdrift check`

use std::{
    io::{self, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use itertools::Itertools;
use tracing::warn;

use super::baseline::warn_of_weak_words;
use crate::{
    baseline::Baseline,
    daemon::Config,
    encoder::{Embed, Encoder},
    export::Access,
    monitor::{Monitor, distinct_uses},
    source::Decoder,
    text::for_terminal,
};

const BROKER_TIMEOUT: Duration = Duration::from_secs(10);

/// Leaves the state, the ports and the consumer group alone, so it can run beside the daemon.
pub fn run(path: &Path) -> anyhow::Result<()> {
    let config = Config::load(path)?;
    config.kafka()?;
    Access::new(&config.listen)?;
    let decoder = Decoder::new(&config.source)?;
    let (size, every) = (config.window.size, config.window.every());
    say("config", &format!("a window of {size} closes every {every}"))?;

    let baseline = Arc::new(Baseline::load(&config.baseline)?);
    let (info, words) = (baseline.info(), config.watchlist(&baseline));
    say("baseline", &format!("{} messages; {} words are watched", info.messages, words.len()))?;

    let encoder = Encoder::load_pinned(baseline.model(), &config.model)
        .with_context(|| config.baseline.display().to_string())?;
    say("model", &format!("{}, layer {}, {}", info.model, info.layer, encoder.precision()))?;
    let draws = distinct_uses(&baseline, &words, config.window.baseline_uses);
    warn_of_weak_words(&words, &draws, &encoder, config.window.min_uses);

    let (rate, threads) = (encoder.uses_per_second()?, rayon::current_num_threads());
    let monitor = Monitor::new(baseline, Arc::new(encoder), words, config.monitor_settings())?;
    let seconds = monitor.uses_a_window() as f64 / rate;
    say(
        "speed",
        &format!("{rate:.0} uses a second with --threads {threads}; up to {seconds:.0}s a window"),
    )?;
    if seconds > every.duration().as_secs_f64() / 2.0 {
        warn!(
            "scoring a window can take over half of window.every ({every}); add cores or \
             replicas, lengthen window.every, or lower window.max_uses, discovery.candidates \
             or the number of words"
        );
    }

    if config.source.registry.is_some() {
        decoder.probe()?;
        say("registry", "it answers")?;
    }
    let topics = config.source.kafka.probe(BROKER_TIMEOUT)?;
    let describe =
        |(name, partitions): &(_, Vec<_>)| format!("{name} (partitions: {})", partitions.len());
    say("kafka", &topics.iter().map(describe).join(", "))
}

fn say(part: &str, finding: &str) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{part:9} ok  {}", for_terminal(finding))?)
}
