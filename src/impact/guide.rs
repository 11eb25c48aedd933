//! Judging a window by its labels, with neither its text nor the baseline at hand.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    Rule,
    labels::{Clue, Labelled, STRATA, Summary},
    verdict::is_mostly_unknown,
};
use crate::{
    requests::{Known, Name, Requests, Spellings},
    result::{Accuracy, Figure, Impact, Problem, Status},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Guide {
    pub(super) summary: Summary,
    /// For the traffic sample, which is the start of the index.
    pub(super) clues: Vec<Clue>,
    /// Each model version's messages in each stratum.
    pub(super) by_version: BTreeMap<Name, [u32; STRATA]>,
    pub(super) rule: Rule,
}

impl Guide {
    /// Replaces all in `impact` that rests on labels.
    pub fn judge(&self, requests: &Requests, impact: &mut Impact) {
        let spellings = self.spellings(requests);
        let clues = self.clues.iter().copied().map(Some).chain(std::iter::repeat(None));
        let indexed = requests.index.kept().values().zip(clues);
        let indexed = indexed.filter(|(known, _)| known.prediction().is_some()).collect_vec();
        let labels_of = |version: Option<Name>| {
            let own =
                indexed.iter().filter(|(known, _)| version.is_none() || known.version == version);
            let labelled =
                own.clone().filter_map(|(known, clue)| labelled(known, *clue, &spellings));
            (labelled.collect_vec(), own.count() as u64)
        };

        let (labels, indexed_count) = labels_of(None);
        let problem = self.are_misspelled(requests, &labels).then_some(Problem::UnknownLabels);
        let measure = |summary: &Summary,
                       labels: &[Labelled],
                       indexed,
                       messages,
                       rule,
                       accuracy: &mut Option<Accuracy>| {
            if accuracy.is_some() || !labels.is_empty() {
                let held = accuracy.get_or_insert_default();
                held.measured =
                    summary.measured(labels, indexed, messages, rule).filter(|_| problem.is_none());
                (held.labelled, held.problem) = (labels.len() as u64, problem);
                held.status = status_of(held, rule);
            }
        };
        measure(
            &self.summary,
            &labels,
            indexed_count,
            requests.counts.total,
            self.rule,
            &mut impact.accuracy,
        );
        impact.concept = (!labels.is_empty()).then(|| self.summary.concept(&labels, self.rule));

        let rule = self.rule.for_one_of(self.by_version.len());
        for version in
            impact.predictions.iter_mut().flat_map(|predictions| &mut predictions.versions)
        {
            let name = Name::of(&version.version);
            if let Some(&sampled) = self.by_version.get(&name) {
                let ((labels, indexed), summary) =
                    (labels_of(Some(name)), Summary { sampled, ..self.summary.clone() });
                measure(&summary, &labels, indexed, version.messages, rule, &mut version.accuracy);
            }
        }
    }

    /// One string for each class of the index: the baseline's spelling, or else any that is its own.
    fn spellings(&self, requests: &Requests) -> BTreeMap<Name, String> {
        let names =
            requests.index.kept().values().flat_map(|known| [known.prediction(), known.label()]);
        let (names, none): (BTreeSet<_>, _) = (names.flatten().collect(), Spellings::new(0));
        let of_baseline =
            self.summary.classes.0.iter().map(|class| (Name::of(class), class.clone()));
        names.into_iter().map(|name| (name, none.spelled(name))).chain(of_baseline).collect()
    }

    fn are_misspelled(&self, requests: &Requests, labels: &[Labelled]) -> bool {
        let of_baseline: BTreeSet<_> =
            self.summary.classes.0.iter().map(|class| Name::of(class)).collect();
        let is_class = |label: &Name| {
            of_baseline.contains(label) || requests.counts.classes.kept().contains_key(label)
        };
        let known = requests.index.kept().values().filter_map(Known::label).filter(is_class);
        is_mostly_unknown(known.count() as u64, labels.len() as u64)
    }
}

fn labelled<'a>(
    known: &Known,
    clue: Option<Clue>,
    spellings: &'a BTreeMap<Name, String>,
) -> Option<Labelled<'a>> {
    let spelled = |name: Option<Name>| spellings.get(&name?).map(String::as_str);
    Some(Labelled { clue, prediction: spelled(known.prediction()), label: spelled(known.label())? })
}

/// Labels overrule the estimate where they show a large fall, or rule one out. A few do neither.
fn status_of(accuracy: &Accuracy, rule: Rule) -> Status {
    let least_sound = accuracy.reference.map(|reference| reference - rule.accuracy_floor);
    let rules_out_a_fall = |measured: &Figure| {
        measured.status != Status::Insufficient && Some(measured.low) > least_sound
    };
    match accuracy.measured.filter(rules_out_a_fall) {
        Some(measured) => measured.status,
        None => accuracy
            .estimate
            .iter()
            .chain(&accuracy.measured)
            .map(|figure| figure.status)
            .min()
            .unwrap_or_default(),
    }
}
