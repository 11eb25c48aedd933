//! The options of training.

use clap::builder::RangedU64ValueParser;

use super::error::TrainError;
use crate::vectors::corpus::TrainingSet;
use crate::vectors::ngrams::NgramLengths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Skip-gram with negative sampling
    Sgns,
    /// PPMI with truncated SVD: deterministic, and better on small corpora
    Ppmi,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainSettings {
    /// How to learn the vectors
    #[arg(long, value_enum, default_value = "sgns")]
    pub method: Method,
    /// Length of a vector
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = between(2, 1024))]
    pub dimensions: usize,
    /// Words on each side that count as a word's context
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = between(1, 100))]
    pub context: usize,
    /// Leave out words with fewer uses
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    pub min_count: u64,
    /// Passes over the corpus (sgns) [default: enough to read 20 million words, or in a
    /// trace 5 million; from 5 to 50]
    #[arg(long, value_name = "N", value_parser = between(1, 1000))]
    pub epochs: Option<usize>,
    /// Negative samples (sgns)
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = between(1, 100))]
    pub negative: usize,
    /// Thin out words above about this share of the corpus; 0 keeps all (sgns)
    #[arg(long, value_name = "SHARE", default_value_t = 1e-3, value_parser = share)]
    pub subsample: f64,
    /// Learning rate at the start (sgns)
    #[arg(long, value_name = "RATE", default_value_t = 0.025, value_parser = rate)]
    pub learning_rate: f64,
    /// Add character n-grams of these lengths, such as 3-6, as fastText does (sgns)
    #[arg(long, value_name = "MIN-MAX")]
    pub ngrams: Option<NgramLengths>,
    /// Seed of the random choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}

impl TrainSettings {
    /// The passes that were asked for, or else enough to read this many words. The customary five
    /// leave a small corpus's vectors near where they started.
    pub fn epochs_to_read(&self, words: u64, set: &TrainingSet) -> usize {
        let in_one_pass = set.counts().iter().sum::<u64>().max(1);
        self.epochs.unwrap_or(words.div_ceil(in_one_pass).clamp(5, 50) as usize)
    }

    /// Refuses settings that do not go together, before any corpus is read.
    pub fn check(&self) -> Result<(), TrainError> {
        if self.method != Method::Sgns && self.ngrams.is_some() {
            return Err(TrainError::NgramsWithoutSkipGram);
        }
        Ok(())
    }
}

/// A parser of whole numbers from `low` to `high`.
pub fn between(low: u64, high: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(low..=high)
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    share(text).ok().filter(|&rate| rate > 0.0).ok_or("give a number above 0, and at most 1")
}
