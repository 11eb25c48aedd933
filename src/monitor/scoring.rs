//! The three steps from a window to its result: plan, do each job, and conclude.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use rustc_hash::FxHashMap;

use super::{
    discovery,
    explain::Explanation,
    fingerprint::Fingerprint,
    floors::FloorRules,
    like_for_like::{LikeForLike, by_key, compare},
    new_words::{self, Vocabularies},
    own_support::own_uses_agree,
    parallel::{Progress, in_parallel},
    plan::{Job, Plan, PlannedSubject},
    references::draw_references,
    settings::{Examples, MonitorSettings},
    theme_search::{self, Side},
    vector_cache::VectorCache,
    verdict,
};
use crate::{
    baseline::Baseline,
    encoder::Embed,
    impact::{Assessment, Assessor},
    requests::Joined,
    result::{
        BaselineInfo, Frequency, Impact, JobResult, Measurement, Samples, Scores, SettingsInfo,
        Theme, Traffic, WindowInfo, WindowResult,
    },
    text::{SubjectId, Watchlist},
    themes::{self, Rules},
    time::Time,
    window::{Draw, Messages, Sampler, Span, Window, without_near_copies},
};

/// The share of unknown pieces is measured on this many messages a side.
const MESSAGES_TOKENIZED: usize = 1000;
/// A group has at least ten uses. Among fewer than this it is not small, and the search for one
/// would only weaken the other tests.
const FEWEST_FOR_A_SMALL_SENSE: usize = 50;

pub struct Monitor {
    baseline: Arc<Baseline>,
    baseline_info: BaselineInfo,
    fingerprint: Fingerprint,
    vectors: VectorCache,
    words: Watchlist,
    settings: MonitorSettings,
    floors: FloorRules,
    references: FxHashMap<SubjectId, Draw>,
    vocabularies: Vocabularies,
    reference_unknown_share: Option<f64>,
    /// Fitted when the first prediction comes.
    assessor: OnceLock<Assessor>,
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
    pub(super) fn for_windows_of(
        size: Option<Span>,
        baseline: Arc<Baseline>,
        encoder: Arc<dyn Embed>,
        words: Watchlist,
        settings: MonitorSettings,
    ) -> anyhow::Result<Self> {
        settings.validate()?;
        let floors = FloorRules::new(&settings.verdict, baseline.floors.as_ref(), size);
        floors.log(&words);
        let baseline_info = baseline.info();
        Ok(Self {
            fingerprint: Fingerprint::new(
                &baseline_info.id,
                encoder.precision(),
                &words,
                &settings,
            ),
            baseline_info,
            references: draw_references(&baseline, &words, settings.window.baseline_uses),
            vocabularies: Vocabularies::of(baseline.messages()),
            reference_unknown_share: unknown_share(&*encoder, baseline.messages()),
            assessor: OnceLock::new(),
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

    /// Samples traffic as this monitor needs it.
    pub fn sampler(&self) -> Sampler {
        Sampler::new(&self.words, self.settings.window.max_uses, self.settings.window.hash_seed())
    }

    pub(crate) fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    pub(crate) fn baseline_info(&self) -> &BaselineInfo {
        &self.baseline_info
    }

    pub(crate) fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    pub(crate) fn examples(&self) -> Examples {
        self.settings.examples
    }

    pub(crate) fn take_encoded_count(&self) -> u64 {
        self.vectors.take_encoded_count()
    }

    /// The most uses that one window can need encoded, once the baseline's are.
    pub(crate) fn uses_a_window(&self) -> usize {
        let discovered =
            if self.settings.discovery.enabled { self.settings.discovery.candidates } else { 0 };
        let (reference, current) = discovery::sample_sizes(&self.settings.window);
        let themes = if self.settings.themes.enabled { themes::MOST_ENCODINGS } else { 0 };
        themes
            + (self.words.len() + 1) * self.settings.window.max_uses
            + discovered * (reference + current)
    }

    pub fn score(&self, window: &Window) -> anyhow::Result<WindowResult> {
        let mut result = self.score_text(window, &|_, _| {})?;
        if let Some(joined) = window.requests.as_ref().map(Joined::without_outcomes) {
            self.add_impact(&joined, &mut result);
        }
        Ok(result)
    }

    pub(crate) fn add_impact(&self, joined: &Joined, result: &mut WindowResult) -> Assessment {
        let assessment = self.assess(joined, &result.themes);
        assessment.apply(joined, result);
        assessment
    }

    /// Whether the model is hurt. It takes no encoding.
    pub(crate) fn assess(&self, joined: &Joined, themes: &[Theme]) -> Assessment {
        let assessor = self.assessor.get_or_init(|| Assessor::of(&self.baseline));
        let mut assessment = assessor.assess(joined, themes, self.settings.verdict.for_impact());
        if self.settings.examples == Examples::None {
            assessment.impact.drop_unknown_classes();
        }
        assessment
    }

    pub(crate) fn score_text(
        &self,
        window: &Window,
        progress: Progress,
    ) -> anyhow::Result<WindowResult> {
        let plan = self.plan(window);
        let results = in_parallel(&plan.jobs(), progress, |&job| self.carry_out(window, job))?;
        Ok(self.conclude(window, plan, results))
    }

    pub fn plan(&self, window: &Window) -> Plan {
        self.vectors.start_window();
        let listed = self.words.iter().cloned().map(PlannedSubject::Listed);
        let subjects = [PlannedSubject::WholeMessage].into_iter().chain(listed).collect();
        let mut plan =
            Plan { subjects, has_themes: self.settings.themes.enabled, ..Plan::default() };
        let Some(messages) = window.own_messages() else { return plan };
        let (before, now) = (&self.vocabularies, &Vocabularies::of(messages));
        let (encoder, examples) = (self.vectors.encoder(), self.settings.examples);
        (plan.new_word_count, plan.new_words) =
            new_words::find(before, now, messages, encoder, examples);
        if self.settings.discovery.enabled {
            let (screened, candidates) = discovery::discover(
                (self.baseline.messages().openings(), &before.words),
                (messages, &now.words),
                &self.words,
                &self.settings,
            );
            plan.screened_words = screened;
            plan.subjects.extend(candidates);
        }
        plan
    }

    pub fn carry_out(&self, window: &Window, job: Job) -> anyhow::Result<JobResult> {
        Ok(match job {
            Job::Themes => self.find_themes(window)?.into(),
            Job::Subject(subject) => self.measure(window, subject)?.into(),
        })
    }

    /// Their ids come from their contents, until [`themes::ThemeIds`] has matched them with earlier
    /// ones. `None` if there are too few messages.
    pub fn find_themes(&self, window: &Window) -> anyhow::Result<Option<Vec<Theme>>> {
        let Some(messages) = window.own_messages() else { return Ok(None) };
        let MonitorSettings { window, verdict, examples, .. } = &self.settings;
        let quote = |text: &str| examples.excerpt(&theme_search::whole(text)).unwrap_or_default();
        let rules = Rules {
            significance: verdict.significance,
            floor: self.floors.theme,
            quote: (*examples != Examples::None).then_some(&quote),
        };
        let sides = [self.baseline.messages(), messages].map(Side::of);
        Ok(theme_search::search(sides, window.min_uses, rules, &self.vectors)?)
    }

    /// Everything but the q-value and the status, which depend on the other words.
    pub fn measure(
        &self,
        window: &Window,
        subject: &PlannedSubject,
    ) -> anyhow::Result<Measurement> {
        let (reference, current) = self.draws(window, subject);
        let mut measurement = self.describe(window, subject, &reference, &current);
        if reference.uses.len().min(current.uses.len()) < self.settings.window.min_uses {
            return Ok(measurement);
        }
        let own_start = window.start.filter(|_| measurement.samples.since.is_some());
        let (scores, own_uses_agree) = self.scores(subject, &reference, &current, own_start)?;
        let could_drift = scores.p_value <= self.settings.verdict.significance
            && scores.severity(measurement.floors) >= 1.0;
        if could_drift && !own_uses_agree {
            let own = current.uses.iter().filter(|kept| kept.time >= own_start);
            (measurement.samples.current_uses, measurement.samples.since) = (own.count(), None);
        } else {
            measurement.scores = Some(scores);
        }
        Ok(measurement)
    }

    /// All that can be said without the model.
    pub(crate) fn unscored(&self, window: &Window, job: Job) -> JobResult {
        let Job::Subject(subject) = job else { return None.into() };
        let (reference, current) = self.draws(window, subject);
        self.describe(window, subject, &reference, &current).into()
    }

    fn describe(
        &self,
        window: &Window,
        subject: &PlannedSubject,
        reference: &Draw,
        current: &Draw,
    ) -> Measurement {
        let since = match subject {
            PlannedSubject::Discovered { .. } => None,
            _ => window.subjects.get(&subject.id()).and_then(|observed| observed.since),
        };
        let samples = Samples {
            reference_uses: reference.uses.len(),
            current_uses: current.uses.len(),
            since: since.map(Time::timestamp),
            frequency: Frequency { reference_share: reference.share, current_share: current.share },
        };
        Measurement {
            subject: subject.into(),
            samples,
            floors: self.floors.of(subject.word()),
            scores: None,
        }
    }

    fn draws<'a>(
        &'a self,
        window: &Window,
        subject: &'a PlannedSubject,
    ) -> (Cow<'a, Draw>, Cow<'a, Draw>) {
        if let PlannedSubject::Discovered { reference, current, .. } = subject {
            return (Cow::Borrowed(reference), Cow::Borrowed(current));
        }
        let reference = self.references.get(&subject.id()).map(Cow::Borrowed).unwrap_or_default();
        let current = window.draw(subject.id(), self.settings.window.max_uses);
        (reference, Cow::Owned(without_near_copies(current)))
    }

    /// With `own_start`, also whether the uses from then on agree with the earlier ones.
    fn scores(
        &self,
        subject: &PlannedSubject,
        reference: &Draw,
        current: &Draw,
        own_start: Option<Time>,
    ) -> anyhow::Result<(Scores, bool)> {
        let min_uses = self.settings.window.min_uses;
        let like = LikeForLike::new(reference, current, subject.word().is_some(), min_uses);
        let [reference, current] = [&reference.uses, &current.uses].map(|uses| by_key(uses));
        let plain = compare(&self.vectors, &reference, &current)?;
        let adjusted = like.is_adjusted.then(|| like.compare(&self.vectors)).transpose()?;
        let decisive = adjusted.as_ref().unwrap_or(&plain);
        let explanation = Explanation::new(&plain, &reference, &current, self.settings.examples);
        let significance = self.settings.verdict.significance;
        let is_searched = subject.word().is_some() && current.len() >= FEWEST_FOR_A_SMALL_SENSE;
        let new_sense = is_searched.then(|| decisive.new_sense());
        let (p_value, new_sense) =
            verdict::with_new_sense(decisive.p_value(), new_sense, significance);
        let scores = Scores {
            shift: decisive.shift(),
            novelty: decisive.novelty(),
            new_sense,
            p_value,
            length_matched: like.is_length_matched,
            distances: plain.distances(),
            senses: explanation.senses(),
            evidence: Some(explanation.evidence()),
        };
        Ok((scores, own_start.is_none() || own_uses_agree(&plain, &current, own_start)))
    }

    /// Corrects across words and gives the verdicts. `results` are in the order of the jobs.
    pub fn conclude(&self, window: &Window, plan: Plan, results: Vec<JobResult>) -> WindowResult {
        let (mut measurements, mut found) = (Vec::new(), None);
        for result in results {
            match result {
                JobResult::Subject(measurement) => measurements.push(*measurement),
                JobResult::Themes { searched, themes } => found = searched.then_some(themes),
            }
        }
        let significance = self.settings.verdict.significance;
        let (messages, words) = verdict::judge(measurements, plan.screened_words, significance);
        let encoder = self.vectors.encoder();
        WindowResult {
            window: WindowInfo {
                name: window.name.clone(),
                start: window.start.map(Time::timestamp),
                end: window.end.map(Time::timestamp),
                messages: window.messages,
            },
            baseline: self.baseline_info.clone(),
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
                    .own_messages()
                    .and_then(|sample| unknown_share(encoder, sample)),
            },
            messages,
            words,
            impact: Impact::default(),
            themes_searched: found.is_some(),
            themes: found.unwrap_or_default(),
            screened_words: plan.screened_words,
            new_word_count: plan.new_word_count,
            new_words: plan.new_words,
        }
    }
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
