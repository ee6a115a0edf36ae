//! One side of every state's value, moved by backups that are rounded outward.

use super::Value;
use super::process::{Process, ROUNDINGS, UNDERFLOW};
use crate::sum::UNIT;

/// Lower or upper values for a normalised process.
///
/// Each is kept pushed outward by a share of its size, which covers the rounding of any sum that
/// it enters. So a backup needs no other allowance for that.
pub(super) struct Bound<'a> {
    pub(super) process: &'a Process,
    /// -1 for the lower side, and 1 for the upper.
    pub(super) side: f64,
    push: f64,
    /// A bound on this side that holds for every state.
    limit: f64,
    rewards: Vec<f64>,
    pub(super) values: Vec<f64>,
    /// The row that gave each value.
    rows: Vec<u32>,
}

impl<'a> Bound<'a> {
    /// Starts each state at its `guess`, or at the `limit` if that is nearer.
    pub(super) fn new(
        process: &'a Process,
        (side, limit): (f64, f64),
        guess: impl Fn(usize) -> f64,
    ) -> Self {
        let widest = process.graph.successors.first.windows(2).map(|it| it[1] - it[0]).max();
        let push = side * 2.0 * (widest.unwrap_or(0) as usize + ROUNDINGS) as f64 * UNIT;
        let pushed = |value: f64| value + push * value.abs();
        let rewards =
            process.rows.iter().map(|it| it.reward + side * (it.reward_error + UNDERFLOW));
        let limit = pushed(limit);
        let start = |state| side * (side * guess(state)).min(side * limit);
        Self {
            process,
            side,
            push,
            limit,
            rewards: rewards.map(pushed).collect(),
            values: (0..process.states()).map(start).collect(),
            rows: process.graph.first_row[..process.states()].to_vec(),
        }
    }

    /// Backs up a state, unless that would move it outward and `inward_only` is set. Returns how far
    /// inward the backup lies.
    #[inline(always)]
    pub(super) fn back_up(&mut self, state: usize, inward_only: bool) -> f64 {
        let (row, value) = self.process.best_row(state, &self.rewards, &self.values);
        let value = value + self.push * value.abs();
        let value = if self.side * value < self.side * self.limit { value } else { self.limit };
        let inward = self.side * (self.values[state] - value);
        if inward > 0.0 || !inward_only {
            (self.values[state], self.rows[state]) = (value, row);
        }
        inward
    }

    /// Joins a proved lower side to a proved `upper` one. Each estimate is kept between the two.
    pub(super) fn up_to(&self, upper: &Self, estimate: impl Fn(usize) -> f64) -> Vec<Value> {
        let value = |state: usize| {
            let (lower, upper, row) = (self.values[state], upper.values[state], self.rows[state]);
            Value { estimate: estimate(state).max(lower).min(upper), lower, upper, row }
        };
        (0..self.values.len()).map(value).collect()
    }
}
