//! The encoder beside PyTorch and ONNX Runtime, on uses from the news in `LEXDRIFT_DATA`.
//!
//! ```text
//! cargo bench --bench encoder                      speed, beside the peers
//! cargo bench --bench encoder -- alone             speed, start-up and memory, with no Python
//! cargo bench --bench encoder -- parity [MODEL..]  real models' vectors against PyTorch's
//! cargo bench --bench encoder -- verdicts          windows in bf16 against a baseline in fp32
//! ```

mod parity;
mod speed;
mod uses;
mod verdicts;

use std::{path::Path, process::Command};

use clap::Parser;
use lexdrift::encoder::ModelSettings;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    task: Option<Task>,
    /// Passed by `cargo bench`
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Speed, start-up time and memory of one model, with no Python
    Alone(ModelSettings),
    /// Real models' vectors against PyTorch's
    Parity { models: Vec<String> },
    /// Verdicts on windows in bf16 and in fp32, against a baseline in fp32
    Verdicts,
}

fn main() -> anyhow::Result<()> {
    match Arguments::parse().task {
        None => speed::beside_peers(),
        Some(Task::Alone(settings)) => speed::alone(&settings),
        Some(Task::Parity { models }) => parity::run(&models),
        Some(Task::Verdicts) => verdicts::run(),
    }
}

/// A command that runs one of this folder's scripts.
fn python(script: &str) -> Command {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
    let mut command = Command::new(benches.join("python"));
    command.args(["-B", "-W", "ignore"]).arg(benches.join("encoder").join(script));
    command.env("HF_HUB_DISABLE_PROGRESS_BARS", "1");
    command
}
