//! The prior over standardised inputs and labels, and its choice by marginal likelihood.
//!
//! The covariance of two labels is `1 + x · z + signal k(x, z)`, plus the noise if they are one
//! label. `k` is the rational quadratic kernel `(1 + r² / 32)^-16`, with `r² = sum p_i (x_i - z_i)²`.
//! It is close to the Gaussian kernel, and needs no exponential.

use crate::vector::{Triangle, dot, subtract};

/// The least noise, as a share of a label's prior variance. It keeps the factorisation stable.
const JITTER: f64 = 1e-12;
/// The limits of the logarithms of a precision, of the signal and of the noise.
const LOG_PRECISION: (f64, f64) = (-18.0, 6.0);
const LOG_SIGNAL: (f64, f64) = (-25.0, 9.0);
const LOG_NOISE: (f64, f64) = (-25.0, 1.0);

/// The kernel at the squared distance `square`.
#[inline]
pub(super) fn kernel(square: f64) -> f64 {
    (0..4).fold(32.0 / (32.0 + square), |power, _| power * power)
}

/// The logarithms of each input's precision `p_i`, then of the signal, then of the noise.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Covariance(Vec<f64>);

impl Covariance {
    /// The best that a climb reaches, from a plain start and from the `previous` choice.
    pub(super) fn likeliest(points: &[Vec<f64>], labels: &[f64], previous: Option<&Self>) -> Self {
        let dimensions = points.first().map_or(0, Vec::len);
        let start = |log_precision: f64, log_signal: f64, log_noise: f64| {
            Self([vec![log_precision; dimensions], vec![log_signal, log_noise]].concat())
        };
        let linear = start(LOG_PRECISION.0, LOG_SIGNAL.0, LOG_NOISE.0);
        if linear.factor(points).is_some_and(|(factor, _)| fits_exactly(&factor, labels)) {
            return linear;
        }
        let fresh = start(-(dimensions as f64).ln(), 0.0, -4.0).climb(points, labels, 30);
        let warm = previous.map(|previous| previous.clone().climb(points, labels, 20));
        warm.filter(|warm| warm.0 > fresh.0).unwrap_or(fresh).1
    }

    pub(super) fn precisions(&self) -> Vec<f64> {
        self.0[..self.dimensions()].iter().map(|log| log.exp()).collect()
    }

    pub(super) fn signal(&self) -> f64 {
        self.0[self.dimensions()].exp()
    }

    pub(super) fn noise(&self) -> f64 {
        let dimensions = self.dimensions();
        self.0[dimensions + 1].exp() + JITTER * (self.signal() + 1.0 + dimensions as f64)
    }

    fn dimensions(&self) -> usize {
        self.0.len() - 2
    }

    /// Rprop, which follows only the gradient's signs, so an input that was switched off on few
    /// labels comes back as quickly as it went. Returns the best log posterior, and where it was.
    fn climb(mut self, points: &[Vec<f64>], labels: &[f64], iterations: usize) -> (f64, Self) {
        let limits = std::iter::repeat_n(LOG_PRECISION, self.dimensions());
        let limits: Vec<_> = limits.chain([LOG_SIGNAL, LOG_NOISE]).collect();
        let mut best = (f64::NEG_INFINITY, self.clone());
        let (mut steps, mut signs) = (vec![0.4_f64; limits.len()], vec![0.0; limits.len()]);
        for _ in 0..iterations {
            let Some((value, gradient)) = self.log_posterior(points, labels) else { break };
            if value > best.0 {
                best = (value, self.clone());
            }
            for (i, (least, most)) in limits.iter().enumerate() {
                let agreement = gradient[i] * signs[i];
                if agreement != 0.0 {
                    steps[i] = (steps[i] * if agreement > 0.0 { 1.3 } else { 0.5 }).min(2.0);
                }
                signs[i] = if agreement < 0.0 { 0.0 } else { gradient[i].signum() };
                self.0[i] = (self.0[i] + signs[i] * steps[i]).clamp(*least, *most);
            }
        }
        best
    }

    /// The Cholesky factor of the labels' covariance, and each `r²` on and below its diagonal.
    fn factor(&self, points: &[Vec<f64>]) -> Option<(Triangle, Vec<Vec<f64>>)> {
        let (precisions, signal, noise) = (self.precisions(), self.signal(), self.noise());
        let (mut factor, mut squares) = (Triangle::default(), Vec::with_capacity(points.len()));
        for (t, x) in points.iter().enumerate() {
            let square = |z: &Vec<f64>| {
                precisions.iter().zip(x.iter().zip(z)).map(|(p, (x, z))| p * (x - z).powi(2)).sum()
            };
            let distances: Vec<f64> = points[..=t].iter().map(square).collect();
            let entry = |(z, &square): (&Vec<f64>, _)| 1.0 + dot(x, z) + signal * kernel(square);
            let mut row = factor.solve(points.iter().zip(&distances).map(entry).collect());
            let pivot = row[t] + noise - dot(&row[..t], &row[..t]);
            row[t] = (pivot > 0.0).then(|| pivot.sqrt())?;
            factor.rows.push(row);
            squares.push(distances);
        }
        Some((factor, squares))
    }

    /// The log marginal likelihood and its gradient, less the sum of the inverse length scales.
    /// That penalty switches off an input that the labels do not call for.
    fn log_posterior(&self, points: &[Vec<f64>], labels: &[f64]) -> Option<(f64, Vec<f64>)> {
        let (factor, squares) = self.factor(points)?;
        let dual = factor.solve_transposed(factor.solve(labels.to_vec()));
        let half_log_determinant: f64 =
            factor.rows.iter().flat_map(|r| r.last()).map(|d| d.ln()).sum();

        // A parameter's derivative is half the sum of (dual dual' - inverse) times the covariance's.
        let (precisions, signal) = (self.precisions(), self.signal());
        let mut slopes = vec![0.0; precisions.len()];
        let (mut by_signal, mut by_noise) = (0.0, 0.0);
        for (t, inverse) in inverse_of_product(&factor).iter().enumerate() {
            by_noise += (dual[t] * dual[t] - inverse[t]) / 2.0;
            for s in 0..t {
                let term = (dual[t] * dual[s] - inverse[s]) * signal * kernel(squares[t][s]);
                by_signal += term;
                let by_square = -16.0 * term / (32.0 + squares[t][s]);
                for (slope, (x, z)) in slopes.iter_mut().zip(points[t].iter().zip(&points[s])) {
                    *slope += by_square * (x - z).powi(2);
                }
            }
        }
        let by_precision = slopes.iter().zip(&precisions).map(|(g, p)| g * p - p.sqrt() / 2.0);
        let by_variances = [by_signal + by_noise * signal, by_noise * self.noise()];
        let penalty: f64 = precisions.iter().map(|p| p.sqrt()).sum();
        let value = -dot(&dual, labels) / 2.0 - half_log_determinant - penalty;
        Some((value, by_precision.chain(by_variances).collect()))
    }
}

/// Whether the labels are no larger than a covariance with hardly any noise expects.
fn fits_exactly(factor: &Triangle, labels: &[f64]) -> bool {
    let whitened = factor.solve(labels.to_vec());
    dot(&whitened, &whitened) <= labels.len() as f64
}

/// `(L L')^-1`, on and below its diagonal.
fn inverse_of_product(factor: &Triangle) -> Vec<Vec<f64>> {
    let mut inverse_rows: Vec<Vec<f64>> = Vec::with_capacity(factor.rows.len());
    for (t, row) in factor.rows.iter().enumerate() {
        let mut next = vec![0.0; t + 1];
        next[t] = 1.0 / row[t];
        for (entry, earlier) in row.iter().zip(&inverse_rows) {
            subtract(&mut next, entry / row[t], earlier);
        }
        inverse_rows.push(next);
    }
    let product_row = |t: usize| {
        let mut sum = vec![0.0; t + 1];
        inverse_rows[t..].iter().for_each(|row| subtract(&mut sum, -row[t], row));
        sum
    };
    (0..inverse_rows.len()).map(product_row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let points: Vec<_> =
            (0..20).map(f64::from).map(|t| vec![t.sin(), (3.0 * t).cos()]).collect();
        let labels: Vec<_> = points.iter().map(|x| (2.0 * x[0]).cos() + x[1]).collect();
        let at = Covariance(vec![0.3, -1.0, 0.5, -3.0]);
        let (value, gradient) = at.log_posterior(&points, &labels).unwrap();
        for (place, slope) in gradient.iter().enumerate() {
            let mut moved = at.clone();
            moved.0[place] += 1e-6;
            let measured = (moved.log_posterior(&points, &labels).unwrap().0 - value) / 1e-6;
            assert!((measured - slope).abs() < 1e-3, "{place}: {measured}, {slope}");
        }
    }
}
