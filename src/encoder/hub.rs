//! Downloads from the Hugging Face hub into the cache that its other clients share.

use std::{
    cell::OnceCell,
    env, fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use hf_hub::{
    HFClientBuilder, HFError, HFRepositorySync, HFResult, RepoTypeModel,
    progress::{DownloadEvent, ProgressEvent, ProgressHandler},
};
use indicatif::{ProgressBar, ProgressStyle};

use super::Fault;

type Client = HFRepositorySync<RepoTypeModel>;

/// Every model has this file, so it stands for the repository when a branch is looked up.
const CONFIG: &str = "config.json";
/// Smaller downloads are too quick to show.
const SHOWN_BYTES: u64 = 5 << 20;
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// One commit of a model on the hub.
pub struct Repository {
    name: String,
    commit: String,
    client: Client,
    /// Set once the hub is ruled out. From then on only the cache is read.
    unreachable: OnceCell<Unreachable>,
}

enum Unreachable {
    Offline,
    Failed(String),
}

impl Repository {
    pub fn open(name: &str, revision: Option<&str>) -> Result<Self, Fault> {
        let (owner, model) = hf_hub::split_id(name);
        let hub = HFClientBuilder::new()
            .retry_max_attempts(3)
            .build_sync()
            .map_err(|cause| Fault::Download { file: CONFIG.to_owned(), cause: describe(cause) })?;
        let mut repository = Self {
            name: name.to_owned(),
            commit: String::new(),
            client: hub.model(owner, model),
            unreachable: if offline() { Unreachable::Offline.into() } else { OnceCell::new() },
        };
        repository.commit = repository.resolve(revision.unwrap_or("main"))?;
        Ok(repository)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// A file's place in the cache, or `None` if the model lacks it or the hub is unreachable.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>, Fault> {
        match self.cached(file, &self.commit) {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(_) => self.download(file, &self.commit, false),
        }
    }

    pub fn why_unreachable(&self, file: &str) -> Option<Fault> {
        let file = file.to_owned();
        Some(match self.unreachable.get()? {
            Unreachable::Offline => {
                Fault::Offline { file, cache: hf_hub::resolve_cache_dir().display().to_string() }
            }
            Unreachable::Failed(cause) => Fault::Download { file, cause: cause.clone() },
        })
    }

    /// The commit that a revision names: by the hub's word if it answers, otherwise the cache's.
    fn resolve(&self, revision: &str) -> Result<String, Fault> {
        let cached = self.cached(CONFIG, revision).ok().and_then(commit_of);
        if let Some(commit) = &cached
            && (commit == revision || !self.has_moved(revision, commit))
        {
            return Ok(commit.clone());
        }
        // Unforced, an unchanged config.json would leave the branch at its old commit.
        let latest = self.download(CONFIG, revision, cached.is_some())?.and_then(commit_of);
        latest.or(cached).ok_or_else(|| {
            self.why_unreachable(CONFIG).unwrap_or(Fault::NotOnHub { revision: revision.into() })
        })
    }

    fn has_moved(&self, branch: &str, commit: &str) -> bool {
        if self.unreachable.get().is_some() {
            return false;
        }
        let branch = branch.to_owned();
        let latest = self.ask(CONFIG, patience("HF_HUB_ETAG_TIMEOUT", 10), move |client, _| {
            client.get_file_metadata().filepath(CONFIG).revision(&branch).send()
        });
        match latest {
            Ok(latest) => latest.commit_hash != commit,
            Err(cause) => {
                self.rule_out(cause);
                tracing::warn!(model = self.name, "cannot ask the hub; using the cached model");
                false
            }
        }
    }

    fn cached(&self, file: &str, revision: &str) -> HFResult<PathBuf> {
        self.client.download_file().filename(file).revision(revision).local_files_only(true).send()
    }

    fn download(&self, file: &str, revision: &str, force: bool) -> Result<Option<PathBuf>, Fault> {
        while self.unreachable.get().is_none() {
            let (name, at) = (file.to_owned(), revision.to_owned());
            let patience = patience("HF_HUB_DOWNLOAD_TIMEOUT", 30);
            let outcome = self.ask(file, patience, move |client, progress| {
                let size = Arc::clone(&progress.announced_bytes);
                let download = client.download_file().filename(name).revision(at);
                let path = download.force_download(force).progress(progress).send()?;
                keep_if_whole(path, size.load(Relaxed))
            });
            match outcome {
                Ok(path) => return Ok(Some(path)),
                Err(HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. }) => break,
                Err(HFError::RevisionNotFound { .. }) => break,
                Err(HFError::AuthRequired { .. } | HFError::Forbidden { .. }) => {
                    return Err(Fault::NotOnHub { revision: revision.to_owned() });
                }
                Err(HFError::CacheLockTimeout { .. }) => {
                    tracing::info!(model = self.name, file, "waiting for another download");
                }
                Err(cause) => self.rule_out(cause),
            }
        }
        Ok(None)
    }

    fn rule_out(&self, cause: HFError) {
        self.unreachable.get_or_init(|| Unreachable::Failed(describe(cause)));
    }

    /// Runs a request, shows its progress, and gives up after a silence of `patience`.
    ///
    /// hf-hub sets no timeouts, so a firewall that drops packets would otherwise stall start-up.
    fn ask<T: Send + 'static>(
        &self,
        file: &str,
        patience: Duration,
        request: impl FnOnce(Client, Reporter<T>) -> HFResult<T> + Send + 'static,
    ) -> HFResult<T> {
        let (sender, events) = mpsc::channel();
        let client = self.client.clone();
        thread::spawn(move || {
            let reporter = Reporter { events: sender.clone(), announced_bytes: Arc::default() };
            let outcome = request(client, reporter);
            // Nobody listens any more if the request took too long.
            let _ = sender.send(Event::Finished(outcome));
        });

        let mut meter = None;
        loop {
            match events.recv_timeout(patience) {
                Ok(Event::Started { bytes }) => {
                    meter = (bytes >= SHOWN_BYTES).then(|| Meter::start(&self.name, file, bytes));
                }
                Ok(Event::Received { bytes }) => meter.iter_mut().for_each(|m| m.show(bytes)),
                Ok(Event::Finished(outcome)) => break outcome,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    let seconds = patience.as_secs();
                    break Err(HFError::Other(format!("the hub was silent for {seconds} s")));
                }
            }
        }
    }
}

enum Event<T> {
    Started { bytes: u64 },
    Received { bytes: u64 },
    Finished(HFResult<T>),
}

struct Reporter<T> {
    events: Sender<Event<T>>,
    announced_bytes: Arc<AtomicU64>,
}

impl<T: Send> ProgressHandler for Reporter<T> {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let _ = self.events.send(match event {
            DownloadEvent::Start { total_bytes, .. } => {
                self.announced_bytes.store(*total_bytes, Relaxed);
                Event::Started { bytes: *total_bytes }
            }
            DownloadEvent::Progress { files } => {
                Event::Received { bytes: files.iter().map(|file| file.bytes_completed).sum() }
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                Event::Received { bytes: *bytes_completed }
            }
            DownloadEvent::Complete => return,
        });
    }
}

/// A download's progress: a bar on a terminal, and log lines elsewhere.
struct Meter {
    bar: ProgressBar,
    logged: Instant,
}

impl Meter {
    fn start(model: &str, file: &str, bytes: u64) -> Self {
        let style =
            ProgressStyle::with_template("Downloading {msg} {wide_bar} {bytes}/{total_bytes}")
                .expect("the template is valid");
        let bar = ProgressBar::new(bytes).with_style(style).with_message(format!("{model}/{file}"));
        let mut meter = Self { bar, logged: Instant::now() };
        meter.log();
        meter
    }

    fn show(&mut self, bytes: u64) {
        self.bar.set_position(bytes);
        if self.logged.elapsed() >= LOG_INTERVAL {
            self.log();
        }
    }

    fn log(&mut self) {
        if self.bar.is_hidden() {
            let (received, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
            let (received, total) = (received / 1_000_000, total / 1_000_000);
            tracing::info!("downloading {}: {received} of {total} MB", self.bar.message());
        }
        self.logged = Instant::now();
    }
}

/// hf-hub saves whatever the hub answers, so a proxy's error page would stay in the cache for good.
fn keep_if_whole(path: PathBuf, announced_bytes: u64) -> HFResult<PathBuf> {
    let bytes = path.metadata()?.len();
    if bytes >= announced_bytes {
        return Ok(path);
    }
    let blob = path.canonicalize()?;
    fs::remove_file(&path)?;
    // Where the cache holds copies instead of links, that was the only file.
    let _ = fs::remove_file(blob);
    Err(HFError::Other(format!("the hub sent {bytes} bytes of {announced_bytes}")))
}

/// The commit in a cached file's path, `.../snapshots/COMMIT/config.json`.
fn commit_of(config: PathBuf) -> Option<String> {
    Some(config.parent()?.file_name()?.to_str()?.to_owned())
}

/// The innermost cause, which is the readable one and holds no URL with credentials.
fn describe(error: HFError) -> String {
    match error {
        HFError::Http { context } | HFError::RateLimited { context, .. } => {
            format!("the hub answered {}", context.status)
        }
        other => anyhow::Error::from(other).root_cause().to_string(),
    }
}

fn offline() -> bool {
    let is_on = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
    ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].iter().any(|name| env::var(name).is_ok_and(is_on))
}

fn patience(variable: &str, default_seconds: u64) -> Duration {
    let seconds = env::var(variable).ok().and_then(|value| value.parse().ok());
    Duration::from_secs(seconds.unwrap_or(default_seconds))
}
