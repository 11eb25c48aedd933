//! Opens an export with its external files, and chooses how to run it.

use std::{collections::HashMap, path::Path};

use anyhow::Context;
use itertools::Itertools;
use prost::Message;
use tract_onnx::pb::{ModelProto, TensorProto};

use super::{graph::Graph, layers::Outline, lift, runner::CutGraph};
use crate::encoder::{
    error::Fault,
    files::ModelFiles,
    mapped::MappedFile,
    network::{CutModel, StoredModel},
    settings::Precision,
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
        let file = MappedFile::open(path)?;
        let not_onnx =
            |cause| Fault::unreadable(path, format!("it is not an ONNX model ({cause})"));
        let mut proto =
            ModelProto::decode(file.bytes()).map_err(|cause| not_onnx(cause.to_string()))?;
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
        file.hash_into(&mut hasher);
        let mut external_files = HashMap::new();
        for tensor in &mut graph.initializer {
            let Some(location) = external(tensor, "location").map(str::to_owned) else { continue };
            if !external_files.contains_key(&location) {
                let file = MappedFile::open(&files.beside(path, &location)?)?;
                file.hash_into(&mut hasher);
                external_files.insert(location.clone(), file);
            }
            internalise(tensor, external_files[&location].bytes())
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
fn internalise(tensor: &mut TensorProto, file: &[u8]) -> anyhow::Result<()> {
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
