//! Kernel ridge regression, with limits that hold whatever coefficients rounding left it with.
//!
//! `K` is the kernel matrix of the inputs kept, `y` their labels, and `k` the kernel between them
//! and a new input `x`.

use super::KernelClass;
use crate::vector::{Triangle, dot, rounding, subtract};

/// A combination `a` of the inputs kept that stands in for `x`. Every field after `value` is an
/// upper bound.
pub(super) struct Fit {
    /// `a · y`.
    pub(super) value: f64,
    /// The rounding in `value`.
    pub(super) value_error: f64,
    /// The distance from `x` to the combination in feature space, `sqrt(1 - 2 a · k + a' K a)`.
    pub(super) distance: f64,
    /// `sum |a_t|`.
    pub(super) weight: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Regression {
    class: KernelClass,
    ridge: f64,
    inputs: Vec<f64>,
    labels: Vec<f64>,
    /// Row `t` of `K`, up to but without the diagonal.
    gram: Vec<Vec<f64>>,
    /// The Cholesky factor of `K + ridge I`.
    factor: Triangle,
}

impl Regression {
    pub(super) fn new(class: KernelClass, ridge: f64) -> Self {
        let (gram, factor) = (Vec::new(), Triangle::default());
        Self { class, ridge, inputs: Vec::new(), labels: Vec::new(), gram, factor }
    }

    pub(super) fn observations(&self) -> impl Iterator<Item = (&[f64], f64)> {
        self.inputs.chunks_exact(self.class.dimensions).zip(self.labels.iter().copied())
    }

    /// A limit on the relative error of any sum here, that of the kernel's values included.
    pub(super) fn rounding(class: KernelClass, observations: usize) -> f64 {
        rounding(2 * observations + class.dimensions + 24)
    }

    pub(super) fn fit(&self, input: &[f64]) -> Fit {
        let column = self.column(input);
        let coefficients = self.solve(&column);
        let product = self.gram_times(&coefficients);
        let (weight, slack) = (self.weight(&coefficients), self.slack());
        let square = 1.0 - 2.0 * dot(&coefficients, &column) + dot(&coefficients, &product);
        let square = square + slack * (1.0 + weight).powi(2);
        Fit {
            value: dot(&coefficients, &self.labels),
            value_error: self.value_error(&coefficients),
            distance: square.sqrt() * (1.0 + slack),
            weight,
        }
    }

    /// A norm that every function within `label_error` of the labels reaches. By Cauchy-Schwarz,
    /// `|sum c_t f(x_t)| <= |f| sqrt(c' K c)` for any `c`.
    pub(super) fn least_norm(&self, label_error: f64) -> f64 {
        let dual = self.solve(&self.labels);
        let (weight, slack) = (self.weight(&dual), self.slack());
        let label_slack = (label_error * weight + self.value_error(&dual)) * (1.0 + slack);
        let square = dot(&dual, &self.gram_times(&dual)) + slack * weight * weight;
        (dot(&dual, &self.labels).abs() - label_slack) / square.sqrt() * (1.0 - slack)
    }

    pub(super) fn push(&mut self, input: &[f64], label: f64) {
        let column = self.column(input);
        let mut row = self.factor.solve(column.clone());
        row.reserve_exact(1);
        row.push(((1.0 - dot(&row, &row)).max(0.0) + self.ridge).sqrt());
        self.inputs.extend_from_slice(input);
        self.labels.push(label);
        self.gram.push(column);
        self.factor.rows.push(row);
    }

    pub(super) fn pop(&mut self) {
        self.labels.pop();
        self.gram.pop();
        self.factor.rows.pop();
        self.inputs.truncate(self.labels.len() * self.class.dimensions);
    }

    fn slack(&self) -> f64 {
        Self::rounding(self.class, self.labels.len())
    }

    fn weight(&self, coefficients: &[f64]) -> f64 {
        coefficients.iter().map(|entry| entry.abs()).sum::<f64>() * (1.0 + self.slack())
    }

    fn value_error(&self, coefficients: &[f64]) -> f64 {
        let terms = coefficients.iter().zip(&self.labels).map(|(a, y)| (a * y).abs());
        self.slack() * terms.sum::<f64>()
    }

    fn column(&self, input: &[f64]) -> Vec<f64> {
        self.observations().map(|(seen, _)| self.class.kernel(input, seen)).collect()
    }

    fn gram_times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vector.to_vec();
        for (t, row) in self.gram.iter().enumerate() {
            product[t] += dot(row, vector);
            subtract(&mut product, -vector[t], row);
        }
        product
    }

    /// `(K + ridge I)^-1 target`, roughly.
    fn solve(&self, target: &[f64]) -> Vec<f64> {
        self.factor.solve_transposed(self.factor.solve(target.to_vec()))
    }
}
