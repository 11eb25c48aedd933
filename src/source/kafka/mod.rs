//! Reaching Kafka: the client's settings, what its errors mean, and reading a range of time.

mod connection;
mod errors;
mod range;
mod security;

use std::{collections::BTreeMap, fmt, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, ensure};
use rdkafka::ClientConfig;
use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error};
use serde_yaml::Value;

use self::{
    connection::Connection,
    security::{Sasl, Tls},
};
pub use self::{errors::explain_kafka_error, range::read_topic};
use super::settings::{names, scalar_text};

/// The config's `source.kafka` key.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KafkaSettings {
    #[serde(deserialize_with = "names")]
    pub brokers: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub topics: Vec<String>,
    /// A regular expression for whole topic names.
    pub topic_pattern: Option<String>,
    pub group: Option<String>,
    #[serde(default)]
    pub start: Start,
    pub tls: Option<Tls>,
    pub sasl: Option<Sasl>,
    #[serde(default)]
    pub properties: Properties,
}

/// Where a group with no offsets starts to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    #[default]
    Latest,
    Earliest,
}

/// Settings for librdkafka. One may be a secret, so no value is ever printed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Properties(pub BTreeMap<String, String>);

impl fmt::Debug for Properties {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let entry = |(key, value)| scalar_text(key).zip(scalar_text(value));
        let entries = match Value::deserialize(input)? {
            Value::Null => Some(BTreeMap::new()),
            Value::Mapping(entries) => entries.into_iter().map(entry).collect(),
            _ => None,
        };
        entries.map(Self).ok_or_else(|| D::Error::custom("properties must be `name: value` lines"))
    }
}

impl KafkaSettings {
    /// Topics on brokers that need no TLS or login.
    pub fn new(brokers: &str, topics: &[&str]) -> Self {
        Self {
            brokers: vec![brokers.to_owned()],
            topics: topics.iter().map(|&topic| topic.to_owned()).collect(),
            ..Self::default()
        }
    }

    /// The brokers, security and properties, for a consumer, a producer or an admin client.
    pub fn client_config(&self) -> anyhow::Result<ClientConfig> {
        self.validate()?;
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.brokers.join(",")).set("client.id", "lexdrift");
        if self.topic_pattern.is_some() {
            // Kafka's own topics, which Java's client also keeps from patterns.
            config.set("topic.blacklist", "^__");
        }
        security::configure(self.tls.as_ref(), self.sasl.as_ref(), &mut config)?;
        for (name, value) in &self.properties.0 {
            config.set(name, value);
        }
        config.create_native_config().map_err(|error| anyhow!(explain_kafka_error(&error, "")))?;
        Ok(config)
    }

    /// What to subscribe to. librdkafka takes a name that starts with `^` for a pattern.
    pub fn subscription(&self) -> Vec<String> {
        self.topics.iter().cloned().chain(self.anchored_pattern()).collect()
    }

    /// Tells whether a topic is one of those subscribed to.
    pub fn matcher(&self) -> anyhow::Result<impl Fn(&str) -> bool + Send + use<>> {
        let (topics, pattern) = (self.topics.clone(), self.pattern()?);
        Ok(move |name: &str| {
            topics.iter().any(|topic| topic == name)
                || pattern.as_ref().is_some_and(|pattern| pattern.is_match(name))
        })
    }

    /// The subscribed topics and their partitions, or why they cannot be read.
    pub fn probe(&self, timeout: Duration) -> anyhow::Result<Vec<(String, Vec<i32>)>> {
        Connection::new(&self.client_config()?)?.topics(self, timeout)
    }

    pub(super) fn validate(&self) -> anyhow::Result<()> {
        ensure!(!self.brokers.is_empty(), "source.kafka.brokers is empty; give one as host:port");
        ensure!(
            !self.brokers.iter().any(|broker| broker.contains('@')),
            "source.kafka.brokers holds credentials; move them to source.kafka.sasl"
        );
        ensure!(
            !self.subscription().is_empty(),
            "source.kafka names no topic; set topics or topic_pattern"
        );
        for topic in &self.topics {
            ensure!(
                topic.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)),
                "source.kafka.topics: {topic:?} cannot be a topic's name, which has only letters, \
                 digits, dots, dashes and underscores; a pattern goes in topic_pattern"
            );
        }
        self.pattern().map(drop)
    }

    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let tls = self.tls.iter_mut().flat_map(Tls::paths_mut);
        tls.chain(self.sasl.iter_mut().flat_map(Sasl::paths_mut))
    }

    fn anchored_pattern(&self) -> Option<String> {
        let pattern = self.topic_pattern.as_ref()?.trim_start_matches('^').trim_end_matches('$');
        Some(format!("^({pattern})$"))
    }

    fn pattern(&self) -> anyhow::Result<Option<Regex>> {
        let Some(pattern) = self.anchored_pattern() else { return Ok(None) };
        // librdkafka may match with the C library, where these would silently match nothing.
        ensure!(
            !pattern.contains(r"\d") && !pattern.contains("(?"),
            r"source.kafka.topic_pattern is a POSIX expression: write [0-9] for \d, and no (?...)"
        );
        Regex::new(&pattern).map(Some).context("source.kafka.topic_pattern is not a valid pattern")
    }
}
