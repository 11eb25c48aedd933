//! The forward pass of a BERT-like encoder, on tract's kernels.
//!
//! A batch is its sequences end to end, one row a piece, with no padding. Every step treats each
//! row, or each sequence, on its own, which is why a vector cannot depend on its batch. The last
//! layer computes only the rows that are averaged.

mod activation;
#[cfg(target_arch = "x86_64")]
mod amx;
mod attention;
mod buffer;
mod linear;
mod norm;
mod weights;

use std::{cell::RefCell, ops::Range};

use anyhow::ensure;
use rayon::prelude::*;

pub use self::{
    activation::Activation,
    weights::{Dense, Embeddings, Layer, Matrix, Norm, Weights},
};
use self::{
    activation::Activator,
    attention::Attention,
    buffer::Buffer,
    linear::{Linear, Scratch, TractBf16, TractFp32},
};
use super::{Fault, Network, Precision, Sequence, load::CutModel};

impl Weights {
    /// Packs the weights for the best kernels that this CPU has at that precision.
    pub(super) fn prepare(&self, precision: Precision) -> Result<CutModel, Fault> {
        self.check().map_err(Fault::Weights)?;
        let has_bf16 = TractBf16::is_available();
        match precision {
            Precision::Bf16 if !has_bf16 => Err(Fault::NoBf16("this CPU lacks AVX512-BF16")),
            Precision::Fp32 => self.pack::<TractFp32>(),
            Precision::Auto if !has_bf16 => self.pack::<TractFp32>(),
            #[cfg(target_arch = "x86_64")]
            _ if amx::Amx::suits(self) => self.pack::<amx::Amx>(),
            _ => self.pack::<TractBf16>(),
        }
    }

    fn pack<L: Linear>(&self) -> Result<CutModel, Fault> {
        let Embeddings { words, positions, first_position, .. } = &self.embeddings;
        Ok(CutModel {
            network: Box::new(Transformer::<L>::new(self).map_err(Fault::Inference)?),
            precision: L::PRECISION,
            dimensions: self.width(),
            vocabulary: words.rows,
            longest: positions.rows - first_position,
        })
    }
}

struct Transformer<L> {
    width: usize,
    embeddings: Embeddings,
    layers: Vec<PackedLayer<L>>,
    attention: Attention,
    activator: Activator,
}

struct PackedLayer<L> {
    query: L,
    key_value: L,
    mix: L,
    attention_norm: Norm,
    up: L,
    down: L,
    output_norm: Norm,
}

/// A thread's buffers. Keeping them between batches saves faulting their pages in each time.
#[derive(Default)]
struct Workspace {
    states: Buffer<f32>,
    queries: Buffer<f32>,
    keys_values: Buffer<f32>,
    attended: Buffer<f32>,
    update: Buffer<f32>,
    scratch: Scratch,
}

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

impl<L: Linear> Network for Transformer<L> {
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

impl<L: Linear> Transformer<L> {
    fn new(weights: &Weights) -> anyhow::Result<Self> {
        let pack = |layer: &Layer| {
            Ok(PackedLayer {
                query: L::new(&layer.query)?,
                key_value: L::new(&layer.key.stacked(&layer.value))?,
                mix: L::new(&layer.mix)?,
                attention_norm: layer.attention_norm.clone(),
                up: L::new(&layer.up)?,
                down: L::new(&layer.down)?,
                output_norm: layer.output_norm.clone(),
            })
        };
        Ok(Self {
            width: weights.width(),
            embeddings: weights.embeddings.clone(),
            layers: weights.layers.par_iter().map(pack).collect::<anyhow::Result<_>>()?,
            attention: Attention::new(weights.width(), weights.heads)?,
            activator: Activator::new(weights.activation)?,
        })
    }

    fn embed(&self, batch: &[Sequence], states: &mut Buffer<f32>) -> anyhow::Result<()> {
        let Embeddings { words, positions, first_position, types, norm } = &self.embeddings;
        let pieces: usize = batch.iter().map(|sequence| sequence.ids.len()).sum();
        let rows = states.sized(pieces * self.width).chunks_exact_mut(self.width);
        let placed = batch.iter().flat_map(|sequence| sequence.ids.iter().zip(*first_position..));
        for (row, (&id, position)) in rows.zip(placed) {
            let id = id as usize;
            ensure!(id < words.rows && position < positions.rows, "a piece has no embedding");
            row.copy_from_slice(words.row(id));
            if let Some(types) = types {
                norm::add(row, types.row(0));
            }
            norm.of_sum(row, positions.row(position));
        }
        Ok(())
    }

    /// Replaces the states with the layer's output: all rows, or in the last layer the focus.
    fn apply(
        &self,
        layer: &PackedLayer<L>,
        batch: &[Sequence],
        is_last: bool,
        workspace: &mut Workspace,
    ) -> anyhow::Result<()> {
        let Workspace { states, queries, keys_values, attended, update, scratch } = workspace;
        let width = self.width;

        let keys_values = keys_values.sized(2 * (states.len() + attention::SPARE_ROWS * width));
        layer.key_value.apply(states, &mut keys_values[..2 * states.len()], scratch)?;
        if is_last {
            self.keep_focus(batch, states);
        }
        let queries = queries.sized(states.len());
        layer.query.apply(states, queries, scratch)?;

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
                scratch,
            )?;
            (key_row, query_row) = (key_row + keys, rows.end);
        }

        let update = update.sized(states.len());
        layer.mix.apply(attended, update, scratch)?;
        layer.attention_norm.of_sum(states, update);
        L::feed_forward(&layer.up, &self.activator, &layer.down, states, update, scratch)?;
        layer.output_norm.of_sum(states, update);
        Ok(())
    }

    /// Drops every row outside its sequence's focus.
    fn keep_focus(&self, batch: &[Sequence], states: &mut Buffer<f32>) {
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
