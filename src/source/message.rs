//! What every source gives.

use crate::{details::Details, time::Time};

/// One text, as the model would be given it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// Never blank, and without space at either end.
    pub text: String,
    pub time: Option<Time>,
    pub details: Details,
}

impl Message {
    /// A message with none of the optional fields.
    pub fn new(text: impl Into<String>, time: Option<Time>) -> Self {
        Self { text: text.into(), time, details: Details::default() }
    }
}
