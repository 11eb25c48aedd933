//! Skip-gram with negative sampling (Mikolov et al., 2013): the training schedule.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use super::descent::Batch;
use super::model::Model;
use super::sampling::{Negatives, Subsampler};
use super::settings::TrainSettings;
use super::shared::SharedRows;
use crate::vectors::corpus::TrainingSet;
use crate::vectors::ngrams::NgramLengths;
use crate::vectors::{Matrix, Progress};

const WORDS_TO_READ: u64 = 20_000_000;
const SENTENCES_PER_BATCH: usize = 128;
/// fastText's default. Only the buckets in use take memory.
const NGRAM_BUCKETS: NonZeroU32 = NonZeroU32::new(2_000_000).unwrap();

pub fn train(
    set: &TrainingSet,
    settings: &TrainSettings,
    workers: usize,
    progress: Progress,
) -> Matrix {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let (parts, input_rows) =
        settings.ngrams.map_or((Vec::new(), set.len()), |lengths| word_parts(set, lengths));
    let bound = 1.0 / settings.dimensions as f32;
    let model = Model {
        settings,
        parts,
        input: SharedRows::new(input_rows, settings.dimensions, || random.gen_range(-bound..bound)),
        output: SharedRows::new(set.len(), settings.dimensions, || 0.0),
        negatives: Negatives::new(set.counts()),
        subsampler: Subsampler::new(set.counts(), settings.subsample),
    };

    let epochs = settings.epochs_to_read(WORDS_TO_READ, set);
    let mut sentences: Vec<&[u32]> = set.sentences().collect();
    for epoch in 0..epochs {
        // An archive is sorted by date, and what is read last would weigh most.
        sentences.shuffle(&mut random);
        let batches: Vec<(_, u64)> =
            sentences.chunks(SENTENCES_PER_BATCH).map(|batch| (batch, random.r#gen())).collect();
        let step = 1.0 / (epochs * batches.len()) as f64;
        let next = AtomicUsize::new(0);
        let work = || {
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(&(sentences, seed)) = batches.get(index) else { break };
                let done = (epoch * batches.len() + index) as f64 * step;
                let rate = (settings.learning_rate * (1.0 - done)) as f32;
                pulp::Arch::new().dispatch(Batch { model: &model, sentences, rate, seed });
                progress(step);
            }
        };
        rayon::in_place_scope(|scope| {
            (1..workers).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
    let words: Vec<u32> = (0..set.len() as u32).collect();
    model.input.means(words.iter().map(|word| model.rows_of(word)), settings.dimensions)
}

/// Each word's input rows, and how many rows there are in all.
fn word_parts(set: &TrainingSet, lengths: NgramLengths) -> (Vec<Vec<u32>>, usize) {
    let mut bucket_rows = FxHashMap::default();
    let mut parts = Vec::with_capacity(set.len());
    for (row, word) in (0..).zip(set.words()) {
        let mut rows = vec![row];
        for bucket in lengths.buckets(word.as_bytes(), NGRAM_BUCKETS) {
            let unused = (set.len() + bucket_rows.len()) as u32;
            rows.push(*bucket_rows.entry(bucket).or_insert(unused));
        }
        parts.push(rows);
    }
    (parts, set.len() + bucket_rows.len())
}
