//! Messages from Kafka and from files.
