//! Dense layers on tract's matrix kernels.

use anyhow::{Context, ensure};
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use tract_onnx::tract_core::{
    internal::{DatumType, TensorView, TensorViewMut, tvec},
    prelude::Tensor,
    tract_linalg::{
        BinOp, MmmDispatch,
        isa::{self, Isa},
        mmm::{AsInputValue, FusedSpec, MMMInputFormat, MMMInputValue, MatMatMul, Query},
    },
};

use super::{Activator, Buffer, Dense};

/// The batch size that kernels are chosen for. It is fixed, because two kernels may round
/// differently, and a vector must not depend on its batch.
const TYPICAL_ROWS: usize = 240;

/// Room for intermediate results. Nothing in it outlives a call.
#[derive(Default)]
pub struct Scratch {
    pub floats: Buffer<f32>,
    pub halves: Buffer<u16>,
}

/// A dense layer, packed for one kind of kernel. Inputs and outputs have a row for each piece.
pub trait Linear: Sized + Send + Sync + 'static {
    const PRECISION: &'static str;

    fn new(dense: &Dense) -> anyhow::Result<Self>;

    fn apply(&self, input: &[f32], output: &mut [f32], scratch: &mut Scratch)
    -> anyhow::Result<()>;

    /// `output = down(activator(up(input)))`.
    fn feed_forward(
        up: &Self,
        activator: &Activator,
        down: &Self,
        input: &[f32],
        output: &mut [f32],
        scratch: &mut Scratch,
    ) -> anyhow::Result<()>;
}

pub type TractFp32 = Tract<false>;
pub type TractBf16 = Tract<true>;

pub struct Tract<const BF16: bool> {
    kernel: Box<dyn MatMatMul>,
    packing: usize,
    weight: Box<dyn MMMInputValue>,
    bias: Tensor,
}

impl TractBf16 {
    pub fn is_available() -> bool {
        isa::native().has(Isa::X86_64Avx512Bf16)
            && MmmDispatch::native().pick(&Self::query(768, 768)).is_some()
    }
}

impl<const BF16: bool> Tract<BF16> {
    const OPERAND: DatumType = if BF16 { DatumType::BF16 } else { DatumType::F32 };

    fn query(inputs: usize, outputs: usize) -> Query {
        Query {
            weight: Self::OPERAND.into(),
            activation: Self::OPERAND,
            accumulators: tvec!(DatumType::F32),
            store: Some(DatumType::F32),
            allow_extractor: false,
            m: Some(outputs),
            k: Some(inputs),
            n: Some(TYPICAL_ROWS),
        }
    }

    /// Packs rows of `width` values as one operand of the kernel.
    fn pack(
        format: &dyn MMMInputFormat,
        values: &[f32],
        width: usize,
        halves: &mut Buffer<u16>,
    ) -> anyhow::Result<Box<dyn MMMInputValue>> {
        let bytes: &[u8] = if BF16 {
            let halves = halves.sized(values.len());
            halves.reinterpret_cast_mut::<half::bf16>().convert_from_f32_slice(values);
            bytemuck::cast_slice(halves)
        } else {
            bytemuck::cast_slice(values)
        };
        let (shape, strides) = ([values.len() / width, width], [width as isize, 1]);
        let view = TensorView::from_pod_bytes(Self::OPERAND, bytes, &shape, &strides)?;
        format.prepare_one_view(&view, 1, 0)
    }

    fn multiply(
        &self,
        input: &[f32],
        output: &mut [f32],
        halves: &mut Buffer<u16>,
    ) -> anyhow::Result<()> {
        let (inputs, outputs) = (self.weight.k(), self.weight.mn());
        let rows = input.len() / inputs;
        ensure!(output.len() == rows * outputs, "a layer's output has the wrong size");
        let packed = Self::pack(&*self.kernel.packings()[self.packing].1, input, inputs, halves)?;

        let (shape, strides) = ([rows, outputs], [outputs as isize, 1]);
        let bytes = bytemuck::cast_slice_mut(output);
        let mut output = TensorViewMut::from_pod_bytes(DatumType::F32, bytes, &shape, &strides)?;
        // SAFETY: both operands were packed by this kernel's formats over the same `inputs`, the
        // bias has `outputs` values, and the store covers exactly `rows` by `outputs`.
        unsafe {
            let steps = [
                FusedSpec::AddMatMul {
                    a: AsInputValue::Borrowed(&*self.weight),
                    b: AsInputValue::Borrowed(&*packed),
                    packing: self.packing,
                },
                FusedSpec::BinPerRow(self.bias.view(), BinOp::Add),
                FusedSpec::Store(self.kernel.c_view(Some(1), Some(0)).wrap(&mut output)),
            ];
            self.kernel.run(outputs, rows, &steps)
        }
    }
}

impl<const BF16: bool> Linear for Tract<BF16> {
    const PRECISION: &'static str = if BF16 { "bf16" } else { "fp32" };

    fn new(Dense { weight, bias }: &Dense) -> anyhow::Result<Self> {
        let (kernel, packing, _) = MmmDispatch::native()
            .pick(&Self::query(weight.columns, weight.rows))
            .context("tract has no matrix kernel for this CPU")?;
        let format = &*kernel.packings()[packing].0;
        let weight = Self::pack(format, &weight.values, weight.columns, &mut Buffer::default())?;
        Ok(Self { kernel, packing, weight, bias: Tensor::from_shape(&[bias.len()], bias)? })
    }

    fn apply(
        &self,
        input: &[f32],
        output: &mut [f32],
        scratch: &mut Scratch,
    ) -> anyhow::Result<()> {
        self.multiply(input, output, &mut scratch.halves)
    }

    fn feed_forward(
        up: &Self,
        activator: &Activator,
        down: &Self,
        input: &[f32],
        output: &mut [f32],
        Scratch { floats, halves }: &mut Scratch,
    ) -> anyhow::Result<()> {
        let inner = floats.sized(input.len() / up.weight.k() * up.weight.mn());
        up.multiply(input, inner, halves)?;
        activator.apply(inner)?;
        down.multiply(inner, output, halves)
    }
}
