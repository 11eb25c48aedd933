//! A matrix of weights, which may wait in its file until it is needed.

use std::{borrow::Cow, sync::Arc};

use anyhow::{bail, ensure};

use crate::encoder::mapped::MappedValues;

/// A row-major matrix with no empty side. Clones share its values.
#[derive(Clone)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    values: Values,
}

#[derive(Clone)]
enum Values {
    Loaded(Arc<Vec<f32>>),
    Mapped(MappedValues),
}

impl Matrix {
    pub fn new(shape: &[usize], values: Vec<f32>) -> anyhow::Result<Self> {
        Self::checked(shape, values.len(), Values::Loaded(values.into()))
    }

    pub fn mapped(shape: &[usize], values: MappedValues) -> anyhow::Result<Self> {
        Self::checked(shape, values.count(), Values::Mapped(values))
    }

    /// A matrix made of whole rows of one that was checked.
    pub(super) fn from_rows(columns: usize, values: Vec<f32>) -> Self {
        Self { rows: values.len() / columns, columns, values: Values::Loaded(values.into()) }
    }

    /// The same matrix, in memory.
    pub fn loaded(&self) -> Self {
        match &self.values {
            Values::Loaded(_) => self.clone(),
            Values::Mapped(values) => Self::from_rows(self.columns, values.load()),
        }
    }

    /// Reads the file each time, unless the matrix is [`loaded`](Self::loaded).
    pub(super) fn values(&self) -> Cow<'_, [f32]> {
        match &self.values {
            Values::Loaded(values) => Cow::Borrowed(values),
            Values::Mapped(values) => Cow::Owned(values.load()),
        }
    }

    pub(super) fn copy_row(&self, index: usize, row: &mut [f32]) {
        let first = index * self.columns;
        match &self.values {
            Values::Loaded(values) => row.copy_from_slice(&values[first..][..self.columns]),
            Values::Mapped(values) => values.copy(first, row),
        }
    }

    fn checked(shape: &[usize], count: usize, values: Values) -> anyhow::Result<Self> {
        let &[rows, columns] = shape else { bail!("its shape is {shape:?}, not a matrix's") };
        ensure!(count > 0 && count == rows * columns, "it has no values");
        Ok(Self { rows, columns, values })
    }
}
