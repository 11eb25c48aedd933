//! Makes weights ready to run. bf16 is used only after it has matched fp32 on this CPU and model.

use anyhow::ensure;

use super::{
    arithmetic::{Arithmetic, has_bf16},
    forward::{Transformer, relative_distance},
    weights::Weights,
};
use crate::encoder::{
    error::Fault,
    network::{CutModel, Network, Sequence},
    settings::Precision,
};

/// The largest distance from fp32's vector, as a share of its length: a cosine above 0.999.
const TOLERANCE: f32 = 0.044;
/// Together these fill several tiles of every kernel, and part of one more.
const TRIAL_LENGTHS: [usize; 3] = [35, 19, 7];

impl Weights {
    pub fn prepare(&self, precision: Precision) -> Result<CutModel, Fault> {
        self.check().map_err(Fault::Weights)?;
        let transformer = match precision {
            Precision::Auto if has_bf16() => self.verified_or_fp32(Arithmetic::Bf16),
            Precision::Auto | Precision::Fp32 => self.in_fp32(),
            Precision::Bf16 if has_bf16() => self.verified(Arithmetic::Bf16),
            Precision::Bf16 => Err(Fault::NoBf16("this CPU lacks AVX512-BF16".into())),
            Precision::EmulatedBf16 => self.verified(Arithmetic::EmulatedBf16),
        }?;
        Ok(CutModel {
            precision: transformer.kernel.arithmetic.into(),
            network: Box::new(transformer),
            dimensions: self.width(),
            vocabulary: self.embeddings.words.rows,
            longest: self.longest(),
        })
    }

    fn longest(&self) -> usize {
        self.embeddings.positions.rows - self.embeddings.first_position
    }

    fn in_fp32(&self) -> Result<Transformer, Fault> {
        Transformer::new(self, Arithmetic::Fp32).map_err(Fault::Inference)
    }

    fn verified_or_fp32(&self, arithmetic: Arithmetic) -> Result<Transformer, Fault> {
        match self.verified(arithmetic) {
            Err(Fault::NoBf16(cause)) => {
                tracing::warn!("encoding in fp32, which is slower than bf16: {cause}");
                self.in_fp32()
            }
            outcome => outcome,
        }
    }

    fn verified(&self, arithmetic: Arithmetic) -> Result<Transformer, Fault> {
        let trial = self.trial();
        let expected = self.in_fp32()?.run(&trial).map_err(Fault::Inference)?;
        if expected.iter().flatten().any(|value| !value.is_finite()) {
            return Err(Fault::NotFinite);
        }
        let attempt = || {
            let transformer = Transformer::new(self, arithmetic)?;
            for (found, expected) in transformer.run(&trial)?.iter().zip(&expected) {
                let distance = relative_distance(found, expected);
                ensure!(
                    distance <= TOLERANCE,
                    "it moves this model's vectors by {:.0}% of their length",
                    100.0 * distance
                );
            }
            Ok(transformer)
        };
        attempt().map_err(|cause| Fault::NoBf16(format!("{cause:#}")))
    }

    /// Pieces from all over the vocabulary, each sequence with one of them as its word.
    fn trial(&self) -> [Sequence; 3] {
        TRIAL_LENGTHS.map(|length| {
            let length = length.min(self.longest());
            let id = |index: usize| (self.embeddings.words.rows * index / (length + 1)) as u32;
            Sequence { ids: (1..=length).map(id).collect(), focus: length / 2..length / 2 + 1 }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{Activation, Dense, Embeddings, Layer, Matrix, Norm},
        *,
    };

    const WIDTH: usize = 8;

    /// One layer, whose last product has `offset` added to every weight. Normalisation takes that
    /// away again in fp32, but bf16 has by then rounded off what set the weights apart.
    fn weights(offset: f32) -> Weights {
        let matrix = |rows: usize, offset: f32| {
            let values = (0..rows * WIDTH).map(|index| offset + ((index * index) as f32).sin());
            Matrix::new(&[rows, WIDTH], values.collect()).unwrap()
        };
        let dense = |offset| Dense { weight: matrix(WIDTH, offset), bias: vec![0.0; WIDTH] };
        let norm = || Norm { scale: vec![1.0; WIDTH], shift: vec![0.0; WIDTH], epsilon: 1e-12 };
        let [query, key, value, mix, up, down] = [0.0, 0.0, 0.0, 0.0, 0.0, offset].map(dense);
        let (attention_norm, output_norm) = (norm(), norm());
        let (words, positions) = (matrix(50, 0.0), matrix(40, 0.0));
        Weights {
            embeddings: Embeddings {
                words,
                positions,
                first_position: 0,
                types: None,
                norm: norm(),
            },
            layers: vec![Layer { query, key, value, mix, attention_norm, up, down, output_norm }],
            heads: 2,
            activation: Activation::Gelu,
        }
    }

    #[test]
    fn a_fast_path_is_kept_only_if_it_matches_fp32() {
        let chosen = |offset| weights(offset).verified_or_fp32(Arithmetic::EmulatedBf16).unwrap();
        assert_eq!(chosen(0.0).kernel.arithmetic, Arithmetic::EmulatedBf16);
        assert_eq!(chosen(1000.0).kernel.arithmetic, Arithmetic::Fp32);
    }

    #[test]
    fn a_fast_path_that_was_asked_for_is_refused_if_it_does_not_match() {
        let fault = weights(1000.0).prepare(Precision::EmulatedBf16).err().unwrap().to_string();
        assert!(fault.contains("moves this model's vectors") && fault.contains("fp32"), "{fault}");
    }
}
