//! The path of every record: decode, judge its time, and sample it into the next delta.

use std::collections::BTreeMap;

use crate::{
    daemon::Config,
    engine::{Position, Timing},
    export::{LATE, Metrics, WINDOW_CLOSED},
    source::{DecodeError, Decoder, Message, Rejection},
    store::Ledger,
    window::{Moment, Pane, PaneIndex, Sampler},
};

/// What a delta adds to the counters. They move only once it is in the ledger, so that what is
/// read again is not counted again.
#[derive(Debug, Default)]
pub struct Counts {
    messages: u64,
    filtered: u64,
    rejected: BTreeMap<&'static str, u64>,
}

impl Counts {
    pub fn report(&self, metrics: &Metrics) {
        self.rejected.iter().for_each(|(reason, &messages)| metrics.reject(reason, messages));
        metrics.filtered.inc_by(self.filtered);
        metrics.messages.inc_by(self.messages);
    }

    fn reject(&mut self, reason: &'static str) {
        *self.rejected.entry(reason).or_default() += 1;
    }
}

pub struct Gathering {
    pub sampler: Sampler,
    decoder: Decoder,
    lateness: i64,
    decoded: Vec<Message>,
    panes: BTreeMap<PaneIndex, Pane>,
    new_panes: usize,
    counts: Counts,
}

impl Gathering {
    pub fn new(config: &Config, sampler: Sampler) -> anyhow::Result<Self> {
        Ok(Self {
            sampler,
            decoder: Decoder::new(&config.source)?,
            lateness: config.window.lateness.millis(),
            decoded: Vec::new(),
            panes: BTreeMap::new(),
            new_panes: 0,
            counts: Counts::default(),
        })
    }

    /// Moves `position` past the record, unless the registry is out of reach; then says why.
    pub fn add(
        &mut self,
        record: &impl rdkafka::Message,
        position: &mut Position,
        ledger: &Ledger,
        now: i64,
    ) -> Result<(), String> {
        let mut decoded = std::mem::take(&mut self.decoded);
        let sent = record.timestamp().to_millis();
        match self.decoder.decode(record.payload(), sent, &mut decoded) {
            Ok(()) => self.counts.filtered += u64::from(decoded.is_empty()),
            Err(DecodeError::Rejected(reason)) => {
                self.counts.messages += 1;
                self.counts.reject(reason.label());
            }
            Err(DecodeError::Unavailable(cause)) => return Err(cause),
        }
        for message in decoded.drain(..) {
            self.counts.messages += 1;
            if let Err(reason) = self.sample(&message, sent, position, ledger, now) {
                self.counts.reject(reason);
            }
        }
        self.decoded = decoded;
        position.offset = record.offset() + 1;
        Ok(())
    }

    /// How many of the delta's panes the ledger does not have yet.
    pub fn new_panes(&self) -> usize {
        self.new_panes
    }

    pub fn take(&mut self) -> (BTreeMap<PaneIndex, Pane>, Counts) {
        self.new_panes = 0;
        (std::mem::take(&mut self.panes), std::mem::take(&mut self.counts))
    }

    /// The error is the reason for rejecting the message.
    fn sample(
        &mut self,
        message: &Message,
        sent: Option<i64>,
        position: &mut Position,
        ledger: &Ledger,
        now: i64,
    ) -> Result<(), &'static str> {
        let time = message.time.ok_or(Rejection::MissingTime.label())?;
        match position.admit(time, sent, now, self.lateness) {
            Timing::OnTime => {}
            Timing::Late => return Err(LATE),
            Timing::Future => return Err(Rejection::FutureTime.label()),
        }
        let index = ledger.grid().pane_of(time);
        if index < ledger.first_open_pane() {
            return Err(WINDOW_CLOSED);
        }
        let known = ledger.pane(index);
        let delta = self.panes.entry(index).or_insert_with(|| {
            self.new_panes += usize::from(known.is_none());
            Pane::default()
        });
        self.sampler.add_beyond(delta, known, &message.text, Moment::Time(time));
        Ok(())
    }
}
