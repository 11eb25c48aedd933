//! Reads an ONNX export and cuts it after a layer.
//!
//! tract-onnx runs the cut graph, and that defines the right answer. Where the graph is a plain
//! BERT-like encoder, its weights are also lifted out for the faster [`super::transformer`], which
//! is used only if it gives the same hidden states on a trial input.

mod graph;
mod layers;
mod lift;
mod runner;

use std::{collections::HashMap, path::Path};

use anyhow::{Context, anyhow};
use itertools::Itertools;
use memmap2::Mmap;
use prost::Message;
use tract_onnx::pb::{ModelProto, TensorProto};

use self::{graph::Graph, layers::Outline, runner::CutGraph};
use super::{
    Fault, Precision,
    files::{self, ModelFiles},
    load::{CutModel, StoredModel},
};

/// ONNX Runtime registers these in the standard domain, although they are not standard.
const DISGUISED_OPERATORS: [&str; 1] = ["SimplifiedLayerNormalization"];

pub struct Export {
    proto: ModelProto,
    outline: Outline,
    hash: String,
}

impl Export {
    pub fn open(files: &ModelFiles, path: &Path) -> Result<Self, Fault> {
        let bytes = files::map(path)?;
        let not_onnx =
            |cause| Fault::unreadable(path, format!("it is not an ONNX model ({cause})"));
        let mut proto = ModelProto::decode(&*bytes).map_err(|cause| not_onnx(cause.to_string()))?;
        let graph = proto.graph.as_mut().ok_or_else(|| not_onnx("it has no graph".to_owned()))?;

        let private = graph.node.iter().filter(|node| {
            node.domain.starts_with("com.microsoft")
                || DISGUISED_OPERATORS.contains(&&*node.op_type)
        });
        let private =
            private.map(|node| node.op_type.escape_debug().to_string()).unique().join(", ");
        if !private.is_empty() {
            return Err(Fault::PrivateOperators(private));
        }

        let mut hasher = blake3::Hasher::new();
        hasher.update(&bytes);
        let mut external_files = HashMap::new();
        for tensor in &mut graph.initializer {
            let Some(location) = external(tensor, "location").map(str::to_owned) else { continue };
            if !external_files.contains_key(&location) {
                let bytes = files::map(&files.beside(path, &location)?)?;
                hasher.update(&bytes);
                external_files.insert(location.clone(), bytes);
            }
            internalise(tensor, &external_files[&location])
                .map_err(|cause| Fault::unreadable(&path.with_file_name(&location), cause))?;
        }

        let outline = Outline::of(&Graph::new(graph).map_err(Fault::Graph)?)?;
        Ok(Self { proto, outline, hash: hasher.finalize().to_string() })
    }
}

impl StoredModel for Export {
    fn hash(&self) -> String {
        self.hash.clone()
    }

    fn layers(&self) -> usize {
        self.outline.layers.len()
    }

    fn has_classifier(&self) -> bool {
        self.outline.has_classifier
    }

    fn cut(self: Box<Self>, layer: usize, precision: Precision) -> Result<CutModel, Fault> {
        let Self { proto, mut outline, .. } = *self;
        outline.layers.truncate(layer);
        let cut = CutGraph::new(proto, &outline).map_err(Fault::Graph)?;
        let trial = cut.trial().map_err(Fault::Graph)?;

        match lift::weights(&cut, &outline, &trial) {
            Ok(weights) => weights.prepare(precision),
            Err(_) if matches!(precision, Precision::Bf16 | Precision::EmulatedBf16) => {
                Err(Fault::NoBf16("this graph is quantised or altered, so it runs as it is".into()))
            }
            Err(cause) => {
                tracing::info!("running the ONNX graph as it is, which is slower: {cause:#}");
                cut.compile(&trial).map_err(Fault::Graph)
            }
        }
    }
}

fn external<'a>(tensor: &'a TensorProto, key: &str) -> Option<&'a str> {
    tensor.external_data.iter().find(|entry| entry.key == key).map(|entry| &*entry.value)
}

/// Moves a tensor's bytes from its external file into the graph. tract could read them itself, but
/// it refuses links out of the model's folder, and the hub's cache consists of those.
fn internalise(tensor: &mut TensorProto, file: &Mmap) -> anyhow::Result<()> {
    let number = |key| external(tensor, key).map(str::parse::<usize>).transpose();
    let rest = file.get(number("offset")?.unwrap_or(0)..);
    let bytes = match number("length")? {
        Some(length) => rest.and_then(|rest| rest.get(..length)),
        None => rest,
    };
    tensor.raw_data = bytes.context("it is shorter than the graph says")?.to_vec();
    tensor.external_data.clear();
    tensor.data_location = None;
    Ok(())
}

/// Runs tract on a graph from outside. It panics on some malformed ones.
fn guarded<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("it is malformed")))
}
