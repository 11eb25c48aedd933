//! Records framed for Confluent's Schema Registry: a zero byte, a schema id, then the body.

mod avro;
mod protobuf;

use std::{
    collections::HashMap,
    error::Error,
    fs, iter,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use reqwest::{Certificate, blocking::Client};
use schema_registry_converter::{
    blocking::{
        proto_decoder::ProtoDecoder,
        schema_registry::{SrSettings, get_schema_by_id},
    },
    error::SRCError,
    schema_registry_common::RawError,
};
use serde::Deserialize;
use serde_json::Value;

use super::{DecodeError, Rejection, secret};

/// Short, because the consumer does not poll while it waits.
const TIMEOUT: Duration = Duration::from_secs(5);
/// How long an unusable id is remembered, so that a run of such records is one request.
const FAILURE_MEMORY: Duration = Duration::from_secs(10);

/// The config's `source.registry` key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegistrySettings {
    pub url: String,
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    pub password_env: Option<String>,
    pub token_file: Option<PathBuf>,
    pub token_env: Option<String>,
    pub ca_file: Option<PathBuf>,
}

impl RegistrySettings {
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.password_file, &mut self.token_file, &mut self.ca_file].into_iter().flatten()
    }

    fn client(&self) -> anyhow::Result<SrSettings> {
        secret::check_url("source.registry.url", &self.url)?;
        let mut client = SrSettings::new_builder(self.url.trim_end_matches('/').to_owned());
        client.set_timeout(TIMEOUT);
        let password = secret::read(
            "source.registry.password",
            self.password_file.as_deref(),
            self.password_env.as_deref(),
        )?;
        let token = secret::read(
            "source.registry.token",
            self.token_file.as_deref(),
            self.token_env.as_deref(),
        )?;
        match (&self.username, password, token) {
            (None, None, None) => &mut client,
            (Some(name), Some(password), None) => {
                client.set_basic_authorization(name, Some(&password))
            }
            (None, None, Some(token)) => client.set_token_authorization(&token),
            _ => bail!("source.registry: give either a username with a password, or a token"),
        };
        let mut http = Client::builder();
        if let Some(path) = &self.ca_file {
            let place = || format!("source.registry.ca_file: {}", path.display());
            let pem = fs::read(path).with_context(place)?;
            let authorities = Certificate::from_pem_bundle(&pem).with_context(place)?;
            ensure!(!authorities.is_empty(), "{} holds no PEM certificate", place());
            http = http.tls_certs_only(authorities);
        }
        client.build_with(http).context("source.registry: cannot make an HTTP client")
    }
}

/// The schema id and the body of a framed record.
pub(super) fn unframe(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (id, body) = bytes.strip_prefix(&[0])?.split_first_chunk()?;
    Some((u32::from_be_bytes(*id), body))
}

/// A registry's client, and the schemas that it has fetched.
pub(super) struct Registry {
    url: String,
    client: SrSettings,
    avro: HashMap<u32, Result<avro::Schemas, Rejection>>,
    protobuf: ProtoDecoder,
    failures_since: Instant,
}

impl Registry {
    pub fn new(settings: &RegistrySettings) -> anyhow::Result<Self> {
        let client = settings.client()?;
        Ok(Self {
            url: settings.url.clone(),
            avro: HashMap::new(),
            protobuf: ProtoDecoder::new(client.clone()),
            client,
            failures_since: Instant::now(),
        })
    }

    /// Asks for a schema, as decoding does: listing subjects needs other rights.
    pub fn probe(&self) -> Result<(), DecodeError> {
        match get_schema_by_id(1, &self.client).map_err(|e| self.blame(&e, Rejection::NotAvro)) {
            Err(outage @ DecodeError::Unavailable(_)) => Err(outage),
            _ => Ok(()),
        }
    }

    pub fn avro(&mut self, bytes: &[u8]) -> Result<Value, DecodeError> {
        self.forget_old_failures();
        let (id, body) = unframe(bytes).ok_or(Rejection::NotAvro)?;
        if !self.avro.contains_key(&id) {
            let fetched = avro::Schemas::fetch(id, &self.client);
            let schemas = match fetched.map_err(|error| self.blame(&error, Rejection::NotAvro)) {
                Ok(schemas) => Ok(schemas),
                Err(DecodeError::Rejected(reason)) => Err(reason),
                Err(outage) => return Err(outage),
            };
            self.avro.insert(id, schemas);
        }
        let schemas = self.avro[&id].as_ref().map_err(|&reason| reason)?;
        Ok(schemas.decode(body).ok_or(Rejection::NotAvro)?)
    }

    pub fn protobuf(&mut self, bytes: &[u8]) -> Result<Value, DecodeError> {
        self.forget_old_failures();
        match self.protobuf.decode(Some(bytes)) {
            Ok(prost_reflect::Value::Message(message)) => Ok(protobuf::to_json(&message)),
            Ok(_) => Err(Rejection::NotProtobuf.into()),
            Err(error) => {
                let error = self.blame(&error, Rejection::NotProtobuf);
                if matches!(error, DecodeError::Unavailable(_)) {
                    self.protobuf.remove_errors_from_cache();
                }
                Err(error)
            }
        }
    }

    fn forget_old_failures(&mut self) {
        if self.failures_since.elapsed() > FAILURE_MEMORY {
            self.avro.retain(|_, schemas| schemas.is_ok());
            self.protobuf.remove_errors_from_cache();
            self.failures_since = Instant::now();
        }
    }

    /// Decides whether the record or the registry is at fault. The client's own `retriable` would
    /// have records thrown away over a 500, a 429 or an expired password.
    fn blame(&self, error: &SRCError, otherwise: Rejection) -> DecodeError {
        let url = &self.url;
        let Some(source) = error.source() else { return otherwise.into() };
        if let Some(answer) = source.downcast_ref::<RawError>() {
            // No such subject, version or schema. A wrong URL gives a plain 404.
            if (40401..=40403).contains(&answer.error_code) {
                return Rejection::UnknownSchema.into();
            }
            let status = error.error.rsplit("status ").next().unwrap_or_default();
            let refused = status.starts_with("401") || status.starts_with("403");
            let suspect = if refused {
                "the credentials in source.registry"
            } else {
                "its health and source.registry.url"
            };
            DecodeError::Unavailable(format!(
                "the Schema Registry at {url} answered {status}; check {suspect}"
            ))
        } else if source.is::<reqwest::Error>() {
            let cause = iter::successors(Some(source), |&e| e.source()).last().unwrap_or(source);
            DecodeError::Unavailable(format!(
                "no usable answer from the Schema Registry at {url}: {cause}; check that it is \
                 up, and source.registry.url and ca_file"
            ))
        } else {
            otherwise.into()
        }
    }
}
