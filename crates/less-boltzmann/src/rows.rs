//! The matrix type that the kernels read.

use ndarray::Array2;
use rayon::prelude::*;

use crate::Error;
use crate::check::{self, LARGEST};

/// A checked, row-major matrix with at least one row and one column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Rows {
    values: Vec<f64>,
    width: usize,
    largest: f64,
}

impl Rows {
    pub(crate) fn new(what: &'static str, matrix: Array2<f64>) -> Result<Self, Error> {
        let (rows, width) = matrix.dim();
        check::at_least("rows", 1, rows)?;
        check::at_least("features", 1, width)?;
        let values = if matrix.is_standard_layout() {
            // A sliced array still owns the elements that were cut off.
            let (mut values, offset) = matrix.into_raw_vec_and_offset();
            values.drain(..offset.unwrap_or(0));
            values.truncate(rows * width);
            values
        } else {
            matrix.iter().copied().collect()
        };
        Self::checked(what, values, width)
    }

    pub(crate) fn from_nested(what: &'static str, rows: &[Vec<f64>]) -> Result<Self, Error> {
        check::at_least("rows", 1, rows.len())?;
        let width = rows[0].len();
        check::at_least("features", 1, width)?;
        rows.iter().try_for_each(|row| check::length("values in each row", width, row.len()))?;
        Self::checked(what, rows.concat(), width)
    }

    fn checked(what: &'static str, values: Vec<f64>, width: usize) -> Result<Self, Error> {
        // The high bits order magnitudes with NaN last, and unlike floats are scanned in vectors.
        let high = |value: &f64| (value.abs().to_bits() >> 32) as i32;
        let highest = values.par_chunks(1 << 16).filter_map(|part| part.iter().map(high).max());
        let largest = f64::from_bits((highest.max().unwrap_or(0) as u64) << 32 | 0xffff_ffff);
        let is_fine = |value: &f64| value.abs() <= LARGEST;
        if !is_fine(&largest)
            && let Some(at) = values.iter().position(|value| !is_fine(value))
        {
            return Err(Error::Entry {
                what,
                row: at / width,
                column: at % width,
                value: values[at],
            });
        }
        Ok(Self { values, width, largest })
    }

    /// No magnitude is above this.
    pub(crate) fn largest(&self) -> f64 {
        self.largest
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    #[inline]
    pub(crate) fn slice(&self, rows: std::ops::Range<usize>) -> &[f64] {
        &self.values[rows.start * self.width..rows.end * self.width]
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Self { values, ..*self }
    }

    pub(crate) fn to_nested(&self) -> Vec<Vec<f64>> {
        self.values.chunks(self.width).map(<[f64]>::to_vec).collect()
    }
}
