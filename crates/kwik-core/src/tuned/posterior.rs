//! A sparse Gaussian process that takes one label at a time, in time quadratic in its inducing points.
//!
//! It is Bayesian linear regression on the features `1`, `x` and `L^-1 k(x)`, where `k(x)` is the
//! covariance with the inducing points and `L L'` their own. The part of a label's variance that
//! those cannot express counts as noise (Snelson and Ghahramani's FITC).

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};

use super::TunedKernel;
use super::covariance::{Covariance, kernel};
use crate::vector::{Triangle, dot, subtract};

/// Inducing points are stored in blocks of this many, axis by axis, for vector instructions.
const LANES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Posterior {
    covariance: Covariance,
    signal: f64,
    noise: f64,
    /// Each input's precision, or 0 if it is too small to matter.
    precisions: Vec<f64>,
    /// The inputs with a precision, and its square root.
    axes: Vec<(usize, f64)>,
    /// The inducing points along `axes`, scaled.
    blocks: Vec<[f64; LANES]>,
    inducing_factor: Triangle,
    capacity: usize,
    /// A point becomes an inducing point if more than this of its variance is unexpressed.
    resolution: f64,
    /// The upper triangular `R`, each row from its diagonal on. `R' R` is the weights' precision.
    information: Vec<Vec<f64>>,
    /// `R` times the weights' mean.
    target: Vec<f64>,
    /// The mean's coefficients of `1` and `x`, and of the kernel at each inducing point.
    coefficients: OnceLock<(Vec<f64>, Vec<[f64; LANES]>)>,
}

impl PartialEq for Posterior {
    fn eq(&self, other: &Self) -> bool {
        (&self.covariance, &self.blocks, &self.information, &self.target)
            == (&other.covariance, &other.blocks, &other.information, &other.target)
    }
}

impl Posterior {
    /// The prior, with inducing points taken from `candidates` by a pivoted Cholesky factorisation.
    /// A quarter of `capacity` is left for points to come. A `negligible` variance needs no point.
    pub(super) fn new(
        covariance: Covariance,
        candidates: &[Vec<f64>],
        capacity: usize,
        negligible: f64,
    ) -> Self {
        let (signal, noise) = (covariance.signal(), covariance.noise());
        let resolution = negligible.max(noise / 100.0).max(1e-12 * signal);
        let mut precisions = covariance.precisions();
        precisions.iter_mut().filter(|p| **p * signal < resolution / 100.0).for_each(|p| *p = 0.0);
        let axes = precisions.iter().map(|p| p.sqrt()).enumerate().filter(|axis| axis.1 > 0.0);
        let mut prior = Self {
            axes: axes.collect(),
            blocks: Vec::new(),
            inducing_factor: Triangle::default(),
            information: Vec::new(),
            target: Vec::new(),
            coefficients: OnceLock::new(),
            covariance,
            signal,
            noise,
            precisions,
            capacity,
            resolution,
        };
        (0..=prior.precisions.len()).for_each(|_| prior.add_weight());
        prior.choose_inducing_points(candidates);
        prior
    }

    fn choose_inducing_points(&mut self, candidates: &[Vec<f64>]) {
        let mut rows = vec![Vec::new(); candidates.len()];
        let mut unexpressed = vec![self.signal; candidates.len()];
        while let Some((pick, &most)) =
            unexpressed.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
        {
            if most <= self.resolution || 4 * self.inducing_factor.rows.len() >= 3 * self.capacity {
                self.resolution = self.resolution.max(most);
                break;
            }
            let (picked, row) = (&candidates[pick], rows[pick].clone());
            for ((x, own), left) in candidates.iter().zip(&mut rows).zip(&mut unexpressed) {
                let gaps = self.axes.iter().map(|&(axis, scale)| (x[axis] - picked[axis]) * scale);
                let covariance = self.signal * kernel(gaps.map(|gap| gap * gap).sum());
                let entry = (covariance - dot(own, &row)) / most.sqrt();
                own.push(entry);
                *left -= entry * entry;
            }
            self.add_inducing_point(picked, row, most);
        }
    }

    pub(super) fn covariance(&self) -> &Covariance {
        &self.covariance
    }

    pub(super) fn precisions(&self) -> &[f64] {
        &self.precisions
    }

    pub(super) fn resolution(&self) -> f64 {
        self.resolution
    }

    pub(super) fn mean(&self, input: impl Iterator<Item = f64>) -> f64 {
        let mut point = [0.0; TunedKernel::MOST_DIMENSIONS];
        point.iter_mut().zip(input).for_each(|(entry, value)| *entry = value);
        let (trend, weights) = self.coefficients.get_or_init(|| self.solve());
        let bumps = dispatch!(Level::new(), _ => self.weighted_kernels(weights, &point));
        trend[0] + dot(&trend[1..], &point) + bumps
    }

    #[inline(always)]
    fn weighted_kernels(&self, weights: &[[f64; LANES]], input: &[f64]) -> f64 {
        let mut sums = [0.0; LANES];
        for (block, weights) in weights.iter().enumerate() {
            let kernels = self.kernels(block, input);
            for lane in 0..LANES {
                sums[lane] += weights[lane] * kernels[lane];
            }
        }
        sums.iter().sum()
    }

    /// The variance of the target at `input`, noise apart.
    pub(super) fn variance(&self, input: &[f64]) -> f64 {
        let (projection, unexpressed) = self.project(input);
        let mut features = [&[1.0], input, &projection].concat();
        for (t, row) in self.information.iter().enumerate() {
            features[t] /= row[0];
            let entry = features[t];
            subtract(&mut features[t + 1..], entry, &row[1..]);
        }
        unexpressed + dot(&features, &features)
    }

    /// Folds a label into `R` by Givens rotations, which stay accurate however small the noise is.
    pub(super) fn observe(&mut self, input: &[f64], label: f64) {
        let (mut projection, mut unexpressed) = self.project(input);
        if unexpressed > self.resolution && projection.len() < self.capacity {
            self.add_inducing_point(input, projection.clone(), unexpressed);
            projection.push(std::mem::take(&mut unexpressed).sqrt());
        }
        let weight = (self.noise + unexpressed).sqrt().recip();
        let mut features = [&[1.0], input, &projection].concat();
        features.iter_mut().for_each(|feature| *feature *= weight);
        let mut label = label * weight;
        for (t, (row, target)) in self.information.iter_mut().zip(&mut self.target).enumerate() {
            let length = (row[0] * row[0] + features[t] * features[t]).sqrt();
            let (cos, sin) = (row[0] / length, features[t] / length);
            let rotate = |kept: &mut f64, new: &mut f64| {
                (*kept, *new) = (cos * *kept + sin * *new, cos * *new - sin * *kept);
            };
            row.iter_mut().zip(&mut features[t..]).for_each(|(kept, new)| rotate(kept, new));
            rotate(target, &mut label);
        }
        self.coefficients.take();
    }

    #[inline(always)]
    fn kernels(&self, block: usize, input: &[f64]) -> [f64; LANES] {
        let mut squares = [0.0; LANES];
        for (&(axis, scale), points) in
            self.axes.iter().zip(&self.blocks[block * self.axes.len()..])
        {
            let x = input[axis] * scale;
            for lane in 0..LANES {
                squares[lane] += (x - points[lane]).powi(2);
            }
        }
        for square in &mut squares {
            *square = kernel(*square);
        }
        squares
    }

    /// `L^-1 k(x)`, and the variance that it leaves unexpressed.
    fn project(&self, input: &[f64]) -> (Vec<f64>, f64) {
        let count = self.inducing_factor.rows.len();
        let mut column = Vec::with_capacity(count + LANES);
        for block in 0..count.div_ceil(LANES) {
            column.extend(self.kernels(block, input).map(|kernel| self.signal * kernel));
        }
        column.truncate(count);
        let projection = self.inducing_factor.solve(column);
        let unexpressed = (self.signal - dot(&projection, &projection)).max(0.0);
        (projection, unexpressed)
    }

    fn add_inducing_point(&mut self, input: &[f64], mut projection: Vec<f64>, unexpressed: f64) {
        let (block, lane) = (projection.len() / LANES, projection.len() % LANES);
        self.blocks.resize((block + 1) * self.axes.len(), [0.0; LANES]);
        for (&(axis, scale), points) in
            self.axes.iter().zip(&mut self.blocks[block * self.axes.len()..])
        {
            points[lane] = input[axis] * scale;
        }
        projection.push(unexpressed.sqrt());
        self.inducing_factor.rows.push(projection);
        self.add_weight();
    }

    /// Adds a feature whose weight has a standard normal prior.
    fn add_weight(&mut self) {
        self.information.iter_mut().for_each(|row| row.push(0.0));
        self.information.push(vec![1.0]);
        self.target.push(0.0);
    }

    fn solve(&self) -> (Vec<f64>, Vec<[f64; LANES]>) {
        let mut weights = self.target.clone();
        for (t, row) in self.information.iter().enumerate().rev() {
            weights[t] = (weights[t] - dot(&row[1..], &weights[t + 1..])) / row[0];
        }
        let mut dual =
            self.inducing_factor.solve_transposed(weights.split_off(self.precisions.len() + 1));
        dual.iter_mut().for_each(|weight| *weight *= self.signal);
        dual.resize(dual.len().next_multiple_of(LANES), 0.0);
        (weights, dual.as_chunks().0.to_vec())
    }
}
