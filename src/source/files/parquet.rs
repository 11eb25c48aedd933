//! Parquet, of which only the wanted columns are read.

use std::{
    fs::File,
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use anyhow::{Context, anyhow, ensure};
use indicatif::ProgressBar;
use parquet::{
    basic::{Compression, LogicalType, TimeUnit},
    file::{
        metadata::ParquetMetaData,
        reader::{FileReader, SerializedFileReader},
    },
    record::{Field, Row},
    schema::types::Type,
};
use serde_json::Value;

use super::{rows::Rows, stream::check_expansion};
use crate::source::{extract, field_path::FieldPath, fields::Fields, names::list_names, time};

/// Values decoded at once. Each keeps its whole page in memory.
const BATCH_ROWS: usize = 128;

pub(super) fn read(file: File, rows: &mut Rows, progress: &ProgressBar) -> anyhow::Result<()> {
    let reader = guarded(|| SerializedFileReader::new(file))
        .context("this Parquet file is damaged, encrypted or cut short; get it again")?;
    let metadata = reader.metadata();
    let schema = metadata.file_metadata().schema();
    rows.fields.settle(|path| schema.get_fields().iter().any(|it| path.starts_with(it.name())));
    let wanted = wanted_columns(schema, &rows.fields)?;
    check_chunks(metadata, &wanted)?;
    progress.set_length(metadata.file_metadata().num_rows().unsigned_abs());
    progress.reset();
    rows.unit = "row";
    let unreadable = |number| {
        format!("row {number} is damaged, or of a type that cannot be read; export it again")
    };
    let mut records = guarded(|| reader.get_row_iter(Some(wanted.clone())))
        .with_context(|| unreadable(1))?
        .with_batch_size(BATCH_ROWS);
    for number in 1.. {
        let next = guarded(|| records.next().transpose()).with_context(|| unreadable(number))?;
        let Some(record) = next.map(|row| record_to_json(&row, &wanted)) else { break };
        rows.take(number, |fields, out| extract::from_value(fields, &record, out))?;
        rows.note_fields(|| record);
        progress.inc(1);
    }
    Ok(())
}

/// The library panics on some damage, and its errors can quote a message's bytes.
fn guarded<T>(read: impl FnOnce() -> parquet::errors::Result<T>) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(read)).ok()?.ok()
}

/// The schema cut down to the outermost columns that the fields' paths lead into.
fn wanted_columns(schema: &Type, fields: &Fields) -> anyhow::Result<Type> {
    let columns = schema.get_fields();
    let holds = |column: &Arc<Type>, path: &FieldPath| path.starts_with(column.name());
    if let Some(path) = fields.required_paths().find(|path| !columns.iter().any(|c| holds(c, path)))
    {
        let present = list_names(columns.iter().map(|column| column.name()));
        return Err(anyhow!("there is no column {:?}; the columns are {present}", path.name));
    }
    let wanted = columns.iter().filter(|column| fields.paths().any(|path| holds(column, path)));
    Ok(Type::group_type_builder(schema.name()).with_fields(wanted.cloned().collect()).build()?)
}

fn check_chunks(metadata: &ParquetMetaData, wanted: &Type) -> anyhow::Result<()> {
    let is_wanted = |name: &String| wanted.get_fields().iter().any(|column| column.name() == name);
    let chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
    for chunk in chunks.filter(|chunk| chunk.column_path().parts().first().is_some_and(is_wanted)) {
        ensure!(
            !matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO),
            "Parquet with Brotli or LZO cannot be read; write it with Snappy, zstd, gzip or LZ4"
        );
        let (packed, unpacked) = (chunk.compressed_size(), chunk.uncompressed_size());
        check_expansion(packed.unsigned_abs(), unpacked.unsigned_abs())?;
    }
    Ok(())
}

/// The library gives some types as plain numbers or bytes, which only the schema explains.
fn record_to_json(row: &Row, schema: &Type) -> Value {
    let columns = row.get_column_iter().zip(schema.get_fields()).map(|((name, field), column)| {
        let value = match (field, column.get_basic_info().logical_type_ref()) {
            (Field::Long(nanos), Some(LogicalType::Timestamp(kind)))
                if kind.unit == TimeUnit::NANOS =>
            {
                time::to_json(nanos.div_euclid(1_000_000))
            }
            (Field::Bytes(bytes), Some(LogicalType::Uuid)) => uuid_text(bytes.data()).into(),
            _ => to_json(field),
        };
        (name.as_str(), value)
    });
    columns.collect()
}

fn uuid_text(bytes: &[u8]) -> Option<String> {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
    Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]).join("-"))
}

fn row_to_json(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.as_str(), to_json(field))).collect()
}

/// Unlike the library's conversion, this keeps times exact and reads bytes as text.
fn to_json(field: &Field) -> Value {
    match field {
        Field::Group(row) => row_to_json(row),
        Field::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        Field::Bytes(bytes) => bytes.as_utf8().ok().into(),
        Field::Date(days) => time::to_json(i64::from(*days) * 86_400_000),
        Field::TimestampMillis(time) => time::to_json(*time),
        Field::TimestampMicros(time) => time::to_json(time / 1_000),
        other => other.to_json_value(),
    }
}
