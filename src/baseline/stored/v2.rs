//! Version 2, and the way to it from version 1.

use super::v1;
pub(super) use super::v1::{About, Floor, Floors, Model};
use crate::window::stored::v2::{Sample, Tally};

pub(super) struct Baseline {
    pub about: About,
    pub text: Sample,
    pub repeats: Vec<u64>,
    pub samples: Vec<(u64, Tally)>,
    pub floors: Option<Floors>,
}

impl From<v1::Baseline> for Baseline {
    fn from(v1::Baseline { about, text, repeats, samples, floors }: v1::Baseline) -> Self {
        let samples = samples.into_iter().map(|(id, tally)| (id, tally.into())).collect();
        Self { about, text: text.into(), repeats, samples, floors }
    }
}
