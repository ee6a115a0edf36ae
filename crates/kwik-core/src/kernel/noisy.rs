//! A smooth target, from noisy observations.

use std::sync::Mutex;

use super::{InformationBound, KernelClass, KernelFeatures};
use crate::interval::Estimate;
use crate::linear::Ridge;
use crate::sample_size::first_count;
use crate::vector::rounding;
use crate::{Accuracy, Contradiction, Error, Interval, Learner, Prediction, check};

/// Sub-Gaussian noise passes this many times its scale less than once in 1e21 labels.
const NOISE_SCALES: f64 = 10.0;
/// What the features leave out of the labels may widen an interval by about this share.
const LEFT_OUT: f64 = 0.02;
/// A rest whose square is within this many times the jitter is not worth a feature.
const JITTERS: f64 = 4.0;

/// Learns any smooth function by kernel ridge regression: [`NoisyLinear`](crate::NoisyLinear) on
/// the bumps at some of the inputs, with an allowance for what those leave out.
///
/// An input adds a bump only if the earlier ones cannot express it. With `m` bumps, a prediction or
/// a label takes a few `m²` operations, and the learner `8 m²` bytes or so.
///
/// - **Assumes** a target in the [`KernelClass`], and noise as for [`Mean`](crate::Mean).
/// - **Promises** that with probability `1 - delta` every answer is within `epsilon`, rounding
///   included.
/// - **Bound:** each abstention multiplies a determinant, which the class limits. That count takes
///   rounding to use up at most a tenth of `epsilon`; the accuracy of answers does not depend on it.
///
/// ```
/// use kwik_core::{Accuracy, KernelClass, Learner, NoisyKernel};
///
/// let class = KernelClass::new(1, 0.5, 2.0, 1.0)?;
/// let mut learner = NoisyKernel::new(class, Accuracy::new(0.1, 0.05)?, 0.05)?;
/// for label in [0.95, 1.05].repeat(10) {
///     learner.observe(&[0.0], &label)?;
/// }
/// assert!(learner.predict(&[0.0])?.known().is_some_and(|y| (y - 1.0).abs() <= 0.1));
/// assert!(!learner.predict(&[0.5])?.is_known());
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct NoisyKernel {
    class: KernelClass,
    epsilon: f64,
    noise: f64,
    ridge: f64,
    bound: u64,
    features: KernelFeatures,
    regression: Ridge,
    /// At least `2 ln(1 / delta)`, plus `ln(1 + leverage)` for each label.
    log_evidence: f64,
    labels: usize,
    /// The sums of squares of the labels, and of the rests that their features left out.
    label_squares: f64,
    rest_squares: f64,
    last_fit: LastFit,
}

/// What the regression says at one input.
#[derive(Clone, Debug)]
struct Fit {
    input: Vec<f64>,
    features: Vec<f64>,
    /// The input's distance from the span of the features.
    rest: f64,
    value: f64,
    /// At least the leverage.
    leverage: f64,
    /// The error that each unit of the target's norm can cause.
    error_per_norm: f64,
    /// The error from noise and from rounding.
    other_error: f64,
}

/// An input is usually predicted, given an interval and observed in turn, and one fit serves them all.
#[derive(Debug, Default)]
struct LastFit(Mutex<Option<Fit>>);

impl Clone for LastFit {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for LastFit {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl NoisyKernel {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// `noise` is not from 1e-30 to 1e30, or `epsilon` is below a thousandth of the norm bound.
    /// Without noise, use [`Kernel`](crate::Kernel).
    pub fn new(class: KernelClass, accuracy: Accuracy, noise: f64) -> Result<Self, Error> {
        let (epsilon, norm) = (accuracy.epsilon().get(), class.norm_bound);
        let requirement = "at least a thousandth of the norm bound, with noise";
        accuracy.epsilon().require(epsilon >= 1e-3 * norm, requirement)?;
        // Any ridge is sound. A smaller one than this would gain little, and magnify rounding.
        let scale = check::scale("noise", noise)?.max(0.1 * epsilon.min(norm));
        let ridge = (scale / norm).powi(2);
        let log_evidence = 2.0 * accuracy.delta().log_ratio(1.0);
        let information = InformationBound::new(class, ridge / (1.0 + LEFT_OUT));
        let suffices = |count: u64| {
            let next = count as f64 + 1.0;
            let information = information.after(next) / (1.0 - LEFT_OUT * (1.0 + LEFT_OUT));
            let from_norm = scale * (1.0 + LEFT_OUT * (1.0 + information.sqrt()));
            let radius = from_norm + noise * (information + log_evidence).sqrt();
            next * (0.9 * epsilon / radius).powi(2).ln_1p() >= information
        };
        Ok(Self {
            class,
            epsilon,
            noise,
            ridge,
            bound: first_count(suffices).unwrap_or(u64::MAX),
            features: KernelFeatures::default(),
            regression: Ridge::growing(norm, scale),
            log_evidence,
            labels: 0,
            label_squares: 0.0,
            rest_squares: 0.0,
            last_fit: LastFit::default(),
        })
    }

    fn fit(&self, input: &[f64]) -> Result<Fit, Error> {
        let Ok(mut last) = self.last_fit.0.try_lock() else { return self.new_fit(input) };
        match last.as_ref().filter(|fit| fit.input == input) {
            Some(fit) => Ok(fit.clone()),
            None => Ok(last.insert(self.new_fit(input)?).clone()),
        }
    }

    fn new_fit(&self, input: &[f64]) -> Result<Fit, Error> {
        self.class.check_input(input)?;
        let (features, rest) = self.features.project(input, self.class.length_scale);
        let fit = self.regression.fit(&features)?;
        let (backward_error, margin) = self.rounding();
        let (value, root) = (fit.value, fit.leverage.sqrt() * margin);
        let shrinkage = self.regression.shrinkage(fit) / self.class.norm_bound;
        let left_out = self.rest_squares.sqrt() + 4.0 * backward_error * self.ridge.sqrt();
        let from_noise = self.noise * self.log_evidence.sqrt();
        let from_rounding = 4.0 * backward_error * self.label_squares.sqrt();
        Ok(Fit {
            input: input.to_vec(),
            features,
            rest,
            value,
            leverage: root * root,
            error_per_norm: (shrinkage.hypot(rest) + root * left_out) * margin,
            other_error: root * (from_noise + from_rounding) * margin,
        })
    }

    /// The backward error of the rotations and the solves, as a share of the least singular value,
    /// and a factor that covers it in any norm or sum.
    fn rounding(&self) -> (f64, f64) {
        let size = (self.labels as f64 * (2.0 / self.ridge + 1.0)).sqrt();
        let error = rounding(24 * (self.labels + 1)) * size.max(1.0);
        (error, if error < 0.1 { 1.0 + 2.0 * error } else { f64::INFINITY })
    }

    fn learn(&mut self, input: &[f64], label: f64, fit: Fit) {
        let Fit { mut features, rest, mut leverage, .. } = fit;
        let affordable = LEFT_OUT * LEFT_OUT * self.ridge * leverage.ln_1p();
        if rest * rest > affordable.max(JITTERS * self.features.jitter(input.len())) {
            features.push(rest);
            leverage += rest * rest / self.ridge;
            self.features.add_landmark(input, features.clone());
            self.regression.add_feature();
        } else {
            self.rest_squares += rest * rest;
        }
        self.regression.insert(&features, label);
        self.log_evidence += leverage.ln_1p();
        self.label_squares += label * label;
        self.labels += 1;
        self.last_fit = LastFit::default();
    }

    fn estimate(&self, fit: &Fit) -> Estimate {
        let error = self.class.norm_bound * fit.error_per_norm + fit.other_error;
        Estimate { value: fit.value, error }
    }
}

impl Learner for NoisyKernel {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        Ok(self.estimate(&self.fit(input)?).within(self.epsilon))
    }

    fn interval(&self, input: &[f64]) -> Result<Option<Interval>, Error> {
        Ok(Some(self.estimate(&self.fit(input)?).interval()))
    }

    fn observe(&mut self, input: &[f64], &label: &f64) -> Result<(), Error> {
        check::label(label)?;
        let (fit, bound) = (self.fit(input)?, self.class.norm_bound);
        let explained = fit.other_error + NOISE_SCALES * self.noise;
        let needed = ((label - fit.value).abs() - explained) / fit.error_per_norm;
        if needed > bound {
            return Err(Contradiction::NormTooSmall { needed, bound }.into());
        }
        if !self.estimate(&fit).within(self.epsilon).is_known() {
            self.learn(input, label, fit);
        }
        Ok(())
    }

    fn bound(&self) -> u64 {
        self.bound
    }
}
