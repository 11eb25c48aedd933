//! Which parts of a record are its text, its time and the subject of its filter.

use std::str::FromStr;

use anyhow::ensure;
use serde::Deserialize;

use super::{DateOrder, Message, Rejection, field_path::FieldPath, names::same_name, yaml_values};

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
            fields.paths().all(|path| !path.is_empty()),
            "a field name is empty; give one such as text or request.prompt"
        );
        ensure!(
            fields.paths().skip(1).all(|path| !path.is_same(&fields.text)),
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

    pub fn message(&self, text: &str) -> Result<Message, Rejection> {
        match text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}')) {
            "" => Err(Rejection::Empty),
            text if text.len() > self.max_bytes => Err(Rejection::TooLarge),
            text => Ok(Message { text: text.to_owned(), time: None }),
        }
    }
}
