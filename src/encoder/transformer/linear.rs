//! Dense layers on tract's matrix kernels.

use anyhow::ensure;
use half::{bf16, vec::HalfFloatVecExt};
use tract_onnx::tract_core::{
    internal::{DatumType, TensorView, TensorViewMut},
    prelude::Tensor,
    tract_linalg::{
        BinOp,
        mmm::{AsInputValue, FusedSpec, MMMInputFormat, MMMInputValue},
    },
};

use super::{
    arithmetic::{Arithmetic, Kernel},
    weights::Dense,
};

/// A dense layer, packed for a kernel.
pub struct Linear {
    weight: Box<dyn MMMInputValue>,
    bias: Tensor,
}

/// A layer's input, a row for each piece, packed for a kernel.
pub struct Input(Box<dyn MMMInputValue>);

impl Linear {
    pub fn outputs(&self) -> usize {
        self.weight.mn()
    }
}

impl Kernel {
    pub fn linear(&self, Dense { weight, bias }: &Dense) -> anyhow::Result<Linear> {
        ensure!(bias.len() == weight.rows, "a layer's bias has the wrong size");
        Ok(Linear {
            weight: pack(self.formats()[0], self.arithmetic, &weight.values(), weight.columns)?,
            bias: Tensor::from_shape(&[bias.len()], bias)?,
        })
    }

    pub fn input(&self, rows: &[f32], width: usize) -> anyhow::Result<Input> {
        pack(self.formats()[1], self.arithmetic, rows, width).map(Input)
    }

    /// `output = linear(input)`.
    pub fn apply(&self, linear: &Linear, input: &Input, output: &mut [f32]) -> anyhow::Result<()> {
        self.run(linear, input, output, false)
    }

    /// `output += linear(input)`.
    pub fn add(&self, linear: &Linear, input: &Input, output: &mut [f32]) -> anyhow::Result<()> {
        self.run(linear, input, output, true)
    }

    fn run(
        &self,
        Linear { weight, bias }: &Linear,
        Input(input): &Input,
        output: &mut [f32],
        adds: bool,
    ) -> anyhow::Result<()> {
        let (rows, outputs) = (input.mn(), weight.mn());
        let [weight_format, input_format] = self.formats();
        ensure!(
            weight.format().dyn_eq(weight_format)
                && input.format().dyn_eq(input_format)
                && input.k() == weight.k()
                && output.len() == rows * outputs,
            "a layer's operands do not fit its kernel"
        );
        let (shape, strides) = ([rows, outputs], [outputs as isize, 1]);
        let bytes = bytemuck::cast_slice_mut(output);
        let mut output = TensorViewMut::from_pod_bytes(DatumType::F32, bytes, &shape, &strides)?;
        // SAFETY: both operands are in this kernel's formats and of one depth, the bias has
        // `outputs` values, and the store covers exactly `rows` by `outputs`.
        unsafe {
            let store = self.routine.c_view(Some(1), Some(0)).wrap(&mut output);
            let mut steps = vec![
                FusedSpec::AddMatMul {
                    a: AsInputValue::Borrowed(&**weight),
                    b: AsInputValue::Borrowed(&**input),
                    packing: self.packing,
                },
                FusedSpec::BinPerRow(bias.view(), BinOp::Add),
            ];
            steps.extend(adds.then_some(FusedSpec::AddUnicast(store)));
            steps.push(FusedSpec::Store(store));
            self.routine.run(outputs, rows, &steps)
        }
    }
}

/// Packs rows of `width` values as one operand of a kernel.
fn pack(
    format: &dyn MMMInputFormat,
    arithmetic: Arithmetic,
    values: &[f32],
    width: usize,
) -> anyhow::Result<Box<dyn MMMInputValue>> {
    let (shape, strides) = ([values.len() / width, width], [width as isize, 1]);
    let pack_as = |datum_type, bytes: &[u8]| {
        let view = TensorView::from_pod_bytes(datum_type, bytes, &shape, &strides)?;
        format.prepare_one_view(&view, 1, 0)
    };
    if format.precursor().as_dt() == Some(DatumType::BF16) {
        pack_as(DatumType::BF16, bytemuck::cast_slice(&Vec::<bf16>::from_f32_slice(values)))
    } else if arithmetic == Arithmetic::EmulatedBf16 {
        let rounded: Vec<f32> = values.iter().map(|&x| bf16::from_f32(x).to_f32()).collect();
        pack_as(DatumType::F32, bytemuck::cast_slice(&rounded))
    } else {
        pack_as(DatumType::F32, bytemuck::cast_slice(values))
    }
}

#[cfg(test)]
mod tests {
    use tract_onnx::tract_core::tract_linalg::{MmmDispatch, pack::PackedHalfPairs};

    use super::{super::Matrix, *};

    /// bf16 steps by 1/128 from 1, so these round to 1, to 1 (a tie, to even) and to 1 + 1/128.
    const UNROUNDED: [f32; 3] = [1.003, 1.0 + 1.0 / 256.0, 1.005];

    #[test]
    fn emulation_rounds_weights_and_inputs_but_not_the_bias_or_the_sum() {
        let weight = Matrix::new(&[1, 3], UNROUNDED.to_vec()).unwrap();
        let kernel = Arithmetic::EmulatedBf16.kernel(MmmDispatch::native(), &[3]).unwrap();
        let linear = kernel.linear(&Dense { weight, bias: vec![1.003] }).unwrap();
        let mut output = [0.0];
        kernel.apply(&linear, &kernel.input(&UNROUNDED, 3).unwrap(), &mut output).unwrap();
        // 1 + 1 + 1.0078125² + 1.003
        assert!((output[0] - 4.018_686).abs() < 1e-6, "{output:?}");
    }

    /// Packing is portable, although the kernel that reads it is not.
    #[test]
    fn the_bf16_kernel_gets_the_values_that_emulation_rounds_to() {
        let rows = [UNROUNDED, [-2.0, 0.0, 257.0]];
        let packed = pack(&PackedHalfPairs::bf16(6), Arithmetic::Bf16, rows.as_flattened(), 3);
        let (packed, mut found) = (packed.unwrap(), [[0.0; 3]; 2]);
        for (index, row) in found.iter_mut().enumerate() {
            packed.extract_at_mn_f32(index, row).unwrap();
        }
        assert_eq!(found, [[1.0, 1.0, 1.007_812_5], [-2.0, 0.0, 256.0]]);
    }
}
