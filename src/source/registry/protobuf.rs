//! Protobuf messages, as JSON values.

use prost_reflect::{DynamicMessage, Kind, MapKey, ReflectMessage, Value as Proto};
use serde_json::Value;

/// Unlike the canonical JSON mapping, this keeps the names in the `.proto` file, reads bytes as
/// text, and loses only the one field when an `Any` holds an unknown type.
pub(super) fn to_json(message: &DynamicMessage) -> Value {
    let descriptor = message.descriptor();
    if descriptor.package_name() == "google.protobuf" {
        return serde_json::to_value(message).unwrap_or_default();
    }
    let entries = descriptor.fields().map(|field| {
        // The default of a message that holds itself would never end.
        let value = if field.supports_presence() && !message.has_field(&field) {
            Value::Null
        } else {
            value_to_json(&message.get_field(&field), &field.kind())
        };
        (field.name().to_owned(), value)
    });
    Value::Object(entries.collect())
}

fn value_to_json(value: &Proto, kind: &Kind) -> Value {
    match value {
        Proto::Message(message) => to_json(message),
        Proto::List(items) => items.iter().map(|item| value_to_json(item, kind)).collect(),
        Proto::Map(entries) => {
            let Some(entry) = kind.as_message() else { return Value::Null };
            let kind = entry.map_entry_value_field().kind();
            entries
                .iter()
                .map(|(key, value)| (key_text(key), value_to_json(value, &kind)))
                .collect()
        }
        Proto::EnumNumber(number) => {
            let named = kind.as_enum().and_then(|values| values.get_value(*number));
            named.map_or_else(|| (*number).into(), |value| value.name().into())
        }
        Proto::String(text) => text.as_str().into(),
        Proto::Bytes(bytes) => str::from_utf8(bytes).ok().into(),
        Proto::Bool(truth) => (*truth).into(),
        Proto::I32(number) => (*number).into(),
        Proto::I64(number) => (*number).into(),
        Proto::U32(number) => (*number).into(),
        Proto::U64(number) => (*number).into(),
        Proto::F32(number) => (*number).into(),
        Proto::F64(number) => (*number).into(),
    }
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::String(text) => text.clone(),
        other => value_to_json(&other.clone().into(), &Kind::String).to_string(),
    }
}
