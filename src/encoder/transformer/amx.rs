//! Dense layers in bf16 on Intel's Advanced Matrix Extensions.
//!
//! tract's AMX kernel keeps one 16×16 sum, so each multiplication waits for the one before and
//! loads two tiles. This one keeps four sums, and loads one tile for each multiplication.
//!
//! Everything is cut into blocks of 32×32 values, each stored in one piece. A block of outputs is
//! therefore also a block of the next layer's inputs, and the feed-forward block never writes its
//! wide inner rows out in fp32.

use std::arch::{
    asm,
    x86_64::{__m512bh, _mm512_cvtne2ps_pbh, _mm512_loadu_ps},
};

use anyhow::ensure;
use tract_onnx::tract_core::tract_linalg::isa::{self, Isa};

use super::{
    Activator, Buffer, Dense, Weights,
    linear::{Linear, Scratch},
};

/// A block's side: two tiles of sums, or one tile's depth.
const SIDE: usize = 32;
const BLOCK: usize = SIDE * SIDE;

/// Only [`Linear::new`] makes one, after checking the CPU. The unsafe code below rests on that.
pub struct Amx {
    inputs: usize,
    outputs: usize,
    /// Blocks by output, then by input. Each is two tiles of 16 input pairs by 16 outputs.
    weight: Buffer<u16>,
    bias: Vec<f32>,
}

#[repr(align(64))]
struct Sums([f32; BLOCK]);

impl Amx {
    pub fn suits(weights: &Weights) -> bool {
        let inner_widths = weights.layers.iter().map(|layer| layer.up.weight.rows);
        is_available() && inner_widths.chain([weights.width()]).all(|n| n.is_multiple_of(SIDE))
    }

    /// Rounds rows of inputs to bf16, in blocks by row and then by input.
    fn pack(&self, input: &[f32], packed: &mut [u16]) {
        let bands = packed.chunks_exact_mut(SIDE * self.inputs);
        for (rows, band) in input.chunks(SIDE * self.inputs).zip(bands) {
            if rows.len() < band.len() {
                band.fill(0);
            }
            for (index, row) in rows.chunks_exact(self.inputs).enumerate() {
                // SAFETY: `self` exists, so the CPU has AVX512-BF16.
                unsafe { round(row, &mut band[index * SIDE..], BLOCK) };
            }
        }
    }

    /// Calls `emit(band, column, sums)` for each block of outputs, counted in blocks.
    fn multiply(
        &self,
        packed: &[u16],
        mut emit: impl FnMut(usize, usize, &mut Sums) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let band_length = SIDE * self.inputs;
        let bands = packed.len() / band_length;
        let mut sums = Sums([0.0; BLOCK]);
        // SAFETY: `self` exists, so the CPU has AMX and the kernel lets this process use it.
        let tiles = unsafe { Tiles::configure() };
        let panels = self.weight.chunks_exact(band_length).zip(self.bias.as_chunks().0);
        for (column, (panel, bias)) in panels.enumerate() {
            for (band, input) in packed.chunks_exact(band_length).enumerate() {
                // The weights come from memory. Each band fetches its share of the next panel.
                let ahead = panel.as_ptr().wrapping_add(band_length + band_length * band / bands);
                tiles.product(input, panel, bias, ahead, &mut sums);
                emit(band, column, &mut sums)?;
            }
        }
        Ok(())
    }

    fn multiply_into(&self, packed: &[u16], output: &mut [f32]) -> anyhow::Result<()> {
        self.multiply(packed, |band, column, sums| {
            let rows = output[band * SIDE * self.outputs..].chunks_exact_mut(self.outputs);
            for (row, sums) in rows.zip(sums.0.as_chunks::<SIDE>().0) {
                row.as_chunks_mut().0[column] = *sums;
            }
            Ok(())
        })
    }

    fn padded_rows(&self, input: &[f32]) -> usize {
        (input.len() / self.inputs).next_multiple_of(SIDE)
    }
}

impl Linear for Amx {
    const PRECISION: &'static str = "bf16";

    fn new(dense: &Dense) -> anyhow::Result<Self> {
        let (inputs, outputs) = (dense.weight.columns, dense.weight.rows);
        ensure!(is_available(), "this CPU lacks AMX");
        ensure!(inputs.is_multiple_of(SIDE) && outputs.is_multiple_of(SIDE), "ragged AMX blocks");
        let mut amx = Self { inputs, outputs, weight: Buffer::default(), bias: dense.bias.clone() };

        // Packed as inputs are, a tile is outputs by input pairs. AMX wants it transposed.
        let mut weight = Buffer::default();
        amx.pack(&dense.weight.values, weight.sized(inputs * outputs));
        for tile in bytemuck::cast_slice_mut::<u16, [[[u16; 2]; 16]; 16]>(&mut weight) {
            let by_output = *tile;
            *tile = std::array::from_fn(|pair| by_output.map(|output| output[pair]));
        }
        amx.weight = weight;
        Ok(amx)
    }

    fn apply(
        &self,
        input: &[f32],
        output: &mut [f32],
        scratch: &mut Scratch,
    ) -> anyhow::Result<()> {
        let packed = scratch.halves.sized(self.padded_rows(input) * self.inputs);
        self.pack(input, packed);
        self.multiply_into(packed, output)
    }

    fn feed_forward(
        up: &Self,
        activator: &Activator,
        down: &Self,
        input: &[f32],
        output: &mut [f32],
        scratch: &mut Scratch,
    ) -> anyhow::Result<()> {
        let rows = up.padded_rows(input);
        let halves = scratch.halves.sized(rows * (up.inputs + up.outputs));
        let (packed, inner) = halves.split_at_mut(rows * up.inputs);
        up.pack(input, packed);
        up.multiply(packed, |band, column, sums| {
            activator.apply(&mut sums.0)?;
            let block = &mut inner[band * SIDE * up.outputs + column * BLOCK..][..BLOCK];
            // SAFETY: `up` exists, so the CPU has AVX512-BF16.
            unsafe { round(&sums.0, block, SIDE) };
            Ok(())
        })?;
        down.multiply_into(inner, output)
    }
}

/// tract's probe also asks Linux for permission to use the tiles.
fn is_available() -> bool {
    isa::native().has(Isa::X86_64AmxBf16) && is_x86_feature_detected!("avx512bf16")
}

/// Rounds each run of [`SIDE`] values to bf16, and writes the runs `stride` apart.
#[target_feature(enable = "avx512f,avx512bf16")]
fn round(values: &[f32], rounded: &mut [u16], stride: usize) {
    for (index, run) in values.as_chunks::<SIDE>().0.iter().enumerate() {
        let target = &mut rounded[index * stride..][..SIDE];
        // SAFETY: the run has two vectors of 16 values, and the target has room for 32.
        unsafe {
            let (low, high) = (_mm512_loadu_ps(run.as_ptr()), _mm512_loadu_ps(run[16..].as_ptr()));
            target.as_mut_ptr().cast::<__m512bh>().write_unaligned(_mm512_cvtne2ps_pbh(high, low));
        }
    }
}

/// Proof that this thread's eight tiles are each 16 rows of 64 bytes.
struct Tiles(());

/// The operand of `ldtilecfg`.
#[repr(C, align(64))]
struct TileConfig {
    palette: u8,
    reserved: [u8; 15],
    row_bytes: [[u16; 8]; 2],
    rows: [[u8; 8]; 2],
}

impl Tiles {
    /// # Safety
    ///
    /// [`is_available`] must hold, and no other code on this thread may use the tiles until the
    /// result is dropped.
    unsafe fn configure() -> Self {
        static CONFIG: TileConfig = TileConfig {
            palette: 1,
            reserved: [0; 15],
            row_bytes: [[64; 8], [0; 8]],
            rows: [[16; 8], [0; 8]],
        };
        // SAFETY: the configuration is valid for palette 1; the caller vouches for the rest.
        unsafe { asm!("ldtilecfg [{}]", in(reg) &CONFIG, options(nostack, readonly)) };
        Self(())
    }

    /// `sums = input · weight + bias`, for one band of inputs and one panel of weights.
    /// Memory from `ahead` on is prefetched, and need not be valid.
    #[inline]
    fn product(
        &self,
        input: &[u16],
        weight: &[u16],
        bias: &[f32; SIDE],
        ahead: *const u16,
        sums: &mut Sums,
    ) {
        assert!(input.len() == weight.len() && input.len() >= BLOCK);
        // SAFETY: the tiles are configured. The loop reads whole blocks of `input` and `weight`,
        // no more than they hold. The other accesses cover exactly `bias` and `sums`.
        unsafe {
            asm!(
                // With a stride of zero, every row starts as the bias.
                "tileloadd tmm0, [{bias} + {zero}]",
                "tileloadd tmm1, [{bias} + {zero} + 64]",
                "tileloadd tmm2, [{bias} + {zero}]",
                "tileloadd tmm3, [{bias} + {zero} + 64]",
                "2:",
                "tileloaddt1 tmm4, [{input} + {line}]",
                "tileloadd tmm6, [{weight} + {line}]",
                "tdpbf16ps tmm0, tmm4, tmm6",
                "tileloadd tmm7, [{weight} + {line} + 1024]",
                "tdpbf16ps tmm1, tmm4, tmm7",
                "tileloaddt1 tmm5, [{input} + {line} + 1024]",
                "tdpbf16ps tmm2, tmm5, tmm6",
                "tdpbf16ps tmm3, tmm5, tmm7",
                "prefetcht1 [{ahead}]",
                "prefetcht1 [{ahead} + 64]",
                "prefetcht1 [{ahead} + 128]",
                "prefetcht1 [{ahead} + 192]",
                "add {ahead}, 256",
                "add {input}, 2048",
                "add {weight}, 2048",
                "dec {blocks}",
                "jnz 2b",
                "tilestored [{sums} + {line} * 2], tmm0",
                "tilestored [{sums} + {line} * 2 + 64], tmm1",
                "tilestored [{sums} + {line} * 2 + 2048], tmm2",
                "tilestored [{sums} + {line} * 2 + 2112], tmm3",
                input = inout(reg) input.as_ptr() => _,
                weight = inout(reg) weight.as_ptr() => _,
                ahead = inout(reg) ahead => _,
                blocks = inout(reg) input.len() / BLOCK => _,
                bias = in(reg) bias.as_ptr(),
                sums = in(reg) sums.0.as_mut_ptr(),
                line = in(reg) 64_usize,
                zero = in(reg) 0_usize,
                out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                options(nostack),
            );
        }
    }
}

impl Drop for Tiles {
    /// Released tiles spare the kernel 8 KiB of state at each context switch.
    fn drop(&mut self) {
        // SAFETY: the tiles were configured, so the CPU has AMX.
        unsafe { asm!("tilerelease", options(nostack, nomem)) };
    }
}
