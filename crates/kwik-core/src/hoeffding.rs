//! Hoeffding's inequality for an average of `noise`-sub-Gaussian samples, solved both ways.

use crate::{Accuracy, Delta};

/// Rounds a sample size up to a count of at least 1, saturating.
pub(crate) fn round_up(samples: f64) -> u64 {
    (samples.ceil() as u64).max(1)
}

pub(crate) fn samples(accuracy: Accuracy, noise: f64) -> u64 {
    let ratio = noise / accuracy.epsilon().get();
    round_up(2.0 * ratio * ratio * accuracy.delta().log_ratio(2.0))
}

pub(crate) fn epsilon(samples: u64, noise: f64, delta: Delta) -> f64 {
    noise * (2.0 * delta.log_ratio(2.0) / samples as f64).sqrt()
}
