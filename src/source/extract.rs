//! Taking the messages out of one record.

use serde_json::Value;

use super::{
    Message, Rejection,
    field_path::Matching,
    fields::Fields,
    python_json,
    walk::{Cursors, Walk},
};

/// Appends the message of a record that is nothing but text.
pub(super) fn from_text(
    fields: &Fields,
    bytes: &[u8],
    out: &mut Vec<Message>,
) -> Result<(), Rejection> {
    out.push(fields.message(str::from_utf8(bytes).map_err(|_| Rejection::NotUtf8)?)?);
    Ok(())
}

/// Appends the messages of a JSON document, in one pass that builds nothing else.
pub(super) fn from_json(
    fields: &Fields,
    bytes: &[u8],
    out: &mut Vec<Message>,
) -> Result<(), Rejection> {
    let json = str::from_utf8(bytes).map_err(|_| Rejection::NotUtf8)?;
    let json = json.trim_start_matches('\u{feff}');
    let mut read = |json: &str| {
        walk(fields, out, |walk, cursors| {
            let mut parser = serde_json::Deserializer::from_str(json);
            walk.record(cursors, &mut parser)?;
            parser.end()
        })
    };
    match read(json) {
        Err(Rejection::NotJson) => read(&python_json::mended(json).ok_or(Rejection::NotJson)?),
        outcome => outcome,
    }
}

/// Appends the messages of a record that another format's reader has decoded.
pub(super) fn from_value(
    fields: &Fields,
    record: &Value,
    out: &mut Vec<Message>,
) -> Result<(), Rejection> {
    walk(fields, out, |walk, cursors| walk.record(cursors, record))
}

/// Keys that differ in case or padding are tried only when the exact ones are missing.
fn walk(
    fields: &Fields,
    out: &mut Vec<Message>,
    visit: impl Fn(&mut Walk, Cursors) -> serde_json::Result<()>,
) -> Result<(), Rejection> {
    let start = out.len();
    let mut attempt = |matching| {
        let mut walk = Walk::new(fields, matching, out);
        let outcome = match visit(&mut walk, Cursors::at_root(fields, matching)) {
            Ok(()) => walk.outcome(),
            Err(_) => Err(Rejection::NotJson),
        };
        outcome.inspect_err(|_| out.truncate(start))
    };
    match attempt(Matching::Exact) {
        Err(reason) if reason.is_missing_field() => attempt(Matching::Loose),
        outcome => outcome,
    }
}
