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
use itertools::{Itertools, chain};
use tracing::warn;

use super::{
    args::{SampleArgs, WordArgs, check_paths, model_over},
    baseline::log_picked,
    progress::Progress,
    table,
};
use crate::{
    baseline::{Baseline, BaselineBuilder, is_baseline},
    daemon::Config,
    encoder::{Embed, Encoder, ModelSettings},
    engine::{FURTHEST_AHEAD, Timeline},
    monitor::{Examples, Monitor, MonitorSettings},
    page,
    result::WindowResult,
    source::{FileSettings, read_corpus},
    text::{Watchlist, json_for_terminal},
    window::{Moment, Pane, Sampler, Span, Window, WindowSettings},
};

/// Over a year of hours.
const MAX_WINDOWS: usize = 10_000;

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

    /// Exit with status 1 if a listed word or the whole message drifted
    #[arg(long)]
    fail_on_drift: bool,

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
    let Args { reference, current, html, mut model, mut files, .. } = args;
    let mut words = args.words.watchlist()?;
    let mut settings = MonitorSettings::default();
    settings.discovery.enabled = false;
    if let Some(config) = args.config.as_deref().map(Config::load).transpose()? {
        settings = config.monitor_settings();
        model = model_over(model, &config.model);
        files = files.or_from(&config.source);
        words = words.or(config.words);
    }
    settings.discovery.enabled |= args.discover;
    settings.examples = args.examples.unwrap_or(settings.examples);
    args.samples.apply_to(&mut settings.window, args.window);
    settings.validate()?;
    let has_times = files.time_field.is_some();
    ensure!(
        args.window.is_none() || has_times,
        "--window needs each message's time; name its field with --time-field"
    );
    let size = (args.window.is_some() || (args.config.is_some() && has_times))
        .then_some(settings.window.size);
    let inputs = chain!([&reference], &current, args.words.lists(), &args.config);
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

    let window = settings.window.clone();
    let (baseline, encoder) = open_reference(&reference, words.as_ref(), &model, &files, &window)?;
    let words = words.unwrap_or_else(|| baseline.words().clone());
    let mut sampler = Sampler::new(&words, window.max_uses, window.hash_seed());
    let monitor =
        Monitor::for_windows_of(size, Arc::new(baseline), Arc::new(encoder), words, settings)?;
    let mut output =
        Output { format: args.format, history: html.is_some().then(Vec::new), has_drift: false };
    let mut score = |window: Window| {
        let progress = Progress::new(&format!("Scoring {}", window.name));
        let result = monitor.score_with_progress(&window, &|done, all| progress.set(done, all))?;
        drop(progress);
        output.add(result)
    };
    if size.is_some() {
        let timeline = read_by_time(&current, &files, &mut sampler, &window)?;
        timeline
            .occupied_windows()
            .into_iter()
            .try_for_each(|last| score(timeline.window(last)))?;
    } else {
        for (path, name) in current.iter().zip(window_names(&current)) {
            score(Window::untimed(name, read_whole(path, &files, &mut sampler)?))?;
        }
    }
    if let (Some(path), Some(history)) = (&html, &output.history) {
        fs::write(path, page::report(history)?).with_context(|| cannot_write(path))?;
    }
    Ok(if args.fail_on_drift && output.has_drift {
        super::DRIFT_FOUND.into()
    } else {
        ExitCode::SUCCESS
    })
}

fn open_reference(
    path: &Path,
    words: Option<&Watchlist>,
    model: &ModelSettings,
    files: &FileSettings,
    window: &WindowSettings,
) -> anyhow::Result<(Baseline, Encoder)> {
    // By its name too, so that a damaged baseline is refused as one and never read as text.
    if is_baseline(path)
        || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("lexdrift"))
    {
        let baseline = Baseline::load(path)?;
        let encoder = Encoder::load_pinned(baseline.model(), model)
            .with_context(|| path.display().to_string())?;
        return Ok((baseline, encoder));
    }
    let encoder = Encoder::load(model)?;
    let mut builder =
        BaselineBuilder::new(words.cloned().unwrap_or_default(), window.baseline_uses);
    let files = FileSettings { time_is_optional: true, ..files.clone() };
    read_corpus(path, &files, &mut |message| builder.add(&message.text, message.time))?;
    let baseline = builder.finish(encoder.identity().clone());
    if words.is_none() {
        log_picked(baseline.words());
    }
    Ok((baseline, encoder))
}

fn read_whole(path: &Path, files: &FileSettings, sampler: &mut Sampler) -> anyhow::Result<Pane> {
    let mut pane = Pane::default();
    read_corpus(path, files, &mut |message| {
        let moment = message.time.map_or(Moment::Position(pane.messages()), Moment::Time);
        sampler.add(&mut pane, &message.text, moment);
    })?;
    Ok(pane)
}

/// A file can be in any order, so nothing in it is late.
fn read_by_time(
    paths: &[PathBuf],
    files: &FileSettings,
    sampler: &mut Sampler,
    settings: &WindowSettings,
) -> anyhow::Result<Timeline> {
    let mut timeline = Timeline::new(settings)?;
    let grid = timeline.grid();
    let horizon = jiff::Timestamp::now().as_millisecond() + FURTHEST_AHEAD;
    for path in paths {
        let mut ahead = 0;
        let report = read_corpus(path, files, &mut |message| {
            if message.time > Some(horizon) {
                ahead += 1;
            } else if let Some(time) =
                message.time.filter(|_| timeline.panes().len() <= MAX_WINDOWS)
            {
                sampler.add(
                    timeline.pane_mut(grid.pane_of(time)),
                    &message.text,
                    Moment::Time(time),
                );
            }
        })?;
        ensure!(
            ahead * 2 <= report.messages,
            "{}: most messages are dated in the future; check --time-field",
            path.display()
        );
        if ahead > 0 {
            warn!("{}: skipped {ahead} dated in the future", path.display());
        }
        ensure!(
            timeline.panes().len() <= MAX_WINDOWS,
            "{}: the messages fill over {MAX_WINDOWS} windows of {}; choose a longer --window",
            path.display(),
            settings.every()
        );
    }
    Ok(timeline)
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
    has_drift: bool,
}

impl Output {
    fn add(&mut self, result: WindowResult) -> anyhow::Result<()> {
        self.has_drift |= result.pages();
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
