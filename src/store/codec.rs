//! The stored form: a format number, then postcard inside a checksummed zstd frame.

use std::{io, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned, ser};

use super::StoreError;

/// Raise it whenever an entry, the ledger or the way that messages are sampled changes.
const FORMAT: u8 = 1;
const MAGIC: &[u8] = b"lexdrift";
/// The poll loop does the compressing, so speed counts for more than size.
const LEVEL: i32 = -1;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>, StoreError> {
    let write = || {
        let mut encoder = zstd::Encoder::new([MAGIC, &[FORMAT]].concat(), LEVEL)?;
        encoder.include_checksum(true)?;
        let buffer = io::BufWriter::with_capacity(
            zstd::Encoder::<Vec<u8>>::recommended_input_size(),
            encoder,
        );
        let buffer = postcard::to_io(value, buffer).map_err(io::Error::other)?;
        buffer.into_inner().map_err(io::IntoInnerError::into_error)?.finish()
    };
    write().map_err(|cause| StoreError::Unavailable(format!("cannot encode the state: {cause}")))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoreError> {
    let damaged =
        || StoreError::Damaged("a record of the state is damaged, and was left out".into());
    match bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first) {
        Some((&FORMAT, frame)) => {
            let plain = zstd::decode_all(frame).map_err(|_| damaged())?;
            postcard::from_bytes(&plain).map_err(|_| damaged())
        }
        Some((&found, _)) => Err(StoreError::Version { found, known: FORMAT }),
        None => Err(damaged()),
    }
}

/// A value stored as JSON, for the result types: postcard cannot leave out a field as they do.
#[derive(Clone, Debug, PartialEq)]
pub struct Json<T>(pub Arc<T>);

impl<T> From<T> for Json<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T: Serialize> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&serde_json::to_vec(&self.0).map_err(ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&[u8]>::deserialize(deserializer)?;
        serde_json::from_slice(json).map(Self).map_err(de::Error::custom)
    }
}
