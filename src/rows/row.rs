//! One exported message.

use jiff::Timestamp;
use serde::Serialize;

/// In the order of every format. The last is only in a file that is to be labelled.
pub(super) const COLUMNS: [&str; 8] =
    ["id", "time", "text", "segment", "prediction", "confidence", "match", "label"];

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Row {
    pub id: Option<String>,
    pub time: Option<Timestamp>,
    pub text: Option<String>,
    pub segment: Option<String>,
    pub prediction: Option<String>,
    /// The model's.
    pub confidence: Option<f64>,
    /// How sure lexdrift is that the message is one of those asked for.
    #[serde(rename = "match")]
    pub sureness: f64,
}
