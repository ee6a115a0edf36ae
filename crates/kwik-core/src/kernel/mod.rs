//! Smooth targets: those of small norm under the Gaussian kernel.

mod exact;
mod features;
mod noisy;
mod regression;

pub use exact::Kernel;
pub use features::KernelFeatures;
pub use noisy::NoisyKernel;

use crate::{Error, check};

/// The functions of norm at most `B` under the Gaussian kernel
/// `k(x, z) = exp(-|x - z|² / (2 L²))`, on inputs of limited norm.
///
/// They are the sums of bumps `sum c_i k(x, z_i)` with `sum c_i c_j k(z_i, z_j) <= B²`, and their
/// limits. Such a function lies between `-B` and `B`, and its slope is at most `B / L`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelClass {
    dimensions: usize,
    length_scale: f64,
    norm_bound: f64,
    input_bound: f64,
}

impl KernelClass {
    /// `length_scale` is `L` and `norm_bound` is `B`. `input_bound` limits the Euclidean norm of an
    /// input; a learner's bound depends on it, and its answers do not.
    ///
    /// # Errors
    /// `dimensions` is not from 1 to 4096, or another number is not from 1e-30 to 1e30.
    pub fn new(
        dimensions: usize,
        length_scale: f64,
        norm_bound: f64,
        input_bound: f64,
    ) -> Result<Self, Error> {
        Ok(Self {
            dimensions: check::dimensions(dimensions)?,
            length_scale: check::scale("the length scale", length_scale)?,
            norm_bound: check::scale("the norm bound", norm_bound)?,
            input_bound: check::scale("the input bound", input_bound)?,
        })
    }

    /// `|x - z|² / L²`.
    fn squared_distance(self, x: &[f64], z: &[f64]) -> f64 {
        x.iter().zip(z).map(|(x, z)| (x - z) / self.length_scale).map(|gap| gap * gap).sum()
    }

    fn kernel(self, x: &[f64], z: &[f64]) -> f64 {
        (-0.5 * self.squared_distance(x, z)).exp()
    }

    fn check_input(self, input: &[f64]) -> Result<(), Error> {
        check::point_in_ball(input, self.dimensions, self.input_bound)
    }
}

const DEGREES_TRIED: u32 = 96;

/// The kernel's Taylor series, cut off before some degree.
struct Truncation {
    /// The monomials of lower degree.
    features: f64,
    /// The most that the rest add to `k(x, x)`.
    remainder: f64,
}

/// An upper bound on `ln det(I + K / ridge)`, for the kernel matrix `K` of any inputs of a class.
struct InformationBound {
    ridge: f64,
    truncations: Vec<Truncation>,
}

impl InformationBound {
    fn new(class: KernelClass, ridge: f64) -> Self {
        // The terms of k(x, x) are the chances of a Poisson count with mean |x|² / L².
        let mean = (class.input_bound / class.length_scale).powi(2) * (1.0 + 1e-9);
        let step = (mean.sqrt() / 4.0).ceil();
        let truncation = |place| {
            let degree = mean.floor() + 1.0 + step * f64::from(place);
            let factors = (1..=class.dimensions).map(|axis| 1.0 + (degree - 1.0) / axis as f64);
            let excess = degree - mean;
            let chernoff = excess - degree * (excess / mean).ln_1p();
            Truncation { features: factors.product(), remainder: chernoff.exp() }
        };
        let truncations = (0..DEGREES_TRIED).map(truncation).filter(|cut| cut.features < 1e20);
        Self { ridge, truncations: truncations.collect() }
    }

    /// The bound for `count` inputs.
    fn after(&self, count: f64) -> f64 {
        let total = count / self.ridge;
        let bound = |cut: &Truncation| {
            cut.features * (total / cut.features).ln_1p() + total * cut.remainder
        };
        self.truncations.iter().map(bound).fold(f64::INFINITY, f64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::dot;

    #[test]
    fn inputs_picked_for_the_largest_determinant_stay_below_the_bound() {
        for (length_scale, ridge) in [(0.1, 1e-2), (0.5, 1e-6), (3.0, 1e-4), (0.3, 10.0)] {
            let class = KernelClass::new(1, length_scale, 1.0, 1.0).unwrap();
            let bound = InformationBound::new(class, ridge);
            let (mut rows, mut information) = (vec![Vec::new(); 101], 0.0);
            for count in 1..=40 {
                // A Cholesky factorisation of K + ridge I, on a grid.
                let x = |place: usize| [place as f64 / 50.0 - 1.0];
                let variances = rows.iter().map(|row| 1.0 - dot(row, row)).enumerate();
                let (pick, variance) = variances.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
                let picked = rows[pick].clone();
                for (place, row) in rows.iter_mut().enumerate() {
                    let covariance = class.kernel(&x(place), &x(pick)) - dot(row, &picked);
                    row.push(covariance / (variance + ridge).sqrt());
                }
                information += (variance / ridge).ln_1p();
                assert!(information <= bound.after(f64::from(count)), "{length_scale}, {count}");
            }
        }
    }
}
