//! Everything that speaks to Kafka. No other module names rdkafka.

mod admin;
mod client;
mod connection;
mod decoding;
mod embedded_broker;
mod errors;
mod input;
mod log;
mod offsets;
mod range;
mod record;
mod topic_ids;
mod topic_writer;

pub(crate) use client::Clients;
pub use connection::probe;
pub(crate) use decoding::RecordDecoder;
pub(crate) use embedded_broker::EmbeddedBroker;
pub(crate) use input::KafkaInput;
pub(crate) use log::KafkaLog;
pub(crate) use offsets::OffsetReader;
pub use range::read_topic;
pub(crate) use topic_writer::TopicWriter;
