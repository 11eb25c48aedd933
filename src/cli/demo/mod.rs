//! `lexdrift demo`: the real daemon, on a synthetic sample and an embedded broker.
//!
//! The sample is the support inbox of an invented shop. `traffic.txt` has a paragraph for each
//! hour. In the last two, the shop has begun to sell gadgets, and `charge` is about batteries.

use std::{
    fs,
    io::{self, Write},
    net::SocketAddr,
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use serde_json::json;

use super::{progress::Progress, table};
use crate::{
    baseline::BaselineBuilder,
    daemon::{Config, Daemon},
    encoder::{Embed, Encoder, ModelSettings, SMALL_MODEL},
    export::View,
    kafka::{EmbeddedBroker, TopicWriter},
    monitor::train,
    text::Watchlist,
    time::Time,
    window::WindowSettings,
};

const TRAINING: &str = include_str!("training.txt");
const TRAFFIC: &str = include_str!("traffic.txt");
const WORDS: [&str; 3] = ["charge", "order", "account"];
const NOTICE: &str =
    "Demo: these messages are synthetic, from the support inbox of an invented shop.";
const HOUR: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {
    /// Stop after the last window
    #[arg(long)]
    exit: bool,

    /// Where to serve the metrics
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9464")]
    metrics: SocketAddr,

    /// Where to serve the page
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9465")]
    page: SocketAddr,

    /// Play the sample through a new topic on this Kafka, in place of the embedded broker
    #[arg(long, value_name = "HOST:PORT")]
    brokers: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{NOTICE}\n")?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    build_baseline(&folder.path().join("baseline.lexdrift"))?;

    let now = Time::now();
    let topic = format!("lexdrift-demo-{}", now.millis());
    let embedded;
    let brokers = match &args.brokers {
        Some(brokers) => brokers.clone(),
        None => {
            embedded = EmbeddedBroker::start(&topic).context("cannot start the embedded broker")?;
            embedded.address()
        }
    };
    let config = write_config(args, folder.path(), &brokers, &topic)?;
    let mut player = Player::new(&config, &topic, now)?;
    let daemon = Daemon::start(config, Some(NOTICE))
        .context("cannot start the demo, whose addresses are set by --metrics and --page")?;
    let (page, metrics) = (daemon.page_address, daemon.metrics_address);
    let places = format!("The page:    http://{page}/\nThe metrics: http://{metrics}/metrics");
    writeln!(io::stdout(), "{places}\n")?;

    let (mut outcome, mut is_over) = (Ok(()), false);
    daemon.run_until(|view| {
        if !is_over {
            outcome = player.advance(view);
            is_over = player.shown == player.hours.len();
            if is_over && !args.exit {
                let ending = "That was the last window. Ctrl-C stops the demo.";
                outcome = writeln!(io::stdout(), "{ending}\n{places}").map_err(Into::into);
            }
        }
        outcome.is_err() || (is_over && args.exit)
    })?;
    outcome
}

fn build_baseline(path: &Path) -> anyhow::Result<()> {
    let model = ModelSettings { name: Some(SMALL_MODEL.into()), ..ModelSettings::default() };
    let (encoder, settings) = (Arc::new(Encoder::load(&model)?), WindowSettings::default());
    let mut builder = BaselineBuilder::new(Watchlist::parse(WORDS)?, settings.baseline_uses);
    TRAINING.lines().for_each(|text| builder.add(text, None));
    let baseline = builder.finish(encoder.identity().clone());
    let progress = Progress::new("Encoding the baseline");
    let baseline = train(baseline, &[], encoder, &settings, &|done, all| progress.set(done, all))?;
    Ok(baseline.save(path)?)
}

fn write_config(args: &Args, folder: &Path, brokers: &str, topic: &str) -> anyhow::Result<Config> {
    let settings = json!({
        "name": topic,
        "baseline": "baseline.lexdrift",
        "source": {
            "kafka": {"brokers": brokers, "topics": [topic], "start": "earliest"},
            "time_field": "time",
        },
        "window": {"size": "1h", "lateness": "0s", "idle": "1s"},
        "listen": {"metrics": args.metrics, "page": args.page},
    });
    let path = folder.join("lexdrift.yaml");
    fs::write(&path, serde_yaml::to_string(&settings)?)?;
    Config::load(&path)
}

/// Sends an hour of traffic, waits for its result, prints it, and sends the next.
struct Player {
    writer: TopicWriter,
    hours: Vec<&'static str>,
    start: Time,
    sent: usize,
    shown: usize,
}

impl Player {
    /// The sample is dated in the hours before `now`.
    fn new(config: &Config, topic: &str, now: Time) -> anyhow::Result<Self> {
        let mut writer = TopicWriter::new(&config.kafka_clients()?, topic);
        // Makes the topic, before the daemon can miss it.
        writer.write(topic, [])?;
        let (hours, grid): (Vec<_>, _) =
            (TRAFFIC.split("\n\n").collect(), config.window.validate()?);
        let start = grid.start_of(grid.pane_of(now) - hours.len() as i64);
        Ok(Self { writer, hours, start, sent: 0, shown: 0 })
    }

    fn advance(&mut self, view: &View) -> anyhow::Result<()> {
        if let Some(result) = view.history.get(self.shown) {
            writeln!(io::stdout(), "{}", table::of_window(result))?;
            self.shown += 1;
        }
        if self.shown == self.sent && self.sent < self.hours.len() {
            self.send_hour()?;
            self.sent += 1;
        }
        Ok(())
    }

    /// The last message falls on the hour's last millisecond, so that a quiet second closes it.
    fn send_hour(&mut self) -> anyhow::Result<()> {
        let (texts, start) = (self.hours[self.sent].lines(), self.start + HOUR * self.sent as u32);
        let count = texts.clone().count() as u32;
        let payloads = (1..).zip(texts).map(|(place, text)| {
            json!({"text": text, "time": (start + HOUR * place / count).millis() - 1}).to_string()
        });
        self.writer.write("inbox", payloads)
    }
}
