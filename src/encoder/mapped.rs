//! Weights files, read without holding the whole of one in memory.

use std::{fs::File, ops::Range, path::Path, sync::Arc};

use half::{bf16, f16};
use memmap2::{Mmap, UncheckedAdvice};

use super::error::Fault;

/// How much of a file a scan holds in memory. Every type of value divides it.
const CHUNK_BYTES: usize = 8 << 20;

pub struct MappedFile(Mmap);

impl MappedFile {
    pub(super) fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path).map_err(|cause| Fault::unreadable(path, cause))?;
        // SAFETY: the file must not be rewritten while it is mapped. A map outlives loading only
        // for a file in the hub's cache, where none is ever written twice.
        let bytes = unsafe { Mmap::map(&file) }.map_err(|cause| Fault::unreadable(path, cause))?;
        if bytes.starts_with(b"version https://git-lfs") {
            let what = format!("the content of {}", path.display());
            return Err(Fault::Missing {
                what,
                fix: "it is a Git LFS pointer, so run `git lfs pull`",
            });
        }
        Ok(Self(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        self.scan(0..self.0.len(), |chunk| _ = hasher.update(chunk));
    }

    /// Reads a range once, and gives each part's pages back to the system.
    fn scan(&self, range: Range<usize>, mut read: impl FnMut(&[u8])) {
        for (start, chunk) in
            range.clone().step_by(CHUNK_BYTES).zip(self.0[range].chunks(CHUNK_BYTES))
        {
            read(chunk);
            // SAFETY: the map is shared and read-only, so a dropped page comes back from the file
            // with the same bytes. If the advice is refused, the pages merely stay.
            let _ = unsafe {
                self.0.unchecked_advise_range(UncheckedAdvice::DontNeed, start, chunk.len())
            };
        }
    }
}

/// How a file stores a number.
#[derive(Clone, Copy)]
pub enum Float {
    F32,
    F16,
    Bf16,
}

impl Float {
    fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    fn decode(self, bytes: &[u8], out: &mut [f32]) {
        fn each<const N: usize>(bytes: &[u8], out: &mut [f32], convert: impl Fn([u8; N]) -> f32) {
            out.iter_mut().zip(bytes.as_chunks().0).for_each(|(to, &from)| *to = convert(from));
        }
        match self {
            Self::F32 => each(bytes, out, f32::from_le_bytes),
            Self::F16 => each(bytes, out, |bytes| f16::from_le_bytes(bytes).to_f32()),
            Self::Bf16 => each(bytes, out, |bytes| bf16::from_le_bytes(bytes).to_f32()),
        }
    }
}

/// A tensor's values, still in their file.
#[derive(Clone)]
pub struct MappedValues {
    pub file: Arc<MappedFile>,
    pub bytes: Range<usize>,
    pub float: Float,
}

impl MappedValues {
    pub fn count(&self) -> usize {
        self.bytes.len() / self.float.bytes()
    }

    pub fn load(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.count()];
        let mut done = 0;
        self.file.scan(self.bytes.clone(), |chunk| {
            self.float.decode(chunk, &mut values[done..]);
            done += chunk.len() / self.float.bytes();
        });
        values
    }

    /// Fills `out` with the values from index `first` on.
    pub fn copy(&self, first: usize, out: &mut [f32]) {
        let start = self.bytes.start + first * self.float.bytes();
        self.float.decode(&self.file.bytes()[start..self.bytes.end], out);
    }
}
