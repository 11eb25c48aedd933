//! Packs the weights for a kernel, and runs batches through the layers.

use std::{cell::RefCell, ops::Range};

use anyhow::{Context, ensure};
use rayon::prelude::*;
use tract_onnx::tract_core::tract_linalg::MmmDispatch;

use super::{
    activation::Activator,
    arithmetic::{Arithmetic, Kernel},
    attention::{self, Attention},
    buffer::Buffer,
    linear::Linear,
    matrix::Matrix,
    norm,
    weights::{Dense, Embeddings, Layer, Norm, Weights},
};
use crate::encoder::network::{Network, Sequence};

/// The feed-forward block runs on this many of its inner values at a time, which then stay in the
/// L2 cache between its two products.
const SLICE_WIDTH: usize = 384;

pub struct Transformer {
    pub kernel: Kernel,
    width: usize,
    embeddings: Embeddings,
    layers: Vec<PackedLayer>,
    attention: Attention,
    activator: Activator,
}

struct PackedLayer {
    query: Linear,
    key_value: Linear,
    mix: Linear,
    attention_norm: Norm,
    /// The products into and out of each slice of the inner values.
    feed_forward: Vec<[Linear; 2]>,
    output_norm: Norm,
}

/// A thread's buffers. Keeping them between batches saves faulting their pages in each time.
#[derive(Default)]
struct Workspace {
    states: Buffer,
    queries: Buffer,
    keys_values: Buffer,
    attended: Buffer,
    inner: Buffer,
}

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

impl Network for Transformer {
    fn run(&self, batch: &[Sequence]) -> anyhow::Result<Vec<Vec<f32>>> {
        // Nothing below calls rayon, so no stolen task can borrow the workspace a second time.
        WORKSPACE.with_borrow_mut(|workspace| {
            self.embed(batch, &mut workspace.states)?;
            for (number, layer) in (1..).zip(&self.layers) {
                self.apply(layer, batch, number == self.layers.len(), workspace)?;
            }
            let mut rows = workspace.states.chunks_exact(self.width);
            let pool = |sequence: &Sequence| mean(rows.by_ref().take(sequence.focus.len()));
            Ok(batch.iter().map(pool).collect())
        })
    }
}

impl Transformer {
    pub fn new(weights: &Weights, arithmetic: Arithmetic) -> anyhow::Result<Self> {
        let mut widths = vec![weights.width()];
        widths.extend(weights.layers.iter().map(|layer| layer.up.weight.rows));
        let kernel = arithmetic
            .kernel(MmmDispatch::native(), &widths)
            .context("tract has no matrix kernel for this CPU")?;
        let linear = |dense: &Dense| kernel.linear(dense);
        let pack = |layer: &Layer| {
            let inner_width = layer.up.weight.rows;
            let (up, down) = (layer.up.loaded(), layer.down.loaded());
            let slices = (0..inner_width).step_by(SLICE_WIDTH).map(|start| {
                let slice = start..inner_width.min(start + SLICE_WIDTH);
                Ok([linear(&up.for_outputs(slice.clone()))?, linear(&down.for_inputs(slice))?])
            });
            Ok(PackedLayer {
                query: linear(&layer.query)?,
                key_value: linear(&layer.key.stacked(&layer.value))?,
                mix: linear(&layer.mix)?,
                attention_norm: layer.attention_norm.clone(),
                feed_forward: slices.collect::<anyhow::Result<_>>()?,
                output_norm: layer.output_norm.clone(),
            })
        };
        Ok(Self {
            width: weights.width(),
            embeddings: weights.embeddings.clone(),
            layers: weights.layers.par_iter().map(pack).collect::<anyhow::Result<_>>()?,
            attention: Attention::new(weights.width(), weights.heads)?,
            activator: Activator::new(weights.activation)?,
            kernel,
        })
    }

    fn embed(&self, batch: &[Sequence], states: &mut Buffer) -> anyhow::Result<()> {
        let Embeddings { words, positions, first_position, types, norm } = &self.embeddings;
        let pieces: usize = batch.iter().map(|sequence| sequence.ids.len()).sum();
        let rows = states.sized(pieces * self.width).chunks_exact_mut(self.width);
        let placed = batch.iter().flat_map(|sequence| sequence.ids.iter().zip(*first_position..));
        let (position_rows, type_rows) = (positions.values(), types.as_ref().map(Matrix::values));
        for (row, (&id, position)) in rows.zip(placed) {
            let id = id as usize;
            ensure!(id < words.rows && position < positions.rows, "a piece has no embedding");
            words.copy_row(id, row);
            if let Some(type_rows) = &type_rows {
                norm::add(row, &type_rows[..self.width]);
            }
            norm::add(row, &position_rows[position * self.width..][..self.width]);
            norm.apply(row);
        }
        Ok(())
    }

    /// Replaces the states with the layer's output: all rows, or in the last layer the focus.
    fn apply(
        &self,
        layer: &PackedLayer,
        batch: &[Sequence],
        is_last: bool,
        workspace: &mut Workspace,
    ) -> anyhow::Result<()> {
        let Workspace { states, queries, keys_values, attended, inner } = workspace;
        let (kernel, width) = (&self.kernel, self.width);

        let keys_values = keys_values.sized(2 * (states.len() + attention::SPARE_ROWS * width));
        let mut input = kernel.input(states, width)?;
        kernel.apply(&layer.key_value, &input, &mut keys_values[..2 * states.len()])?;
        if is_last {
            self.keep_focus(batch, states);
            input = kernel.input(states, width)?;
        }
        let queries = queries.sized(states.len());
        kernel.apply(&layer.query, &input, queries)?;

        let attended = attended.sized(states.len());
        let (mut key_row, mut query_row) = (0, 0);
        for sequence in batch {
            let keys = sequence.ids.len();
            let rows = query_row..query_row + if is_last { sequence.focus.len() } else { keys };
            self.attention.apply(
                &queries[self.values(&rows)],
                &keys_values[key_row * 2 * width..],
                keys,
                &mut attended[self.values(&rows)],
                inner,
            )?;
            (key_row, query_row) = (key_row + keys, rows.end);
        }

        kernel.add(&layer.mix, &kernel.input(attended, width)?, states)?;
        layer.attention_norm.apply(states);

        let input = kernel.input(states, width)?;
        for [up, down] in &layer.feed_forward {
            let inner = inner.sized(states.len() / width * up.outputs());
            kernel.apply(up, &input, inner)?;
            self.activator.apply(inner)?;
            kernel.add(down, &kernel.input(inner, up.outputs())?, states)?;
        }
        layer.output_norm.apply(states);
        Ok(())
    }

    /// Drops every row outside its sequence's focus.
    fn keep_focus(&self, batch: &[Sequence], states: &mut Buffer) {
        let (mut first_row, mut kept) = (0, 0);
        for Sequence { ids, focus } in batch {
            let rows = first_row + focus.start..first_row + focus.end;
            states.copy_within(self.values(&rows), kept * self.width);
            first_row += ids.len();
            kept += focus.len();
        }
        states.sized(kept * self.width);
    }

    fn values(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.width..rows.end * self.width
    }
}

/// The mean of rows of equal length.
pub fn mean<'a>(mut rows: impl ExactSizeIterator<Item = &'a [f32]>) -> Vec<f32> {
    let count = rows.len() as f32;
    let mut sum = rows.next().unwrap_or_default().to_vec();
    rows.for_each(|row| norm::add(&mut sum, row));
    sum.iter_mut().for_each(|value| *value /= count);
    sum
}

/// How far `found` is from `expected`, as a share of the latter's length.
pub fn relative_distance(found: &[f32], expected: &[f32]) -> f32 {
    let error: f32 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let length: f32 = expected.iter().map(|value| value.powi(2)).sum();
    (error / length).sqrt()
}
