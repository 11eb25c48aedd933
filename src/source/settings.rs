//! The config's `source:` key.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::{
    DateOrder, FileSettings, Filter, KafkaSettings, RegistrySettings,
    fields::{DEFAULT_MAX_MESSAGE_BYTES, DEFAULT_TEXT_FIELD, Fields},
};

/// Which topics to read, and how to find the text in their records.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    pub kafka: KafkaSettings,
    #[serde(default)]
    pub format: Format,
    #[serde(default = "default_text_field")]
    pub text_field: String,
    /// Without one, a message has its record's time.
    pub time_field: Option<String>,
    pub date_order: Option<DateOrder>,
    pub filter: Option<Filter>,
    pub registry: Option<RegistrySettings>,
    #[serde(default = "default_max_message_bytes")]
    pub max_message_bytes: usize,
}

/// How a record's value is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// With or without Schema Registry framing.
    #[default]
    #[serde(alias = "JSON")]
    Json,
    Text,
    Avro,
    Protobuf,
}

impl SourceSettings {
    /// JSON records with a `text` field.
    pub fn new(kafka: KafkaSettings) -> Self {
        Self {
            kafka,
            format: Format::default(),
            text_field: default_text_field(),
            time_field: None,
            date_order: None,
            filter: None,
            registry: None,
            max_message_bytes: default_max_message_bytes(),
        }
    }

    /// Makes the paths of certificates and secrets relative to the config file's folder.
    pub fn resolve_paths(&mut self, folder: &Path) {
        let registry = self.registry.iter_mut().flat_map(RegistrySettings::paths_mut);
        for path in self.kafka.paths_mut().chain(registry) {
            *path = folder.join(&*path);
        }
    }

    /// Checks that the keys agree with each other. It opens no file and no connection.
    pub fn validate(&self) -> anyhow::Result<()> {
        self.kafka.validate()?;
        self.fields().map(drop)
    }

    pub(super) fn fields(&self) -> anyhow::Result<Fields> {
        let names_a_field = self.text_field != DEFAULT_TEXT_FIELD
            || self.time_field.is_some()
            || self.filter.is_some();
        ensure!(
            !(self.format == Format::Text && names_a_field),
            "source.format is text, which has no fields; remove text_field, time_field and \
             filter, or choose another format"
        );
        ensure!(
            self.registry.is_some() || matches!(self.format, Format::Json | Format::Text),
            "source.format needs a Schema Registry; set source.registry.url"
        );
        Fields::new(
            &self.text_field,
            self.time_field.as_deref(),
            self.filter.as_ref(),
            self.date_order,
            self.max_message_bytes,
        )
        .context("source")
    }
}

impl FileSettings {
    /// Takes what the command line left unset from a daemon's config.
    #[must_use]
    pub fn or_from(self, source: &SourceSettings) -> Self {
        Self {
            text_field: self.text_field.or_else(|| Some(source.text_field.clone())),
            time_field: self.time_field.or_else(|| source.time_field.clone()),
            filter: self.filter.or_else(|| source.filter.clone()),
            date_order: self.date_order.or(source.date_order),
            max_message_bytes: self.max_message_bytes.or(Some(source.max_message_bytes)),
            ..self
        }
    }
}

fn default_text_field() -> String {
    DEFAULT_TEXT_FIELD.to_owned()
}

fn default_max_message_bytes() -> usize {
    DEFAULT_MAX_MESSAGE_BYTES
}
