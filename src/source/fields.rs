//! Which parts of a record are its text, its time and the subject of its filter.

use std::{collections::BTreeSet, str::FromStr, sync::LazyLock};

use anyhow::ensure;
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{
    DateOrder, Message, Rejection, python_json,
    walk::{Cursors, Matching, Walk, after},
    yaml_values,
};
use crate::text::redact;

pub(super) const DEFAULT_TEXT_FIELD: &str = "text";
/// Kafka's own default limit on a record.
pub(super) const DEFAULT_MAX_MESSAGE_BYTES: usize = 1 << 20;

/// Keeps the texts beside which a field has one of some values.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub field: String,
    #[serde(deserialize_with = "yaml_values::one_or_many")]
    pub equals: Vec<String>,
}

impl Filter {
    pub(super) fn accepts(&self, value: &str) -> bool {
        self.equals.iter().any(|wanted| same_name(wanted, value))
    }
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (field, values) = text.split_once('=').ok_or("write FIELD=VALUE, such as lang=en")?;
        Ok(Self { field: field.to_owned(), equals: values.split(',').map(Into::into).collect() })
    }
}

/// A field as the user named it, and as the walk follows it.
#[derive(Clone, Debug)]
pub(super) struct FieldPath {
    pub name: String,
    dotted: String,
    lowercase: String,
}

impl FieldPath {
    fn new(name: &str) -> Self {
        static INDEX: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[(-?[0-9]+)\]").expect("a valid regex"));
        let name = name.trim();
        let unmarked = name.replace("[]", "").replace("[*]", "");
        let dotted = INDEX.replace_all(&unmarked, ".$1");
        let dotted = dotted.strip_prefix("$.").unwrap_or(&dotted).trim_start_matches('.');
        Self { name: name.to_owned(), dotted: dotted.to_owned(), lowercase: dotted.to_lowercase() }
    }

    /// Whether the path leads into an outermost field of this name.
    pub fn starts_with(&self, name: &str) -> bool {
        after(&self.lowercase, &name.trim().to_lowercase()).is_some()
    }

    pub fn spelled(&self, matching: Matching) -> &str {
        match matching {
            Matching::Exact => &self.dotted,
            Matching::Loose => &self.lowercase,
        }
    }
}

/// Turns records into messages.
#[derive(Clone, Debug)]
pub(super) struct Fields {
    pub text: FieldPath,
    pub time: Option<FieldPath>,
    /// Whether a record without the time field gives undated messages, and is not rejected.
    pub time_is_optional: bool,
    pub filter: Option<(FieldPath, Filter)>,
    pub date_order: Option<DateOrder>,
    pub max_bytes: usize,
}

impl Fields {
    pub fn new(
        text: &str,
        time: Option<&str>,
        filter: Option<&Filter>,
        date_order: Option<DateOrder>,
        max_bytes: usize,
    ) -> anyhow::Result<Self> {
        let fields = Self {
            text: FieldPath::new(text),
            time: time.map(FieldPath::new),
            time_is_optional: false,
            filter: filter.map(|filter| (FieldPath::new(&filter.field), filter.clone())),
            date_order,
            max_bytes,
        };
        ensure!(
            fields.paths().all(|path| !path.dotted.is_empty()),
            "a field name is empty; give one such as text or request.prompt"
        );
        ensure!(
            fields.paths().skip(1).all(|path| path.dotted != fields.text.dotted),
            "{text:?} is the text field, so it cannot also be the time field or the filter's"
        );
        ensure!(
            filter.is_none_or(|filter| !filter.equals.is_empty()),
            "the filter has no value, so it would drop everything; give at least one"
        );
        ensure!(max_bytes > 0, "a size limit of 0 bytes would reject everything; raise it");
        Ok(fields)
    }

    /// The text's path, then the others.
    pub fn paths(&self) -> impl Iterator<Item = &FieldPath> {
        [Some(&self.text), self.time.as_ref(), self.filter_path()].into_iter().flatten()
    }

    /// The paths that every record must have, the text's first.
    pub fn required_paths(&self) -> impl Iterator<Item = &FieldPath> {
        let time = self.time.as_ref().filter(|_| !self.time_is_optional);
        [Some(&self.text), time, self.filter_path()].into_iter().flatten()
    }

    pub fn filter_path(&self) -> Option<&FieldPath> {
        self.filter.as_ref().map(|(path, _)| path)
    }

    /// Appends the message of a record that is nothing but text.
    pub fn read_text(&self, bytes: &[u8], out: &mut Vec<Message>) -> Result<(), Rejection> {
        out.push(self.message(str::from_utf8(bytes).map_err(|_| Rejection::NotUtf8)?)?);
        Ok(())
    }

    /// Appends the messages of a JSON document, in one pass that builds nothing else.
    pub fn read_json(&self, bytes: &[u8], out: &mut Vec<Message>) -> Result<(), Rejection> {
        let json = str::from_utf8(bytes).map_err(|_| Rejection::NotUtf8)?;
        let json = json.trim_start_matches('\u{feff}');
        let mut read = |json: &str| {
            self.read(out, |walk, cursors| {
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
    pub fn read_value(&self, record: &Value, out: &mut Vec<Message>) -> Result<(), Rejection> {
        self.read(out, |walk, cursors| walk.record(cursors, record))
    }

    /// Keys that differ in case or padding are tried only when the exact ones are missing.
    fn read(
        &self,
        out: &mut Vec<Message>,
        visit: impl Fn(&mut Walk, Cursors) -> serde_json::Result<()>,
    ) -> Result<(), Rejection> {
        let start = out.len();
        let mut attempt = |matching| {
            let mut walk = Walk::new(self, matching, out);
            let outcome = match visit(&mut walk, Cursors::at_root(self, matching)) {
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

    pub fn message(&self, text: &str) -> Result<Message, Rejection> {
        match text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}')) {
            "" => Err(Rejection::Empty),
            text if text.len() > self.max_bytes => Err(Rejection::TooLarge),
            text => Ok(Message { text: text.to_owned(), time: None }),
        }
    }
}

/// Whether two names differ at most in letter case and in space at their ends.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    let lowercase = |name| str::trim(name).chars().flat_map(char::to_lowercase);
    lowercase(a).eq(lowercase(b))
}

/// Whether a key or a header cell may be shown. Anything wordier, or personal, could be data.
pub(super) fn looks_like_a_name(text: &str) -> bool {
    text.chars().count() <= 48
        && text.split_whitespace().count() <= 3
        && redact(text, None).0 == text
}

/// Quotes names for an error message.
pub(crate) fn list_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 40;
    let mut quoted = names.into_iter().map(|name| format!("{:?}", name.as_ref()));
    let listed = quoted.by_ref().take(MOST).join(", ");
    match quoted.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

/// The paths of a record's values, to show to a user who named one that is not there.
pub(super) fn paths_in(record: &Value) -> BTreeSet<String> {
    fn collect(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
        match value {
            Value::Object(object) => {
                for (key, value) in object.iter().filter(|(key, _)| looks_like_a_name(key)) {
                    collect(value, &format!("{path}.{key}"), paths);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                items.iter().for_each(|item| collect(item, path, paths));
            }
            _ => paths.extend(path.strip_prefix('.').map(str::to_owned)),
        }
    }
    let mut paths = BTreeSet::new();
    collect(record, "", &mut paths);
    paths
}
