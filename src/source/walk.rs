//! One pass over a record that picks out its texts and skips everything else.
//!
//! The text, the time and the filter each have a cursor: what is left of its path. Arrays are
//! entered without a step, so one path can reach many texts. A time or a filter applies to the
//! texts under the object where its path parts from theirs. So `lang` judges a whole chat, and
//! `turns.role` judges each `turns.content` alone.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{
    Message, Rejection,
    field_path::{Matching, after},
    fields::{DEFAULT_TEXT_FIELD, Fields},
    time,
};
use crate::time::Time;

/// The index that stands for the last element that gives a text.
const LAST: &str = "-1";

/// What is left of each path: `Some("")` at its end, and `None` off it.
#[derive(Clone, Copy)]
pub(super) struct Cursors<'p> {
    text: Option<&'p str>,
    time: Option<&'p str>,
    filter: Option<&'p str>,
}

impl<'p> Cursors<'p> {
    pub fn at_root(fields: &'p Fields, matching: Matching) -> Self {
        Self {
            text: Some(fields.text.spelled(matching)),
            time: fields.time.as_ref().map(|path| path.spelled(matching)),
            filter: fields.filter_path().map(|path| path.spelled(matching)),
        }
    }

    fn lead_somewhere(self) -> bool {
        self.text.or(self.time).or(self.filter).is_some()
    }

    fn enter_key(self, key: &str, matching: Matching) -> Self {
        match matching {
            Matching::Exact => self.step(|path| after(path, key)),
            Matching::Loose => {
                let key = key.trim().to_lowercase();
                self.step(|path| after(path, &key))
            }
        }
    }

    fn enter_element(self, index: usize) -> Self {
        self.step(|path| {
            let (first, rest) = path.split_once('.').unwrap_or((path, ""));
            match first.parse::<usize>() {
                Ok(wanted) => (wanted == index).then_some(rest),
                Err(_) => Some(if first == LAST { rest } else { path }),
            }
        })
    }

    fn step(self, step: impl Fn(&'p str) -> Option<&'p str>) -> Self {
        Self {
            text: self.text.and_then(&step),
            time: self.time.and_then(&step),
            filter: self.filter.and_then(&step),
        }
    }
}

/// An object or an array, and whether the time's and the filter's paths leave the text's in it.
struct Scope {
    first_message: usize,
    time_parts_here: bool,
    filter_parts_here: bool,
}

impl Scope {
    fn note_child(&mut self, child: Cursors) {
        self.time_parts_here &= child.text.and(child.time).is_none();
        self.filter_parts_here &= child.text.and(child.filter).is_none();
    }
}

/// What has been found in one record so far.
pub(super) struct Walk<'a> {
    fields: &'a Fields,
    matching: Matching,
    out: &'a mut Vec<Message>,
    first_message: usize,
    /// Why there is no text, should there be none.
    text_fault: Rejection,
    /// Why a text has no time, should one have none.
    time_fault: Rejection,
    scope_time: Option<Time>,
    scope_accepted: bool,
    filter_field_seen: bool,
    any_accepted: bool,
}

impl<'a> Walk<'a> {
    pub fn new(fields: &'a Fields, matching: Matching, out: &'a mut Vec<Message>) -> Self {
        Self {
            fields,
            matching,
            first_message: out.len(),
            out,
            text_fault: Rejection::MissingField,
            time_fault: Rejection::MissingTime,
            scope_time: None,
            scope_accepted: false,
            filter_field_seen: false,
            any_accepted: false,
        }
    }

    pub fn record<'de, D: Deserializer<'de>>(
        &mut self,
        cursors: Cursors,
        record: D,
    ) -> Result<(), D::Error> {
        record.deserialize_any(Node { walk: self, cursors, is_root: true })
    }

    pub fn outcome(self) -> Result<(), Rejection> {
        let found = &self.out[self.first_message..];
        let filtering = self.fields.filter.is_some();
        if filtering && !self.filter_field_seen {
            Err(Rejection::MissingFilterField)
        } else if found.is_empty() {
            if filtering && !self.any_accepted { Ok(()) } else { Err(self.text_fault) }
        } else if self.fields.time.is_some() && found.iter().any(|message| message.time.is_none()) {
            match (self.time_fault, self.matching) {
                (Rejection::MissingTime, Matching::Loose) if self.fields.time_is_optional => Ok(()),
                (fault, _) => Err(fault),
            }
        } else {
            Ok(())
        }
    }

    fn open(&mut self, cursors: Cursors) -> Scope {
        let scope = Scope {
            first_message: self.out.len(),
            time_parts_here: cursors.text.and(cursors.time).is_some(),
            filter_parts_here: cursors.text.and(cursors.filter).is_some(),
        };
        self.scope_time.take_if(|_| scope.time_parts_here);
        self.scope_accepted &= !scope.filter_parts_here;
        scope
    }

    fn close(&mut self, scope: &Scope) {
        if scope.filter_parts_here && !self.scope_accepted {
            self.out.truncate(scope.first_message);
        }
        if scope.time_parts_here {
            for message in &mut self.out[scope.first_message..] {
                message.time = self.scope_time;
            }
        }
    }

    fn found_scalar(&mut self, cursors: Cursors, value: Scalar) {
        if cursors.text == Some("") {
            match value.message(self.fields) {
                Ok(message) => self.out.push(message),
                Err(reason) => self.text_fault = reason,
            }
        }
        if cursors.time == Some("") {
            match value.time(self.fields) {
                Ok(time) => self.scope_time = Some(time),
                Err(reason) => self.time_fault = reason,
            }
        }
        if cursors.filter == Some("") {
            self.filter_field_seen = true;
            self.scope_accepted |= value.passes_filter(self.fields);
            self.any_accepted |= self.scope_accepted;
        }
    }
}

#[derive(Clone, Copy)]
enum Scalar<'v> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(&'v str),
}

impl Scalar<'_> {
    fn message(self, fields: &Fields) -> Result<Message, Rejection> {
        match self {
            Self::Text(text) => fields.message(text),
            Self::Null => Err(Rejection::Empty),
            _ => Err(Rejection::NotText),
        }
    }

    fn time(self, fields: &Fields) -> Result<Time, Rejection> {
        match self {
            Self::Text(text) => time::from_text(text, fields.date_order),
            Self::Integer(number) => time::from_integer(number),
            Self::Float(number) => time::from_float(number),
            Self::Null | Self::Bool(_) => Err(Rejection::BadTime),
        }
    }

    fn passes_filter(self, fields: &Fields) -> bool {
        fields.filter.as_ref().is_some_and(|(_, filter)| match self {
            Self::Text(text) => filter.accepts(text),
            Self::Integer(number) => filter.accepts(&number.to_string()),
            Self::Float(number) => filter.accepts(&number.to_string()),
            Self::Bool(truth) => filter.accepts(&truth.to_string()),
            Self::Null => false,
        })
    }
}

/// One value of the record.
struct Node<'w, 'a, 'p> {
    walk: &'w mut Walk<'a>,
    cursors: Cursors<'p>,
    is_root: bool,
}

impl Node<'_, '_, '_> {
    fn scalar<E>(self, value: Scalar) -> Result<(), E> {
        self.walk.found_scalar(self.cursors, value);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        if self.cursors.lead_somewhere() {
            value.deserialize_any(self)
        } else {
            value.deserialize_ignored_any(IgnoredAny).map(drop)
        }
    }
}

impl<'de> Visitor<'de> for Node<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        // A chat turn's content is a string, or parts such as {"type": "text", "text": "..."}.
        if self.cursors.text == Some("") {
            self.cursors.text = Some(DEFAULT_TEXT_FIELD);
            self.walk.text_fault = Rejection::NotText;
        }
        let key = Key { cursors: self.cursors, matching: self.walk.matching };
        let mut scope = self.walk.open(self.cursors);
        while let Some(cursors) = object.next_key_seed(key)? {
            scope.note_child(cursors);
            object.next_value_seed(Node { walk: self.walk, cursors, is_root: false })?;
        }
        self.walk.close(&scope);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        let only_last = self.cursors.text.and_then(|path| after(path, LAST)).is_some();
        let mut scope = self.walk.open(self.cursors);
        for index in 0.. {
            let cursors = self.cursors.enter_element(index);
            let earlier = scope.first_message..self.walk.out.len();
            let element = Node { walk: self.walk, cursors, is_root: false };
            if array.next_element_seed(element)?.is_none() {
                if index == 0 && cursors.text.is_some() {
                    self.walk.text_fault = Rejection::Empty;
                }
                break;
            }
            scope.note_child(cursors);
            if only_last && self.walk.out.len() > earlier.end {
                self.walk.out.drain(earlier);
            }
        }
        self.walk.close(&scope);
        Ok(())
    }

    fn visit_str<E>(mut self, text: &str) -> Result<(), E> {
        // A record that is only a string is its own text.
        if self.is_root && self.cursors.text == Some(DEFAULT_TEXT_FIELD) {
            self.cursors.text = Some("");
        }
        self.scalar(Scalar::Text(text))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.scalar(Scalar::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.scalar(number.try_into().map_or(Scalar::Float(number as f64), Scalar::Integer))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.scalar(Scalar::Float(number))
    }

    fn visit_bool<E>(self, truth: bool) -> Result<(), E> {
        self.scalar(Scalar::Bool(truth))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Scalar::Null)
    }
}

/// Reads a key as the cursors of its value, without keeping it.
#[derive(Clone, Copy)]
struct Key<'p> {
    cursors: Cursors<'p>,
    matching: Matching,
}

impl<'de, 'p> DeserializeSeed<'de> for Key<'p> {
    type Value = Cursors<'p>;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<Self::Value, D::Error> {
        key.deserialize_str(self)
    }
}

impl<'p> Visitor<'_> for Key<'p> {
    type Value = Cursors<'p>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.cursors.enter_key(key, self.matching))
    }
}
