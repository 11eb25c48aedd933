//! Scoring a window against the baseline: no clock, no history, and seeds taken from the contents.

mod discovery;
mod explain;
mod floors;
mod keywords;
mod lengths;
mod new_words;
mod settings;
mod subject;
#[cfg(test)]
mod tests;
mod training;
mod variation;
mod vector_cache;
mod verdict;

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use settings::{DiscoverySettings, Examples, FloorSettings, MonitorSettings, VerdictSettings};
pub use subject::Subject;
pub use training::train;

use self::{floors::FloorRules, vector_cache::VectorCache};
use crate::{
    baseline::Baseline,
    encoder::Embed,
    result::{NewWord, SettingsInfo, SubjectResult, Traffic, WindowInfo, WindowResult},
    text::{SubjectId, Vocabulary, Watchlist},
    window::{Draw, Messages, Span, Window, timestamp, without_near_copies},
};

/// The share of unknown pieces is measured on this many messages a side.
const MESSAGES_TOKENIZED: usize = 1000;

/// Called with the work done and the work in all.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What there is to score in a window. Every replica derives the same plan.
pub struct Plan {
    /// The whole message, the listed words, and then the candidates of discovery.
    pub subjects: Vec<Subject>,
    screened_words: usize,
    new_word_count: usize,
    new_words: Vec<NewWord>,
}

pub struct Monitor {
    baseline: Arc<Baseline>,
    vectors: VectorCache,
    words: Watchlist,
    settings: MonitorSettings,
    floors: FloorRules,
    references: FxHashMap<SubjectId, Draw>,
    vocabulary: Vocabulary,
    names_with_digits: Vocabulary,
    reference_unknown_share: Option<f64>,
}

impl Monitor {
    /// For windows of the size that `settings` gives.
    pub fn new(
        baseline: Arc<Baseline>,
        encoder: Arc<dyn Embed>,
        words: Watchlist,
        settings: MonitorSettings,
    ) -> anyhow::Result<Self> {
        let size = settings.window.size;
        Self::for_windows_of(Some(size), baseline, encoder, words, settings)
    }

    /// With no `size`, for windows that are files, to which no learned floor applies.
    pub fn for_windows_of(
        size: Option<Span>,
        baseline: Arc<Baseline>,
        encoder: Arc<dyn Embed>,
        words: Watchlist,
        settings: MonitorSettings,
    ) -> anyhow::Result<Self> {
        settings.validate()?;
        let floors = FloorRules::new(&settings.verdict, baseline.floors.as_ref(), size);
        floors.log(&words);
        Ok(Self {
            references: draw_references(&baseline, &words, settings.window.baseline_uses),
            vocabulary: vocabulary_of(baseline.messages()),
            names_with_digits: names_with_digits_in(baseline.messages()),
            reference_unknown_share: unknown_share(&*encoder, baseline.messages()),
            vectors: VectorCache::new(encoder, Arc::clone(&baseline)),
            baseline,
            words,
            settings,
            floors,
        })
    }

    pub fn words(&self) -> &Watchlist {
        &self.words
    }

    /// The most uses that one window can need encoded, once the baseline's are.
    pub fn uses_a_window(&self) -> usize {
        let discovered =
            if self.settings.discovery.enabled { self.settings.discovery.candidates } else { 0 };
        let (reference, current) = discovery::sample_sizes(&self.settings.window);
        (self.words.len() + 1) * self.settings.window.max_uses + discovered * (reference + current)
    }

    pub fn score(&self, window: &Window) -> anyhow::Result<WindowResult> {
        self.score_with_progress(window, &|_, _| {})
    }

    pub fn score_with_progress(
        &self,
        window: &Window,
        progress: Progress,
    ) -> anyhow::Result<WindowResult> {
        let plan = self.plan(window);
        let scores =
            in_parallel(&plan.subjects, progress, |subject| self.score_subject(window, subject))?;
        Ok(self.conclude(window, plan, scores))
    }

    pub fn plan(&self, window: &Window) -> Plan {
        self.vectors.start_window();
        let listed = self.words.iter().cloned().map(Subject::Listed);
        let mut plan = Plan {
            subjects: [Subject::Messages].into_iter().chain(listed).collect(),
            screened_words: 0,
            new_word_count: 0,
            new_words: Vec::new(),
        };
        let Some(messages) = window.sampled_messages() else { return plan };
        let vocabulary = vocabulary_of(messages);
        (plan.new_word_count, plan.new_words) = self.new_words(messages, &vocabulary);
        if self.settings.discovery.enabled {
            let (screened, candidates) = self.discover(messages, &vocabulary);
            plan.screened_words = screened;
            plan.subjects.extend(candidates);
        }
        plan
    }

    /// Corrects across words and gives the verdicts. `scores` are in the order of the plan.
    pub fn conclude(
        &self,
        window: &Window,
        plan: Plan,
        scores: Vec<SubjectResult>,
    ) -> WindowResult {
        let significance = self.settings.verdict.significance;
        let (messages, words) = verdict::judge(scores, plan.screened_words, significance);
        let encoder = self.vectors.encoder();
        WindowResult {
            window: WindowInfo {
                name: window.name.clone(),
                start: window.start.map(timestamp),
                end: window.end.map(timestamp),
                messages: window.messages,
            },
            baseline: self.baseline.info(),
            settings: SettingsInfo {
                version: env!("CARGO_PKG_VERSION").into(),
                min_uses: self.settings.window.min_uses,
                max_uses: self.settings.window.max_uses,
                baseline_uses: self.settings.window.baseline_uses,
                significance,
                discovery: self.settings.discovery.enabled,
            },
            precision: encoder.precision().into(),
            traffic: Traffic {
                reference_length: self.baseline.message_length(),
                current_length: (window.messages > 0)
                    .then(|| window.words as f64 / window.messages as f64),
                reference_unknown_share: self.reference_unknown_share,
                current_unknown_share: window
                    .sampled_messages()
                    .and_then(|sample| unknown_share(encoder, sample)),
            },
            messages,
            words,
            screened_words: plan.screened_words,
            new_word_count: plan.new_word_count,
            new_words: plan.new_words,
        }
    }
}

/// The baseline's uses of each word as windows are compared with them: up to `limit`, less near-copies.
pub fn distinct_uses(baseline: &Baseline, words: &Watchlist, limit: usize) -> Vec<Draw> {
    baseline.draw_words(words, limit).into_iter().map(without_near_copies).collect()
}

fn draw_references(
    baseline: &Baseline,
    words: &Watchlist,
    limit: usize,
) -> FxHashMap<SubjectId, Draw> {
    let whole = (SubjectId::MESSAGES, without_near_copies(baseline.messages().draw_whole(limit)));
    words
        .iter()
        .map(|word| word.id())
        .zip(distinct_uses(baseline, words, limit))
        .chain([whole])
        .collect()
}

fn vocabulary_of(messages: Messages) -> Vocabulary {
    Vocabulary::of(messages.openings().texts().map(|(_, text)| text))
}

fn names_with_digits_in(messages: Messages) -> Vocabulary {
    Vocabulary::of_names_with_digits(messages.openings().texts().map(|(_, text)| text))
}

fn unknown_share(encoder: &dyn Embed, messages: Messages) -> Option<f64> {
    let counts = messages
        .openings()
        .texts()
        .take(MESSAGES_TOKENIZED)
        .map(|(_, text)| encoder.count_pieces(text));
    let (unknown, total) =
        counts.fold((0, 0), |sums, count| (sums.0 + count.unknown, sums.1 + count.total));
    (total > 0).then(|| unknown as f64 / total as f64)
}

/// A few jobs at a time. A thread that waits for the encoder takes on another job, so starting
/// them all would let memory grow with their number.
fn in_parallel<Job: Sync, Outcome: Send>(
    jobs: &[Job],
    progress: Progress,
    work: impl Fn(&Job) -> anyhow::Result<Outcome> + Sync,
) -> anyhow::Result<Vec<Outcome>> {
    let mut outcomes = Vec::with_capacity(jobs.len());
    for some in jobs.chunks(2 * rayon::current_num_threads()) {
        progress(outcomes.len(), jobs.len());
        let done: Vec<_> = some.par_iter().map(&work).collect();
        outcomes.extend(done.into_iter().try_collect::<_, Vec<_>, _>()?);
    }
    progress(jobs.len(), jobs.len());
    Ok(outcomes)
}
