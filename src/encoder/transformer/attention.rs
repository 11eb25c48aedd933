//! Self-attention within one sequence, fused so that a head's scores never leave the L1 cache.
//!
//! The matrices are too small to repay packing them for tract's kernels. Scores are laid out with
//! a row for each key, so one SIMD lane follows one query and the softmax needs no shuffles.

use pulp::{Arch, Simd, WithSimd};
use tract_onnx::tract_core::tract_linalg::{Func, element_wise::ElementWise};

use super::buffer::Buffer;

/// Rows of a product that are held in registers at once.
const TILE_ROWS: usize = 8;
/// Rows that must follow the last sequence's keys and values. They are read but never count.
pub const SPARE_ROWS: usize = 2 * TILE_ROWS;

pub struct Attention {
    width: usize,
    head_width: usize,
    exp: Box<dyn ElementWise<f32>>,
}

impl Attention {
    pub fn new(width: usize, heads: usize) -> anyhow::Result<Self> {
        Ok(Self { width, head_width: width / heads, exp: Func::Exp.ew_f32()? })
    }

    /// Writes a row of `output` for each row of `queries`. Each of the first `keys` rows of
    /// `keys_values` holds a piece's key, then its value.
    pub fn apply(
        &self,
        queries: &[f32],
        keys_values: &[f32],
        keys: usize,
        output: &mut [f32],
        scratch: &mut Buffer,
    ) -> anyhow::Result<()> {
        Arch::new().dispatch(Pass { attention: self, queries, keys_values, keys, output, scratch })
    }
}

struct Pass<'a> {
    attention: &'a Attention,
    queries: &'a [f32],
    keys_values: &'a [f32],
    keys: usize,
    output: &'a mut [f32],
    scratch: &'a mut Buffer,
}

impl WithSimd for Pass<'_> {
    type Output = anyhow::Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { attention, queries, keys_values, keys, output, scratch } = self;
        let Attention { width, head_width, .. } = *attention;
        let columns = (queries.len() / width).next_multiple_of(TILE_ROWS.max(S::F32_LANES));
        let floats = scratch.sized((head_width + keys.next_multiple_of(TILE_ROWS)) * columns);
        let (transposed, scores) = floats.split_at_mut(head_width * columns);
        transposed.fill(0.0);
        let scale = (head_width as f32).sqrt().recip();

        for head in (0..width).step_by(head_width) {
            for (column, query) in queries.chunks_exact(width).enumerate() {
                let rows = transposed.chunks_exact_mut(columns);
                for (row, value) in rows.zip(&query[head..head + head_width]) {
                    row[column] = value * scale;
                }
            }

            // scores = keys · queriesᵀ
            for (tile, rows) in scores.chunks_exact_mut(TILE_ROWS * columns).enumerate() {
                let first = tile * TILE_ROWS * 2 * width + head;
                let left = Left { values: &keys_values[first..], row: 2 * width, step: 1 };
                for column in (0..columns).step_by(S::F32_LANES) {
                    let sums = product(simd, &left, &transposed[column..], columns, head_width);
                    for (row, sum) in rows.chunks_exact_mut(columns).zip(sums) {
                        store(simd, &mut row[column..], sum);
                    }
                }
            }
            softmax_down_columns(simd, &*attention.exp, &mut scores[..keys * columns], columns)?;

            // output = scoresᵀ · values
            for (tile, rows) in output.chunks_mut(TILE_ROWS * width).enumerate() {
                let left = Left { values: &scores[tile * TILE_ROWS..], row: 1, step: columns };
                for column in (head..head + head_width).step_by(S::F32_LANES) {
                    let sums =
                        product(simd, &left, &keys_values[width + column..], 2 * width, keys);
                    for (row, sum) in rows.chunks_exact_mut(width).zip(sums) {
                        store(simd, &mut row[column..head + head_width], sum);
                    }
                }
            }
        }
        Ok(())
    }
}

/// [`TILE_ROWS`] rows of a product's left operand, with the strides between rows and along one.
struct Left<'a> {
    values: &'a [f32],
    row: usize,
    step: usize,
}

/// Multiplies `left` by one SIMD vector's worth of columns of `right`, over `depth` steps.
#[inline(always)]
fn product<S: Simd>(
    simd: S,
    left: &Left,
    right: &[f32],
    right_step: usize,
    depth: usize,
) -> [S::f32s; TILE_ROWS] {
    assert!(depth > 0);
    assert!((TILE_ROWS - 1) * left.row + (depth - 1) * left.step < left.values.len());
    assert!((depth - 1) * right_step + S::F32_LANES <= right.len());

    let mut sums = [simd.splat_f32s(0.0); TILE_ROWS];
    for step in 0..depth {
        // SAFETY: the assertions above cover the last step and the last row.
        let vector =
            unsafe { right.as_ptr().add(step * right_step).cast::<S::f32s>().read_unaligned() };
        for (row, sum) in sums.iter_mut().enumerate() {
            // SAFETY: as above.
            let scalar = unsafe { *left.values.as_ptr().add(row * left.row + step * left.step) };
            *sum = simd.mul_add_e_f32s(simd.splat_f32s(scalar), vector, *sum);
        }
    }
    sums
}

/// Writes as many lanes as fit.
#[inline(always)]
fn store<S: Simd>(simd: S, target: &mut [f32], vector: S::f32s) {
    match S::as_mut_simd_f32s(target) {
        ([whole, ..], _) => *whole = vector,
        (_, part) => simd.partial_store_f32s(part, vector),
    }
}

#[inline(always)]
fn softmax_down_columns<S: Simd>(
    simd: S,
    exp: &dyn ElementWise<f32>,
    scores: &mut [f32],
    columns: usize,
) -> anyhow::Result<()> {
    let stride = columns / S::F32_LANES;
    let vectors = S::as_mut_simd_f32s(scores).0;
    for column in 0..stride {
        let mut highest = vectors[column];
        for row in vectors.chunks_exact(stride) {
            highest = simd.max_f32s(highest, row[column]);
        }
        for row in vectors.chunks_exact_mut(stride) {
            // Lower scores would give subnormal weights, which are slow and count for nothing.
            row[column] =
                simd.max_f32s(simd.splat_f32s(-60.0), simd.sub_f32s(row[column], highest));
        }
    }
    exp.run(scores)?;

    let vectors = S::as_mut_simd_f32s(scores).0;
    for column in 0..stride {
        let mut total = simd.splat_f32s(0.0);
        for row in vectors.chunks_exact(stride) {
            total = simd.add_f32s(total, row[column]);
        }
        let share = simd.div_f32s(simd.splat_f32s(1.0), total);
        for row in vectors.chunks_exact_mut(stride) {
            row[column] = simd.mul_f32s(row[column], share);
        }
    }
    Ok(())
}
