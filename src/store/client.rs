//! What the daemon's Kafka clients have in common.

use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext, Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, NewTopic},
    config::RDKafkaLogLevel,
    consumer::ConsumerContext,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    producer::{DeliveryResult, ProducerContext},
};

use super::PartitionId;
use crate::source::explain_kafka_error;

const ADMIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Keeps librdkafka's chatter out of the log, and remembers why it last failed: a call that
/// only timed out does not say.
#[derive(Default)]
pub struct Reporter {
    last_failure: Mutex<Option<String>>,
    undelivered: Mutex<Option<String>>,
}

impl Reporter {
    pub fn take_failure(&self) -> Option<String> {
        self.last_failure.lock().take()
    }

    /// Why a produced record did not arrive, if one did not.
    pub fn take_undelivered(&self) -> Option<String> {
        self.undelivered.lock().take()
    }

    pub fn explain(&self, error: &KafkaError) -> String {
        let heard = self.take_undelivered().or_else(|| self.take_failure());
        heard.unwrap_or_else(|| explain_kafka_error(error, ""))
    }
}

impl ClientContext for Reporter {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, line: &str) {
        tracing::debug!(facility, "{line}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, PartitionEOF};
        // The first only sums up earlier errors, which say more. The second is no error.
        if !matches!(error.rdkafka_error_code(), Some(AllBrokersDown | PartitionEOF)) {
            *self.last_failure.lock() = Some(explain_kafka_error(&error, reason));
        }
    }
}

impl ConsumerContext for Reporter {}

impl ProducerContext for Reporter {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult, (): ()) {
        if let Err((error, _)) = result {
            *self.undelivered.lock() = Some(explain_kafka_error(error, ""));
        }
    }
}

/// Sets the properties that the user has not.
pub fn set_defaults(config: &mut ClientConfig, defaults: &[(&str, &str)]) {
    for &(key, value) in defaults {
        if config.get(key).is_none() {
            config.set(key, value);
        }
    }
}

pub fn offset_list<'a>(
    offsets: impl IntoIterator<Item = (&'a PartitionId, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition(&partition.topic, partition.number).set_offset(offset)?;
    }
    Ok(list)
}

/// Looks topics up, and creates them. Its errors are fit to show.
pub struct Admin(AdminClient<Reporter>);

impl Admin {
    pub fn new(config: &ClientConfig) -> Result<Self, String> {
        let mut config = config.clone();
        let client = config
            .set("allow.auto.create.topics", "false")
            .create_with_context(Reporter::default());
        client.map(Self).map_err(|error| explain_kafka_error(&error, ""))
    }

    /// Zero if the topic does not exist.
    pub fn partitions_of(&self, topic: &str) -> Result<usize, String> {
        let metadata = self.0.inner().fetch_metadata(Some(topic), ADMIN_TIMEOUT);
        let metadata = metadata.map_err(|error| self.explain(&error))?;
        Ok(metadata.topics().iter().map(|found| found.partitions().len()).sum())
    }

    /// Returns the topic's number of partitions. If it exists, no right to create is needed.
    pub fn ensure(&self, topic: &NewTopic) -> Result<usize, String> {
        let found = self.partitions_of(topic.name)?;
        if found > 0 {
            return Ok(found);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        let runtime = runtime.map_err(|cause| cause.to_string())?;
        let options = AdminOptions::new().request_timeout(Some(ADMIN_TIMEOUT));
        let created = runtime.block_on(self.0.create_topics([topic], &options));
        match created.map_err(|error| self.explain(&error))?.pop() {
            Some(Err((name, code))) if code != RDKafkaErrorCode::TopicAlreadyExists => Err(
                format!("cannot create the topic {name}: {code}; create it, or allow this user to"),
            ),
            _ => Ok(topic.num_partitions as usize),
        }
    }

    fn explain(&self, error: &KafkaError) -> String {
        self.0.inner().context().explain(error)
    }
}
