//! What `config.json` says about a model's architecture.

use serde::Deserialize;

use super::{
    error::Fault,
    files::{self, ModelFiles},
    transformer::Activation,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Bert,
    DistilBert,
    /// RoBERTa and XLM-R, which differ only in their tokenizers.
    Roberta,
}

pub struct Config {
    pub family: Family,
    fields: Fields,
}

/// DistilBERT has its own names for some of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    model_type: Option<String>,
    architectures: Option<Vec<String>>,
    is_decoder: bool,
    position_embedding_type: Option<String>,
    num_attention_heads: Option<usize>,
    n_heads: Option<usize>,
    num_hidden_layers: Option<usize>,
    n_layers: Option<usize>,
    hidden_act: Option<String>,
    activation: Option<String>,
    layer_norm_eps: Option<f32>,
    pad_token_id: Option<i64>,
}

impl Config {
    /// Reads the config if there is one, and refuses other architectures.
    pub fn find(files: &ModelFiles) -> Result<Option<Self>, Fault> {
        let Some(path) = files.find("config.json") else { return Ok(None) };
        let fields: Fields = files::read_json(&path)?;
        let family = match fields.model_type.as_deref() {
            // Early BERT checkpoints name no type.
            Some("bert") | None => Family::Bert,
            Some("distilbert") => Family::DistilBert,
            Some("roberta" | "xlm-roberta") => Family::Roberta,
            Some(other) => return Err(Fault::Unsupported(format!("its type is {other:?}"))),
        };
        if fields.is_decoder {
            return Err(Fault::Unsupported("it is a decoder".to_owned()));
        }
        match fields.position_embedding_type.as_deref() {
            None | Some("absolute") => Ok(Some(Self { family, fields })),
            Some(other) => Err(Fault::Unsupported(format!("its positions are {other:?}"))),
        }
    }

    pub fn is_classifier(&self) -> bool {
        self.fields.architectures.iter().flatten().any(|name| name.ends_with("Classification"))
    }

    // The defaults below are those of the transformers library.

    pub fn layers(&self) -> usize {
        match self.family {
            Family::DistilBert => self.fields.n_layers.unwrap_or(6),
            Family::Bert | Family::Roberta => self.fields.num_hidden_layers.unwrap_or(12),
        }
    }

    pub fn heads(&self) -> usize {
        self.fields.n_heads.or(self.fields.num_attention_heads).unwrap_or(12)
    }

    pub fn epsilon(&self) -> f32 {
        self.fields.layer_norm_eps.filter(|_| self.family != Family::DistilBert).unwrap_or(1e-12)
    }

    /// The first piece's row in the position table. RoBERTa starts after its padding id.
    pub fn first_position(&self) -> usize {
        match self.family {
            Family::Roberta => self.fields.pad_token_id.unwrap_or(1).max(0) as usize + 1,
            Family::Bert | Family::DistilBert => 0,
        }
    }

    pub fn activation(&self) -> Result<Activation, Fault> {
        let name = match self.family {
            Family::DistilBert => &self.fields.activation,
            Family::Bert | Family::Roberta => &self.fields.hidden_act,
        };
        match name.as_deref().unwrap_or("gelu") {
            "gelu" | "gelu_python" => Ok(Activation::Gelu),
            "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => Ok(Activation::TanhGelu),
            "relu" => Ok(Activation::Relu),
            other => Err(Fault::Unsupported(format!("its activation is {other:?}"))),
        }
    }
}
