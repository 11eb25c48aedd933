//! How far each path has been followed.

use std::array;

use crate::source::{
    field_path::{FieldPath, LAST, Matching, after, starts_with_ascii},
    fields::Fields,
};

/// What is left of each path: `Some("")` at its end, and `None` off it.
#[derive(Clone, Copy)]
pub(super) struct Cursors<'p, const N: usize> {
    pub text: Option<&'p str>,
    pub time: Option<&'p str>,
    pub filter: Option<&'p str>,
    pub details: [Option<&'p str>; N],
    /// The details whose paths the last key left only by its letter case or padding.
    pub near_misses: [bool; N],
}

impl<'p, const N: usize> Cursors<'p, N> {
    pub fn at_root(fields: &'p Fields, matching: Matching) -> Self {
        let start = |path: &'p FieldPath| path.spelled(matching);
        Self {
            text: Some(start(&fields.anchor)).filter(|path| !path.is_empty()),
            time: fields.time.as_ref().map(start),
            filter: fields.filter_path().map(start),
            details: array::from_fn(|index| fields.details[index].as_ref().map(start)),
            near_misses: [false; N],
        }
    }

    pub fn lead_somewhere(self) -> bool {
        self.text.or(self.time).or(self.filter).is_some()
            || self.details.iter().any(Option::is_some)
    }

    /// Without the paths that end here.
    pub fn going_on(self) -> Self {
        self.step(|path| Some(path).filter(|path| !path.is_empty()))
    }

    pub fn enter_key(self, key: &str, matching: Matching) -> Self {
        match matching {
            Matching::Exact => {
                let (entered, bare) = (self.step(|path| after(path, key)), key.trim_ascii());
                let is_near_miss = |index: usize| {
                    entered.details[index].is_none()
                        && self.details[index]
                            .is_some_and(|path| starts_with_ascii(path, bare.as_bytes()))
                };
                Self { near_misses: array::from_fn(is_near_miss), ..entered }
            }
            Matching::Loose => {
                let key = key.trim().to_lowercase();
                self.step(|path| after(path, &key))
            }
        }
    }

    pub fn enter_element(self, index: usize) -> Self {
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
            details: self.details.map(|path| path.and_then(&step)),
            near_misses: [false; N],
        }
    }
}
