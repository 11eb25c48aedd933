//! Reads a safetensors checkpoint, as the transformers library saves it.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::Deserialize;

use super::{
    Fault, Precision,
    config::{Config, Family},
    files::{self, ModelFiles},
    load::{CutModel, StoredModel},
    transformer::{Activation, Dense, Embeddings, Layer, Matrix, Norm, Weights},
};

const WORD_TABLE: &str = "embeddings.word_embeddings.weight";

pub struct Checkpoint {
    config: Config,
    activation: Activation,
    shards: Vec<(PathBuf, Mmap)>,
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
        let shards = paths.into_iter().map(|path| files::map(&path).map(|bytes| (path, bytes)));
        let shards = shards.collect::<Result<_, _>>()?;
        let checkpoint = Self { activation: config.activation()?, config, shards };
        checkpoint.tensors()?;
        Ok(checkpoint)
    }

    fn tensors(&self) -> Result<Tensors<'_>, Fault> {
        let mut by_name = HashMap::new();
        for (path, bytes) in &self.shards {
            let shard =
                SafeTensors::deserialize(bytes).map_err(|cause| Fault::unreadable(path, cause))?;
            by_name.extend(shard.tensors());
        }
        // A task head puts the encoder under a prefix, such as `bert.`.
        let prefix = by_name.keys().filter_map(|name| name.strip_suffix(WORD_TABLE)).min();
        let prefix = prefix.map(str::to_owned).ok_or_else(|| {
            Fault::Unsupported(format!("the checkpoint has no tensor named {WORD_TABLE}"))
        })?;
        Ok(Tensors { by_name, prefix, config: &self.config })
    }
}

impl StoredModel for Checkpoint {
    fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for (_, bytes) in &self.shards {
            hasher.update(bytes);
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
        let is_head = |name: &String| name.starts_with("classifier.");
        self.tensors().is_ok_and(|tensors| tensors.by_name.keys().any(is_head))
    }

    fn cut(self: Box<Self>, layer: usize, precision: Precision) -> Result<CutModel, Fault> {
        let tensors = self.tensors()?;
        let layers = (0..layer).map(|index| tensors.layer(index));
        let weights = Weights {
            embeddings: tensors.embeddings().map_err(Fault::Weights)?,
            layers: layers.collect::<Result<_, _>>().map_err(Fault::Weights)?,
            heads: self.config.heads(),
            activation: self.activation,
        };
        drop(self);
        weights.prepare(precision)
    }
}

struct Tensors<'a> {
    by_name: HashMap<String, TensorView<'a>>,
    prefix: String,
    config: &'a Config,
}

impl Tensors<'_> {
    fn embeddings(&self) -> anyhow::Result<Embeddings> {
        let types = match self.config.family {
            Family::DistilBert => None,
            _ => Some(self.matrix("embeddings.token_type_embeddings.weight")?),
        };
        Ok(Embeddings {
            words: self.matrix(WORD_TABLE)?.into(),
            positions: self.matrix("embeddings.position_embeddings.weight")?,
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
        Matrix::new(self.view(name)?.shape(), self.vector(name)?).context(name.to_owned())
    }

    fn vector(&self, name: &str) -> anyhow::Result<Vec<f32>> {
        let view = self.view(name)?;
        Ok(match view.dtype() {
            Dtype::F32 => decode(view.data(), f32::from_le_bytes),
            Dtype::F16 => decode(view.data(), |bytes| f16::from_le_bytes(bytes).to_f32()),
            Dtype::BF16 => decode(view.data(), |bytes| bf16::from_le_bytes(bytes).to_f32()),
            other => bail!("{name} holds {other:?} values, not F32, F16 or BF16"),
        })
    }

    fn view(&self, name: &str) -> anyhow::Result<&TensorView<'_>> {
        let name = format!("{}{name}", self.prefix);
        self.by_name.get(&name).with_context(|| format!("there is no tensor {name:?}"))
    }
}

fn decode<const N: usize>(bytes: &[u8], convert: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(convert).collect()
}
