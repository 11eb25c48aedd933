//! A short-lived consumer that can say why it gets no answer.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail, ensure};
use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, RDKafkaErrorCode},
    metadata::Metadata,
};

use super::{KafkaSettings, explain_kafka_error};
use crate::source::fields::list_names;

pub(super) struct Connection {
    pub consumer: BaseConsumer<Witness>,
}

/// A failed request only says that it timed out. The cause arrives here, as an event.
#[derive(Default)]
pub(super) struct Witness {
    /// The latest trouble that may pass.
    trouble: Mutex<Option<String>>,
    /// A refused login or certificate, which waiting will not mend.
    refusal: Mutex<Option<String>>,
}

impl ClientContext for Witness {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, line: &str) {
        tracing::debug!(target: "librdkafka", ?level, facility, "{line}");
        // A broker that hangs up is logged, but raises no error.
        if facility == "FAIL" {
            let error = KafkaError::Global(RDKafkaErrorCode::BrokerTransportFailure);
            *self.trouble.lock() = Some(explain_kafka_error(&error, line));
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let slot = match error.rdkafka_error_code() {
            Some(RDKafkaErrorCode::AllBrokersDown) => return,
            Some(RDKafkaErrorCode::Authentication | RDKafkaErrorCode::SSL) => &self.refusal,
            _ => &self.trouble,
        };
        *slot.lock() = Some(explain_kafka_error(&error, reason));
    }
}

impl ConsumerContext for Witness {}

impl Connection {
    pub fn new(config: &ClientConfig) -> anyhow::Result<Self> {
        let mut config = config.clone();
        let consumer = config
            .set_log_level(RDKafkaLogLevel::Info)
            .create_with_context(Witness::default())
            .map_err(|error| anyhow!(explain_kafka_error(&error, "")))?;
        Ok(Self { consumer })
    }

    /// The subscribed topics, in order, and their partitions.
    pub fn topics(
        &self,
        settings: &KafkaSettings,
        timeout: Duration,
    ) -> anyhow::Result<Vec<(String, Vec<i32>)>> {
        let is_subscribed = settings.matcher()?;
        let metadata = self.metadata(timeout)?;
        let mut present: Vec<_> = metadata.topics().iter().collect();
        present.retain(|topic| !topic.name().starts_with("__"));
        present.sort_by_key(|topic| topic.name());
        let visible = || match present.as_slice() {
            [] => "it can see none".to_owned(),
            topics => format!("it can see {}", list_names(topics.iter().map(|t| t.name()))),
        };
        for name in &settings.topics {
            ensure!(
                present.iter().any(|topic| topic.name() == name),
                "topic {name:?} does not exist, or this user may not see it; check \
                 source.kafka.topics ({})",
                visible()
            );
        }
        let subscribed = present.iter().filter(|topic| is_subscribed(topic.name()));
        let topics: Vec<_> = subscribed
            .map(|t| (t.name().to_owned(), t.partitions().iter().map(|p| p.id()).collect()))
            .collect();
        ensure!(
            !topics.is_empty(),
            "source.kafka.topic_pattern matches the whole name of no topic that this user can \
             see ({})",
            visible()
        );
        Ok(topics)
    }

    /// Asks for all topics, since asking for one by name can create it.
    fn metadata(&self, timeout: Duration) -> anyhow::Result<Metadata> {
        let deadline = Instant::now() + timeout;
        // Short at first, to report a refusal at once; then long enough for a large cluster.
        let mut patience = Duration::from_millis(500);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let error = match self.consumer.fetch_metadata(None, patience.min(left)) {
                Ok(metadata) => return Ok(metadata),
                Err(error) => error,
            };
            self.hear_events();
            if self.consumer.context().refusal.lock().is_some() || Instant::now() >= deadline {
                bail!(self.explain(&error));
            }
            patience = patience.saturating_mul(2);
        }
    }

    fn hear_events(&self) {
        let until = Instant::now() + Duration::from_millis(50);
        while Instant::now() < until {
            self.consumer.poll(Duration::from_millis(10));
        }
    }

    /// The best account of a failed request.
    pub fn explain(&self, error: &KafkaError) -> String {
        let witness = self.consumer.context();
        let heard = witness.refusal.lock().take().or_else(|| witness.trouble.lock().take());
        heard.unwrap_or_else(|| explain_kafka_error(error, ""))
    }
}
