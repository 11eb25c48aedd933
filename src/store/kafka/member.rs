//! Membership of the consumer group, which is how Kafka shares out partitions and shards.

use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer, ConsumerContext, ConsumerGroupMetadata},
    error::KafkaError,
    types::RDKafkaRespErr,
};

use super::unavailable;
use crate::{
    source::explain_kafka_error,
    store::{PartitionId, Share, StoreError, set_defaults},
};

/// Subscribes, but fetches nothing. The input is read by assignment from the ledger's offsets,
/// just as a single replica reads it, so pausing it never costs the membership.
pub struct Member {
    consumer: BaseConsumer<Assignments>,
}

struct Assignments {
    shard_topic: String,
    shard_count: usize,
    share: Mutex<Share>,
}

impl Member {
    pub fn join(
        config: &ClientConfig,
        inputs: &[String],
        shard_topic: String,
        shard_count: usize,
    ) -> Result<Self, StoreError> {
        let mut config = config.clone();
        set_defaults(&mut config, &[("topic.metadata.refresh.interval.ms", "15000")]);
        config
            .set("enable.auto.commit", "false")
            .set("group.protocol", "classic")
            .set("partition.assignment.strategy", "roundrobin");
        let explain = |error| unavailable(&shard_topic, &explain_kafka_error(&error, ""));
        let share = Mutex::new(Share::NOTHING);
        let context = Assignments { shard_topic: shard_topic.clone(), shard_count, share };
        let consumer: BaseConsumer<_> = config.create_with_context(context).map_err(explain)?;
        let topics: Vec<_> = inputs.iter().chain([&shard_topic]).map(String::as_str).collect();
        consumer.subscribe(&topics).map_err(explain)?;
        Ok(Self { consumer })
    }

    pub fn share(&self) -> Share {
        while self.consumer.poll(Duration::ZERO).is_some() {}
        self.consumer.context().share.lock().clone()
    }

    pub fn group(&self) -> Option<ConsumerGroupMetadata> {
        self.consumer.group_metadata()
    }
}

impl ClientContext for Assignments {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, line: &str) {
        tracing::debug!(facility, "{line}");
    }

    /// The survey of the input reports a missing broker or topic; only this sees the group.
    fn error(&self, error: KafkaError, reason: &str) {
        if reason.contains("Group") {
            tracing::warn!("cannot join the group: {}", explain_kafka_error(&error, reason));
        }
    }
}

impl ConsumerContext for Assignments {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        event: RDKafkaRespErr,
        assigned: &mut TopicPartitionList,
    ) {
        let acknowledged = if event == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS {
            *self.share.lock() = self.share_of(assigned);
            consumer.assign(&TopicPartitionList::new())
        } else {
            *self.share.lock() = Share::NOTHING;
            consumer.unassign()
        };
        if let Err(error) = acknowledged {
            tracing::warn!("cannot follow a rebalance: {}", explain_kafka_error(&error, ""));
        }
    }
}

impl Assignments {
    fn share_of(&self, assigned: &TopicPartitionList) -> Share {
        let assigned = assigned.elements();
        let (shards, inputs): (Vec<_>, Vec<_>) =
            assigned.iter().partition(|element| element.topic() == self.shard_topic);
        tracing::info!(partitions = inputs.len(), shards = shards.len(), "joined the replicas");
        Share::Part {
            partitions: inputs
                .iter()
                .map(|own| PartitionId::new(own.topic(), own.partition()))
                .collect(),
            shards: shards.iter().map(|own| own.partition() as usize).collect(),
            shard_count: self.shard_count,
        }
    }
}
