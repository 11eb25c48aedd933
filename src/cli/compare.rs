//! `lexdrift compare`

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, bail, ensure};
use itertools::{Itertools, Position, chain};
use strum::VariantArray;
use tracing::warn;

use super::{
    args::{SampleArgs, WordArgs, check_paths, model_over},
    baseline::log_picked,
    by_time::each_window,
    late_labels::LateLabels,
    progress::Progress,
    table, validation,
};
use crate::{
    baseline::{BaselineBuilder, is_baseline},
    daemon::Config,
    details::Field,
    encoder::{Embed, Encoder, ModelSettings},
    monitor::{Examples, LoadedMonitor, MonitorRecipe, MonitorSettings},
    page,
    result::{DriftKind, Status, WindowResult},
    source::{FileSettings, Message, ReadReport, read_corpus},
    text::{for_terminal, json_for_terminal},
    themes::ThemeIds,
    window::{Pane, Sampler, Span, Window},
};

const DRIFT_FOUND: u8 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// A baseline file, or a corpus to build one from
    reference: PathBuf,

    /// The text to judge. Each file or folder is one window; - is standard input
    #[arg(required = true)]
    current: Vec<PathBuf>,

    /// Cut the messages by their time instead, on UTC boundaries: 1h, 1w, 3mo, 1y
    #[arg(long, value_name = "SIZE")]
    window: Option<Span>,

    /// Labels or predictions that came later, joined to the messages by their ids
    #[arg(long, value_name = "FILE")]
    outcomes: Vec<PathBuf>,

    /// Also look for changed words that are not listed
    #[arg(long)]
    discover: bool,

    /// Take the daemon's settings, to see what it would have said
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// Also write a self-contained report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// How messages are quoted [default: masked]
    #[arg(long, value_enum, value_name = "HOW", ignore_case = true)]
    examples: Option<Examples>,

    /// Exit with status 1 if any of these drifted [default: all of them]
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true, value_delimiter = ',', ignore_case = true)]
    fail_on_drift: Option<Vec<DriftKind>>,

    #[command(flatten)]
    words: WordArgs,

    #[command(flatten, next_help_heading = "Model")]
    model: ModelSettings,

    #[command(flatten)]
    files: FileSettings,

    #[command(flatten)]
    samples: SampleArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Table,
    /// One line a window
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { reference, current, html, model, mut files, .. } = args;
    let mut recipe = MonitorRecipe {
        words: args.words.watchlist()?,
        model,
        settings: MonitorSettings::default(),
        is_cut_by_time: args.window.is_some(),
    };
    recipe.settings.discovery.enabled = false;
    if let Some(config) = args.config.as_deref().map(Config::load).transpose()? {
        files = files.or_from(&config.source);
        recipe = MonitorRecipe {
            words: recipe.words.or_else(|| config.words.clone()),
            model: model_over(recipe.model, &config.model),
            is_cut_by_time: recipe.is_cut_by_time || files.time_field.is_some(),
            ..config.monitor_recipe()
        };
    }
    let settings = &mut recipe.settings;
    settings.discovery.enabled |= args.discover;
    if files.names(Field::Segment) {
        settings.segments.get_or_insert_default();
    }
    settings.examples = args.examples.unwrap_or(settings.examples);
    args.samples.apply_to(&mut settings.window, args.window);
    settings.validate()?;
    ensure!(
        args.window.is_none() || files.time_field.is_some(),
        "--window needs each message's time; name its field with --time-field"
    );
    ensure!(
        args.outcomes.is_empty() || files.names(Field::Id),
        "--outcomes needs each message's id; name its field with --id-field"
    );
    let inputs = chain!([&reference], &current, &args.outcomes, args.words.lists(), &args.config);
    check_paths(inputs, html.as_deref())?;
    if let Some(path) = &html {
        // Fails before the slow work. A report quotes messages, so a new one is private.
        let opened = File::options().append(true).create(true).mode(0o600).open(path);
        opened.with_context(|| cannot_write(path))?;
    }
    if let Some(path) = current.iter().find(|path| is_baseline(path)) {
        bail!(
            "{}: this is a baseline, so it goes first: lexdrift compare BASELINE CURRENT...",
            path.display()
        );
    }

    let by_time = recipe.is_cut_by_time.then(|| recipe.settings.window.clone());
    let mut report = ReadReport::default();
    let monitor = open_reference(&reference, recipe, &files, &mut report)?.monitor;
    let mut sampler = monitor.sampler();
    let mut late_labels = LateLabels::read(&args.outcomes, &files, &sampler)?;
    report.add(&late_labels.report);
    let failing_kinds = match args.fail_on_drift {
        Some(kinds) if kinds.is_empty() => DriftKind::VARIANTS.to_vec(),
        kinds => kinds.unwrap_or_default(),
    };
    let mut output = Output {
        format: args.format,
        history: html.is_some().then(Vec::new),
        failing_kinds,
        has_drift: false,
    };
    let (mut theme_ids, mut earlier) = (ThemeIds::default(), Vec::<WindowResult>::new());
    let mut score = |window: Window| {
        let progress = Progress::new(&format!("Scoring {}", window.name));
        let mut result = monitor.score_text(&window, &|done, all| progress.set(done, all))?;
        if let Some(joined) = late_labels.join(&window) {
            monitor.add_impact(&joined, &mut result);
        }
        drop(progress);
        theme_ids.assign_all(&mut result);
        result.mark_changes_since(earlier.iter());
        earlier.retain(|it| it.impact.predictions.is_some() && result.impact.predictions.is_none());
        earlier.push(result.figures());
        result.problems().for_each(|problem| warn!("{}: {problem}", for_terminal(&window.name)));
        output.add(result)
    };
    let require_fields = |report: &ReadReport| files.require(report, &[Field::Label]);
    if let Some(settings) = by_time {
        let check = |read: &ReadReport| {
            report.add(read);
            require_fields(&report)
        };
        each_window(&current, files.clone(), &mut sampler, &settings, check, &mut score)?;
    } else {
        for (place, (path, name)) in current.iter().zip(window_names(&current)).with_position() {
            let pane = read_whole(path, &files, &mut sampler, &mut report)?;
            if matches!(place, Position::Last | Position::Only) {
                require_fields(&report)?;
            }
            score(Window::untimed(name, pane))?;
        }
    }
    late_labels.finish();
    if let (Some(path), Some(history)) = (&html, &output.history) {
        fs::write(path, page::report(history)?).with_context(|| cannot_write(path))?;
    }
    Ok(if output.has_drift { DRIFT_FOUND.into() } else { ExitCode::SUCCESS })
}

fn open_reference(
    path: &Path,
    recipe: MonitorRecipe,
    files: &FileSettings,
    report: &mut ReadReport,
) -> anyhow::Result<LoadedMonitor> {
    // By its name too, so that a damaged baseline is refused as one and never read as text.
    if is_baseline(path)
        || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lexdrift"))
    {
        return recipe.load(path, None);
    }
    let encoder = Encoder::load(&recipe.model)?;
    let words = recipe.words.clone().unwrap_or_default();
    let mut builder = BaselineBuilder::new(words, recipe.settings.window.baseline_uses);
    let files = FileSettings { time_is_optional: true, ..files.clone() };
    *report = read_corpus(path, &files, &mut |message| builder.add_message(&message))?;
    let baseline = builder.finish(encoder.identity().clone());
    validation::check(&baseline, false)?;
    if recipe.words.is_none() {
        log_picked(baseline.words());
    }
    recipe.assemble(baseline, encoder.into())
}

fn read_whole(
    path: &Path,
    files: &FileSettings,
    sampler: &mut Sampler,
    report: &mut ReadReport,
) -> anyhow::Result<Pane> {
    let mut pane = Pane::default();
    report.add(&read_corpus(path, files, &mut |Message { text, time, details }| {
        sampler.add_next(&mut pane, &text, time, &details);
    })?);
    Ok(pane)
}

/// File names, or whole paths where those would be ambiguous.
fn window_names(paths: &[PathBuf]) -> Vec<String> {
    let are_distinct = paths.iter().map(|path| path.file_name()).all_unique();
    let name = |path: &PathBuf| match path.file_name().filter(|_| are_distinct) {
        Some(name) => name.display().to_string(),
        None => path.display().to_string(),
    };
    paths.iter().map(name).collect()
}

fn cannot_write(report: &Path) -> String {
    format!("{}: cannot write the report; check the folder", report.display())
}

struct Output {
    format: Format,
    /// Kept only for a report.
    history: Option<Vec<Arc<WindowResult>>>,
    failing_kinds: Vec<DriftKind>,
    has_drift: bool,
}

impl Output {
    fn add(&mut self, result: WindowResult) -> anyhow::Result<()> {
        self.has_drift |=
            self.failing_kinds.iter().any(|&kind| result.status_of(kind) == Status::Drifted);
        if let Some(history) = &mut self.history {
            history.push(Arc::new(result.clone()));
        }
        let text = match self.format {
            Format::Table => table::of_window(&result),
            Format::Json => json_for_terminal(&result.without_evidence())?,
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }
}
