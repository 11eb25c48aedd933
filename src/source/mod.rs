//! Where messages come from: Kafka records and files, in the formats that teams have.
//!
//! Every structured format ends in the same place, [`fields`], so a field path, a filter or a date
//! means the same in a topic as in a file. No error or report from here holds message text.

mod decode_error;
mod decoder;
mod fields;
mod files;
mod kafka;
mod python_json;
mod registry;
mod rejection;
mod report;
mod secret;
mod settings;
mod time;
mod walk;

pub use decode_error::DecodeError;
pub use decoder::Decoder;
pub use fields::Filter;
pub use files::{FileFormat, FileSettings, read_corpus, read_text_file, read_word_list};
pub use kafka::{KafkaSettings, Start, explain_kafka_error, read_topic};
pub use registry::RegistrySettings;
pub use rejection::Rejection;
pub use report::ReadReport;
pub use settings::{Format, SourceSettings};
pub use time::{DateOrder, parse_time};

/// One text, as the model would be given it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Never blank, and without space at either end.
    pub text: String,
    /// Milliseconds since the epoch.
    pub time: Option<i64>,
}
