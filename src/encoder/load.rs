//! Reads a model's files, and checks that they fit each other and the baseline.

use super::{
    checkpoint::Checkpoint,
    config::Config,
    error::Fault,
    files::{self, ModelFiles},
    network::{CutModel, StoredModel},
    onnx::Export,
    pieces::Splitter,
    settings::{ModelIdentity, ModelSettings},
    tokenizer,
};

const DEFAULT_CONTEXT: usize = 16;
/// Embedding tables are often padded to a round size, but not by more than this.
const MOST_SPARE_ROWS: usize = 1024;

pub fn parts(
    settings: &ModelSettings,
    pinned: Option<&ModelIdentity>,
) -> Result<(ModelIdentity, Splitter, CutModel), Fault> {
    let files = ModelFiles::locate(settings.model(), settings.revision.as_deref())?;
    let config = Config::find(&files)?;
    let classifier = config.as_ref().is_some_and(Config::is_classifier);
    let stored = open_weights(&files, config)?;
    let (tokenizer, tokenizer_hash) =
        tokenizer::load(&files, pinned.map(|pinned| &*pinned.tokenizer_hash))?;

    let layers = stored.layers();
    let mut identity = ModelIdentity {
        name: files.name(),
        revision: files.revision(),
        weights_hash: stored.hash(),
        tokenizer_hash,
        layer: settings
            .layer
            .unwrap_or(default_layer(layers, classifier || stored.has_classifier())),
        context: settings.context.unwrap_or(DEFAULT_CONTEXT),
        dimensions: 0,
    };
    if let Some(pinned) = pinned {
        check_same(&identity, pinned)?;
    }
    if !(1..=layers).contains(&identity.layer) {
        return Err(Fault::LayerOutOfRange { layer: identity.layer, layers });
    }

    let model = stored.cut(identity.layer, settings.precision)?;
    identity.dimensions = model.dimensions;
    check_fit(tokenizer::id_count(&tokenizer), model.vocabulary)?;
    let splitter = Splitter::new(tokenizer, identity.context, model.longest)?;
    Ok((identity, splitter, model))
}

fn open_weights(files: &ModelFiles, config: Option<Config>) -> Result<Box<dyn StoredModel>, Fault> {
    let path = files.weights()?;
    if files::has_extension(&path, "onnx") {
        return Ok(Box::new(Export::open(files, &path)?));
    }
    let config =
        config.ok_or_else(|| files.missing("config.json", "copy it beside the weights"))?;
    Ok(Box::new(Checkpoint::open(files, &path, config)?))
}

/// A classifier's last layer is what its decisions rest on. In other models word senses are
/// clearest a little before the middle: layer 5 of 12, or 3 of 6.
fn default_layer(layers: usize, classifier: bool) -> usize {
    if classifier { layers } else { layers.saturating_mul(5).div_ceil(12) }
}

fn check_same(found: &ModelIdentity, pinned: &ModelIdentity) -> Result<(), Fault> {
    let made_with = match &pinned.revision {
        Some(revision) => format!("those of {} at revision {revision}", pinned.name),
        None => format!("those that {} had then", pinned.name),
    };
    if found.weights_hash != pinned.weights_hash {
        return Err(Fault::OtherModel { part: "these weights differ", made_with });
    }
    if found.tokenizer_hash != pinned.tokenizer_hash {
        return Err(Fault::OtherModel { part: "these tokenizer files differ", made_with });
    }
    for (setting, asked, pinned) in
        [("layer", found.layer, pinned.layer), ("context", found.context, pinned.context)]
    {
        if asked != pinned {
            return Err(Fault::OtherSetting { setting, pinned, asked });
        }
    }
    Ok(())
}

fn check_fit(pieces: usize, rows: usize) -> Result<(), Fault> {
    match rows.checked_sub(pieces) {
        Some(spare) if spare <= MOST_SPARE_ROWS.min(pieces / 4) => Ok(()),
        _ => Err(Fault::TokenizerMisfit { pieces, rows }),
    }
}
