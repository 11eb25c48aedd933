//! Effect sizes.

use crate::result::Effect;

/// Rescales a share so that what `chance` gives is 0 and everything is 1.
pub(super) fn beyond_chance(share: f64, chance: f64, variance: f64) -> Effect {
    let room = (1.0 - chance).max(f64::EPSILON);
    Effect {
        size: ((share - chance) / room).clamp(0.0, 1.0),
        error: variance.max(0.0).sqrt() / room,
    }
}
