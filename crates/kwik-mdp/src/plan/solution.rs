//! What a planner returns.

use super::Control;
use crate::sum::{self, UNIT};
use crate::{Mdp, Policy};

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
    /// episodes so long.
    Precision,
}

/// A policy, its values, and how far those can be from the truth.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    pub(super) value: f64,
    pub(super) values: Vec<f64>,
    pub(super) policy: Vec<usize>,
    pub(super) error_bound: f64,
    pub(super) start_error_bound: f64,
    /// The error of each state in which an episode can start.
    pub(super) start_errors: Vec<f64>,
    pub(super) worst_start: Option<usize>,
    pub(super) iterations: u64,
    pub(super) stopped: Stopped,
    /// The policy, where `policy` does not say it all.
    pub(super) whole_policy: Option<Policy>,
    /// The values from step 1 on, if they were asked for.
    pub(super) later_values: Vec<Vec<f64>>,
}

impl Solution {
    /// From each state's value and error. Values that are not finite have no error.
    pub(super) fn new(
        mdp: &Mdp,
        values: Vec<f64>,
        error: impl Fn(usize) -> f64,
        policy: Vec<usize>,
        control: &Control,
    ) -> Self {
        let mean = |term: &dyn Fn(usize) -> f64| {
            sum::compensated(mdp.start().iter().map(|&(state, p)| p * term(state)))
        };
        let start_error_bound =
            mean(&|state| error(state) + 12.0 * UNIT * values[state].abs()) * (1.0 + 16.0 * UNIT);
        let finite = (0..values.len()).filter(|&state| values[state].is_finite());
        let error_bound = finite.map(&error).fold(start_error_bound, f64::max);
        Self {
            value: mean(&|state| values[state]),
            error_bound,
            start_error_bound,
            start_errors: mdp.start().iter().map(|&(state, _)| error(state)).collect(),
            worst_start: None,
            values,
            policy,
            iterations: control.iterations,
            stopped: control.verdict(error_bound <= control.tolerance),
            whole_policy: None,
            later_values: Vec::new(),
        }
    }

    /// Takes the value from the start where it is greatest or, with a `side` of -1, least.
    pub(super) fn start_at_extreme(&mut self, mdp: &Mdp, side: f64) {
        let starts = || mdp.start().iter().map(|&(state, _)| (state, side * self.values[state]));
        let Some((state, most)) = starts().rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        // Another start may be the true extreme, if its error reaches that far.
        let reach = starts()
            .zip(&self.start_errors)
            .map(|((_, value), error)| error * (1.0 + 4.0 * UNIT) - (most - value));
        self.start_error_bound = reach.fold(0.0, f64::max).min(self.error_bound);
        (self.value, self.worst_start) = (self.values[state], Some(state));
    }

    pub(super) fn negated(mut self) -> Self {
        self.values.iter_mut().chain([&mut self.value]).for_each(|value| *value = 0.0 - *value);
        self
    }

    /// The value under the start distribution, or at the [worst start](Self::worst_start).
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The state that [`Planner::with_worst_start`](crate::Planner::with_worst_start) found.
    pub fn worst_start(&self) -> Option<usize> {
        self.worst_start
    }

    /// The value of each state, at step 0; 0 for one without actions.
    ///
    /// A state that the policy never reaches from the start may have an infinite total, or NaN
    /// where its total is undefined or the policy has a gap.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values at `step`, which beyond step 0 needs a horizon and
    /// [`Planner::with_step_values`](crate::Planner::with_step_values). The error bound is for
    /// step 0 alone.
    pub fn values_at(&self, step: usize) -> Option<&[f64]> {
        match step.checked_sub(1) {
            None => Some(&self.values),
            Some(index) => self.later_values.get(index).map(Vec::as_slice),
        }
    }

    /// The whole policy, which with a horizon depends on the step.
    pub fn to_policy(&self) -> Policy {
        self.whole_policy.clone().unwrap_or_else(|| Policy::deterministic(&self.policy))
    }

    /// The action of each state, at step 0; 0 for one without actions. Of a random policy's
    /// actions it is the likeliest.
    pub fn policy(&self) -> &[usize] {
        &self.policy
    }

    /// How far [`value`](Self::value) and each of [`values`](Self::values) can be from the
    /// policy's true values and, after solving, from the optimal ones. So a solved policy loses
    /// at most twice this.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// As [`error_bound`](Self::error_bound), for [`value`](Self::value) alone. It is never
    /// larger, and is far smaller if only states away from the start have huge values.
    pub fn start_error_bound(&self) -> f64 {
        self.start_error_bound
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
