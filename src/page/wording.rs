//! Results as sentences, for the page and the terminal.

use itertools::Itertools;

use super::format;
use crate::{
    result::{Effect, Finding, SubjectResult, Verdict, WindowResult},
    text::for_terminal,
};

pub const EMPTY_WINDOW: &str = "The window is empty: it has no messages, and so no verdicts.";

/// What a subject is called.
pub fn name(result: &SubjectResult) -> String {
    result.subject.word().map_or_else(|| "Whole messages".into(), for_terminal)
}

/// What a subject's sample is made of.
pub fn noun(result: &SubjectResult) -> &'static str {
    if result.subject.word().is_some() { "uses" } else { "messages" }
}

/// A window's status, or that it can have none.
pub fn window_status(window: &WindowResult) -> &'static str {
    if window.is_empty() { "empty" } else { window.status().label() }
}

/// As in "since 1 Mar 2024, 02:00 UTC", if the sample begins before the window.
pub fn reach(result: &SubjectResult) -> Option<String> {
    result.samples.since.map(|start| format!("since {}", format::moment(start)))
}

/// When the sample was taken, to follow a count or a noun.
pub fn span(result: &SubjectResult) -> String {
    reach(result).unwrap_or_else(|| "in this window".into())
}

/// What a share of the sample is a share of.
pub fn whole(result: &SubjectResult) -> String {
    reach(result).map_or_else(|| "this window".into(), |since| format!("{} {since}", noun(result)))
}

/// How far a subject moved, or why that is not known.
pub fn finding(result: &SubjectResult, window: &WindowResult) -> String {
    let Finding::Scored { scores, verdict, .. } = &result.finding else {
        return why_unscored(result, window);
    };
    let effects = [
        (scores.shift, result.floors.shift, "moved"),
        (scores.novelty, result.floors.novelty, "are unlike any in the baseline"),
    ];
    // Every bar that is past its notch needs explaining, whatever the verdict.
    let mut named = effects.iter().filter(|(effect, floor, _)| effect.size >= *floor).collect_vec();
    if named.is_empty() && *verdict != Verdict::Stable {
        let severity = |(effect, floor, _): &&(Effect, f64, _)| effect.severity(*floor);
        named.extend(effects.iter().max_by(|a, b| severity(a).total_cmp(&severity(b))));
    }
    let sampled = [noun(result).to_owned()].into_iter().chain(reach(result)).join(" ");
    let mut sentences = named.into_iter().map(|(effect, floor, verb)| {
        let what = format!("{} of {sampled} {verb}", format::percent(effect.size));
        let (floor, uses) = (format::percent(*floor), result.samples.current_uses);
        match verdict {
            Verdict::Drifted => format!("{what}, against a floor of {floor}."),
            Verdict::Minor => {
                format!("{what}: a real change, but not clear of the floor of {floor}.")
            }
            Verdict::Stable => format!("{what}, but in a sample of {uses} that may be chance."),
        }
    });
    if sentences.len() == 0 { "No evidence of change.".into() } else { sentences.join(" ") }
}

/// Names the sides that have too few uses.
pub fn why_unscored(result: &SubjectResult, window: &WindowResult) -> String {
    if window.is_empty() {
        return EMPTY_WINDOW.into();
    }
    let (samples, needed) = (result.samples, window.settings.min_uses);
    let sides =
        [(samples.current_uses, span(result)), (samples.reference_uses, "in the baseline".into())];
    let short = sides.iter().filter(|(uses, _)| *uses < needed);
    match short.map(|(uses, side)| format!("{uses} {side}")).join(" and ").as_str() {
        "" => "It could not be scored in this window.".into(),
        short => format!("Too few distinct {}: {short}. Each side needs {needed}.", noun(result)),
    }
}

/// What would get an unscored subject a verdict.
pub fn remedy(result: &SubjectResult, window: &WindowResult) -> Option<&'static str> {
    let is_short = |uses| uses < window.settings.min_uses;
    if is_short(result.samples.reference_uses) {
        Some("Waiting will not help: it needs a baseline with more such text.")
    } else if is_short(result.samples.current_uses) && !window.is_empty() {
        Some("Copies of a message count once. A longer window gathers more.")
    } else {
        None
    }
}

/// For a result that counts its new words and does not spell them.
pub fn unnamed_new_words(window: &WindowResult) -> String {
    let count = format::count(window.new_word_count, "new word");
    format!("{count}, not named: the “examples” setting keeps the text of messages out.")
}
