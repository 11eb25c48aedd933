//! Cutting event time into panes, on UTC boundaries.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::{
    Span,
    span::{DAY, WEEK},
};

/// Counts panes from a fixed origin, so every process numbers them alike.
pub type PaneIndex = i64;

/// The epoch was a Thursday.
const FIRST_MONDAY: i64 = 4 * DAY;

/// A time as a calendar can show it, clamped to the years -9999 to 9999.
pub fn timestamp(millis: i64) -> Timestamp {
    let limit = if millis < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_millisecond(millis).unwrap_or(limit)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pane: Span,
}

impl Grid {
    /// `None` if panes would have no length.
    pub fn new(pane: Span) -> Option<Self> {
        (pane.millis() > 0).then_some(Self { pane })
    }

    pub fn pane_length(self) -> Span {
        self.pane
    }

    pub fn pane_of(self, time: i64) -> PaneIndex {
        match self.pane {
            Span::Millis(length) => time.saturating_sub(origin(length)).div_euclid(length),
            Span::Months(length) => {
                let date = TimeZone::UTC.to_datetime(timestamp(time));
                (i64::from(date.year()) * 12 + i64::from(date.month()) - 1).div_euclid(length)
            }
        }
    }

    pub fn start_of(self, pane: PaneIndex) -> i64 {
        match self.pane {
            Span::Millis(length) => pane.saturating_mul(length).saturating_add(origin(length)),
            Span::Months(length) => first_of_month(pane.saturating_mul(length))
                .unwrap_or(if pane < 0 { i64::MIN } else { i64::MAX }),
        }
    }

    /// The first moment that is no longer in `pane`.
    pub fn end_of(self, pane: PaneIndex) -> i64 {
        self.start_of(pane.saturating_add(1))
    }
}

fn origin(length: i64) -> i64 {
    if length % WEEK == 0 { FIRST_MONDAY } else { 0 }
}

fn first_of_month(months: i64) -> Option<i64> {
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, 1).ok()?;
    Some(date.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp().as_millisecond())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bounds(length: &str, time: &str) -> [String; 2] {
        let grid = Grid::new(length.parse().unwrap()).unwrap();
        let pane = grid.pane_of(time.parse::<Timestamp>().unwrap().as_millisecond());
        [grid.start_of(pane), grid.end_of(pane)].map(|time| timestamp(time).to_string())
    }

    #[test]
    fn weeks_start_on_monday_and_quarters_in_january() {
        let sunday = "2020-05-17T23:30:00Z";
        assert_eq!(bounds("1h", sunday), ["2020-05-17T23:00:00Z", "2020-05-18T00:00:00Z"]);
        assert_eq!(bounds("1w", sunday), ["2020-05-11T00:00:00Z", "2020-05-18T00:00:00Z"]);
        assert_eq!(bounds("3mo", sunday), ["2020-04-01T00:00:00Z", "2020-07-01T00:00:00Z"]);
        assert_eq!(bounds("1y", "1969-12-31T23:59:59Z")[0], "1969-01-01T00:00:00Z");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_time_lies_in_its_pane(
            time in -10_000_000_000_000i64..10_000_000_000_000,
            length in prop::sample::select(vec!["7s", "1d", "2w", "1mo", "5mo", "1y"]),
        ) {
            let grid = Grid::new(length.parse().unwrap()).unwrap();
            let pane = grid.pane_of(time);
            prop_assert!((grid.start_of(pane)..grid.end_of(pane)).contains(&time));
        }
    }
}
