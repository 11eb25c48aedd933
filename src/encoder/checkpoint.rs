//! Reads a safetensors checkpoint, as the transformers library saves it.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, bail};
use safetensors::{Dtype, SafeTensors, tensor::TensorInfo};
use serde::Deserialize;

use super::{
    config::{Config, Family},
    error::Fault,
    files::{self, ModelFiles},
    mapped::{Float, MappedFile, MappedValues},
    network::{CutModel, StoredModel},
    settings::Precision,
    transformer::{Activation, Dense, Embeddings, Layer, Matrix, Norm, Weights},
};

const WORD_TABLE: &str = "embeddings.word_embeddings.weight";

pub struct Checkpoint {
    config: Config,
    activation: Activation,
    shards: Vec<Arc<MappedFile>>,
    tensors: HashMap<String, StoredTensor>,
    /// A task head puts the encoder under a prefix, such as `bert.`.
    prefix: String,
    /// The word table is most of a multilingual model, and few of its rows are ever read.
    keeps_words_mapped: bool,
}

struct StoredTensor {
    shard: Arc<MappedFile>,
    /// Where the shard's header ends, which its tensors' offsets count from.
    data_start: usize,
    info: TensorInfo,
}

#[derive(Deserialize)]
struct ShardIndex {
    weight_map: HashMap<String, String>,
}

impl Checkpoint {
    pub fn open(files: &ModelFiles, path: &Path, config: Config) -> Result<Self, Fault> {
        let paths = if files::has_extension(path, "json") {
            let index: ShardIndex = files::read_json(path)?;
            let names: BTreeSet<String> = index.weight_map.into_values().collect();
            names.iter().map(|name| files.beside(path, name)).collect::<Result<_, _>>()?
        } else {
            vec![path.to_owned()]
        };
        let activation = config.activation()?;
        let (mut shards, mut tensors) = (Vec::new(), HashMap::new());
        for path in paths {
            let shard = Arc::new(MappedFile::open(&path)?);
            let (header_bytes, header) = SafeTensors::read_metadata(shard.bytes())
                .map_err(|cause| Fault::unreadable(&path, cause))?;
            let data_start = size_of::<u64>() + header_bytes;
            tensors.extend(header.tensors().into_iter().map(|(name, info)| {
                (name, StoredTensor { shard: Arc::clone(&shard), data_start, info: info.clone() })
            }));
            shards.push(shard);
        }
        let prefix = tensors.keys().filter_map(|name| name.strip_suffix(WORD_TABLE)).min();
        let prefix = prefix.map(str::to_owned).ok_or_else(|| {
            Fault::Unsupported(format!("the checkpoint has no tensor named {WORD_TABLE}"))
        })?;
        let keeps_words_mapped = files.are_immutable();
        Ok(Self { config, activation, shards, tensors, prefix, keeps_words_mapped })
    }

    fn embeddings(&self) -> anyhow::Result<Embeddings> {
        let types = match self.config.family {
            Family::DistilBert => None,
            _ => Some(self.matrix("embeddings.token_type_embeddings.weight")?.loaded()),
        };
        let words = self.matrix(WORD_TABLE)?;
        Ok(Embeddings {
            words: if self.keeps_words_mapped { words } else { words.loaded() },
            positions: self.matrix("embeddings.position_embeddings.weight")?.loaded(),
            first_position: self.config.first_position(),
            types,
            norm: self.norm("embeddings.LayerNorm")?,
        })
    }

    fn layer(&self, index: usize) -> anyhow::Result<Layer> {
        let name = |bert: &str, distilbert: &str| match self.config.family {
            Family::DistilBert => format!("transformer.layer.{index}.{distilbert}"),
            Family::Bert | Family::Roberta => format!("encoder.layer.{index}.{bert}"),
        };
        Ok(Layer {
            query: self.dense(&name("attention.self.query", "attention.q_lin"))?,
            key: self.dense(&name("attention.self.key", "attention.k_lin"))?,
            value: self.dense(&name("attention.self.value", "attention.v_lin"))?,
            mix: self.dense(&name("attention.output.dense", "attention.out_lin"))?,
            attention_norm: self.norm(&name("attention.output.LayerNorm", "sa_layer_norm"))?,
            up: self.dense(&name("intermediate.dense", "ffn.lin1"))?,
            down: self.dense(&name("output.dense", "ffn.lin2"))?,
            output_norm: self.norm(&name("output.LayerNorm", "output_layer_norm"))?,
        })
    }

    fn dense(&self, name: &str) -> anyhow::Result<Dense> {
        let weight = self.matrix(&format!("{name}.weight"))?;
        Ok(Dense { weight, bias: self.vector(&format!("{name}.bias"))? })
    }

    fn norm(&self, name: &str) -> anyhow::Result<Norm> {
        // The original BERT checkpoints say gamma and beta.
        let part = |new: &str, old: &str| {
            let old = self.vector(&format!("{name}.{old}"));
            old.or_else(|_| self.vector(&format!("{name}.{new}")))
        };
        let (scale, shift) = (part("weight", "gamma")?, part("bias", "beta")?);
        Ok(Norm { scale, shift, epsilon: self.config.epsilon() })
    }

    fn matrix(&self, name: &str) -> anyhow::Result<Matrix> {
        let (shape, values) = self.tensor(name)?;
        Matrix::mapped(shape, values).context(name.to_owned())
    }

    fn vector(&self, name: &str) -> anyhow::Result<Vec<f32>> {
        Ok(self.tensor(name)?.1.load())
    }

    fn tensor(&self, name: &str) -> anyhow::Result<(&[usize], MappedValues)> {
        let full_name = format!("{}{name}", self.prefix);
        let StoredTensor { shard, data_start, info } = self
            .tensors
            .get(&full_name)
            .with_context(|| format!("there is no tensor {full_name:?}"))?;
        let float = match info.dtype {
            Dtype::F32 => Float::F32,
            Dtype::F16 => Float::F16,
            Dtype::BF16 => Float::Bf16,
            other => bail!("{name} holds {other:?} values, not F32, F16 or BF16"),
        };
        let bytes = data_start + info.data_offsets.0..data_start + info.data_offsets.1;
        Ok((&info.shape, MappedValues { file: Arc::clone(shard), bytes, float }))
    }
}

impl StoredModel for Checkpoint {
    fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for shard in &self.shards {
            shard.hash_into(&mut hasher);
        }
        // These change the vectors as surely as the tensors do.
        hasher.update(&(self.config.heads() as u64).to_le_bytes());
        hasher.update(&(self.config.first_position() as u64).to_le_bytes());
        hasher.update(&self.config.epsilon().to_le_bytes());
        hasher.update(&[self.activation as u8]);
        hasher.finalize().to_string()
    }

    fn layers(&self) -> usize {
        self.config.layers()
    }

    fn has_classifier(&self) -> bool {
        self.tensors.keys().any(|name| name.starts_with("classifier."))
    }

    fn cut(self: Box<Self>, layer: usize, precision: Precision) -> Result<CutModel, Fault> {
        let layers = (0..layer).map(|index| self.layer(index));
        let weights = Weights {
            embeddings: self.embeddings().map_err(Fault::Weights)?,
            layers: layers.collect::<Result<_, _>>().map_err(Fault::Weights)?,
            heads: self.config.heads(),
            activation: self.activation,
        };
        weights.prepare(precision)
    }
}
