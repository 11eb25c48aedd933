//! Whether the model is hurt, as the overview's first card.

use askama::Template;

use super::{format, impact_wording};
use crate::result::{Figure, Impact, Status, Version};

#[derive(Template)]
#[template(path = "impact.html", whitespace = "minimize")]
pub struct ImpactCard<'a> {
    impact: &'a Impact,
    answer: String,
}

impl<'a> ImpactCard<'a> {
    /// `None` for traffic without predictions.
    pub fn of(impact: &'a Impact) -> Option<Self> {
        Some(Self { impact, answer: impact_wording::answer(impact)? })
    }

    /// The accuracies to draw on one scale.
    fn figures(&self) -> Vec<(&'static str, Figure)> {
        let accuracy = self.impact.accuracy.clone().unwrap_or_default();
        let exact = |value| Figure { status: Status::Insufficient, value, low: value, high: value };
        let figures = [
            ("Validation set", accuracy.reference.map(exact)),
            ("Estimated", accuracy.estimate),
            ("Measured", accuracy.measured),
        ];
        figures.into_iter().filter_map(|(name, figure)| Some((name, figure?))).collect()
    }

    fn cells(version: &Version) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let headings = impact_wording::VERSION_COLUMNS.into_iter().skip(3);
        headings.zip(impact_wording::version_figures(version))
    }
}
