//! From a window's requests to its figures, for all and for each model version.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Estimator, Guide, Rule,
    inputs::{Sampled, Trained, Validated},
    predictions::Counts,
    reading::Reading,
    verdict::is_mostly_unknown,
};
use crate::{
    baseline::{Answered, Answers, Baseline},
    requests::{ClassCounts, Joined, MOST_CLASSES, Name, Requests, Spellings},
    result::{Accuracy, Impact, Predictions, Problem, Theme, ThemeKind, Version, WindowResult},
    similarity::Grams,
};

/// The most moved ones. A gauge and a line of JSON for each of 10,000 would help nobody.
const CLASSES_SHOWN: usize = 500;

/// All that takes the baseline to say. [`Guide::judge`] adds what the labels say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assessment {
    pub impact: Impact,
    /// For each theme in turn, what it takes off the accuracy.
    pub theme_costs: Vec<Option<f64>>,
    /// `None` if there are no predictions to hold labels against.
    pub guide: Option<Guide>,
    /// Of the requests that were assessed.
    pub late_answers: u64,
}

impl Assessment {
    /// Gives `result` these figures, and what the labels in `joined` say.
    pub fn apply(&self, joined: &Joined, result: &mut WindowResult) {
        result.impact =
            Impact { revision: joined.late_labels + self.late_answers, ..self.impact.clone() };
        self.guide.iter().for_each(|guide| guide.judge(&joined.requests, &mut result.impact));
        result
            .themes
            .iter_mut()
            .zip(&self.theme_costs)
            .for_each(|(theme, &cost)| theme.accuracy_cost = cost);
    }
}

pub(crate) struct Assessor {
    estimator: Estimator,
    classes: Spellings,
    has_classes: bool,
    validated_versions: Vec<Name>,
}

impl Assessor {
    pub fn of(baseline: &Baseline) -> Self {
        Self::new(&baseline.answers, baseline.messages().sample.iter().map(|kept| kept.opening()))
    }

    /// `texts` stand in for the training messages if none of those has a class.
    pub fn new<'a>(answers: &'a Answers, texts: impl Iterator<Item = &'a str>) -> Self {
        let all = answers.trained.iter().chain(&answers.validated);
        let mut classes = Spellings::new(usize::MAX);
        let written = all.flat_map(|one| [&one.label, &one.prediction]).flatten().collect_vec();
        written.iter().for_each(|class| classes.add(Name::of(class), class));
        let spelled = |class: &Option<String>| classes.get(Name::of(class.as_ref()?));

        let trained = |one: &'a Answered| Trained {
            text: &one.text,
            label: spelled(&one.label),
            prediction: spelled(&one.prediction),
        };
        let mut trained = answers.trained.iter().map(trained).collect_vec();
        if trained.is_empty() && !answers.validated.is_empty() {
            trained.extend(texts.map(|text| Trained { text, ..Trained::default() }));
        }
        let validated = answers.validated.iter().filter_map(|one| {
            let (prediction, label) = (spelled(&one.prediction)?, spelled(&one.label)?);
            Some(Validated { text: &one.text, prediction, confidence: one.confidence, label })
        });
        let estimator = Estimator::fit(&trained, &validated.collect_vec());
        let versions = answers.validated.iter().filter_map(|one| one.version.as_deref());
        let validated_versions = versions.map(Name::of).sorted().dedup().collect();
        Self { estimator, has_classes: !written.is_empty(), classes, validated_versions }
    }

    pub fn estimator(&self) -> &Estimator {
        &self.estimator
    }

    pub fn assess(&self, joined: &Joined, themes: &[Theme], rule: Rule) -> Assessment {
        let (requests, late_answers) = (&joined.requests, joined.late_answers);
        let mut assessment = Assessment {
            impact: Impact::default(),
            theme_costs: Vec::new(),
            guide: None,
            late_answers,
        };
        if requests.counts.total == 0 {
            return assessment;
        }
        if let Some(problem) = self.problem_of(&requests.counts) {
            assessment.impact.predictions =
                Some(Predictions { problem: Some(problem), ..Predictions::default() });
            return assessment;
        }
        let (readings, theme_of) = self.read(requests, themes);
        let of_versions = requests.by_version.kept().keys().map(|&version| {
            let is_own = requests.sampled().map(|(_, known)| known.version == Some(version));
            (version, those(&readings, is_own))
        });
        let of_versions: BTreeMap<Name, Vec<Reading>> = of_versions.collect();
        let mut predictions = self.predictions(requests, &requests.counts, &readings, rule);
        predictions.versions = self.versions(requests, &of_versions, rule);
        // A bad canary must not hide among the answers of a sound version.
        predictions.status = predictions
            .versions
            .iter()
            .map(|version| version.status)
            .fold(predictions.status, Ord::min);

        let cost = |theme| {
            let members = those(&readings, theme_of.iter().map(|&own| own == Some(theme)));
            self.estimator.theme_cost(&members, &readings)
        };
        assessment.theme_costs = (0..themes.len()).map(cost).collect();
        assessment.impact.predictions = Some(predictions);
        assessment.impact.accuracy = self.accuracy(&readings, rule);
        let (summary, clues) = self.estimator.for_late_labels(&readings);
        let strata = |(&version, own): (_, &Vec<_>)| {
            (version, self.estimator.for_late_labels(own).0.sampled)
        };
        assessment.guide = Some(Guide {
            summary,
            clues,
            by_version: of_versions.iter().map(strata).collect(),
            rule,
        });
        assessment
    }

    fn problem_of(&self, counts: &ClassCounts) -> Option<Problem> {
        let classes = counts.classes.kept();
        let known = classes.iter().filter(|&(&name, _)| self.classes.get(name).is_some());
        if classes.len() > MOST_CLASSES {
            Some(Problem::TooManyClasses)
        } else {
            // A model that gives one strange answer to everything is broken, not misspelled.
            let is_misspelled = self.has_classes
                && classes.len() > 1
                && is_mostly_unknown(known.map(|(_, count)| count).sum(), counts.total);
            is_misspelled.then_some(Problem::UnknownPredictions)
        }
    }

    /// For each message of the traffic sample, its reading and the theme that it fits best.
    fn read(&self, requests: &Requests, themes: &[Theme]) -> (Vec<Reading>, Vec<Option<usize>>) {
        let classes = requests
            .sampled()
            .map(|(_, known)| known.prediction().map(|name| self.spelled(name, requests)));
        let classes = classes.collect_vec();
        let sample = requests.sampled().zip(&classes).map(|((text, known), class)| Sampled {
            text,
            prediction: class.as_deref(),
            confidence: known.confidence(),
        });
        let sample = sample.collect_vec();
        let theme_of: Vec<_> =
            sample.par_iter().map(|message| best_theme(message.text, themes)).collect();
        let mut readings = self.estimator.read(&sample);
        for (reading, theme) in readings.iter_mut().zip(&theme_of) {
            reading.is_new = theme.is_some_and(|theme| themes[theme].kind == ThemeKind::New);
        }
        (readings, theme_of)
    }

    fn predictions(
        &self,
        requests: &Requests,
        counts: &ClassCounts,
        readings: &[Reading],
        rule: Rule,
    ) -> Predictions {
        let classes = counts
            .classes
            .kept()
            .iter()
            .map(|(&name, &count)| (self.spelled(name, requests), count));
        let counts = Counts { classes: classes.collect(), confidences: counts.confidences.clone() };
        let mut predictions =
            self.estimator.predictions(&counts, readings, rule).unwrap_or_default();
        predictions.classes.truncate(CLASSES_SHOWN);
        for share in &mut predictions.classes {
            share.is_known = self.classes.get(Name::of(&share.class)).is_some();
        }
        predictions
    }

    fn accuracy(&self, readings: &[Reading], rule: Rule) -> Option<Accuracy> {
        let (estimate, reference) =
            (self.estimator.accuracy(readings, rule)?, self.estimator.quality()?.accuracy);
        Some(Accuracy {
            status: estimate.status,
            reference: Some(reference),
            estimate: Some(estimate),
            ..Accuracy::default()
        })
    }

    fn versions(
        &self,
        requests: &Requests,
        readings: &BTreeMap<Name, Vec<Reading>>,
        rule: Rule,
    ) -> Vec<Version> {
        let rule = rule.for_one_of(readings.len());
        let versions = requests.by_version.kept().iter().zip(readings.values()).map(
            |((&name, counts), own)| {
                let Predictions { status, shift, confidence, .. } =
                    self.predictions(requests, counts, own, rule);
                Version {
                    version: requests.versions.spelled(name),
                    is_new: !(self.validated_versions.is_empty()
                        || self.validated_versions.contains(&name)),
                    messages: counts.total,
                    status,
                    shift,
                    confidence: confidence.current,
                    accuracy: self.accuracy(own, rule),
                }
            },
        );
        versions.sorted_by_key(|version| Reverse(version.messages)).collect()
    }

    /// As the baseline spells it, if that has it.
    fn spelled(&self, class: Name, requests: &Requests) -> String {
        self.classes.get(class).map_or_else(|| requests.classes.spelled(class), String::from)
    }
}

fn those(readings: &[Reading], are_wanted: impl Iterator<Item = bool>) -> Vec<Reading> {
    readings
        .iter()
        .zip(are_wanted)
        .filter(|&(_, is_wanted)| is_wanted)
        .map(|(&one, _)| one)
        .collect()
}

fn best_theme(text: &str, themes: &[Theme]) -> Option<usize> {
    let grams = (!themes.is_empty()).then(|| Grams::of(text))?;
    let strengths = themes.iter().map(|theme| theme.signature.strength(&grams)).enumerate();
    strengths
        .filter(|&(_, strength)| strength >= 1.0)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(theme, _)| theme)
}
