//! Topics on real Kafka.

use std::{process::Command, time::Duration};

use itertools::Itertools;
use rdkafka::{
    ClientConfig, Message as _, Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication},
    client::DefaultClientContext,
    consumer::{BaseConsumer, Consumer},
    message::{Header, OwnedHeaders},
    producer::{BaseProducer, BaseRecord, Producer},
};

use super::{
    PATIENCE, eventually,
    traffic::{HOUR, MINUTE, Message, START},
};

/// The broker of `tests/services start`.
pub const SHARED_PORT: u16 = 19092;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Topic {
    pub name: String,
    pub brokers: String,
    pub partitions: i32,
    producer: BaseProducer,
}

impl Topic {
    pub fn create(partitions: i32) -> Self {
        Self::absent(SHARED_PORT).created(partitions)
    }

    /// A name that no topic has yet.
    pub fn absent(port: u16) -> Self {
        let (name, brokers) =
            (format!("test-{:016x}", rand::random::<u64>()), format!("127.0.0.1:{port}"));
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &brokers).set("allow.auto.create.topics", "false");
        config.set("enable.idempotence", "true").set("message.max.bytes", "4000000");
        Self { name, brokers, partitions: 0, producer: config.create().unwrap() }
    }

    pub fn created(self, partitions: i32) -> Self {
        self.created_with(partitions, TopicReplication::Fixed(1))
    }

    /// `replicas` has each partition's brokers, the leader first.
    pub fn created_on(self, replicas: &[&[i32]]) -> Self {
        self.created_with(replicas.len() as i32, TopicReplication::Variable(replicas))
    }

    fn created_with(self, partitions: i32, replication: TopicReplication) -> Self {
        let new = NewTopic::new(&self.name, partitions, replication);
        let new = new.set("max.message.bytes", "4000000");
        let created = block_on(self.admin().create_topics([&new], &options()));
        created.expect("Kafka should be running: tests/services start").remove(0).unwrap();
        Self { partitions, ..self }
    }

    /// The `name` that `Desk::configure` gives this topic's monitor.
    pub fn monitor(&self) -> String {
        format!("{}-monitor", self.name)
    }

    /// That monitor's topic `NAME-suffix`, which may not exist yet.
    pub fn of_monitor(&self, suffix: &str) -> Self {
        Self { name: format!("{}-{suffix}", self.monitor()), ..Self::absent(self.port()) }
    }

    pub fn with_new_producer(self) -> Self {
        Self { producer: Self::absent(self.port()).producer, ..self }
    }

    fn port(&self) -> u16 {
        self.brokers.rsplit_once(':').unwrap().1.parse().unwrap()
    }

    /// Waits until partition 0 is led by the first of `brokers`, and just these are in sync.
    #[track_caller]
    pub fn await_in_sync(&self, brokers: &[i32]) {
        let is_so = || {
            let metadata = self.producer.client().fetch_metadata(Some(&self.name), REQUEST_TIMEOUT);
            let metadata = metadata.ok()?;
            let first = metadata.topics()[0].partitions().iter().find(|found| found.id() == 0)?;
            let are_in_sync = first.isr().iter().sorted().eq(brokers.iter().sorted());
            (first.leader() == brokers[0] && are_in_sync).then_some(())
        };
        eventually(PATIENCE, is_so).expect("those brokers should come to be in sync");
    }

    pub fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.brokers).set("group.id", "tests");
        config
    }

    /// Deals the messages out to the partitions.
    pub fn send(&self, messages: &[Message]) {
        self.send_payloads(messages.iter().map(|message| Some(message.json().into_bytes())));
    }

    /// `None` is a tombstone.
    pub fn send_payloads(&self, payloads: impl IntoIterator<Item = Option<Vec<u8>>>) {
        self.produce(payloads.into_iter().zip((0..self.partitions).cycle()));
    }

    pub fn send_to<'a>(&self, partition: i32, messages: impl IntoIterator<Item = &'a Message>) {
        self.produce(messages.into_iter().map(|one| (Some(one.json().into_bytes()), partition)));
    }

    fn produce(&self, records: impl Iterator<Item = (Option<Vec<u8>>, i32)>) {
        for (payload, partition) in records {
            let record = BaseRecord::<(), [u8]>::to(&self.name).partition(partition);
            self.producer.send(BaseRecord { payload: payload.as_deref(), ..record }).unwrap();
            while self.producer.in_flight_count() > 50_000 {
                self.producer.poll(Duration::from_millis(10));
            }
        }
        self.producer.flush(PATIENCE).unwrap();
    }

    /// Each payload goes with an id: as its key, or else as the value of `header`.
    pub fn send_with_ids<'a>(
        &self,
        header: Option<&str>,
        records: impl IntoIterator<Item = (&'a str, String)>,
    ) {
        for (id, payload) in records {
            let record = BaseRecord::<str, str>::to(&self.name).payload(&payload);
            let record = match header {
                Some(key) => {
                    record.headers(OwnedHeaders::new().insert(Header { key, value: Some(id) }))
                }
                None => record.key(id),
            };
            self.producer.send(record).unwrap();
        }
        self.producer.flush(PATIENCE).unwrap();
    }

    /// Takes every partition well into `hour`, so that the windows before it close.
    pub fn pass(&self, hour: i64) {
        let last = Message { time: START + hour * HOUR + 10 * MINUTE, text: "the".into() };
        self.send(&vec![last; self.partitions as usize]);
    }

    pub fn grow_to(&mut self, partitions: i32) {
        let more = NewPartitions::new(&self.name, partitions as usize);
        block_on(self.admin().create_partitions([&more], &options())).unwrap().remove(0).unwrap();
        let knows_them = || {
            let metadata = self.producer.client().fetch_metadata(Some(&self.name), REQUEST_TIMEOUT);
            (metadata.ok()?.topics()[0].partitions().len() == partitions as usize).then_some(())
        };
        eventually(PATIENCE, knows_them).unwrap();
        self.partitions = partitions;
    }

    /// As retention would.
    pub fn delete_before(&self, offset: i64) {
        let mut offsets = TopicPartitionList::new();
        offsets.add_partition_offset(&self.name, 0, Offset::Offset(offset)).unwrap();
        block_on(self.admin().delete_records(&offsets, &options())).unwrap();
    }

    pub fn delete(&self) {
        block_on(self.admin().delete_topics(&[&self.name], &options())).unwrap().remove(0).unwrap();
    }

    /// After `delete`. It has a new producer, since the old one remembers the old topic.
    pub fn made_anew(self) -> Self {
        let partitions = self.partitions;
        self.with_new_producer().created(partitions)
    }

    /// The first `count` payloads of partition 0.
    pub fn read(&self, count: usize) -> Vec<Vec<u8>> {
        let consumer = self.reader();
        let next = || eventually(PATIENCE, || consumer.poll(Duration::from_millis(100))?.ok());
        (0..count).map(|_| next().expect("a record").payload().unwrap().to_vec()).collect()
    }

    pub fn reader(&self) -> BaseConsumer {
        let consumer: BaseConsumer =
            self.client().set("fetch.queue.backoff.ms", "10").create().unwrap();
        let mut start = TopicPartitionList::new();
        start.add_partition_range(&self.name, 0, self.partitions.max(1) - 1);
        start.set_all_offsets(Offset::Beginning).unwrap();
        consumer.assign(&start).unwrap();
        consumer
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client().create().unwrap()
    }
}

fn options() -> AdminOptions {
    AdminOptions::new()
        .request_timeout(Some(REQUEST_TIMEOUT))
        .operation_timeout(Some(REQUEST_TIMEOUT))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

/// A broker that one test has to itself, and so may stop.
pub struct OwnBroker {
    pub port: u16,
}

impl OwnBroker {
    pub fn services(&self, arguments: &str) {
        self.services_with(arguments, &[]);
    }

    /// `tests/services` lists the variables that it reads.
    pub fn services_with(&self, arguments: &str, variables: &[(&str, &str)]) {
        let status = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/services"))
            .args(arguments.split(' '))
            .env("LEXDRIFT_KAFKA_PORT", self.port.to_string())
            .envs(variables.iter().copied())
            .status();
        assert!(status.unwrap().success(), "tests/services {arguments}");
    }
}

impl Drop for OwnBroker {
    fn drop(&mut self) {
        self.services("kill");
    }
}
