//! `lexdrift vectors`: static word vectors, for the work that comes before monitoring.

mod align;
mod eval;
mod files;
mod print;
mod trace;
mod train;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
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
    match args.command {
        Command::Train(args) => train::run(args),
        Command::Align(args) => align::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Eval(args) => eval::run(args),
    }
}
