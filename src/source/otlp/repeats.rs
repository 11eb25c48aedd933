//! Telling a turn from its repeats in the same trace: retries, and an agent around its calls.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::entries::Entry;

/// Between this many traces and twice as many are remembered, in under 5 MB.
const REMEMBERED_TRACES: usize = 50_000;

/// Each turn belongs to the first span that had it. So a batch that is read again gives the same.
#[derive(Default)]
pub(super) struct Repeats {
    recent: FxHashMap<u64, u64>,
    older: FxHashMap<u64, u64>,
}

impl Repeats {
    pub fn note_model_call(&mut self, entry: &Entry) {
        self.remember(xxh3_64(entry.trace_id), 0);
    }

    pub fn has_model_call(&self, entry: &Entry) -> bool {
        !entry.trace_id.is_empty() && self.owner(xxh3_64(entry.trace_id)).is_some()
    }

    pub fn is_first(&mut self, entry: &Entry, text: &str) -> bool {
        let turn = xxh3_64_with_seed(text.trim().as_bytes(), xxh3_64(entry.trace_id));
        let own = xxh3_64_with_seed(entry.span_id, entry.nanoseconds ^ (entry.origin as u64) << 62);
        entry.trace_id.is_empty() || self.remember(turn, own) == own
    }

    fn owner(&self, key: u64) -> Option<u64> {
        self.recent.get(&key).or_else(|| self.older.get(&key)).copied()
    }

    /// Returns the owner.
    fn remember(&mut self, key: u64, claimant: u64) -> u64 {
        if self.recent.len() >= 2 * REMEMBERED_TRACES {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        *self.recent.entry(key).or_insert_with(|| self.older.get(&key).copied().unwrap_or(claimant))
    }
}
