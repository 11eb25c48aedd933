//! Writing to the log's topic, one transaction a batch.

use std::time::{Duration, Instant};

use rdkafka::{
    ClientConfig, Offset,
    consumer::ConsumerGroupMetadata,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    producer::{BaseProducer, BaseRecord, Producer},
};

use super::{TIMEOUT, frame::Frame, unavailable};
use crate::{
    source::explain_kafka_error,
    store::{KafkaStateSettings, PartitionId, Reporter, StoreError, offset_list, set_defaults},
};

type Offsets<'a> = (&'a [(&'a PartitionId, i64)], &'a ConsumerGroupMetadata);

pub struct Writer {
    config: ClientConfig,
    topic: String,
    /// `None` after a failure. Its successor aborts whatever it left open.
    producer: Option<BaseProducer<Reporter>>,
}

impl Writer {
    pub fn new(config: &ClientConfig, name: &str) -> Self {
        let mut config = config.clone();
        // A replica that dies inside a transaction holds up the others for this long.
        set_defaults(&mut config, &[("transaction.timeout.ms", "30000")]);
        // The group's generation fences a stale replica, so the id need not outlive the process.
        config
            .set("transactional.id", format!("{name}-{:016x}", rand::random::<u64>()))
            .set("allow.auto.create.topics", "false")
            .set("compression.type", "none")
            .set("linger.ms", "0");
        Self { config, topic: KafkaStateSettings::log_topic(name), producer: None }
    }

    pub fn write<'a>(
        &mut self,
        frames: impl Iterator<Item = Frame<'a>>,
        offsets: Option<Offsets>,
    ) -> Result<(), StoreError> {
        let producer = self.producer.take().map_or_else(|| self.connect(), Ok)?;
        producer.context().take_failure();
        let written = self.transact(&producer, frames, offsets);
        written.map_err(|error| self.explain(&producer, &error))?;
        self.producer = Some(producer);
        Ok(())
    }

    fn connect(&self) -> Result<BaseProducer<Reporter>, StoreError> {
        let producer: BaseProducer<_> = (self.config.create_with_context(Reporter::default()))
            .map_err(|error| unavailable(&self.topic, &explain_kafka_error(&error, "")))?;
        producer.init_transactions(TIMEOUT).map_err(|error| self.explain(&producer, &error))?;
        Ok(producer)
    }

    fn transact<'a>(
        &self,
        producer: &BaseProducer<Reporter>,
        frames: impl Iterator<Item = Frame<'a>>,
        offsets: Option<Offsets>,
    ) -> KafkaResult<()> {
        producer.begin_transaction()?;
        // Offsets first: a replica that has lost its partitions then fails before it writes.
        if let Some((offsets, group)) = offsets.filter(|(offsets, _)| !offsets.is_empty()) {
            let list = offset_list(offsets.iter().map(|&(id, next)| (id, Offset::Offset(next))))?;
            if let Err(error) = producer.send_offsets_to_transaction(&list, group, TIMEOUT) {
                return producer.abort_transaction(TIMEOUT).and(Err(error));
            }
        }
        for frame in frames {
            let bytes = postcard::to_stdvec(&frame).map_err(|_| KafkaError::Canceled)?;
            let record = BaseRecord::<(), _>::to(&self.topic).partition(0).payload(&bytes);
            producer.send(record).map_err(|(error, _)| error)?;
        }
        // `flush` would do, but it sleeps in steps of 100 ms.
        let deadline = Instant::now() + TIMEOUT;
        while producer.in_flight_count() > 0 {
            if Instant::now() > deadline {
                return Err(KafkaError::Flush(RDKafkaErrorCode::OperationTimedOut));
            }
            producer.poll(Duration::from_millis(2));
        }
        producer.commit_transaction(TIMEOUT)
    }

    fn explain(&self, producer: &BaseProducer<Reporter>, error: &KafkaError) -> StoreError {
        use RDKafkaErrorCode::{IllegalGeneration, RebalanceInProgress, UnknownMemberId};
        match error.rdkafka_error_code() {
            Some(IllegalGeneration | RebalanceInProgress | UnknownMemberId) => {
                StoreError::Rebalancing
            }
            _ => {
                producer.poll(Duration::from_millis(10));
                unavailable(&self.topic, &producer.context().explain(error))
            }
        }
    }
}
