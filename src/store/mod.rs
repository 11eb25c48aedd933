//! Panes, offsets and results, kept as a log of changes.
//!
//! The state is a [`Ledger`]: a fold over the log's [`Entry`] values, with no clock and no
//! settings of its own. Whoever reads the same log has the same state. One replica keeps the log
//! in a file, and several share it in a Kafka topic; nothing else differs.

mod client;
mod codec;
mod embedded;
mod entry;
mod history;
mod kafka;
mod ledger;
mod log;
mod settings;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

pub use client::{Admin, Reporter, offset_list, set_defaults};
pub use codec::Json;
pub use embedded::EmbeddedLog;
pub use entry::{Advance, Delta, Entry, Layout, PartitionId, Quoting, TopicId, Verdict};
pub use kafka::KafkaLog;
pub use ledger::{Ledger, Outcome, Scores, Waiting};
pub use log::{Log, Read, Share, StoreError};
pub use settings::{KafkaStateSettings, StateSettings};

/// Below this much log, a snapshot would save no time at start-up.
const LEAST_TO_COMPACT: usize = 4 << 20;
/// Well within the shortest retention of the log's topic.
const SNAPSHOT_LIFETIME: Duration = Duration::from_secs(6 * 3600);

/// What following the log brought.
#[derive(Debug)]
pub enum Followed {
    /// The ledger was rebuilt, so nothing worked out from the old one holds.
    Restored,
    /// The entries of the last `append` took effect, or were refused.
    Own(Outcome),
    Nothing,
}

pub struct Store {
    log: Box<dyn Log>,
    ledger: Ledger,
    is_restored: bool,
    /// Appended but not yet read back. The entries spare decoding them again.
    in_flight: Option<(Vec<u8>, Vec<Entry>)>,
    snapshot: SnapshotAge,
}

struct SnapshotAge {
    bytes: usize,
    bytes_since: usize,
    /// `None` until this process has written one, as the age of another's is unknown.
    written: Option<Instant>,
}

impl Store {
    pub fn new(log: impl Log + 'static) -> Self {
        let snapshot = SnapshotAge { bytes: 0, bytes_since: 0, written: None };
        let ledger = Ledger::default();
        Self { log: Box::new(log), ledger, is_restored: false, in_flight: None, snapshot }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Whether the ledger has caught up with the log since it was last rebuilt.
    pub fn is_restored(&self) -> bool {
        self.is_restored
    }

    /// Whether the ledger holds everything that this process wrote, so that more may be decided.
    pub fn is_settled(&self) -> bool {
        self.is_restored && self.in_flight.is_none()
    }

    pub fn share(&mut self) -> Share {
        self.log.share()
    }

    /// Folds what the log holds. While the store is not settled, waits up to `wait` for more.
    pub fn follow(&mut self, wait: Duration) -> Result<Followed, StoreError> {
        loop {
            match self.log.read(if self.is_settled() { Duration::ZERO } else { wait })? {
                Read::Start(snapshot) => self.restart(snapshot.as_deref())?,
                Read::Batch(bytes) => {
                    self.snapshot.bytes_since += bytes.len();
                    if let Some((_, entries)) = self.in_flight.take_if(|own| own.0 == bytes) {
                        return Ok(Followed::Own(self.ledger.apply(entries)));
                    }
                    let (_nonce, entries): (u64, _) = codec::decode(&bytes)?;
                    self.ledger.apply(entries);
                }
                Read::End if !self.is_restored => {
                    self.is_restored = true;
                    return Ok(Followed::Restored);
                }
                Read::End | Read::Nothing => return Ok(Followed::Nothing),
            }
        }
    }

    /// Writes all of `entries` or none. They reach the ledger through [`Self::follow`].
    pub fn append(&mut self, entries: Vec<Entry>) -> Result<(), StoreError> {
        let advances = entries.iter().flat_map(Entry::advances);
        let offsets: Vec<_> = advances.map(|step| (&step.partition, step.to.offset)).collect();
        // The nonce tells this batch from an equal one by another replica.
        let bytes = codec::encode(&(rand::random::<u64>(), &entries))?;
        self.log.append(&bytes, &offsets)?;
        self.in_flight = Some((bytes, entries));
        Ok(())
    }

    /// Replaces the log by a snapshot once it is twice as large, so snapshots add half to the writing.
    pub fn compact_if_due(&mut self) -> Result<(), StoreError> {
        let SnapshotAge { bytes, bytes_since, written } = self.snapshot;
        let is_due = bytes_since > (2 * bytes).max(LEAST_TO_COMPACT)
            || written.is_none_or(|written| written.elapsed() > SNAPSHOT_LIFETIME);
        if is_due && self.is_settled() && self.log.can_compact() {
            // A snapshot that fails, on a nearly full disk say, must not hold up the log.
            self.snapshot = SnapshotAge { bytes, bytes_since: 0, written: Some(Instant::now()) };
            let snapshot = self.ledger.to_snapshot()?;
            self.snapshot.bytes = snapshot.len();
            self.log.compact(&snapshot)?;
        }
        Ok(())
    }

    fn restart(&mut self, snapshot: Option<&[u8]>) -> Result<(), StoreError> {
        (self.ledger, self.is_restored, self.in_flight) = (Ledger::default(), false, None);
        (self.snapshot.bytes, self.snapshot.bytes_since) = (snapshot.map_or(0, <[u8]>::len), 0);
        if let Some(snapshot) = snapshot {
            self.ledger = Ledger::from_snapshot(snapshot)?;
        }
        Ok(())
    }
}
