//! The feed-forward block's non-linearity.

use std::f32::consts::FRAC_1_SQRT_2;

use pulp::{Arch, Simd, WithSimd};
use tract_onnx::tract_core::tract_linalg::{Func, element_wise::ElementWise};

/// Values taken at a time, so that every pass over them stays in the L1 cache.
const CHUNK: usize = 1024;

/// The numbers enter the weights' hash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    Gelu = 0,
    /// GELU with tanh in place of the error function.
    TanhGelu = 1,
    Relu = 2,
}

/// An activation with the kernel that computes it.
pub enum Activator {
    Gelu { erf: Box<dyn ElementWise<f32>> },
    TanhGelu(Box<dyn ElementWise<f32>>),
    Relu,
}

impl Activator {
    pub fn new(activation: Activation) -> anyhow::Result<Self> {
        Ok(match activation {
            Activation::Gelu => Self::Gelu { erf: Func::Erf.ew_f32()? },
            Activation::TanhGelu => Self::TanhGelu(Func::Gelu.ew_f32()?),
            Activation::Relu => Self::Relu,
        })
    }

    pub fn apply(&self, values: &mut [f32]) -> anyhow::Result<()> {
        match self {
            Self::Gelu { erf } => Arch::new().dispatch(Gelu { erf: erf.as_ref(), values }),
            Self::TanhGelu(kernel) => kernel.run(values),
            Self::Relu => {
                values.iter_mut().for_each(|value| *value = value.max(0.0));
                Ok(())
            }
        }
    }
}

/// `x/2 · (1 + erf(x/√2))`.
struct Gelu<'a> {
    erf: &'a dyn ElementWise<f32>,
    values: &'a mut [f32],
}

#[repr(align(64))]
struct Chunk([f32; CHUNK]);

impl WithSimd for Gelu<'_> {
    type Output = anyhow::Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let mut erfs = Chunk([0.0; CHUNK]);
        for values in self.values.chunks_mut(CHUNK) {
            let erfs = &mut erfs.0[..values.len()];
            let (values, tail) = S::as_mut_simd_f32s(values);

            let (scaled, scaled_tail) = S::as_mut_simd_f32s(erfs);
            for (scaled, &x) in scaled.iter_mut().zip(&*values) {
                *scaled = simd.mul_f32s(x, simd.splat_f32s(FRAC_1_SQRT_2));
            }
            for (scaled, x) in scaled_tail.iter_mut().zip(&*tail) {
                *scaled = x * FRAC_1_SQRT_2;
            }
            self.erf.run(erfs)?;

            // No fused multiply-add: the tail must round as the rest does.
            let (erfs, erf_tail) = S::as_simd_f32s(erfs);
            for (x, &erf) in values.iter_mut().zip(erfs) {
                let half = simd.mul_f32s(*x, simd.splat_f32s(0.5));
                *x = simd.mul_f32s(half, simd.add_f32s(erf, simd.splat_f32s(1.0)));
            }
            for (x, erf) in tail.iter_mut().zip(erf_tail) {
                *x = *x * 0.5 * (erf + 1.0);
            }
        }
        Ok(())
    }
}
