//! Asking the brokers which input partitions exist, and where each begins and ends.
//!
//! One answer gives the lag, added and deleted partitions, offsets lost to retention, and the
//! proof that a partition is read to its end.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::anyhow;
use itertools::Itertools;
use rdkafka::{
    Offset,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};
use regex::Regex;

use super::{Config, now, topic_ids, worker::Worker};
use crate::{
    engine::Position,
    source::explain_kafka_error,
    store::{Ledger, PartitionId, Reporter, TopicId, offset_list},
};

const TIMEOUT: Duration = Duration::from_secs(5);

type Positions = BTreeMap<PartitionId, Position>;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub low: i64,
    pub end: i64,
    /// Its end at this process's first survey, if it existed then.
    pub first_end: Option<i64>,
}

pub struct Survey {
    pub began: Instant,
    /// The same moment by the clock.
    pub at: i64,
    /// The ledger's positions just before. Idleness is judged on these: the ledger may since
    /// have taken messages that the survey did not see.
    pub positions: Positions,
    pub extents: BTreeMap<PartitionId, Extent>,
    pub topics: Vec<TopicId>,
    /// Topics and patterns of the subscription that match nothing.
    pub missing: Vec<String>,
}

impl Survey {
    /// Whether a topic was made anew, and the ledger still has the old one's offsets.
    pub fn outdates(&self, ledger: &Ledger) -> bool {
        self.topics.iter().any(|topic| ledger.is_outdated_by(topic))
    }
}

/// Asked with the ledger's positions; answers with a survey, or why there is none.
pub type Surveyor = Worker<Positions, Result<Survey, String>>;

pub fn spawn(config: &Config) -> anyhow::Result<Surveyor> {
    let consumer = (config.source.kafka.client_config()?)
        .set("allow.auto.create.topics", "false")
        .create_with_context(Reporter::default())
        .map_err(|error| anyhow!(explain_kafka_error(&error, "")))?;
    let (patterns, topics): (Vec<_>, _) =
        config.source.kafka.subscription().into_iter().partition(|name| name.starts_with('^'));
    let mut brokers = Brokers {
        consumer,
        topics,
        pattern: patterns.first().map(|pattern| Regex::new(pattern)).transpose()?,
        own_topics: config.own_topics(),
        first_ends: None,
        trouble: None,
    };
    Worker::spawn("survey", move |positions| {
        let survey = brokers.survey(positions);
        while brokers.consumer.poll(Duration::from_millis(1)).is_some() {}
        // librdkafka names a lasting failure only now and then.
        let trouble = brokers.consumer.context().take_failure().or(brokers.trouble.take());
        brokers.trouble = trouble.filter(|_| survey.is_err());
        survey.map_err(|error| {
            brokers.trouble.clone().unwrap_or_else(|| explain_kafka_error(&error, ""))
        })
    })
}

struct Brokers {
    consumer: BaseConsumer<Reporter>,
    topics: Vec<String>,
    pattern: Option<Regex>,
    own_topics: Vec<String>,
    first_ends: Option<BTreeMap<PartitionId, i64>>,
    trouble: Option<String>,
}

impl Brokers {
    fn survey(&mut self, positions: Positions) -> KafkaResult<Survey> {
        let (began, at) = (Instant::now(), now());
        let (mut partitions, mut missing) = (Vec::new(), Vec::new());
        let named = self.topics.iter().map(|topic| (topic.as_str(), Some(topic.as_str())));
        for (name, topic) in
            named.chain(self.pattern.iter().map(|pattern| (pattern.as_str(), None)))
        {
            match self.partitions_of(topic)? {
                found if found.is_empty() => missing.push(name.to_owned()),
                found => partitions.extend(found),
            }
        }
        partitions.sort();
        partitions.dedup();
        let lows = self.offsets(&partitions, Offset::Beginning)?;
        let ends = self.offsets(&partitions, Offset::End)?;
        // After the offsets, so that those of a new topic never come with the old one's id.
        let names = partitions.iter().map(|partition| partition.topic.as_str()).dedup();
        let topics = topic_ids::ask(self.consumer.client(), names, TIMEOUT);
        let first_ends = self.first_ends.get_or_insert_with(|| ends.clone());
        let extents = lows.into_iter().zip(ends.into_values()).map(|((partition, low), end)| {
            let first_end = first_ends.get(&partition).copied();
            (partition, Extent { low, end, first_end })
        });
        Ok(Survey { began, at, positions, extents: extents.collect(), topics, missing })
    }

    /// The partitions of one topic or, for `None`, of all that match the pattern.
    fn partitions_of(&self, topic: Option<&str>) -> KafkaResult<Vec<PartitionId>> {
        let is_input = |name: &str| {
            topic.is_some()
                || (self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(name))
                    && !name.starts_with("__")
                    && !self.own_topics.iter().any(|own| own == name))
        };
        let mut partitions = Vec::new();
        let metadata = self.consumer.fetch_metadata(topic, TIMEOUT)?;
        for found in metadata.topics().iter().filter(|found| is_input(found.name())) {
            match found.error().map(RDKafkaErrorCode::from) {
                None | Some(RDKafkaErrorCode::UnknownTopicOrPartition) => {}
                Some(code) => return Err(KafkaError::MetadataFetch(code)),
            }
            let numbers = found.partitions().iter().map(|partition| partition.id());
            partitions.extend(numbers.map(|number| PartitionId::new(found.name(), number)));
        }
        Ok(partitions)
    }

    /// Kafka takes "beginning" and "end" as times, and that costs one request a broker.
    fn offsets(
        &self,
        partitions: &[PartitionId],
        which: Offset,
    ) -> KafkaResult<BTreeMap<PartitionId, i64>> {
        if partitions.is_empty() {
            return Ok(BTreeMap::new());
        }
        let asked = offset_list(partitions.iter().map(|partition| (partition, which)))?;
        let answered = self.consumer.offsets_for_times(asked, TIMEOUT)?;
        let offsets = answered.elements().into_iter().map(|element| {
            element.error()?;
            match element.offset() {
                Offset::Offset(offset) => {
                    Ok((PartitionId::new(element.topic(), element.partition()), offset))
                }
                _ => Err(KafkaError::OffsetFetch(RDKafkaErrorCode::LeaderNotAvailable)),
            }
        });
        offsets.collect()
    }
}
