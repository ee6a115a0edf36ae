//! A few features in which a smooth function is nearly linear, by incomplete Cholesky factorisation.

use serde::{Deserialize, Serialize};

use crate::vector::{distance, dot, rounding};

const MOST_LANDMARKS: usize = 200;

/// An orthonormal basis for the span of the Gaussian kernel's bumps at some of the inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelFeatures {
    /// Each input chosen, with its row of the factor.
    landmarks: Vec<(Vec<f64>, Vec<f64>)>,
}

impl KernelFeatures {
    /// The features of `input`, and how far a function of norm 1 can be there from its own weighted
    /// sum of them. If that would pass `tolerance`, the input adds a feature while there is room.
    pub fn at(&mut self, input: &[f64], length_scale: f64, tolerance: f64) -> (Vec<f64>, f64) {
        let (mut features, rest) = self.project(input, length_scale);
        if rest <= tolerance || self.landmarks.len() >= MOST_LANDMARKS {
            return (features, rest);
        }
        features.push(rest);
        self.add_landmark(input, features.clone());
        (features, 0.0)
    }

    /// As [`at`](Self::at), with no new feature.
    pub(super) fn project(&self, input: &[f64], length_scale: f64) -> (Vec<f64>, f64) {
        let mut features = Vec::with_capacity(self.landmarks.len() + 1);
        for (landmark, row) in &self.landmarks {
            let kernel = (-0.5 * (distance(landmark, input) / length_scale).powi(2)).exp();
            features.push((kernel - dot(row, &features)) / row.last().unwrap_or(&1.0));
        }
        let jitter = self.jitter(input.len());
        let rest = (1.0 + jitter - dot(&features, &features)).max(jitter).sqrt();
        (features, rest)
    }

    /// `row` is what [`project`](Self::project) gave: the features, and then the rest.
    pub(super) fn add_landmark(&mut self, input: &[f64], row: Vec<f64>) {
        self.landmarks.push((input.to_vec(), row));
    }

    /// What the next row adds to the kernel's diagonal. It outweighs the rounding of the factor,
    /// because the inverses of the multiples of all rows sum to less than 1.
    pub(super) fn jitter(&self, dimensions: usize) -> f64 {
        let row = self.landmarks.len();
        rounding(row + dimensions + 24) * (row as f64 + 1024.0).powi(2) / 1000.0
    }
}
