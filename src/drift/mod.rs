//! Distances and permutation tests between two samples of vectors. No I/O and no thresholds.
//!
//! `docs/methods.md` defines each number and cites its source.

mod axes;
mod clusters;
mod comparison;
mod correction;
mod effect;
mod geometry;
mod groups;
mod kernel;
mod ks;
mod labels;
mod neighbours;
mod permutation;
mod pool;
mod shift;
#[cfg(test)]
mod tests;

pub use clusters::{ClusterCount, jsd_bits};
pub use comparison::{Comparison, Effort};
pub use correction::q_values;
pub use groups::{Group, likelihood_ratio};
pub use pool::Pool;

/// The `share` quantile, interpolated between ranks as NumPy does. Reorders `values`.
fn quantile(values: &mut [f32], share: f64) -> Option<f64> {
    let position = share * values.len().checked_sub(1)? as f64;
    let (_, &mut below, higher) = values.select_nth_unstable_by(position as usize, f32::total_cmp);
    let above = higher.iter().copied().min_by(f32::total_cmp).unwrap_or(below);
    Some(f64::from(below) + position.fract() * f64::from(above - below))
}
