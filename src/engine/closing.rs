//! When a message is late, and when a window may close. The clock is always an argument.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::window::WindowSettings;

/// A message dated further ahead of the clock is a mistake, not a skewed clock.
pub const FURTHEST_AHEAD: i64 = 3_600_000;
const MOST_SKEW: i64 = 60_000;

/// How far one partition has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The offset to read next.
    pub offset: i64,
    /// The newest event time so far. Kept with the offset, so a replay judges lateness alike.
    pub newest: Option<i64>,
    /// The clock when a message was last on time, or when the partition was first seen.
    pub heard: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    OnTime,
    Late,
    Future,
}

impl Position {
    pub fn new(offset: i64, now: i64) -> Self {
        Self { offset, newest: None, heard: now }
    }

    /// Judges the partition's next message, and moves its event time. `sent` is its record's time.
    pub fn admit(&mut self, time: i64, sent: Option<i64>, now: i64, lateness: i64) -> Timing {
        if time > now + FURTHEST_AHEAD {
            return Timing::Future;
        }
        if self.newest.is_some_and(|newest| time < newest.saturating_sub(lateness)) {
            return Timing::Late;
        }
        // One sender's fast clock must not make everyone else's messages late. The record's time
        // tells so even when the record is read long after.
        let believable = time.min(sent.unwrap_or(now).min(now) + MOST_SKEW.min(lateness / 2));
        self.newest = self.newest.max(Some(believable));
        self.heard = now;
        Timing::OnTime
    }
}

/// What the clock reads when event time reads `event`, if both run on at the same pace.
pub fn clock_at<'a>(event: i64, positions: impl Iterator<Item = &'a Position>) -> i64 {
    latest(positions)
        .map_or(event, |(newest, heard)| event.saturating_sub(newest).saturating_add(heard))
}

/// The newest event of all partitions, and when the last message came.
fn latest<'a>(positions: impl Iterator<Item = &'a Position>) -> Option<(i64, i64)> {
    let heard = positions.filter_map(|position| Some((position.newest?, position.heard)));
    heard.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))
}

/// Windows that end at or before `time` may close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermark {
    pub time: i64,
    /// Every partition is idle, and event time runs on by the clock.
    pub quiet: bool,
}

/// What the last look at a partition showed.
#[derive(Clone, Copy, Debug)]
struct Sighting {
    offset: i64,
    end: Option<i64>,
    /// Since when every look has found it read to its end.
    drained_since: Option<i64>,
}

/// Works out the watermark from repeated looks at the partitions, named by `K`.
#[derive(Clone, Debug)]
pub struct Closing<K> {
    lateness: i64,
    idle: i64,
    sightings: BTreeMap<K, Sighting>,
}

impl<K: Clone + Ord> Closing<K> {
    pub fn new(settings: &WindowSettings) -> Self {
        let (lateness, idle) = (settings.lateness.millis(), settings.idle.millis());
        Self { lateness, idle, sightings: BTreeMap::new() }
    }

    /// Forgets all idleness. After an outage, senders need time to deliver what they held.
    pub fn disconnect(&mut self) {
        self.sightings.clear();
    }

    /// `end_of` gives a partition's end offset as the broker reported it after `positions` were
    /// taken, or `None` if the partition is gone.
    pub fn observe(
        &mut self,
        positions: &BTreeMap<K, Position>,
        end_of: impl Fn(&K) -> Option<i64>,
        now: i64,
    ) -> Option<Watermark> {
        let active = positions
            .iter()
            .filter(|&(key, position)| !self.is_idle(key, position, end_of(key), now));
        // `None` sorts first, so a partition that has no time yet holds every window open.
        let (event_time, quiet) = match active.map(|(_, position)| position.newest).min() {
            Some(slowest) => (slowest?, false),
            None => {
                let (newest, heard) = latest(positions.values())?;
                (newest.saturating_add(now - heard), true)
            }
        };
        Some(Watermark { time: event_time.saturating_sub(self.lateness), quiet })
    }

    fn is_idle(&mut self, key: &K, position: &Position, end: Option<i64>, now: i64) -> bool {
        let (offset, before) = (position.offset, self.sightings.get(key));
        // A stream of filtered or rejected records is never quite read to its end.
        let keeps_up = before.is_some_and(|before| {
            offset > before.offset && before.end.is_some_and(|end| offset >= end)
        });
        let drained = keeps_up || end.is_none_or(|end| offset == end);
        let drained_since =
            drained.then(|| before.and_then(|before| before.drained_since).unwrap_or(now));
        self.sightings.insert(key.clone(), Sighting { offset, end, drained_since });
        drained_since.is_some_and(|since| now - since.max(position.heard) >= self.idle)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MINUTE: i64 = 60_000;
    const LATENESS: i64 = 5 * MINUTE;
    /// The clock: long after the events, as in a replay.
    const NOW: i64 = 1_000_000 * MINUTE;

    fn closing() -> Closing<usize> {
        Closing::new(&WindowSettings::default())
    }

    /// Partitions as (offset, end, newest minute), last heard at `NOW`; the watermark's minute.
    fn look(
        closing: &mut Closing<usize>,
        minutes_on: i64,
        partitions: &[(i64, i64, Option<i64>)],
    ) -> Option<i64> {
        let positions = partitions.iter().map(|&(offset, _, newest)| Position {
            offset,
            newest: newest.map(|minute| minute * MINUTE),
            heard: NOW,
        });
        let (positions, now) = (positions.enumerate().collect(), NOW + minutes_on * MINUTE);
        let watermark = closing.observe(&positions, |&index| Some(partitions[index].1), now);
        watermark.map(|watermark| watermark.time / MINUTE)
    }

    #[test]
    fn a_message_is_late_against_the_newest_of_its_own_partition() {
        let mut position = Position::new(0, NOW);
        let timings =
            [100, 95, 94, 101, 95].map(|at| position.admit(at * MINUTE, None, NOW, LATENESS));
        use Timing::{Late, OnTime};
        assert_eq!(timings, [OnTime, OnTime, Late, OnTime, Late]);
    }

    #[test]
    fn a_time_ahead_of_the_clock_closes_nothing_and_makes_nothing_late() {
        let mut position = Position::new(0, NOW);
        assert_eq!(position.admit(NOW + 61 * MINUTE, None, NOW, LATENESS), Timing::Future);
        assert_eq!(position.newest, None);
        assert_eq!(position.admit(NOW + 30 * MINUTE, None, NOW, LATENESS), Timing::OnTime);
        assert_eq!(position.admit(NOW - 3 * MINUTE, None, NOW, LATENESS), Timing::OnTime);
    }

    #[test]
    fn a_fast_clock_makes_nothing_late_when_its_message_is_read_after_an_outage() {
        let (mut position, later) = (Position::new(0, NOW), NOW + 600 * MINUTE);
        position.admit(NOW + 180 * MINUTE, Some(NOW), later, LATENESS);
        assert_eq!(position.admit(NOW, Some(NOW), later, LATENESS), Timing::OnTime);
    }

    #[test]
    fn a_lagging_partition_holds_windows_open_however_long_it_is_silent() {
        let (mut closing, partitions) = (closing(), [(10, 50, Some(20)), (7, 8, Some(90))]);
        assert_eq!(look(&mut closing, 0, &partitions), Some(15));
        assert_eq!(look(&mut closing, 600, &partitions), Some(15));
    }

    #[test]
    fn an_empty_partition_holds_windows_open_until_it_is_idle() {
        let (mut closing, partitions) = (closing(), [(0, 0, None), (7, 8, Some(90))]);
        assert_eq!(look(&mut closing, 0, &partitions), None);
        assert_eq!(look(&mut closing, 1, &partitions), Some(85));
    }

    #[test]
    fn on_a_quiet_topic_event_time_moves_on_by_the_time_elapsed_and_not_to_now() {
        let (mut closing, partitions) = (closing(), [(3, 3, Some(20)), (8, 8, Some(90))]);
        assert_eq!(look(&mut closing, 0, &partitions), Some(15));
        assert_eq!(look(&mut closing, 10, &partitions), Some(95));
    }

    #[test]
    fn an_outage_does_not_count_towards_idleness() {
        let (mut closing, partitions) = (closing(), [(3, 3, Some(20))]);
        look(&mut closing, 0, &partitions);
        closing.disconnect();
        assert_eq!(look(&mut closing, 60, &partitions), Some(15));
        assert_eq!(look(&mut closing, 61, &partitions), Some(76));
    }

    #[test]
    fn a_busy_partition_with_no_usable_message_becomes_idle() {
        let mut closing = closing();
        let mut at = |minute, offset| {
            look(&mut closing, minute, &[(offset, offset + 9, None), (7, 8, Some(90))])
        };
        assert_eq!([at(0, 100), at(1, 200), at(2, 300)], [None, None, Some(85)]);
    }

    #[test]
    fn in_a_replay_a_window_is_due_when_the_clock_has_run_as_far_as_its_end() {
        let position = Position { offset: 1, newest: Some(50 * MINUTE), heard: NOW };
        assert_eq!(clock_at(60 * MINUTE, [position].iter()), NOW + 10 * MINUTE);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn without_idleness_no_message_on_time_falls_behind_the_watermark(
            traffic in prop::collection::vec((0..3usize, 0..40i64), 0..80),
        ) {
            let (mut closing, mut closed) = (closing(), i64::MIN);
            let mut positions: BTreeMap<_, _> = (0..3).map(|key| (key, Position::new(0, NOW))).collect();
            for (key, minute) in traffic {
                let timing = positions.get_mut(&key).unwrap().admit(minute * MINUTE, None, NOW, LATENESS);
                prop_assert!(timing == Timing::Late || minute * MINUTE >= closed);
                let watermark = closing.observe(&positions, |_| Some(1), NOW);
                closed = closed.max(watermark.map_or(closed, |watermark| watermark.time));
            }
        }
    }
}
