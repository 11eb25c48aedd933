//! Where messages come from: Kafka records and files, in the formats that teams have.
//!
//! Every structured format ends in the same place, [`fields`], so a field path, a filter or a date
//! means the same in a topic as in a file. No error or report from here holds message text.

mod admission;
mod brokers;
mod decode_error;
mod decoder;
mod extract;
mod field_path;
mod fields;
mod files;
mod message;
mod names;
mod python_json;
mod registry;
mod rejection;
mod report;
mod secret;
mod settings;
mod time;
mod walk;
mod yaml_values;

pub use admission::Admission;
pub use brokers::KafkaSettings;
pub(crate) use brokers::{Start, Subscription};
pub use decode_error::DecodeError;
pub use decoder::Decoder;
pub(crate) use fields::Filter;
pub(crate) use files::BASELINE_SIGNATURE;
pub use files::{FileSettings, read_corpus, read_text_file, read_word_list};
pub use message::Message;
pub(crate) use names::list_names;
pub(crate) use registry::RegistrySettings;
pub use rejection::Rejection;
pub use report::ReadReport;
pub(crate) use settings::Format;
pub use settings::SourceSettings;
pub(crate) use time::DateOrder;
pub use time::parse_time;
