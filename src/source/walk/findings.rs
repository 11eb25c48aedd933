//! What a walk has found, and which texts each finding applies to.

use std::{array, iter};

use strum::IntoEnumIterator;

use super::cursors::Cursors;
use crate::{
    details::{Field, FieldFault},
    source::{
        Message, Rejection,
        field_path::{FieldPath, Matching},
        field_set::FieldSet,
        fields::{Fields, Kind},
        time,
        values::{Detail, Reading},
    },
    time::Time,
};

/// An object or an array, and which of the other paths leave the text's in it.
pub(super) struct Scope<const N: usize> {
    pub first_message: usize,
    time_parts_here: bool,
    filter_parts_here: bool,
    details_part_here: [bool; N],
}

impl<const N: usize> Scope<N> {
    pub fn note_child(&mut self, child: Cursors<N>) {
        self.time_parts_here &= child.text.and(child.time).is_none();
        self.filter_parts_here &= child.text.and(child.filter).is_none();
        for (parts_here, path) in self.details_part_here.iter_mut().zip(child.details) {
            // A detail is taken whole, so its path goes no further in.
            *parts_here &= child.text.and(path).is_none_or(str::is_empty);
        }
    }
}

/// What has been found of one optional field.
#[derive(Default)]
struct Slot {
    in_scope: Option<Reading>,
    seen: bool,
    nearly_seen: bool,
}

impl Slot {
    fn fill(&mut self, reading: Reading, picks_last: impl Fn() -> bool) {
        self.seen = true;
        if reading != Err(FieldFault::Missing) {
            let is_one_of_several = self.in_scope.as_ref().is_some_and(|held| *held != reading);
            let is_ambiguous = is_one_of_several && !picks_last();
            self.in_scope = Some(if is_ambiguous { Err(FieldFault::Unreadable) } else { reading });
        }
    }
}

/// What has been found in one record so far.
pub struct Walk<'a, const N: usize> {
    pub(super) fields: &'a Fields,
    pub(super) matching: Matching,
    /// Whether the record is JSON text, from which values can be borrowed.
    pub is_json_text: bool,
    pub(super) out: &'a mut Vec<Message>,
    first_message: usize,
    /// Why there is no text, should there be none.
    pub(super) text_fault: Rejection,
    /// Why a text has no time, should one have none.
    time_fault: Rejection,
    scope_time: Option<Time>,
    scope_accepted: bool,
    filter_field_seen: bool,
    any_accepted: bool,
    details: [Slot; N],
}

impl<'a, const N: usize> Walk<'a, N> {
    pub fn new(fields: &'a Fields, matching: Matching, out: &'a mut Vec<Message>) -> Self {
        Self {
            fields,
            matching,
            is_json_text: false,
            first_message: out.len(),
            out,
            text_fault: Rejection::MissingField,
            time_fault: Rejection::MissingTime,
            scope_time: None,
            scope_accepted: false,
            filter_field_seen: false,
            any_accepted: false,
            details: array::from_fn(|_| Slot::default()),
        }
    }

    /// Whether a field was not found that a loose walk would find.
    pub fn missed_narrowly(&self) -> bool {
        self.details.iter().any(|slot| slot.nearly_seen && !slot.seen)
    }

    /// The optional fields whose keys the record has, or why it is rejected.
    pub fn result(&self) -> Result<FieldSet, Rejection> {
        let seen = Field::iter().zip(&self.details).filter(|(_, slot)| slot.seen);
        self.check().map(|()| seen.map(|(field, _)| field).collect())
    }

    fn check(&self) -> Result<(), Rejection> {
        let found = &self.out[self.first_message..];
        let filtering = self.fields.filter.is_some();
        if filtering && !self.filter_field_seen {
            Err(Rejection::MissingFilterField)
        } else if found.is_empty() {
            match self.fields.kind {
                _ if filtering && !self.any_accepted => Ok(()),
                Kind::Messages => Err(self.text_fault),
                Kind::Outcomes => Err(Rejection::MissingId),
            }
        } else if self.fields.time.is_some() && found.iter().any(|message| message.time.is_none()) {
            match (self.time_fault, self.matching) {
                (Rejection::MissingTime, Matching::Loose) if self.fields.time_is_optional => Ok(()),
                (fault, _) => Err(fault),
            }
        } else {
            Ok(())
        }
    }

    /// Starts the one outcome of a record whose id is beside the payload.
    pub(super) fn open_record(&mut self) -> Scope<N> {
        self.out.push(Message::default());
        Scope {
            first_message: self.first_message,
            time_parts_here: false,
            filter_parts_here: self.fields.filter.is_some(),
            details_part_here: [true; N],
        }
    }

    pub(super) fn open(&mut self, cursors: Cursors<N>) -> Scope<N> {
        let scope = Scope {
            first_message: self.out.len(),
            time_parts_here: cursors.text.and(cursors.time).is_some(),
            filter_parts_here: cursors.text.and(cursors.filter).is_some(),
            details_part_here: cursors.details.map(|path| cursors.text.and(path).is_some()),
        };
        self.scope_time.take_if(|_| scope.time_parts_here);
        self.scope_accepted &= !scope.filter_parts_here;
        for (slot, parts_here) in self.details.iter_mut().zip(scope.details_part_here) {
            slot.in_scope.take_if(|_| parts_here);
        }
        scope
    }

    pub(super) fn close(&mut self, scope: &Scope<N>) {
        if scope.filter_parts_here && !self.scope_accepted {
            self.out.truncate(scope.first_message);
        }
        if scope.time_parts_here {
            for message in &mut self.out[scope.first_message..] {
                message.time = self.scope_time;
            }
        }
        let messages = &mut self.out[scope.first_message..];
        for (field, slot) in Field::iter().zip(&mut self.details) {
            let parts_here = scope.details_part_here[field as usize];
            let Some(reading) = slot.in_scope.take_if(|_| parts_here) else { continue };
            for (reading, message) in iter::repeat_n(reading, messages.len()).zip(&mut *messages) {
                self.fields.set(&mut message.details, field, reading);
            }
        }
    }

    pub(super) fn found_key(&mut self, cursors: Cursors<N>) {
        for (slot, near_miss) in self.details.iter_mut().zip(cursors.near_misses) {
            slot.nearly_seen |= near_miss;
        }
    }

    /// Whether the value here is wanted as it is written, whatever its shape.
    pub(super) fn wants_whole(&self, cursors: Cursors<N>) -> bool {
        N > 0 && (cursors.details.contains(&Some("")) || self.is_at_an_id(cursors))
    }

    fn is_at_an_id(&self, cursors: Cursors<N>) -> bool {
        self.fields.kind == Kind::Outcomes && cursors.text == Some("")
    }

    /// Returns the cursors that still lead to or into the value.
    pub(super) fn found_whole<'p>(
        &mut self,
        mut cursors: Cursors<'p, N>,
        json: &str,
    ) -> Cursors<'p, N> {
        if self.is_at_an_id(cursors) {
            self.out.extend(self.fields.outcome(Detail::from_json(Field::Id, json)));
            cursors.text = None;
        }
        for (field, slot) in Field::iter().zip(&mut self.details) {
            if cursors.details[field as usize].take_if(|path| path.is_empty()).is_some() {
                let picks_last =
                    || self.fields.detail_path(field).is_some_and(FieldPath::picks_last);
                slot.fill(Detail::from_json(field, json), picks_last);
            }
        }
        cursors
    }

    pub(super) fn found_scalar(&mut self, cursors: Cursors<N>, value: Scalar) {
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
pub(super) enum Scalar<'v> {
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
