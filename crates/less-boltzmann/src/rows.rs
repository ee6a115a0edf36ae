//! The matrix type that the kernels read.

use std::cmp::Ordering;
use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use crate::Error;
use crate::check::{self, LARGEST};

/// Features, one option a row: made from an [`Array2`], or [`sparse`](Self::sparse).
#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    values: Vec<f64>,
    /// The column of each value if the matrix is sparse, and otherwise those of one row.
    columns: Vec<usize>,
    /// If it is sparse, where each row starts and then the number of values.
    starts: Option<Vec<usize>>,
    width: usize,
    largest: f64,
}

impl From<Array2<f64>> for Rows {
    fn from(matrix: Array2<f64>) -> Self {
        let (rows, width) = matrix.dim();
        let values = if matrix.is_standard_layout() {
            // A sliced array still owns the elements that were cut off.
            let (mut values, offset) = matrix.into_raw_vec_and_offset();
            values.drain(..offset.unwrap_or(0));
            values.truncate(rows * width);
            values
        } else {
            matrix.iter().copied().collect()
        };
        Self::dense(values, width)
    }
}

impl Rows {
    /// Each row lists its columns in ascending order, with their values, and the rest are 0. With
    /// dummies for many levels, time and memory then follow the values listed and not the `width`.
    pub fn sparse<Row: IntoIterator<Item = (usize, f64)>>(
        width: usize,
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let (mut entries, mut starts) = ((Vec::new(), Vec::new()), vec![0]);
        for row in rows {
            entries.extend(row);
            starts.push(entries.0.len());
        }
        Self { columns: entries.0, values: entries.1, starts: Some(starts), width, largest: 0.0 }
    }

    fn dense(values: Vec<f64>, width: usize) -> Self {
        Self { values, columns: (0..width).collect(), starts: None, width, largest: 0.0 }
    }

    pub(crate) fn from_nested(what: &'static str, rows: &[Vec<f64>]) -> Result<Self, Error> {
        check::at_least("rows", 1, rows.len())?;
        let width = rows[0].len();
        rows.iter().try_for_each(|row| check::length("values in each row", width, row.len()))?;
        Self::dense(rows.concat(), width).checked(what)
    }

    /// It then has a row and a column, and no value that could overflow.
    pub(crate) fn checked(self, what: &'static str) -> Result<Self, Error> {
        check::at_least("features", 1, self.width)?;
        check::at_least("rows", 1, self.len())?;
        for row in (0..self.len()).take_while(|_| self.is_sparse()) {
            let mut columns = self.listed(row).0.iter().rev();
            columns.try_fold(self.width, |next, &k| check::index("column", k, next).map(|()| k))?;
        }
        // The high bits order magnitudes with NaN last, and unlike floats are scanned in vectors.
        let high = |value: &f64| (value.abs().to_bits() >> 32) as i32;
        let parts = self.values.par_chunks(1 << 16);
        let highest = parts.filter_map(|part| part.iter().map(high).max()).max();
        let largest = f64::from_bits((highest.unwrap_or(0) as u64) << 32 | 0xffff_ffff);
        let is_fine = |value: f64| value.abs() <= LARGEST;
        for row in (0..self.len()).take_while(|_| !is_fine(largest)) {
            if let Some((column, value)) = self.entries(row).find(|entry| !is_fine(entry.1)) {
                return Err(Error::Entry { what, row, column, value });
            }
        }
        Ok(Self { largest, ..self })
    }

    /// No magnitude is above this.
    pub(crate) fn largest(&self) -> f64 {
        self.largest
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.as_ref().map_or(self.values.len() / self.width, |starts| starts.len() - 1)
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        self.starts.is_some()
    }

    /// Of a dense matrix, as is [`Self::slice`].
    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        self.slice(row..row + 1)
    }

    #[inline]
    pub(crate) fn slice(&self, rows: Range<usize>) -> &[f64] {
        debug_assert!(!self.is_sparse());
        &self.values[rows.start * self.width..rows.end * self.width]
    }

    #[inline]
    fn listed(&self, row: usize) -> (&[usize], &[f64]) {
        let Some(starts) = &self.starts else { return (&self.columns, self.row(row)) };
        let places = starts[row]..starts[row + 1];
        (&self.columns[places.clone()], &self.values[places])
    }

    /// The columns that a row lists, with their values.
    #[inline]
    pub(crate) fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (columns, values) = self.listed(row);
        columns.iter().copied().zip(values.iter().copied())
    }

    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        let (columns, values) = self.listed(row);
        let place = if self.is_sparse() { columns.binary_search(&column) } else { Ok(column) };
        place.map_or(0.0, |place| values[place])
    }

    /// The columns that any of these rows lists, in order.
    pub(crate) fn columns_of(&self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        if !self.is_sparse() {
            return self.columns.clone();
        }
        let mut columns: Vec<usize> = rows.flat_map(|row| self.listed(row).0).copied().collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Each column that either row lists, with both its values.
    #[inline]
    pub(crate) fn side_by_side(
        &self,
        a: usize,
        b: usize,
    ) -> impl Iterator<Item = (usize, [f64; 2])> {
        let (rows, mut places) = ([self.listed(a), self.listed(b)], [0; 2]);
        std::iter::from_fn(move || {
            let next = |side: usize| rows[side].0.get(places[side]).copied().unwrap_or(usize::MAX);
            let columns = [next(0), next(1)];
            let column = Some(columns[0].min(columns[1])).filter(|&k| k != usize::MAX)?;
            let mut values = [0.0; 2];
            for side in (0..2).filter(|&side| columns[side] == column) {
                values[side] = rows[side].1[places[side]];
                places[side] += 1;
            }
            Some((column, values))
        })
    }

    /// Lexicographic order, in which -0 equals 0 and rounding errors are ignored.
    pub(crate) fn compare(&self, a: usize, b: usize) -> Ordering {
        let mut orders =
            self.side_by_side(a, b).filter_map(|(_, [a, b])| rounded(a).partial_cmp(&rounded(b)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// In units of `scales`, of which a 0 leaves its column out.
    pub(crate) fn squared_distance(&self, a: usize, b: usize, scales: &[f64]) -> f64 {
        let gaps = self.side_by_side(a, b).filter(|&(k, _)| scales[k] > 0.0);
        gaps.map(|(k, [a, b])| ((a - b) / scales[k]).powi(2)).sum()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let selected = if self.is_sparse() {
            Self::sparse(self.width, rows.iter().map(|&row| self.entries(row)))
        } else {
            let mut values = Vec::with_capacity(rows.len() * self.width);
            rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
            Self::dense(values, self.width)
        };
        Self { largest: self.largest, ..selected }
    }

    pub(crate) fn to_nested(&self) -> Vec<Vec<f64>> {
        self.values.chunks(self.width).map(<[f64]>::to_vec).collect()
    }
}

/// About eleven digits, since a computed feature of a copy may differ in the last few. Large values
/// keep them all: they are often times or codes, in which every digit counts.
fn rounded(value: f64) -> f64 {
    const DROPPED: u64 = (1 << 16) - 1;
    const LARGE: f64 = (1 << 24) as f64;
    if value.abs() < LARGE {
        f64::from_bits((value.to_bits() + DROPPED / 2) & !DROPPED)
    } else {
        value
    }
}
