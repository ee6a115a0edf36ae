//! What a planner returns.

/// Why a planner stopped. The error bound holds whatever the reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stopped {
    /// The error bound is within the tolerance.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// Rounding in `f64` keeps the bound above the tolerance, as the values are so large or
    /// gamma is so near 1.
    Precision,
}

/// A policy, its values, and how far those can be from the truth.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    pub(super) value: f64,
    pub(super) values: Vec<f64>,
    pub(super) policy: Vec<usize>,
    pub(super) error_bound: f64,
    pub(super) iterations: u64,
    pub(super) stopped: Stopped,
}

impl Solution {
    /// The value under the start distribution.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The value of each state; 0 for one without actions.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The action of each state; 0 for one without actions.
    pub fn policy(&self) -> &[usize] {
        &self.policy
    }

    /// How far [`value`](Self::value) and each of [`values`](Self::values) can be from the
    /// policy's true values and, after solving, from the optimal ones. So a solved policy loses
    /// at most twice this.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// How many times the error bound was computed.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// Why the planner stopped.
    pub fn stopped(&self) -> Stopped {
        self.stopped
    }
}
