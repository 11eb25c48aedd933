//! Training word vectors.

mod descent;
mod error;
mod model;
mod ppmi;
mod sampling;
mod settings;
mod shared;
mod skipgram;
mod sparse;

pub use error::TrainError;
use settings::Method;
pub use settings::{TrainSettings, between};

use super::corpus::TrainingSet;
use super::{Matrix, Progress};

/// One vector for each word of `set`, in its order.
///
/// Skip-gram runs `workers` threads that race on the same weights, so only one worker gives the
/// same vectors every time. PPMI always does, and uses the whole rayon pool.
pub fn train(
    set: &TrainingSet,
    settings: &TrainSettings,
    workers: usize,
    progress: Progress,
) -> Result<Matrix, TrainError> {
    if set.len() < 2 {
        return Err(TrainError::FewWords { min_count: settings.min_count });
    }
    if set.sentences().next().is_none() {
        return Err(TrainError::NoSentences { min_count: settings.min_count });
    }
    let matrix = match settings.method {
        Method::Sgns => skipgram::train(set, settings, workers, progress),
        Method::Ppmi => ppmi::train(set, settings, progress)?,
    };
    if !matrix.is_finite() {
        return Err(TrainError::Diverged);
    }
    Ok(matrix)
}
