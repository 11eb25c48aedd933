//! The model's part in building a baseline: encoding its uses, and learning ordinary variation.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Context;
use itertools::Itertools;
use statrs::statistics::Statistics;

use super::{
    Progress, draw_references, in_parallel, near_copies::without_near_copies, subject::LikeForLike,
    vector_cache::VectorCache,
};
use crate::{
    baseline::{Baseline, LearnedFloor, LearnedFloors, Vectors},
    encoder::Embed,
    result::Floors,
    text::{SubjectId, Watchlist, Word},
    window::{Draw, Window, WindowSettings},
};

const FEWEST_PERIODS: usize = 8;
/// A subject's own variation counts for half once it has this many periods.
const PRIOR_PERIODS: f64 = 8.0;
const STANDARD_DEVIATIONS: f64 = 3.0;
/// However steady the training text, smaller changes than these page nobody.
const LOWEST: LearnedFloor = LearnedFloor { shift: 0.1, novelty: 0.05 };

/// Fills the baseline's vector cache, and learns floors from `periods` if there are enough.
pub fn train(
    baseline: Baseline,
    periods: &[Window],
    encoder: Arc<dyn Embed>,
    settings: &WindowSettings,
    progress: Progress,
) -> anyhow::Result<Baseline> {
    let periods = if periods.len() < FEWEST_PERIODS { &[] } else { periods };
    let references = draw_references(&baseline, baseline.words(), settings.baseline_uses);
    let references = references.into_iter().sorted_by_key(|(id, _)| *id).collect_vec();
    let steps = references.len() * (1 + periods.len());
    let progress_in = |round: usize| move |done, all| progress(round * all + done, steps);

    let (mut baseline, vectors) = with_cache(baseline, &encoder, |cache, _| {
        let entries =
            in_parallel(&references, &progress_in(0), |(_, draw)| Ok(cache.entries(&draw.uses)?))?;
        Ok(entries.into_iter().flatten().collect::<Vectors>())
    })?;
    baseline.vectors = vectors;

    let (mut baseline, history) = with_cache(baseline, &encoder, |cache, words| {
        let mut history: BTreeMap<SubjectId, Vec<LearnedFloor>> = BTreeMap::new();
        for (round, period) in (1..).zip(periods) {
            cache.start_window();
            let draws = draw_period(period, words, settings.max_uses);
            let effects = in_parallel(&references, &progress_in(round), |(id, reference)| {
                let current = without_near_copies(draws.get(id).cloned().unwrap_or_default());
                effects_in(period, *id, [reference, &current], cache, settings.min_uses)
            })?;
            for ((id, _), effects) in references.iter().zip(effects) {
                history.entry(*id).or_default().extend(effects);
            }
        }
        Ok(history)
    })?;
    let subjects = learn(history);
    baseline.floors =
        (!subjects.is_empty()).then_some(LearnedFloors { window: settings.size, subjects });
    Ok(baseline)
}

/// Lends the baseline to a cache for the length of `work`.
fn with_cache<T>(
    baseline: Baseline,
    encoder: &Arc<dyn Embed>,
    work: impl FnOnce(&VectorCache, &Watchlist) -> anyhow::Result<T>,
) -> anyhow::Result<(Baseline, T)> {
    let lent = Arc::new(baseline);
    let outcome = work(&VectorCache::new(Arc::clone(encoder), Arc::clone(&lent)), lent.words())?;
    Ok((Arc::into_inner(lent).context("the baseline is still in use")?, outcome))
}

/// Words that were picked after the period was read are looked up in its whole messages.
fn draw_period(period: &Window, words: &[Word], limit: usize) -> BTreeMap<SubjectId, Draw> {
    let were_picked = period.subjects.len() == 1;
    let draws = match period.sampled_messages() {
        Some(messages) if were_picked => messages.draw_words(words, limit),
        _ => words.iter().map(|word| period.draw(word.id(), limit)).collect(),
    };
    let whole = (SubjectId::MESSAGES, period.draw(SubjectId::MESSAGES, limit));
    words.iter().map(Word::id).zip(draws).chain([whole]).collect()
}

/// Shift and novelty of a period against the rest of the baseline, if both have enough uses.
fn effects_in(
    period: &Window,
    subject: SubjectId,
    [reference, current]: [&Draw; 2],
    cache: &VectorCache,
    min_uses: usize,
) -> anyhow::Result<Option<LearnedFloor>> {
    let mut rest = reference.clone();
    rest.uses.retain(|kept| !(period.start..period.end).contains(&kept.time));
    if rest.uses.len().min(current.uses.len()) < min_uses {
        return Ok(None);
    }
    let like = LikeForLike::new(&rest, current, subject != SubjectId::MESSAGES, min_uses);
    let comparison = like.compare(cache)?;
    Ok(Some(LearnedFloor { shift: comparison.shift().size, novelty: comparison.novelty().size }))
}

/// Each subject's mean plus three standard deviations, shrunk towards the figure for all words.
fn learn(mut history: BTreeMap<SubjectId, Vec<LearnedFloor>>) -> BTreeMap<SubjectId, LearnedFloor> {
    history.retain(|_, periods| periods.len() >= FEWEST_PERIODS);
    // Whole messages vary unlike any word, so the fixed floors are all there is to shrink towards.
    let fixed = LearnedFloor { shift: Floors::default().shift, novelty: Floors::default().novelty };
    let messages = history.remove_entry(&SubjectId::MESSAGES);
    let messages = messages.map(|(id, periods)| (id, shrunk(&ordinary(&periods, fixed), fixed)));

    let all = history.values().flatten().copied().collect_vec();
    let incident = upper_limit(&all);
    let prior = upper_limit(&ordinary(&all, incident));
    let words =
        history.iter().map(|(&id, periods)| (id, shrunk(&ordinary(periods, incident), prior)));
    words.chain(messages).collect()
}

/// An incident in the training text must not teach the floor to ignore its repeat.
fn ordinary(periods: &[LearnedFloor], limit: LearnedFloor) -> Vec<LearnedFloor> {
    let is_ordinary =
        |period: &&LearnedFloor| period.shift <= limit.shift && period.novelty <= limit.novelty;
    periods.iter().filter(is_ordinary).copied().collect()
}

fn upper_limit(periods: &[LearnedFloor]) -> LearnedFloor {
    let limit = |effect: fn(&LearnedFloor) -> f64| {
        let values = periods.iter().map(effect);
        values.clone().mean() + STANDARD_DEVIATIONS * values.std_dev()
    };
    // Under two periods the limit is NaN, and `max` takes the other side.
    LearnedFloor {
        shift: limit(|period| period.shift).max(LOWEST.shift),
        novelty: limit(|period| period.novelty).max(LOWEST.novelty),
    }
}

fn shrunk(periods: &[LearnedFloor], prior: LearnedFloor) -> LearnedFloor {
    let own = upper_limit(periods);
    let weight = periods.len() as f64 / (periods.len() as f64 + PRIOR_PERIODS);
    let blend = |own: f64, prior: f64| (weight * own + (1.0 - weight) * prior).min(1.0);
    LearnedFloor {
        shift: blend(own.shift, prior.shift),
        novelty: blend(own.novelty, prior.novelty),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learned(shifts: &[&[f64]]) -> Vec<f64> {
        let periods = |shifts: &&[f64]| {
            shifts.iter().map(|&shift| LearnedFloor { shift, novelty: 0.0 }).collect()
        };
        let history = (1..).map(SubjectId).zip(shifts.iter().map(periods)).collect();
        learn(history).values().map(|floor| floor.shift).collect()
    }

    const STEADY: [f64; 8] = [0.0, 0.1, 0.0, 0.1, 0.0, 0.1, 0.0, 0.1];

    #[test]
    fn a_floor_lies_halfway_between_a_words_own_eight_periods_and_all_words() {
        // Own: 0.05 + 3 * 0.053452 and 0.1 + 3 * 0.106904. All words: 0.075 + 3 * 0.085635.
        let floors = learned(&[&STEADY, &STEADY.map(|shift| 2.0 * shift)]);
        assert!(
            (floors[0] - 0.271_131).abs() < 1e-5 && (floors[1] - 0.376_309).abs() < 1e-5,
            "{floors:?}"
        );
    }

    #[test]
    fn an_incident_does_not_raise_the_floor() {
        let with_incident = [&STEADY[..], &[0.9]].concat();
        assert_eq!(
            learned(&[&with_incident, &STEADY, &STEADY]),
            learned(&[&STEADY, &STEADY, &STEADY])
        );
    }

    #[test]
    fn seven_periods_teach_nothing() {
        assert!(learned(&[&STEADY[..7]]).is_empty());
    }
}
