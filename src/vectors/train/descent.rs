//! Skip-gram's inner loop.
//!
//! The textbook loop waits on memory: every pair of words touches several random rows. Here all the
//! neighbours of a position share one draw of negatives (Ji et al., 2016), and a word's vector is
//! copied out once as the window reaches it and written back as the window leaves. The arithmetic
//! in between runs on a few private rows, which stay in the first-level cache.
//!
//! Everything is inlined into `with_simd`, so that it compiles for the vector unit found at run time.

use std::sync::LazyLock;
use std::{array, mem};

use pulp::{Simd, WithSimd};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::model::Model;

/// Targets that are held in registers at once: a word and the usual five negatives.
const GROUP: usize = 6;

/// Some sentences to learn from, at one learning rate.
pub struct Batch<'a> {
    pub model: &'a Model<'a>,
    pub sentences: &'a [&'a [u32]],
    pub rate: f32,
    pub seed: u64,
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut learner = Learner::new(simd, &self);
        let mut kept = Vec::new();
        for sentence in self.sentences {
            kept.clear();
            let subsampler = &self.model.subsampler;
            kept.extend(
                sentence.iter().filter(|&&word| subsampler.keeps(word, &mut learner.random)),
            );
            learner.learn_sentence(&kept);
        }
    }
}

struct Learner<'a, S: Simd> {
    simd: S,
    model: &'a Model<'a>,
    rate: f32,
    random: Xoshiro256PlusPlus,
    sigmoid: &'static Sigmoid,
    /// The input vectors of the words in the window. A position's slot is `position % slots`.
    inputs: PrivateRows,
    /// What each of those has learned since it was copied out.
    changes: PrivateRows,
    slots: usize,
    /// The word at the window's centre, then the negatives.
    targets: Vec<u32>,
    outputs: PrivateRows,
    /// Drawn a position early, so that their rows reach the cache in time.
    next_negatives: Vec<u32>,
}

impl<'a, S: Simd> Learner<'a, S> {
    #[inline(always)]
    fn new(simd: S, batch: &Batch<'a>) -> Self {
        let settings = batch.model.settings;
        let width = settings.dimensions.next_multiple_of(S::F32_LANES.max(2));
        let slots = (2 * settings.context + 1).next_power_of_two();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(batch.seed);
        let draw = |_| batch.model.negatives.draw(&mut random);
        let next_negatives = (0..settings.negative).map(draw).collect();
        Self {
            simd,
            model: batch.model,
            rate: batch.rate,
            random,
            sigmoid: &SIGMOID,
            inputs: PrivateRows::new(slots, width),
            changes: PrivateRows::new(slots, width),
            slots,
            targets: Vec::new(),
            outputs: PrivateRows::new((settings.negative + 1).next_multiple_of(GROUP), width),
            next_negatives,
        }
    }

    #[inline(always)]
    fn learn_sentence(&mut self, words: &[u32]) {
        let context = self.model.settings.context;
        words.iter().for_each(|&word| self.model.input.prefetch(word));
        // `front` is the window's leading edge; its centre and its tail follow at fixed distances.
        for front in 0..words.len() + 2 * context {
            if let Some(&word) = words.get(front) {
                self.enter(front, word);
            }
            if let Some(centre) = front.checked_sub(context).filter(|&centre| centre < words.len())
            {
                self.learn_position(words, centre);
            }
            if let Some(tail) = front.checked_sub(2 * context) {
                self.leave(tail, words[tail]);
            }
        }
    }

    #[inline(always)]
    fn slot(&self, position: usize) -> usize {
        position & (self.slots - 1)
    }

    #[inline(always)]
    fn enter(&mut self, position: usize, word: u32) {
        let slot = self.slot(position);
        self.model.output.prefetch(word);
        self.model.input.load_mean(self.model.rows_of(&word), self.inputs.row(slot));
        self.changes.row(slot).fill(0.0);
    }

    /// Adds the change instead of storing the vector: the same word may be in the window twice.
    #[inline(always)]
    fn leave(&mut self, position: usize, word: u32) {
        let change = self.changes.row(self.slot(position));
        for &row in self.model.rows_of(&word) {
            self.model.input.add(row, change);
        }
    }

    #[inline(always)]
    fn learn_position(&mut self, words: &[u32], centre: usize) {
        self.load_targets(words[centre]);
        // A random reach weighs near neighbours above far ones.
        let reach = self.random.gen_range(1..=self.model.settings.context);
        let window = centre.saturating_sub(reach)..words.len().min(centre + reach + 1);
        for (nth, position) in window.filter(|&position| position != centre).enumerate() {
            // N-grams learn less from shared negatives, so there each pair draws its own.
            if nth > 0 && self.model.settings.ngrams.is_some() {
                self.store_targets();
                self.load_targets(words[centre]);
            }
            for first in (0..self.targets.len()).step_by(GROUP) {
                self.learn_pair(self.slot(position), first);
            }
        }
        self.store_targets();
    }

    #[inline(always)]
    fn load_targets(&mut self, word: u32) {
        self.targets.clear();
        self.targets.push(word);
        for next in &mut self.next_negatives {
            let negative = mem::replace(next, self.model.negatives.draw(&mut self.random));
            self.model.output.prefetch(*next);
            if !self.targets.contains(&negative) {
                self.targets.push(negative);
            }
        }
        for (index, &target) in self.targets.iter().enumerate() {
            self.model.output.load(target, self.outputs.row(index));
        }
    }

    #[inline(always)]
    fn store_targets(&mut self) {
        for (index, &target) in self.targets.iter().enumerate() {
            self.model.output.store(target, self.outputs.row(index));
        }
    }

    /// One step of logistic regression on a group of targets, from `first` on: the word in `slot`
    /// predicts the window's centre, and no negative.
    #[inline(always)]
    fn learn_pair(&mut self, slot: usize, first: usize) {
        let simd = self.simd;
        let input = S::as_mut_simd_f32s(self.inputs.row(slot)).0;
        let lanes = input.len();
        let change = &mut S::as_mut_simd_f32s(self.changes.row(slot)).0[..lanes];
        let mut rest = S::as_mut_simd_f32s(self.outputs.rows(first, GROUP)).0;
        let mut outputs: [_; GROUP] = array::from_fn(
            #[inline(always)]
            |_| {
                let row;
                (row, rest) = mem::take(&mut rest).split_at_mut(lanes);
                row
            },
        );

        let mut dots = [simd.splat_f32s(0.0); GROUP];
        for lane in 0..lanes {
            for (dot, output) in dots.iter_mut().zip(&outputs) {
                *dot = simd.mul_add_e_f32s(input[lane], output[lane], *dot);
            }
        }
        let mut steps = dots;
        for (target, step) in (first..).zip(&mut steps) {
            let label = if target == 0 { 1.0 } else { 0.0 };
            // Rows past the last target only fill the group.
            let rate = if target < self.targets.len() { self.rate } else { 0.0 };
            *step = simd.splat_f32s(rate * (label - self.sigmoid.at(simd.reduce_sum_f32s(*step))));
        }

        for lane in 0..lanes {
            let (before, mut gradient) = (input[lane], simd.splat_f32s(0.0));
            for (&step, output) in steps.iter().zip(&mut outputs) {
                gradient = simd.mul_add_e_f32s(step, output[lane], gradient);
                output[lane] = simd.mul_add_e_f32s(step, before, output[lane]);
            }
            input[lane] = simd.add_f32s(before, gradient);
            change[lane] = simd.add_f32s(change[lane], gradient);
        }
    }
}

/// Zeroed rows that start on a cache line, so that no vector load straddles two.
struct PrivateRows {
    values: Vec<f32>,
    start: usize,
    width: usize,
}

impl PrivateRows {
    fn new(rows: usize, width: usize) -> Self {
        const FLOATS_PER_LINE: usize = 16;
        let values = vec![0.0_f32; rows * width + FLOATS_PER_LINE];
        let start = values.as_ptr().align_offset(4 * FLOATS_PER_LINE).min(FLOATS_PER_LINE);
        Self { values, start, width }
    }

    #[inline(always)]
    fn row(&mut self, index: usize) -> &mut [f32] {
        self.rows(index, 1)
    }

    #[inline(always)]
    fn rows(&mut self, first: usize, count: usize) -> &mut [f32] {
        &mut self.values[self.start + first * self.width..][..count * self.width]
    }
}

/// The logistic function, tabulated from `-LIMIT` to `LIMIT`.
struct Sigmoid([f32; Sigmoid::POINTS]);

static SIGMOID: LazyLock<Sigmoid> = LazyLock::new(|| {
    let x = |point: usize| (point as f32 + 0.5) / Sigmoid::POINTS_PER_UNIT - Sigmoid::LIMIT;
    Sigmoid(std::array::from_fn(|point| 1.0 / (1.0 + (-x(point)).exp())))
});

impl Sigmoid {
    const POINTS: usize = 1024;
    const LIMIT: f32 = 8.0;
    const POINTS_PER_UNIT: f32 = Self::POINTS as f32 / (2.0 * Self::LIMIT);

    #[inline(always)]
    fn at(&self, x: f32) -> f32 {
        let point = ((x + Self::LIMIT) * Self::POINTS_PER_UNIT) as i32;
        self.0[point.clamp(0, Self::POINTS as i32 - 1) as usize]
    }
}
