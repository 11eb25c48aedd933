//! Writing each result to the results topic, at least once and in order.
//!
//! It works from the ledger's history on a thread of its own, so trouble with that topic delays
//! neither scores nor alerts.

use std::time::{Duration, Instant};

use rdkafka::{
    ClientConfig,
    admin::{NewTopic, TopicReplication},
    producer::{BaseProducer, BaseRecord, Producer},
};

use super::{config::ResultSettings, worker::Worker};
use crate::{
    export::{Fault, Metrics},
    result::WindowResult,
    source::explain_kafka_error,
    store::{Admin, Entry, Ledger, Quoting, Reporter, Verdict, set_defaults},
};

const RETRY: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Announcer {
    worker: Worker<Verdict, Result<i64, String>>,
    /// The newest window sent, which the ledger may not know of yet.
    sent: Option<i64>,
    retry_at: Instant,
}

impl Announcer {
    pub fn spawn(mut kafka: ClientConfig, settings: ResultSettings) -> anyhow::Result<Self> {
        // The client's limit is on a record's size before compression, and the broker's after.
        let defaults = [("compression.type", "zstd"), ("message.max.bytes", "67108864")];
        set_defaults(&mut kafka, &defaults);
        let mut topic = Topic { kafka, settings, producer: None };
        let worker = Worker::spawn("results", move |verdict: Verdict| {
            let sent = topic.send(&verdict.result.0);
            sent.map(|()| verdict.end).map_err(|cause| {
                format!(
                    "cannot write to the topic {}, and will retry: {cause}",
                    topic.settings.topic
                )
            })
        })?;
        Ok(Self { worker, sent: None, retry_at: Instant::now() })
    }

    /// Returns the entry that records a sent result, until the ledger holds it.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        quoting: Quoting,
        metrics: &Metrics,
    ) -> anyhow::Result<Option<Entry>> {
        match self.worker.answer()? {
            Some(Ok(end)) => self.sent = Some(end),
            Some(Err(cause)) => {
                metrics.fault(Fault::Results, cause);
                self.retry_at = Instant::now() + RETRY;
            }
            None => {}
        }
        let Some(next) = ledger.first_unannounced() else { return Ok(None) };
        if self.sent == Some(next.end) {
            return Ok(Some(Entry::Announced { end: next.end }));
        }
        if !self.worker.is_busy() && Instant::now() >= self.retry_at {
            self.worker.ask(next.quoting_at_most(quoting));
        }
        Ok(None)
    }
}

struct Topic {
    kafka: ClientConfig,
    settings: ResultSettings,
    /// `None` after a failure, which also drops the record that it still held.
    producer: Option<BaseProducer<Reporter>>,
}

impl Topic {
    fn send(&mut self, result: &WindowResult) -> Result<(), String> {
        let producer = self.producer.take().map_or_else(|| self.connect(), Ok)?;
        let public = match self.settings.include_text {
            true => result.clone().without_evidence(),
            false => result.clone().without_text(),
        };
        let json = serde_json::to_vec(&public).map_err(|cause| cause.to_string())?;
        let record = BaseRecord::to(&self.settings.topic).partition(0);
        let reporter = producer.context();
        let sent = producer.send(record.key(&result.window.name).payload(&json));
        let flushed = sent.map_err(|(error, _)| error).and_then(|()| producer.flush(TIMEOUT));
        flushed.map_err(|error| reporter.explain(&error))?;
        if let Some(cause) = reporter.take_undelivered() {
            return Err(cause);
        }
        self.producer = Some(producer);
        Ok(())
    }

    fn connect(&self) -> Result<BaseProducer<Reporter>, String> {
        let topic = NewTopic::new(&self.settings.topic, 1, TopicReplication::Fixed(-1));
        Admin::new(&self.kafka)?.ensure(&topic)?;
        let producer = self.kafka.create_with_context(Reporter::default());
        producer.map_err(|error| explain_kafka_error(&error, ""))
    }
}
