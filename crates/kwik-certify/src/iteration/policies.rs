//! Modified policy iteration under a discount. It takes far fewer backups than value iteration, but
//! its values are only guesses until their Bellman residuals have turned them into bounds.

use super::{RobustIteration, Turn};
use crate::counts::Counts;
use crate::scale::Side;

/// Past this many changes of policy, value iteration takes over.
const MOST_ROUNDS: u32 = 25;
/// The most sweeps there and back for one policy.
const MOST_SWEEPS: u32 = 20;
/// A policy is valued until its residual is this share of what it was.
const SHARE_LEFT: f64 = 1e-3;
/// Values are extrapolated only where that leaves at most this share of their residual.
const SHARE_AFTER_LEAP: f64 = 0.1;
/// In outcomes visited.
const COSTLY_SWEEP: u64 = 10_000;

/// What policy iteration is after.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// The values of the best policy, as a bound on a side if one is given.
    Best(Option<Side>),
    /// Those of the policy as it stands.
    Given(Option<Side>),
}

impl RobustIteration<'_> {
    /// Whether value iteration would take thousands of costly sweeps.
    pub(crate) fn favours_policies(&self) -> bool {
        let is_far_sighted = (0.99..1.0).contains(&self.scale.gamma);
        self.scale.horizon.is_none() && is_far_sighted && self.sweep_cost >= COSTLY_SWEEP
    }

    /// Moves the informed states' `values` from `guess` towards the fixed point, and says whether
    /// they reached it. If a side is asked for they end as bounds, wherever they got to.
    ///
    /// `backup` values a pair. It may return less, if the pair cannot beat its last argument.
    pub(crate) fn by_policies(
        &self,
        counts: &Counts,
        aim: Aim,
        values: &mut [f64],
        guess: &[f64],
        policy: &mut [u32],
        mut backup: impl FnMut(&Turn, usize, f64) -> f64,
    ) -> bool {
        let (states, size) = (self.graph.states(), self.scale.magnitude());
        let (Aim::Best(side) | Aim::Given(side)) = aim;
        let (tie, mut rounds) = (1e-13 * size, 0);
        let pair_of = |state, action: u32| counts.spec().pairs_of(state).start + action as usize;
        states.iter().for_each(|&state| values[state] = self.clamped(guess[state]));
        loop {
            let (mut rise, mut fall, mut is_clamped) = (0.0_f64, 0.0_f64, false);
            self.visit(values, |turn| {
                let held = pair_of(turn.state, policy[turn.state]);
                let mut chosen = backup(turn, held, f64::NEG_INFINITY);
                let mut best = chosen;
                let rivals = counts.allowed(turn.state).filter(|&(_, pair)| pair != held);
                for (action, pair) in rivals.filter(|_| aim == Aim::Best(side)) {
                    best = best.max(backup(turn, pair, best));
                    if best > chosen + tie {
                        (chosen, policy[turn.state]) = (best, action as u32);
                    }
                }
                // Value iteration must carry these on, since they may rule out a declared range.
                is_clamped |= best > self.scale.most_value && side != Some(Side::Upper)
                    || best < self.scale.least_value
                        && best.is_finite()
                        && side != Some(Side::Lower);
                rise = rise.max(self.clamped(best) - turn.own);
                fall = fall.max(turn.own - self.clamped(chosen));
            });
            let is_settled = rise.max(fall) <= self.tolerance + tie;
            if is_settled || rounds == MOST_ROUNDS {
                if let Some(side) = side {
                    self.loosen(values, side, if side == Side::Upper { rise } else { fall });
                }
                return is_settled && !is_clamped;
            }
            rounds += 1;
            let enough = (SHARE_LEFT * rise.max(fall)).max(self.tolerance / 4.0);
            self.evaluate(values, enough, |turn| {
                backup(turn, pair_of(turn.state, policy[turn.state]), f64::NEG_INFINITY)
            });
        }
    }

    /// Values that no backup would push outward by more than `residual` are within
    /// `residual / (1 - gamma)` of being a bound.
    fn loosen(&self, values: &mut [f64], side: Side, residual: f64) {
        let rounding = 8.0 * f64::EPSILON * self.scale.magnitude();
        let shift = side.sign() * (residual + rounding) * self.scale.total_weight();
        self.graph.states().iter().for_each(|&it| values[it] = self.clamped(values[it] - shift));
    }

    /// Gauss-Seidel sweeps for one policy. What is left after a few is mostly one slow direction,
    /// which a secant step removes (Anderson acceleration, with a memory of one).
    fn evaluate(&self, values: &mut [f64], enough: f64, mut backup: impl FnMut(&Turn) -> f64) {
        let (states, scale) = (self.graph.states(), &self.scale);
        let extremes = (scale.least_value, scale.most_value);
        let mut earlier: Vec<f64> = Vec::new();
        for _ in 0..MOST_SWEEPS {
            let mut changes = vec![0.0; values.len()];
            for &state in states.iter().rev().chain(states) {
                let own = values[state];
                let turn = Turn { state, place: state, own, values, scale, extremes };
                values[state] = self.clamped(backup(&turn));
                changes[state] += values[state] - own;
            }
            if changes.iter().all(|change| change.abs() <= enough) {
                return;
            }
            let (mut square, mut product, mut drop_square) = (0.0, 0.0, 0.0);
            for (change, before) in changes.iter().zip(&earlier) {
                square += change * change;
                product += change * (before - change);
                drop_square += (before - change).powi(2);
            }
            let leap = product / drop_square;
            if leap > 0.0 && square - leap * product < SHARE_AFTER_LEAP.powi(2) * square {
                for &state in states {
                    values[state] = self.clamped(values[state] + leap * changes[state]);
                }
                changes.clear();
            }
            earlier = changes;
        }
    }

    fn clamped(&self, value: f64) -> f64 {
        value.max(self.scale.least_value).min(self.scale.most_value)
    }
}
