//! `lexdrift vectors`: static word vectors, for the work that comes before monitoring.

mod align;
mod eval;
mod files;
mod print;
mod trace;
mod train;

use anyhow::{Context, Result};

use crate::vectors::train::between;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Threads to work on [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = between(1, 1024))]
    threads: Option<usize>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train word vectors on a corpus
    Train(train::Args),
    /// Map one file of vectors into the space of another, and report the accuracy
    Align(align::Args),
    /// Rank the words of an archive by how far they moved between periods
    Trace(trace::Args),
    /// Score vectors or a model on word-similarity and analogy sets
    Eval(eval::Args),
}

pub fn run(args: Args) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.unwrap_or(0)).build();
    pool.context("cannot start the threads; lower --threads")?.install(|| match args.command {
        Command::Train(args) => train::run(args),
        Command::Align(args) => align::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Eval(args) => eval::run(args),
    })
}
