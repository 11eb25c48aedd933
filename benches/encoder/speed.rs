//! Uses a second. Engines take turns, so a noisy spell hits them all, and the median round counts.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Stdio},
    time::Instant,
};

use anyhow::{Context, ensure};
use lexdrift::encoder::{
    DEFAULT_MODEL, Embed, Encoder, ModelSettings, Passage, Precision, has_bf16,
};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Deserialize;

use crate::uses;

const USES: usize = 192;
const ROUNDS: usize = 3;
/// Two threads must gain this much over one, unless the peers gain less too.
const LEAST_GAIN: f64 = 1.7;

/// An engine's times in seconds, on one thread and on two.
#[derive(Clone, Default)]
struct Row {
    name: String,
    note: String,
    seconds: [Vec<f64>; 2],
}

impl Row {
    fn rate(&self, threads: usize) -> f64 {
        USES as f64 / median(self.seconds[threads - 1].clone())
    }

    fn gain(&self) -> f64 {
        self.rate(2) / self.rate(1)
    }

    fn print(&self) {
        let (one, two) = (self.rate(1), self.rate(2));
        println!("{:<22} {one:>9.1} {two:>10.1} {:>5.2}  {}", self.name, self.gain(), self.note);
    }
}

pub fn beside_peers() -> anyhow::Result<()> {
    let uses = uses::from_news(USES)?;
    let passages = uses::passages(&uses);
    let load = |precision| Encoder::load(&ModelSettings { precision, ..ModelSettings::default() });
    // Each of ours stands at the position of the peer that it must beat.
    let mut encoders = vec![load(Precision::Fp32)?];
    let mut engines = [
        ("onnx-fp32", "ONNX Runtime fp32"),
        ("torch-fp32", "PyTorch fp32"),
        ("onnx-int8", "ONNX Runtime int8"),
    ];
    if has_bf16() {
        encoders.push(load(Precision::Bf16)?);
        engines[1] = ("torch-bf16", "PyTorch bf16");
    } else {
        println!("This CPU lacks bf16, so that comparison is NOT run.");
    }
    let lengths = passages.iter().map(|passage| encoders[0].sequence(passage).map(|s| s.ids.len()));
    let pieces = lengths.sum::<Result<usize, _>>()?;

    let file = uses::write(&uses)?;
    let mut peers = Peers::start(encoders[0].identity().layer, file.path())?;
    let pools = [pool(1)?, pool(2)?];
    let mut ours = vec![Row::default(); encoders.len()];
    let mut theirs = vec![Row::default(); engines.len()];
    for round in 1..=ROUNDS {
        eprintln!("round {round} of {ROUNDS}");
        for (index, pool) in pools.iter().enumerate() {
            for (row, (engine, name)) in theirs.iter_mut().zip(engines) {
                let pass = peers.time(engine, index + 1)?;
                ensure!(pass.pieces == pieces, "the peers read other pieces than lexdrift");
                let padding = 100.0 * (1.0 - pieces as f64 / pass.padded_pieces as f64);
                row.name = name.to_owned();
                row.note = format!("{}, batch {}, {padding:.1}% padding", pass.version, pass.batch);
                row.seconds[index].push(pass.seconds);
            }
            for (row, encoder) in ours.iter_mut().zip(&encoders) {
                row.name = format!("lexdrift {}", encoder.precision());
                row.seconds[index].push(time(encoder, &passages, pool)?);
            }
        }
    }
    peers.stop()?;

    println!("{DEFAULT_MODEL}, {USES} uses of {:.1} pieces", pieces as f64 / USES as f64);
    print_table(ours.iter().chain(&theirs));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        println!("{} is {:.2} times {}", ours.name, ours.rate(1) / theirs.rate(1), theirs.name);
        ensure!(ours.rate(1) > theirs.rate(1), "{} is behind", ours.name);
        let least = LEAST_GAIN.min(theirs.gain());
        ensure!(ours.gain() >= least, "{} gains under {least:.2} from two threads", ours.name);
    }
    Ok(())
}

/// The rate is the one that `lexdrift check` reports: uses with a full context.
pub fn alone(settings: &ModelSettings) -> anyhow::Result<()> {
    let start = Instant::now();
    let encoder = Encoder::load(settings)?;
    let (name, layer) = (&encoder.identity().name, encoder.identity().layer);
    println!("{name}, layer {layer}, {}: loaded in {:.2?}", encoder.precision(), start.elapsed());

    let rates = (0..ROUNDS).map(|_| Ok(pool(1)?.install(|| encoder.uses_per_second())?));
    let rate = median(rates.collect::<anyhow::Result<_>>()?);
    println!("{rate:.0} uses a second on one thread");
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    for (field, meaning) in [("VmHWM:", "peak memory"), ("VmRSS:", "memory now")] {
        let size = status.lines().find_map(|line| line.strip_prefix(field));
        println!("{meaning}: {}", size.map_or("unknown", str::trim));
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn print_table<'a>(rows: impl IntoIterator<Item = &'a Row>) {
    println!("{:<22} {:>9} {:>10} {:>5}", "uses a second", "1 thread", "2 threads", "gain");
    rows.into_iter().for_each(Row::print);
}

fn pool(threads: usize) -> anyhow::Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// From raw text to vectors, tokenizing included.
fn time(encoder: &Encoder, passages: &[Passage], pool: &ThreadPool) -> anyhow::Result<f64> {
    let start = Instant::now();
    std::hint::black_box(pool.install(|| encoder.embed(passages))?);
    Ok(start.elapsed().as_secs_f64())
}

/// `peers.py`, waiting for its turns.
struct Peers {
    process: Child,
    answers: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
struct Pass {
    seconds: f64,
    batch: usize,
    pieces: usize,
    padded_pieces: usize,
    version: String,
}

impl Peers {
    fn start(layer: usize, uses: &Path) -> anyhow::Result<Self> {
        let mut command = crate::python("peers.py");
        command.args([DEFAULT_MODEL, &layer.to_string()]).arg(uses);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no pipe from the peers")?);
        Ok(Self { process, answers })
    }

    fn time(&mut self, engine: &str, threads: usize) -> anyhow::Result<Pass> {
        let requests = self.process.stdin.as_mut().context("no pipe to the peers")?;
        writeln!(requests, "{engine} {threads}")?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        serde_json::from_str(&answer).context("peers.py failed; see its output above")
    }

    fn stop(mut self) -> anyhow::Result<()> {
        ensure!(self.process.wait()?.success(), "peers.py failed; see its output above");
        Ok(())
    }
}
