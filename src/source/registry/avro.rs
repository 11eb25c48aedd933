//! Avro bodies, as JSON values.

use std::{collections::HashSet, io, ptr};

use apache_avro::{Schema, reader::datum::GenericDatumReader, types::Value as Avro};
use schema_registry_converter::{
    blocking::schema_registry::{SrSettings, get_referenced_schema, get_schema_by_id_and_type},
    error::SRCError,
    schema_registry_common::{RegisteredReference, SchemaType},
};
use serde_json::Value;

use crate::source::time;

/// The most that a length in a damaged body can make the reader allocate at once.
const MAX_ALLOCATION_BYTES: usize = 64 << 20;
/// A quarter of a thread's default stack.
const MAX_STACK_BYTES: usize = 512 << 10;

/// A writer's schema, and those that it refers to.
pub(super) struct Schemas {
    root: Schema,
    /// Each comes after those that it needs.
    referenced: Vec<Schema>,
}

impl Schemas {
    pub fn fetch(id: u32, client: &SrSettings) -> Result<Self, SRCError> {
        apache_avro::util::max_allocation_bytes(MAX_ALLOCATION_BYTES);
        let root = get_schema_by_id_and_type(id, client, SchemaType::Avro)?;
        let mut texts = Vec::new();
        fetch_references(&root.references, client, &mut HashSet::new(), &mut texts)?;
        let (root, referenced) = Schema::parse_str_with_list(&root.schema, &texts)
            .map_err(|error| SRCError::non_retryable_with_cause(error, "not an Avro schema"))?;
        Ok(Self { root, referenced })
    }

    pub fn decode(&self, body: &[u8]) -> Option<Value> {
        let all = self.referenced.iter().chain([&self.root]).collect();
        let reader = GenericDatumReader::builder(&self.root).writer_schemata(all).ok()?;
        let mut body = Body { rest: body, stack_start: stack_position(), cut_short: false };
        let value = reader.build().ok()?.read_value(&mut body).ok()?;
        (body.rest.is_empty() && !body.cut_short).then(|| to_json(value))
    }
}

fn fetch_references(
    references: &[RegisteredReference],
    client: &SrSettings,
    seen: &mut HashSet<String>,
    texts: &mut Vec<String>,
) -> Result<(), SRCError> {
    for reference in references {
        if seen.insert(reference.name.clone()) {
            let schema = get_referenced_schema(client, reference)?;
            fetch_references(&schema.references, client, seen, texts)?;
            texts.push(schema.schema);
        }
    }
    Ok(())
}

/// A body that stops a runaway read. The Avro library recurses without limit on a recursive
/// schema, and every level reads a byte, so this is the one place to prevent a stack overflow.
struct Body<'a> {
    rest: &'a [u8],
    stack_start: usize,
    /// The library takes some values that end early for nulls.
    cut_short: bool,
}

impl io::Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stack_start.abs_diff(stack_position()) > MAX_STACK_BYTES {
            return Err(io::Error::other("nested too deeply"));
        }
        self.cut_short |= buffer.len() > self.rest.len();
        self.rest.read(buffer)
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Unlike the library's conversion, this keeps the unit of a time and accepts a NaN.
fn to_json(value: Avro) -> Value {
    let entry = |(key, value)| (key, to_json(value));
    match value {
        Avro::Record(fields) => Value::Object(fields.into_iter().map(entry).collect()),
        Avro::Map(entries) => Value::Object(entries.into_iter().map(entry).collect()),
        Avro::Array(items) => items.into_iter().map(to_json).collect(),
        Avro::Union(_, value) => to_json(*value),
        Avro::Bytes(bytes) => String::from_utf8(bytes).ok().into(),
        Avro::Date(days) => time::to_json(i64::from(days) * 86_400_000),
        Avro::TimestampMillis(t) | Avro::LocalTimestampMillis(t) => time::to_json(t),
        Avro::TimestampMicros(t) | Avro::LocalTimestampMicros(t) => time::to_json(t / 1_000),
        Avro::TimestampNanos(t) | Avro::LocalTimestampNanos(t) => time::to_json(t / 1_000_000),
        other => Value::try_from(other).unwrap_or_default(),
    }
}
