//! Writing to the log's topic, one transaction a batch.

use std::time::{Duration, Instant};

use rdkafka::{
    Offset,
    consumer::ConsumerGroupMetadata,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    producer::{BaseProducer, BaseRecord, Producer},
};

use super::{
    failure::{TIMEOUT, unavailable},
    frame::Frame,
};
use crate::{
    input::Offsets,
    kafka::{
        Clients,
        client::{Failures, offset_list},
    },
    store::{KafkaStateSettings, StoreError},
};

/// The offsets that a batch reaches, and the membership that entitles its writer to them.
type Claim<'a> = (&'a Offsets, &'a ConsumerGroupMetadata);

pub(super) struct Writer {
    clients: Clients,
    topic: String,
    /// `None` after a failure. Its successor aborts whatever it left open.
    producer: Option<BaseProducer<Failures>>,
}

impl Writer {
    pub fn new(clients: &Clients, name: &str) -> Self {
        // The group's generation fences a stale replica, so the id need not outlive the process.
        let id = format!("{name}-{:016x}", rand::random::<u64>());
        // A replica that dies inside a transaction holds up the others until it times out.
        let clients = clients.with_defaults(&[("transaction.timeout.ms", "30000")]).with(&[
            ("transactional.id", &id),
            ("compression.type", "none"),
            ("linger.ms", "0"),
        ]);
        Self { clients, topic: KafkaStateSettings::log_topic(name), producer: None }
    }

    pub fn write<'a>(
        &mut self,
        frames: impl Iterator<Item = Frame<'a>>,
        claim: Option<Claim>,
    ) -> Result<(), StoreError> {
        let producer = self.producer.take().map_or_else(|| self.connect(), Ok)?;
        producer.context().take();
        let written = self.transact(&producer, frames, claim);
        written.map_err(|error| self.explain(&producer, error))?;
        self.producer = Some(producer);
        Ok(())
    }

    fn connect(&self) -> Result<BaseProducer<Failures>, StoreError> {
        let producer: BaseProducer<_> =
            self.clients.create().map_err(|cause| unavailable(&self.topic, cause))?;
        producer.init_transactions(TIMEOUT).map_err(|error| self.explain(&producer, error))?;
        Ok(producer)
    }

    fn transact<'a>(
        &self,
        producer: &BaseProducer<Failures>,
        frames: impl Iterator<Item = Frame<'a>>,
        claim: Option<Claim>,
    ) -> KafkaResult<()> {
        producer.begin_transaction()?;
        // Offsets first: a replica that has lost its partitions then fails before it writes.
        if let Some((offsets, group)) = claim.filter(|(offsets, _)| !offsets.is_empty()) {
            let list = offset_list(offsets.iter().map(|(id, &next)| (id, Offset::Offset(next))))?;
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

    fn explain(&self, producer: &BaseProducer<Failures>, error: KafkaError) -> StoreError {
        use RDKafkaErrorCode::{IllegalGeneration, RebalanceInProgress, UnknownMemberId};
        match error.rdkafka_error_code() {
            Some(IllegalGeneration | RebalanceInProgress | UnknownMemberId) => {
                StoreError::Rebalancing
            }
            _ => {
                producer.poll(Duration::from_millis(10));
                unavailable(&self.topic, producer.context().explain(error))
            }
        }
    }
}
