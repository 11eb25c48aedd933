//! Encoding each use once, for as long as windows keep needing it.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use half::{f16, slice::HalfFloatSliceExt};
use itertools::Itertools;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    baseline::{Baseline, Vector, Vectors},
    encoder::{Embed, EncoderError, Passage},
    window::Use,
};

/// Holds what this window and the one before it used, so its size follows the samples' and not
/// the traffic's.
pub(super) struct VectorCache {
    encoder: Arc<dyn Embed>,
    baseline: Arc<Baseline>,
    recent: Mutex<Recent>,
    encoded: AtomicU64,
}

#[derive(Default)]
struct Recent {
    this_window: Vectors,
    last_window: Vectors,
}

impl VectorCache {
    pub fn new(encoder: Arc<dyn Embed>, baseline: Arc<Baseline>) -> Self {
        Self { encoder, baseline, recent: Mutex::default(), encoded: AtomicU64::new(0) }
    }

    pub fn encoder(&self) -> &dyn Embed {
        &*self.encoder
    }

    /// How many uses were passed through the model since the last call.
    pub fn take_encoded_count(&self) -> u64 {
        self.encoded.swap(0, Ordering::Relaxed)
    }

    pub fn start_window(&self) {
        let mut recent = self.recent.lock();
        recent.last_window = mem::take(&mut recent.this_window);
    }

    /// Fresh vectors are rounded as stored ones are, so a score never depends on what was cached.
    pub fn vectors(&self, uses: &[Use]) -> Result<Vec<Vec<f32>>, EncoderError> {
        Ok(self.entries(uses)?.iter().map(|(_, vector)| vector.to_f32_vec()).collect())
    }

    pub fn entries(&self, uses: &[Use]) -> Result<Vec<(u64, Vector)>, EncoderError> {
        let passages = uses.iter().map(|kept| Passage { text: &kept.text, span: kept.span() });
        let (mut entries, mut missing, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (place, passage) in passages.enumerate() {
            let key = key_of(&passage);
            entries.push((key, self.cached(key).unwrap_or_default()));
            if entries[place].1.is_empty() {
                missing.push(passage);
                places.push(place);
            }
        }
        self.encoded.fetch_add(missing.len() as u64, Ordering::Relaxed);
        let encoded = self.encoder.embed(&missing)?;
        let mut recent = self.recent.lock();
        for (place, vector) in places.into_iter().zip(encoded) {
            let (key, slot) = &mut entries[place];
            let limit = f16::MAX.to_f32();
            *slot = vector
                .iter()
                .map(|value| f16::from_f32(value.clamp(-limit, limit)))
                .collect_vec()
                .into();
            recent.this_window.insert(*key, Arc::clone(slot));
        }
        Ok(entries)
    }

    fn cached(&self, key: u64) -> Option<Vector> {
        self.baseline.vectors.get(&key).cloned().or_else(|| {
            let mut recent = self.recent.lock();
            if let Some(vector) = recent.last_window.remove(&key) {
                recent.this_window.insert(key, vector);
            }
            recent.this_window.get(&key).cloned()
        })
    }
}

/// Baseline files store these keys.
fn key_of(passage: &Passage) -> u64 {
    let span =
        passage.span.as_ref().map_or(u64::MAX, |span| (span.start as u64) << 32 | span.end as u64);
    xxh3_64_with_seed(passage.text.as_bytes(), span)
}
