//! A BERT-like encoder's weights, whatever file they came from.

use std::ops::Range;

use anyhow::ensure;

use super::{activation::Activation, matrix::Matrix};

/// `output = weight · input + bias`. The weight has a row for each output.
pub struct Dense {
    pub weight: Matrix,
    pub bias: Vec<f32>,
}

impl Dense {
    pub fn loaded(&self) -> Self {
        Self { weight: self.weight.loaded(), bias: self.bias.clone() }
    }

    /// One product that gives this one's outputs, then the other's.
    pub fn stacked(&self, other: &Self) -> Self {
        let values = [self.weight.values(), other.weight.values()].concat();
        let weight = Matrix::from_rows(self.weight.columns, values);
        Self { weight, bias: [&self.bias[..], &other.bias].concat() }
    }

    /// The product that gives only these outputs.
    pub fn for_outputs(&self, outputs: Range<usize>) -> Self {
        let columns = self.weight.columns;
        let values = self.weight.values()[outputs.start * columns..outputs.end * columns].to_vec();
        let weight = Matrix::from_rows(columns, values);
        Self { weight, bias: self.bias[outputs].to_vec() }
    }

    /// What these inputs add to the outputs. The bias goes with the first input.
    pub fn for_inputs(&self, inputs: Range<usize>) -> Self {
        let (rows, values) = (self.weight.rows, self.weight.values());
        let parts: Vec<_> =
            values.chunks(self.weight.columns).map(|row| &row[inputs.clone()]).collect();
        let weight = Matrix::from_rows(inputs.len(), parts.concat());
        Self { weight, bias: if inputs.start == 0 { self.bias.clone() } else { vec![0.0; rows] } }
    }

    fn maps(&self, inputs: usize, outputs: usize) -> bool {
        (self.weight.columns, self.weight.rows, self.bias.len()) == (inputs, outputs, outputs)
    }
}

/// Layer normalisation.
#[derive(Clone)]
pub struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    fn spans(&self, width: usize) -> bool {
        self.scale.len() == width && self.shift.len() == width
    }
}

#[derive(Clone)]
pub struct Embeddings {
    pub words: Matrix,
    pub positions: Matrix,
    /// The first piece's row in `positions`.
    pub first_position: usize,
    /// Segment embeddings. Every piece is of the first segment.
    pub types: Option<Matrix>,
    pub norm: Norm,
}

pub struct Layer {
    pub query: Dense,
    pub key: Dense,
    pub value: Dense,
    /// Combines the attention heads.
    pub mix: Dense,
    pub attention_norm: Norm,
    pub up: Dense,
    pub down: Dense,
    pub output_norm: Norm,
}

pub struct Weights {
    pub embeddings: Embeddings,
    pub layers: Vec<Layer>,
    pub heads: usize,
    pub activation: Activation,
}

impl Weights {
    pub fn width(&self) -> usize {
        self.embeddings.words.columns
    }

    /// Checks every shape once, so that the forward pass can rely on them.
    pub fn check(&self) -> anyhow::Result<()> {
        let width = self.width();
        let Embeddings { positions, first_position, types, norm, .. } = &self.embeddings;
        ensure!(
            types.iter().chain([positions]).all(|table| table.columns == width)
                && norm.spans(width),
            "the embedding tables differ in width"
        );
        ensure!(*first_position < positions.rows, "the position table is too short");
        ensure!(
            width.is_multiple_of(self.heads),
            "{} attention heads do not divide {width} dimensions",
            self.heads
        );
        for (number, layer) in (1..).zip(&self.layers) {
            let inner = layer.up.weight.rows;
            let attention = [&layer.query, &layer.key, &layer.value, &layer.mix];
            ensure!(
                attention.iter().all(|dense| dense.maps(width, width))
                    && layer.up.maps(width, inner)
                    && layer.down.maps(inner, width)
                    && layer.attention_norm.spans(width)
                    && layer.output_norm.spans(width),
                "layer {number} has tensors that do not fit {width} dimensions"
            );
        }
        Ok(())
    }
}
