//! Why vectors could not be trained.

use crate::vectors::linalg::NoConvergence;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error("--ngrams works only with --method sgns; drop one of the two")]
    NgramsWithoutSkipGram,
    #[error(
        "fewer than two words occur {min_count} times or more; give more text, or lower --min-count"
    )]
    FewWords { min_count: u64 },
    #[error(
        "no sentence has two words that occur {min_count} times or more; give running text, not a \
         word list"
    )]
    NoSentences { min_count: u64 },
    #[error("training diverged; lower --learning-rate")]
    Diverged,
    #[error(transparent)]
    Decomposition(#[from] NoConvergence),
}
