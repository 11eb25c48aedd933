//! Quantiles, without sorting.

/// The `share` quantile, interpolated between ranks as NumPy does. Reorders `values`.
pub(super) fn quantile(values: &mut [f32], share: f64) -> Option<f64> {
    let position = share * values.len().checked_sub(1)? as f64;
    let (_, &mut below, higher) = values.select_nth_unstable_by(position as usize, f32::total_cmp);
    let above = higher.iter().copied().min_by(f32::total_cmp).unwrap_or(below);
    Some(f64::from(below) + position.fract() * f64::from(above - below))
}
