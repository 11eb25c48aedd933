//! The path of every record: admit its messages, judge their times, and sample them into the
//! next delta.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    engine::{Position, Timing},
    input::RecordPlace,
    source::{Admission, Message, Rejection},
    store::{Ledger, ReadCounts},
    time::Time,
    window::{Moment, Pane, PaneIndex, Sampler},
};

/// Open panes beyond those that orderly traffic can need. Only wrong times come this far.
const SPARE_PANES: usize = 256;

/// What holds for all records of one turn.
pub(super) struct Circumstances<'a> {
    ledger: &'a Ledger,
    now: Time,
    lateness: Duration,
    admission: Admission,
    room_for_panes: usize,
}

impl<'a> Circumstances<'a> {
    pub fn new(ledger: &'a Ledger, now: Time, lateness: Duration) -> Self {
        let within_lateness = lateness.div_duration_f64(ledger.grid().pane_length().duration());
        let in_doubt = Position::MOST_PANES_IN_DOUBT * ledger.positions().len();
        let most_panes = SPARE_PANES + in_doubt + 2 * within_lateness as usize;
        let room_for_panes = most_panes.saturating_sub(ledger.open_panes().count());
        Self { ledger, now, lateness, admission: Admission::dated(now), room_for_panes }
    }
}

pub(super) struct DeltaBuilder {
    pub sampler: Sampler,
    pub counts: ReadCounts,
    panes: BTreeMap<PaneIndex, Pane>,
    new_panes: usize,
}

impl DeltaBuilder {
    pub fn new(sampler: Sampler) -> Self {
        Self { sampler, counts: ReadCounts::default(), panes: BTreeMap::new(), new_panes: 0 }
    }

    /// Moves `position` past the record.
    pub fn add(
        &mut self,
        place: &RecordPlace,
        decoded: Result<(), Rejection>,
        messages: &mut Vec<Message>,
        position: &mut Position,
        turn: &Circumstances,
    ) {
        let Circumstances { ledger, now, lateness, .. } = *turn;
        let sample = |message: Message| {
            let time = message.time.ok_or(Rejection::MissingTime)?;
            if position.advance(time, now, lateness) == Timing::Late {
                return Err(Rejection::Late);
            }
            let index = ledger.grid().pane_of(time);
            if index < ledger.first_open_pane() {
                return Err(Rejection::WindowClosed);
            }
            let known = ledger.pane(index);
            if known.is_none() && !self.panes.contains_key(&index) {
                if position.jump.is_some() && self.new_panes >= turn.room_for_panes {
                    return Err(Rejection::FutureTime);
                }
                self.new_panes += 1;
            }
            let delta = self.panes.entry(index).or_default();
            self.sampler.add_beyond(delta, known, &message.text, Moment::Time(time));
            Ok(())
        };
        if let Err(reason) =
            turn.admission.admit(decoded, messages, &mut self.counts.report, sample)
        {
            self.counts.first_rejected.entry(reason).or_insert_with(|| place.clone());
        }
        position.offset = place.offset + 1;
    }

    /// How many of the delta's panes the ledger does not have yet.
    pub fn new_panes(&self) -> usize {
        self.new_panes
    }

    pub fn take(&mut self) -> (BTreeMap<PaneIndex, Pane>, ReadCounts) {
        self.new_panes = 0;
        (mem::take(&mut self.panes), mem::take(&mut self.counts))
    }
}
