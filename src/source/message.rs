//! What every source gives.

use crate::time::Time;

/// One text, as the model would be given it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Never blank, and without space at either end.
    pub text: String,
    pub time: Option<Time>,
}
