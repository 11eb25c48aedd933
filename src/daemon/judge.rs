//! The baseline, model and words in force. A reload replaces them as one.

use std::sync::Arc;

use prometheus::IntCounter;
use xxhash_rust::xxh3::xxh3_64;

use super::Config;
use crate::{
    baseline::Baseline,
    encoder::{Embed, Encoder, EncoderError, ModelIdentity, ModelSettings, Passage, PieceCount},
    monitor::{Examples, Monitor},
    result::BaselineInfo,
    store::Quoting,
    window::Sampler,
};

pub struct Judge {
    /// Equal on replicas whose scores can go into one result.
    pub id: u64,
    pub monitor: Monitor,
    pub baseline: BaselineInfo,
    pub quoting: Quoting,
    pub sampler: Sampler,
    model: Arc<Model>,
}

impl Judge {
    pub fn load(config: &Config, encoded_uses: IntCounter) -> anyhow::Result<Self> {
        let baseline = Baseline::load(&config.baseline)?;
        let model = Model::load(&baseline, &config.model, encoded_uses)?;
        Self::new(config, baseline, model)
    }

    /// Keeps the loaded model if it is still the right one.
    pub fn reload(&self, config: &Config) -> anyhow::Result<Self> {
        let (baseline, model) = (Baseline::load(&config.baseline)?, &self.model);
        let model = if baseline.model() == &model.pinned && config.model == model.settings {
            Arc::clone(model)
        } else {
            Model::load(&baseline, &config.model, model.encoded_uses.clone())?
        };
        Self::new(config, baseline, model)
    }

    fn new(config: &Config, baseline: Baseline, model: Arc<Model>) -> anyhow::Result<Self> {
        let (words, info) = (config.watchlist(&baseline), baseline.info());
        let Config { window, verdict, discovery, examples, .. } = config;
        let version = env!("CARGO_PKG_VERSION");
        let all = (version, &info.id, &words, window, verdict, discovery, examples);
        let id = xxh3_64(format!("{all:?}").as_bytes());
        let sampler = Sampler::new(&words, window.max_uses, window.hash_seed());
        tracing::info!(
            baseline = info.id,
            precision = model.precision(),
            words = words.len(),
            "loaded the baseline and its model"
        );
        let monitor =
            Monitor::new(baseline.into(), model.clone(), words, config.monitor_settings())?;
        Ok(Self { id, monitor, baseline: info, quoting: quoting(config), sampler, model })
    }
}

pub fn quoting(config: &Config) -> Quoting {
    match config.examples {
        Examples::None => Quoting::Nothing,
        Examples::Masked => Quoting::Masked,
        Examples::Raw => Quoting::Raw,
    }
}

/// An encoder that counts its work, and remembers what it was loaded for.
struct Model {
    encoder: Encoder,
    pinned: ModelIdentity,
    settings: ModelSettings,
    encoded_uses: IntCounter,
}

impl Model {
    fn load(
        baseline: &Baseline,
        settings: &ModelSettings,
        encoded_uses: IntCounter,
    ) -> anyhow::Result<Arc<Self>> {
        let (pinned, settings) = (baseline.model().clone(), settings.clone());
        tracing::info!(model = settings.name.as_ref().unwrap_or(&pinned.name), "loading the model");
        let encoder = Encoder::load_pinned(&pinned, &settings)?;
        Ok(Arc::new(Self { encoder, pinned, settings, encoded_uses }))
    }
}

impl Embed for Model {
    fn identity(&self) -> &ModelIdentity {
        self.encoder.identity()
    }

    fn precision(&self) -> &'static str {
        self.encoder.precision()
    }

    fn embed(&self, passages: &[Passage]) -> Result<Vec<Vec<f32>>, EncoderError> {
        self.encoded_uses.inc_by(passages.len() as u64);
        self.encoder.embed(passages)
    }

    fn count_pieces(&self, text: &str) -> PieceCount {
        self.encoder.count_pieces(text)
    }
}
