//! Solving with a positive definite matrix, or finding the columns that keep it from being one.

use nalgebra::DMatrix;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis};

/// A larger matrix is split in two, so that most of the work is in matrix products.
const BLOCK: usize = 64;
/// Stands in for a pivot that is not positive, so that its column can be found.
const NO_PIVOT: f64 = 1e-200;

/// The factor of a symmetric matrix after scaling it to a unit diagonal, so units do not matter.
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// The inverse of the lower factor, with the scales put back.
    root: Array2<f64>,
}

impl Cholesky {
    /// # Errors
    /// With a set of dependent columns, once those before a column leave no more than the share
    /// `tolerance` of it unexplained.
    pub fn new(matrix: &Array2<f64>, tolerance: f64) -> Result<Self, Vec<usize>> {
        let scales = matrix.diag().mapv(|entry| entry.sqrt().recip());
        let mut root = matrix * &scales;
        root.outer_iter_mut().zip(&scales).for_each(|(mut row, &scale)| row *= scale);
        invert_factor(root.view_mut(), tolerance.max(NO_PIVOT).sqrt()).map_err(|slopes| {
            (0..slopes.len()).filter(|&k| slopes[k].abs() > 1e-4).collect::<Vec<_>>()
        })?;
        Ok(Self { root: root * scales })
    }

    /// The vector that the matrix takes to `right`.
    pub fn solve(&self, right: ArrayView1<f64>) -> Array1<f64> {
        self.correlate(self.root.dot(&right).view())
    }

    /// Turns independent standard normals into a draw whose covariance is the matrix's inverse.
    pub(crate) fn correlate(&self, normals: ArrayView1<f64>) -> Array1<f64> {
        let mut draw = Array1::zeros(normals.len());
        self.root
            .outer_iter()
            .zip(normals)
            .for_each(|(row, &normal)| draw.scaled_add(normal, &row));
        draw
    }

    /// Its transpose times itself is the inverse of the matrix.
    pub(crate) fn root(&self) -> &Array2<f64> {
        &self.root
    }

    /// The inverse of the matrix.
    pub fn inverse(&self) -> Array2<f64> {
        symmetric_product(self.root.t(), self.root.view(), true)
    }
}

/// `bread × meat × bread`, of symmetric matrices. Where few names met, most of the meat is zero.
pub(crate) fn sandwich(bread: &Array2<f64>, meat: &Array2<f64>) -> Array2<f64> {
    let listed = || meat.indexed_iter().filter(|&(_, &entry)| entry != 0.0);
    if 8 * meat.iter().filter(|&&entry| entry != 0.0).count() > meat.len() {
        return symmetric_product(bread.view(), meat.dot(bread).view(), false);
    }
    let mut half = Array2::zeros(meat.dim());
    listed().for_each(|((i, j), &entry)| half.row_mut(i).scaled_add(entry, &bread.row(j)));
    symmetric_product(bread.view(), half.view(), false)
}

/// A product that is known to be symmetric, so that half of it is enough. `is_upper` says that
/// `left` is zero below its diagonal.
fn symmetric_product(left: ArrayView2<f64>, right: ArrayView2<f64>, is_upper: bool) -> Array2<f64> {
    let size = left.nrows();
    let mut product = Array2::zeros((size, size));
    for start in (0..size).step_by(2 * BLOCK) {
        let (end, skipped) = (size.min(start + 2 * BLOCK), if is_upper { start } else { 0 });
        let rows = left.slice_axis(Axis(0), (start..end).into()).split_at(Axis(1), skipped).1;
        let band = rows.dot(&right.split_at(Axis(0), skipped).1.split_at(Axis(1), end).0);
        for ((i, j), &entry) in band.indexed_iter() {
            (product[[start + i, j]], product[[j, start + i]]) = (entry, entry);
        }
    }
    product
}

/// Replaces a matrix by the inverse of its lower factor. At the first pivot of at most `least`, it
/// fails with the combination of the columns up to there that comes to nothing.
fn invert_factor(mut matrix: ArrayViewMut2<f64>, least: f64) -> Result<(), Array1<f64>> {
    let size = matrix.nrows();
    if size <= BLOCK {
        let block = DMatrix::from_fn(size, size, |i, j| matrix[[i, j]]);
        let factor = nalgebra::Cholesky::new_with_substitute(block, NO_PIVOT);
        let lower = factor.ok_or(Array1::default(0))?.unpack();
        let mut inverse = DMatrix::identity(size, size);
        lower.solve_lower_triangular_unchecked_mut(&mut inverse);
        if let Some(last) = (0..size).find(|&k| lower[(k, k)] <= least) {
            return Err((0..=last).map(|k| inverse[(last, k)] * lower[(last, last)]).collect());
        }
        matrix.indexed_iter_mut().for_each(|(at, entry)| *entry = inverse[at]);
        return Ok(());
    }
    let half = size / 2;
    let (upper, lower) = matrix.split_at(Axis(0), half);
    let (mut first, mut above) = upper.split_at(Axis(1), half);
    let (mut below, mut second) = lower.split_at(Axis(1), half);
    invert_factor(first.view_mut(), least)?;
    let across = below.dot(&first.t());
    general_mat_mul(-1.0, &across, &across.t(), 1.0, &mut second);
    let slopes = across.dot(&first);
    invert_factor(second.view_mut(), least).map_err(|tail| {
        let head = -tail.dot(&slopes.view().split_at(Axis(0), tail.len()).0);
        head.into_iter().chain(tail).collect::<Array1<f64>>()
    })?;
    general_mat_mul(-1.0, &second, &slopes, 0.0, &mut below);
    above.fill(0.0);
    Ok(())
}
