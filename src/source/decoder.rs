//! From the bytes of a Kafka record to its messages.

use super::{
    Format, Message, Rejection, SourceSettings,
    decode_error::DecodeError,
    extract,
    fields::Fields,
    registry::{self, Avro, Protobuf, Registry},
};
use crate::time::Time;

/// Decodes records. It may wait for the Schema Registry, so keep it off async threads.
pub struct Decoder {
    fields: Fields,
    payload: Payload,
}

enum Payload {
    Text,
    Json,
    Avro(Box<Registry<Avro>>),
    Protobuf(Box<Registry<Protobuf>>),
}

impl Decoder {
    pub fn new(settings: &SourceSettings) -> anyhow::Result<Self> {
        let fields = settings.fields()?;
        let payload = match (settings.format, &settings.registry) {
            (Format::Text, _) => Payload::Text,
            (Format::Avro, Some(registry)) => Payload::Avro(Registry::new(registry)?.into()),
            (Format::Protobuf, Some(registry)) => {
                Payload::Protobuf(Registry::new(registry)?.into())
            }
            _ => Payload::Json,
        };
        Ok(Self { fields, payload })
    }

    /// Checks that the Schema Registry answers, if the format needs one.
    pub fn probe(&self) -> anyhow::Result<()> {
        match &self.payload {
            Payload::Text | Payload::Json => Ok(()),
            Payload::Avro(registry) => Ok(registry.probe()?),
            Payload::Protobuf(registry) => Ok(registry.probe()?),
        }
    }

    /// The schema id in a record's frame, for the log line about a record that failed.
    pub fn schema_id(&self, payload: Option<&[u8]>) -> Option<u32> {
        let uses_registry = matches!(self.payload, Payload::Avro(_) | Payload::Protobuf(_));
        registry::unframe(payload.filter(|_| uses_registry)?).map(|(id, _)| id)
    }

    /// Appends the record's messages: none if the filter drops it, and none on an error.
    ///
    /// Their time is the time field's if there is one, and otherwise `record_time`.
    pub fn decode(
        &mut self,
        payload: Option<&[u8]>,
        record_time: Option<Time>,
        out: &mut Vec<Message>,
    ) -> Result<(), DecodeError> {
        let bytes = match payload {
            None => return Err(Rejection::Tombstone.into()),
            Some([]) => return Err(Rejection::Empty.into()),
            Some(bytes) if bytes.len() > self.fields.max_bytes => {
                return Err(Rejection::TooLarge.into());
            }
            Some(bytes) => bytes,
        };
        let start = out.len();
        match &mut self.payload {
            Payload::Text => extract::from_text(&self.fields, bytes, out),
            Payload::Json => {
                // JSON describes itself, so a frame is only stepped over.
                let json = registry::unframe(bytes).map_or(bytes, |(_, body)| body);
                extract::from_json(&self.fields, json, out)
            }
            Payload::Avro(registry) => {
                extract::from_value(&self.fields, &registry.decode(bytes)?, out)
            }
            Payload::Protobuf(registry) => {
                extract::from_value(&self.fields, &registry.decode(bytes)?, out)
            }
        }?;
        for message in &mut out[start..] {
            message.time = message.time.or(record_time);
        }
        Ok(())
    }
}
