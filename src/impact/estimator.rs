//! Everything that is learned from a baseline, and the questions that it answers.

use itertools::Itertools;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    accuracy::Reference,
    agreement::Agreement,
    chance::{Scorer, Signs},
    inputs::{Sampled, Trained, Validated, valid},
    labels::{Clue, Summary},
    neighbours::{Class, Neighbourhood, Training},
    predictions::{self, Counts},
    quality::{OwnFit, Quality},
    reading::{Answer, Reading},
    statistics::{Mean, quantile},
    verdict::Rule,
};
use crate::result::{Figure, Predictions};

/// A message has close neighbours unless it is as far off as this share of the baseline's own.
const USUALLY_NOT_CLOSE: f64 = 0.25;

pub struct Estimator {
    reader: Reader,
    counts: Counts,
    usual_predictions: Agreement,
    usual_labels: Agreement,
    validation: Option<(Reference, Quality)>,
}

impl Estimator {
    /// A smaller validation set gives no estimate.
    pub const FEWEST_VALIDATED: usize = 50;
    /// Of a larger one, this many are used.
    pub const MOST_VALIDATED: usize = 10_000;

    /// Either list may be empty, and their order does not matter.
    pub fn fit(trained: &[Trained], validated: &[Validated]) -> Self {
        let training = Training::new(trained);
        let left_out = training.each_left_out();
        let validated = usable(validated);
        let around: Vec<_> = validated.par_iter().map(|one| training.around(one.text)).collect();
        let held_out = validated.iter().zip(&around);
        let distinct = held_out.clone().unique_by(|(one, _)| one.text);

        let closeness = match validated.is_empty() {
            true => left_out.iter().map(|(around, _)| around.closeness).collect_vec(),
            false => around.iter().map(|around| around.closeness).collect(),
        };
        let close = quantile(closeness.into_iter(), USUALLY_NOT_CLOSE);
        let find = |name| training.classes.find(name);
        let own = left_out.iter().map(|(around, class)| (around, Some(*class)));
        let labels = distinct.clone().map(|(one, around)| (around, find(one.label)));
        let labels = labels.filter(|(_, label)| label.is_some());
        let predicted = distinct.map(|(one, around)| (around, find(one.prediction)));
        let usual_predictions = match validated.is_empty() {
            true => agreement(own.clone(), close),
            false => agreement(predicted, close),
        };
        let usual_labels = match training.is_labelled {
            true => agreement(own.chain(labels), close),
            false => Agreement::default(),
        };

        let rows = held_out.clone().map(|(one, around)| {
            (signs(find(one.prediction), one.confidence, around), one.is_right())
        });
        let rows = rows.collect_vec();
        let contested = held_out.clone().filter(|(one, around)| {
            find(one.label).is_some_and(|label| around.support_of(label)[0] < 0.5)
        });
        let own_fit = OwnFit::detect(trained, &validated, contested.map(|(one, _)| one.is_right()));
        let topical =
            training.topicality(held_out.clone().map(|(one, around)| (one.label, around)));
        let scorer = (!rows.is_empty()).then(|| Scorer::fit(&rows));
        let labels = validated.iter().map(|one| (one.label, None)).collect();
        let reader = Reader { training, close, scorer, labels };
        let validation = reader.scorer.as_ref().map(|scorer| {
            let readings = held_out.map(|(one, around)| reader.read(&one.unlabelled(), around));
            let accuracy = Mean::unweighted(rows.iter().map(|row| row.1.into()));
            (
                Reference::new(accuracy, topical, &readings.collect_vec()),
                Quality::new(&rows, scorer, own_fit),
            )
        });
        let counts = reference_counts(trained, &validated);
        Self { reader, counts, usual_predictions, usual_labels, validation }
    }

    /// `None` without a validation set.
    pub fn quality(&self) -> Option<&Quality> {
        self.validation.as_ref().map(|(_, quality)| quality)
    }

    /// One reading for each message, in order. This is the only costly step of a window.
    pub fn read(&self, sample: &[Sampled]) -> Vec<Reading> {
        let reader = &self.reader;
        sample.par_iter().map(|one| reader.read(one, &reader.training.around(one.text))).collect()
    }

    /// `None` without a validation set, or if no message has a prediction.
    pub fn accuracy(&self, sample: &[Reading], rule: Rule) -> Option<Figure> {
        self.validation.as_ref()?.0.estimate(sample, rule)
    }

    /// What a theme's `members`, which are some of `sample`, take off its accuracy: 0.03 is three points.
    pub fn theme_cost(&self, members: &[Reading], sample: &[Reading]) -> Option<f64> {
        self.validation.as_ref()?.0.theme_cost(members, sample)
    }

    /// From the exact `counts` of some traffic, and its sample. `None` if nothing was counted.
    pub fn predictions(
        &self,
        counts: &Counts,
        sample: &[Reading],
        rule: Rule,
    ) -> Option<Predictions> {
        let distinct = sample.iter().unique_by(|reading| reading.key);
        let pairs = distinct.filter_map(|one| Some((one.clear_class?, one.answer?.class)));
        let (classes, unfamiliar) = (&self.reader.training.classes, self.unfamiliar_share(sample));
        let change = self.usual_predictions.change(&pairs.collect(), unfamiliar, classes, rule);
        predictions::compare(&self.counts, counts, change, rule)
    }

    /// What to keep of a window for its late labels: a summary, and a clue for each reading.
    pub fn for_late_labels(&self, sample: &[Reading]) -> (Summary, Vec<Clue>) {
        let accuracy = self.validation.as_ref().map(|(reference, _)| reference.accuracy);
        let classes = self.reader.training.classes.clone();
        let usual = self.usual_labels.clone();
        Summary::new(sample, self.unfamiliar_share(sample), accuracy, classes, usual)
    }

    /// The share of the usual number of messages with close neighbours that `sample` lacks.
    fn unfamiliar_share(&self, sample: &[Reading]) -> f64 {
        let distinct = sample.iter().unique_by(|reading| reading.key);
        let close = distinct.map(|one| f64::from(one.closeness >= self.reader.close)).collect_vec();
        (1.0 - Mean::unweighted(close.into_iter()).value / (1.0 - USUALLY_NOT_CLOSE)).max(0.0)
    }
}

struct Reader {
    training: Training,
    /// The least closeness at which neighbours count as close.
    close: f64,
    scorer: Option<Scorer>,
    /// Of the validation set.
    labels: Counts,
}

impl Reader {
    fn read(&self, message: &Sampled, around: &Neighbourhood) -> Reading {
        let answer = message.prediction.map(|prediction| {
            let class = self.training.classes.find(prediction);
            let signs = signs(class, message.confidence, around);
            let score = self.scorer.as_ref().map(|scorer| scorer.score(signs));
            Answer { class, score, luck: self.luck(prediction) }
        });
        let seed = xxh3_64(message.prediction.unwrap_or_default().as_bytes());
        Reading {
            is_new: false,
            key: xxh3_64_with_seed(message.text.as_bytes(), seed),
            closeness: around.closeness,
            clear_class: around.clear_class(self.close),
            answer,
        }
    }

    /// Unfamiliar text may keep the classes' usual shares or have none of that pattern, so a guess
    /// is taken to be right midway between its class's share and an equal one.
    fn luck(&self, prediction: &str) -> f64 {
        match self.labels.of(prediction) {
            0.0 => 0.0,
            count => (count / self.labels.total()).midpoint(1.0 / self.labels.classes.len() as f64),
        }
    }
}

fn signs(predicted: Option<Class>, confidence: Option<f64>, around: &Neighbourhood) -> Signs {
    let support = predicted.map_or([0.0; 2], |class| around.support_of(class));
    Signs { confidence: valid(confidence), support, closeness: around.closeness }
}

fn agreement<'a>(
    answers: impl Iterator<Item = (&'a Neighbourhood, Option<Class>)>,
    close: f64,
) -> Agreement {
    answers.filter_map(|(around, answer)| Some((around.clear_class(close)?, answer))).collect()
}

/// In the order of their texts' hashes, which is as good as random and keeps copies together.
fn usable<'a>(validated: &[Validated<'a>]) -> Vec<Validated<'a>> {
    if validated.len() < Estimator::FEWEST_VALIDATED {
        return Vec::new();
    }
    let ranked = validated.iter().copied().sorted_by_cached_key(|one| {
        (xxh3_64(one.text.as_bytes()), one.prediction, one.label, one.confidence.map(f64::to_bits))
    });
    let count = validated.len().min(Estimator::MOST_VALIDATED);
    (0..count).map(|place| ranked.as_slice()[place * validated.len() / count]).collect()
}

/// A model is surer of its training set than of anything else, so that gives no confidence.
fn reference_counts(trained: &[Trained], validated: &[Validated]) -> Counts {
    if validated.is_empty() {
        trained.iter().filter_map(|one| Some((one.prediction.or(one.label)?, None))).collect()
    } else {
        validated.iter().map(|one| (one.prediction, one.confidence)).collect()
    }
}
