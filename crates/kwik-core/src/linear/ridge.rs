//! Ridge regression, one observation at a time.

use super::LinearClass;
use crate::sample_size::first_count;
use crate::vector::{Triangle, dot, norm};
use crate::{Delta, Error};

/// Noise is taken to be at least this share of the largest label, so that it dwarfs rounding.
const NOISE_FLOOR: f64 = 1e-12;

/// What the regression says at one input `x`, with `V = ridge² I + sum x_t x_t'`.
pub(crate) struct Fit {
    pub(crate) value: f64,
    /// `x' V^-1 x`.
    pub(crate) leverage: f64,
    /// `L'^-1 x`.
    whitened: Vec<f64>,
}

/// The Cholesky factor of `V = L' L`, kept by Givens rotations so that `V` itself is never formed.
///
/// Its columns stand in reverse, since the factor of that form takes the last one first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ridge {
    class: LinearClass,
    /// The size of an error in a label. Over the weight bound it is the ridge.
    scale: f64,
    factor: Triangle,
    /// The labels, under the same rotations.
    labels: Vec<f64>,
}

impl Ridge {
    pub(super) fn new(class: LinearClass, scale: f64) -> Self {
        Self::exactly(class, scale.max(NOISE_FLOOR * class.largest_value()))
    }

    /// For a caller that allows for rounding itself.
    pub(super) fn exactly(class: LinearClass, scale: f64) -> Self {
        let row = |length| {
            let mut row = vec![0.0; length];
            row[length - 1] = scale / class.weight_bound;
            row
        };
        let factor = Triangle { rows: (1..=class.dimensions).map(row).collect() };
        Self { class, scale, factor, labels: vec![0.0; class.dimensions] }
    }

    /// With no features yet, for inputs whose norm is about 1 at most.
    pub(crate) fn growing(weight_bound: f64, scale: f64) -> Self {
        Self::exactly(LinearClass { dimensions: 0, weight_bound, input_bound: 2.0 }, scale)
    }

    /// Adds a last feature, which was 0 in every observation so far.
    pub(crate) fn add_feature(&mut self) {
        for row in &mut self.factor.rows {
            row.insert(0, 0.0);
        }
        self.factor.rows.insert(0, vec![self.scale / self.class.weight_bound]);
        self.labels.insert(0, 0.0);
        self.class.dimensions += 1;
    }

    pub(super) fn scale(&self) -> f64 {
        self.scale
    }

    pub(crate) fn fit(&self, input: &[f64]) -> Result<Fit, Error> {
        self.class.check_input(input)?;
        let whitened = self.factor.solve_transposed(input.iter().rev().copied().collect());
        Ok(Fit {
            value: dot(&whitened, &self.labels),
            leverage: dot(&whitened, &whitened),
            whitened,
        })
    }

    /// The most that shrinking the weights towards zero can have moved a fit.
    pub(crate) fn shrinkage(&self, fit: Fit) -> f64 {
        self.scale * self.scale / self.class.weight_bound * norm(&self.factor.solve(fit.whitened))
    }

    /// The sum over the columns of a fitted weight's size times its column's norm. A weight counts
    /// only if it moves the labels by more than `doubt`, since columns that repeat each other to
    /// within rounding fit the noise with vast weights.
    pub(super) fn size_of_terms(&self, doubt: f64) -> f64 {
        let rows = &self.factor.rows;
        let (mut weights, mut squares) = (Vec::new(), vec![0.0; rows.len()]);
        for (row, label) in rows.iter().zip(&self.labels) {
            let rest = label - dot(row, &weights);
            weights.push(if rest.abs() > doubt { rest / row[weights.len()] } else { 0.0 });
            squares.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry * entry);
        }
        weights.iter().zip(squares).map(|(weight, sum)| weight.abs() * sum.sqrt()).sum()
    }

    pub(crate) fn insert(&mut self, input: &[f64], mut label: f64) {
        let mut input: Vec<f64> = input.iter().rev().copied().collect();
        for (i, (row, kept)) in self.factor.rows.iter_mut().zip(&mut self.labels).enumerate().rev()
        {
            let length = row[i].hypot(input[i]);
            let (cos, sin) = (row[i] / length, input[i] / length);
            let rotate = |old: &mut f64, new: &mut f64| {
                (*old, *new) = (cos * *old + sin * *new, cos * *new - sin * *old);
            };
            row.iter_mut().zip(&mut input).for_each(|(old, new)| rotate(old, new));
            rotate(kept, &mut label);
        }
    }

    /// After `count` observations, noise and shrinkage move a fit by at most this times the root
    /// of its leverage, with probability `1 - delta`.
    pub(super) fn radius(&self, count: f64, noise: f64, delta: Delta) -> f64 {
        let information = self.class.information(count, self.scale);
        noise * (information + 2.0 * delta.log_ratio(1.0)).sqrt() + self.scale
    }

    /// A count such that one more observation cannot be made, if each has a leverage above
    /// `threshold(count)`: their `ln(1 + leverage)` add up to the information, which is limited.
    pub(super) fn most_observations(&self, threshold: impl Fn(f64) -> f64) -> Option<u64> {
        first_count(|count| {
            let next = count as f64 + 1.0;
            next * threshold(count as f64).ln_1p() >= self.class.information(next, self.scale)
        })
    }
}
