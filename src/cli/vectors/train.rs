//! `lexdrift vectors train`.

use std::path::PathBuf;

use anyhow::Result;

use super::files::{Output, load_corpus};
use super::print;
use crate::source::FileSettings;
use crate::vectors::WordVectors;
use crate::vectors::corpus::{SentenceFilter, TrainingSet};
use crate::vectors::train::{TrainSettings, train};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of text, or - for standard input. Each message is one sentence
    #[arg(required = true)]
    corpus: Vec<PathBuf>,
    /// Where to write the vectors: word2vec binary if the name ends in .bin, else word2vec text
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    input: FileSettings,
    #[command(flatten)]
    filter: SentenceFilter,
    #[command(flatten)]
    training: TrainSettings,
}

pub fn run(args: Args) -> Result<()> {
    args.training.check()?;
    let output = Output::check(&args.output, &args.corpus)?;
    let corpus = load_corpus(&args.corpus, &args.input, &args.filter, |_, _| 0)?;
    let set = TrainingSet::new(&corpus, &corpus.sentences(), args.training.min_count);
    let workers = rayon::current_num_threads();
    let matrix = train(&set, &args.training, workers, &print::progress("Training"))?;

    let vectors = WordVectors::new(set.words().map(String::from).collect(), matrix);
    output.write_vectors(&vectors)?;
    let (words, dimensions, path) = (set.len(), vectors.dimensions(), args.output.display());
    print::note(format!("Wrote {words} words of {dimensions} dimensions to {path}."));
    Ok(())
}
