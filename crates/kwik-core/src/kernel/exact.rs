//! A smooth target, from observations without noise.

use super::regression::{Fit, Regression};
use super::{InformationBound, KernelClass};
use crate::interval::Estimate;
use crate::sample_size::first_count;
use crate::{Contradiction, Epsilon, Error, Interval, Learner, Prediction, check};

/// As a share of the norm bound: the error of a label that was computed in `f64`.
const LABEL_ROUNDING: f64 = 1e-12;
/// Covers the rounding in the few operations that put an error together.
const MARGIN: f64 = 1.0 + 1e-12;

/// Learns any smooth function by kernel interpolation, and is sound in floating point.
///
/// It writes an input as a combination of those it has kept, bounds all the error that the same
/// combination of labels can have, and answers when that is small. With `n` labels kept, a
/// prediction takes about `4 n²` operations, and the learner `8 n²` bytes.
///
/// - **Assumes** a target in the [`KernelClass`], and observations within `label_error` of it.
/// - **Promises** answers within `epsilon`, always, however close together the inputs.
/// - **Bound:** each abstention multiplies a determinant, which the class limits. As for
///   [`Linear`](crate::Linear), that count takes the combination to be the exact ridge one, and the
///   accuracy of answers does not depend on it.
///
/// Labels that only a larger norm explains are a [`Contradiction::NormTooSmall`].
///
/// ```
/// use kwik_core::{Epsilon, Kernel, KernelClass, Learner};
///
/// let class = KernelClass::new(1, 0.7, 5.0, 1.0)?;
/// let mut learner = Kernel::new(class, Epsilon::new(0.05)?, 0.0)?;
/// let target = |x: f64| (2.0 * x).sin();
/// for x in [0.0, 1.0, 0.5, 0.25, 0.75] {
///     learner.observe(&[x], &target(x))?;
/// }
/// assert!(learner.predict(&[0.6])?.known().is_some_and(|y| (y - target(0.6)).abs() <= 0.05));
/// assert!(!learner.predict(&[-1.0])?.is_known());
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    class: KernelClass,
    epsilon: f64,
    label_error: f64,
    bound: u64,
    regression: Regression,
}

impl Kernel {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// `label_error` is negative or above 1e30, or `epsilon` does not pass it by a millionth of the
    /// norm bound.
    pub fn new(class: KernelClass, epsilon: Epsilon, label_error: f64) -> Result<Self, Error> {
        let norm = class.norm_bound;
        let label_error = check::label_error(label_error)? + LABEL_ROUNDING * norm;
        let is_roomy = epsilon.get() - label_error >= 1e-6 * norm.max(label_error);
        epsilon.require(is_roomy, "a millionth of the norm bound above the label error")?;
        let epsilon = epsilon.get();
        // A ridge keeps the coefficients small, since they multiply the labels' errors.
        let ridge = (epsilon * label_error.max(1e-4 * epsilon) / (norm * norm)).clamp(1e-13, 1e6);
        let bound = determinant_bound(class, epsilon, label_error, ridge)
            .min(packing_bound(class, epsilon - label_error));
        Ok(Self { class, epsilon, label_error, bound, regression: Regression::new(class, ridge) })
    }

    /// The label of the nearest input kept, as a fit. Rounding cannot spoil this one.
    fn nearest(&self, input: &[f64]) -> Option<Fit> {
        let observations = self.regression.observations();
        let squares = observations.map(|(seen, y)| (self.class.squared_distance(input, seen), y));
        let (square, value) = squares.min_by(|one, other| one.0.total_cmp(&other.0))?;
        let distance = square.sqrt() * MARGIN;
        Some(Fit { value, value_error: 0.0, distance, weight: 1.0 })
    }

    /// The part of a fit's error that does not grow with the target's norm.
    fn inherited_error(&self, fit: &Fit) -> f64 {
        (self.label_error * fit.weight + fit.value_error) * MARGIN
    }

    fn estimate(&self, fit: &Fit) -> Estimate {
        let error = (self.class.norm_bound * fit.distance + self.inherited_error(fit)) * MARGIN;
        Estimate { value: fit.value, error }
    }

    fn best_fit(&self, input: &[f64]) -> Result<Fit, Error> {
        self.class.check_input(input)?;
        let fit = self.regression.fit(input);
        Ok(match self.nearest(input) {
            Some(nearest) if self.estimate(&fit).error < self.estimate(&nearest).error => fit,
            Some(nearest) => nearest,
            None => fit,
        })
    }
}

impl Learner for Kernel {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        Ok(self.estimate(&self.best_fit(input)?).within(self.epsilon))
    }

    fn interval(&self, input: &[f64]) -> Result<Option<Interval>, Error> {
        Ok(Some(self.estimate(&self.best_fit(input)?).interval()))
    }

    fn observe(&mut self, input: &[f64], &label: &f64) -> Result<(), Error> {
        check::label(label)?;
        let (fit, bound) = (self.best_fit(input)?, self.class.norm_bound);
        let is_known = self.estimate(&fit).within(self.epsilon).is_known();
        let unexplained =
            (label - fit.value).abs() / MARGIN - self.inherited_error(&fit) - self.label_error;
        if unexplained > 0.0 && self.regression.observations().any(|(seen, _)| seen == input) {
            return Err(Contradiction::ChangedLabel.into());
        }
        let needed = unexplained / fit.distance;
        if is_known && unexplained <= bound * fit.distance {
            return Ok(());
        }
        self.regression.push(input, label);
        let needed = self.regression.least_norm(self.label_error).max(needed);
        if is_known || needed > bound {
            self.regression.pop();
        }
        if needed > bound {
            Err(Contradiction::NormTooSmall { needed, bound }.into())
        } else {
            Ok(())
        }
    }

    fn bound(&self) -> u64 {
        self.bound
    }
}

/// An abstention has a posterior variance above some `v`, so it multiplies `det(I + K / ridge)` by
/// more than `1 + v / ridge`.
fn determinant_bound(class: KernelClass, epsilon: f64, label_error: f64, ridge: f64) -> u64 {
    let (norm, information) = (class.norm_bound, InformationBound::new(class, ridge));
    let suffices = |count: u64| {
        let next = count as f64 + 1.0;
        let rounding = Regression::rounding(class, count.min(1 << 48) as usize);
        let floor = norm * (2.0 * rounding).sqrt();
        // What one unit of coefficient adds to the error.
        let cost = label_error + floor + 2.0 * rounding * (norm + label_error);
        let room = (0.999 * epsilon / (1.0 + 4.0 * rounding) - floor).max(0.0);
        let deviation = room / (norm + cost * (next / ridge).sqrt());
        next * (deviation * deviation / ridge).ln_1p() >= information.after(next)
    };
    first_count(suffices).filter(|&count| count < 1 << 48).unwrap_or(u64::MAX)
}

/// The inputs kept are too far apart to answer for each other, so small balls round them are
/// disjoint.
fn packing_bound(class: KernelClass, room: f64) -> u64 {
    let spacing = 0.999 * class.length_scale * room / class.norm_bound;
    (1.0 + 2.0 * class.input_bound / spacing).powi(class.dimensions as i32) as u64
}
