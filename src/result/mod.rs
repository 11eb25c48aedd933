//! What scoring a window yields: plain data, as `compare --format json` and the API show it.

mod example;
mod json;
mod scores;
mod subject;
mod window;

pub use example::Example;
pub use scores::{
    Distances, Effect, Evidence, FloorSource, Floors, MapPoint, SampledUse, Scores, Sense,
};
pub use subject::{
    Finding, Frequency, Measurement, Samples, Status, Subject, SubjectResult, Verdict,
};
pub use window::{BaselineInfo, NewWord, SettingsInfo, Traffic, WindowInfo, WindowResult};
