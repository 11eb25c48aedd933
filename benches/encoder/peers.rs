//! The Python scripts of this folder.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, ensure};
use serde::Deserialize;

pub fn python(script: &str) -> Command {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
    let mut command = Command::new(benches.join("python"));
    command.args(["-B", "-W", "ignore"]).arg(benches.join("encoder").join(script));
    command.env("HF_HUB_DISABLE_PROGRESS_BARS", "1");
    command
}

/// `peers.py`, waiting for its turns.
pub struct Peers {
    process: Child,
    answers: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
pub struct Pass {
    pub seconds: f64,
    pub batch: usize,
    pub pieces: usize,
    pub version: String,
}

impl Peers {
    pub fn start(model: &str, layer: usize) -> anyhow::Result<Self> {
        let mut command = python("peers.py");
        command.args([model, &layer.to_string()]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no pipe from the peers")?);
        Ok(Self { process, answers })
    }

    pub fn time(&mut self, engine: &str, threads: usize, sequences: &Path) -> anyhow::Result<Pass> {
        let requests = self.process.stdin.as_mut().context("no pipe to the peers")?;
        writeln!(requests, "{engine} {threads} {}", sequences.display())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        serde_json::from_str(&answer).context("peers.py failed; see its output above")
    }

    pub fn stop(mut self) -> anyhow::Result<()> {
        ensure!(self.process.wait()?.success(), "peers.py failed; see its output above");
        Ok(())
    }
}
