//! Reusable memory that starts on a cache line.

use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

/// A slice whose wide loads never straddle two cache lines.
#[derive(Default)]
pub struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
    length: usize,
}

impl<T: Copy + Default> Buffer<T> {
    /// Sets the length. Shrinking keeps the leading values; after growing, all are arbitrary.
    pub fn sized(&mut self, length: usize) -> &mut [T] {
        if self.start + length > self.storage.len() {
            let slack = CACHE_LINE / size_of::<T>();
            self.storage = vec![T::default(); length + slack];
            self.start = self.storage.as_ptr().align_offset(CACHE_LINE).min(slack);
        }
        self.length = length;
        self
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.length]
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.length]
    }
}
