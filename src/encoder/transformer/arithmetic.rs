//! The number formats of the matrix products, and tract's kernel for each.

use tract_onnx::tract_core::{
    internal::{DatumType, tvec},
    tract_linalg::{
        MmmDispatch,
        mmm::{MMMInputFormat, MatMatMul, Query},
    },
};

/// The batch size that kernels are chosen for. It is fixed, because two kernels may round
/// differently, and a vector must not depend on its batch.
const TYPICAL_ROWS: usize = 240;
/// tract never picks its AMX kernel unasked, because that takes fp32 operands and rounds them.
const AMX_KERNEL: &str = "avx512amx_mmm_f32_16x16";
const AMX_BF16_PACKING: usize = 1;
/// The AMX kernel reads this many inputs at a time, and only the weights are padded to suit it.
const AMX_DEPTH: usize = 32;
const AVX512_BF16_KERNEL: &str = "avx512bf16_mmm_f32_32x6";
const AVX512_BF16_PACKING: usize = 1;

/// What weights and inputs are multiplied as. Products are always summed in fp32.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Arithmetic {
    Fp32,
    Bf16,
    /// Operands rounded to bf16, on the fp32 kernel. The products are exact, as they are in bf16.
    EmulatedBf16,
}

pub struct Kernel {
    pub arithmetic: Arithmetic,
    pub routine: Box<dyn MatMatMul>,
    pub packing: usize,
}

impl Kernel {
    /// The layouts of the weights and of the inputs.
    pub fn formats(&self) -> [&dyn MMMInputFormat; 2] {
        let (weights, inputs) = &self.routine.packings()[self.packing];
        [&**weights, &**inputs]
    }
}

/// Whether this CPU can multiply in bf16.
pub fn has_bf16() -> bool {
    Arithmetic::Bf16.kernel(MmmDispatch::native(), &[1]).is_some()
}

impl Arithmetic {
    /// One kernel for all the layers of a model, whose inputs have these widths.
    pub fn kernel(self, cpu: &MmmDispatch, widths: &[usize]) -> Option<Kernel> {
        if self == Self::Bf16 {
            let named = |name: &str, packing| {
                let routine = cpu.runnable().iter().find(|routine| routine.name() == name)?;
                Some(Kernel { arithmetic: self, routine: routine.clone(), packing })
            };
            return named(AMX_KERNEL, AMX_BF16_PACKING)
                .filter(|_| widths.iter().all(|width| width.is_multiple_of(AMX_DEPTH)))
                .or_else(|| named(AVX512_BF16_KERNEL, AVX512_BF16_PACKING));
        }
        let (routine, packing, _) = cpu.pick(&Query {
            weight: DatumType::F32.into(),
            activation: DatumType::F32,
            accumulators: tvec!(DatumType::F32),
            store: Some(DatumType::F32),
            allow_extractor: false,
            m: widths.first().copied(),
            k: widths.first().copied(),
            n: Some(TYPICAL_ROWS),
        })?;
        Some(Kernel { arithmetic: self, routine, packing })
    }
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use tract_onnx::tract_core::tract_linalg::isa::{Arch, Isa, IsaSet};

    use super::*;

    /// The layouts that the kernel would read, on a CPU with AVX-512 and these extensions.
    fn layouts(arithmetic: Arithmetic, extensions: &[Isa], inputs: usize) -> Option<String> {
        let base = [Isa::X86_64Avx, Isa::X86_64Avx2, Isa::X86_64Fma, Isa::X86_64Avx512f];
        let all = base.iter().chain(extensions).copied();
        let cpu = MmmDispatch::for_isa(all.fold(IsaSet::of_arch(Arch::X86_64), IsaSet::with));
        let kernel = arithmetic.kernel(&cpu, &[768, inputs])?;
        Some(kernel.formats().map(ToString::to_string).join(" "))
    }

    #[test]
    fn bf16_takes_the_best_kernel_that_the_cpu_and_the_layer_allow() {
        let both = [Isa::X86_64Avx512Bf16, Isa::X86_64AmxBf16];
        let pairs = Some("Bf16Pairs[32] Bf16Pairs[6]".to_owned());
        assert_eq!(layouts(Arithmetic::Bf16, &[], 768), None);
        assert_eq!(layouts(Arithmetic::Bf16, &both[..1], 768), pairs);
        assert_eq!(layouts(Arithmetic::Bf16, &both, 768).unwrap(), "AmxBf16A[16] Bf16K2[16]");
        assert_eq!(layouts(Arithmetic::Bf16, &both, 312), pairs);
    }

    #[test]
    fn fp32_stays_fp32_on_a_cpu_with_bf16() {
        let found = layouts(Arithmetic::Fp32, &[Isa::X86_64Avx512Bf16, Isa::X86_64AmxBf16], 768);
        assert_eq!(found.unwrap().matches("PackedF32").count(), 2);
    }
}
