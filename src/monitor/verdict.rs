//! From p-values to statuses.

use itertools::Itertools;

use crate::{
    drift::q_values,
    result::{Status, SubjectResult},
};

/// Splits `scores` into the whole message, which comes first, and the words worth reporting.
///
/// The whole message, the listed words and the discovered words are three families. Discovered
/// ones were chosen by looking at the data, so their family is every word that was `screened`.
pub(super) fn judge(
    scores: Vec<SubjectResult>,
    screened: usize,
    significance: f64,
) -> (SubjectResult, Vec<SubjectResult>) {
    let mut scores = scores.into_iter();
    let mut messages = scores.next().unwrap_or_default();
    let (mut discovered, mut words): (Vec<_>, Vec<_>) = scores.partition(|score| score.discovered);
    judge_family(std::slice::from_mut(&mut messages), 0, significance);
    judge_family(&mut words, 0, significance);
    judge_family(&mut discovered, screened, significance);
    discovered.retain(|word| word.status < Status::Stable);
    discovered.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    words.extend(discovered);
    (messages, words)
}

fn judge_family(family: &mut [SubjectResult], size: usize, significance: f64) {
    let p_values = family.iter().filter_map(|score| score.p_value).collect_vec();
    let tested = family.iter_mut().filter(|score| score.p_value.is_some());
    for (score, q_value) in tested.zip(q_values(&p_values, size)) {
        score.q_value = Some(q_value);
        score.status = match (q_value <= significance, score.severity() >= 1.0) {
            (false, _) => Status::Stable,
            (true, false) => Status::Minor,
            (true, true) => Status::Drifted,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(p_value: f64, shift: f64, discovered: bool) -> SubjectResult {
        let (p_value, shift, shift_error) = (Some(p_value), Some(shift), Some(0.1));
        SubjectResult { p_value, shift, shift_error, discovered, ..SubjectResult::default() }
    }

    #[test]
    fn drifted_needs_evidence_and_an_effect_half_an_error_above_the_floor() {
        let listed =
            [score(0.001, 0.36, false), score(0.001, 0.34, false), score(0.02, 0.9, false)];
        let scores =
            [&[score(0.01, 0.0, false)], &listed[..], &[SubjectResult::default()]].concat();
        let (messages, words) = judge(scores, 0, 0.01);
        assert_eq!(messages.status, Status::Minor);
        let statuses = words.iter().map(|word| word.status).collect_vec();
        assert_eq!(
            statuses,
            [Status::Drifted, Status::Minor, Status::Stable, Status::Insufficient]
        );
    }

    #[test]
    fn a_discovered_word_pays_for_every_word_screened() {
        let scores = vec![SubjectResult::default(), score(1e-4, 0.9, true), score(1e-6, 0.9, true)];
        let (_, words) = judge(scores, 2000, 0.01);
        assert_eq!(words.iter().map(|word| word.q_value).collect_vec(), [Some(0.002)]);
    }
}
