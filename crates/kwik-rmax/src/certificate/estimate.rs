//! Planning in the empirical model, where the frequencies seen stand in for the chances.

use super::settle::Settler;
use crate::Experience;
use crate::scale::Scale;

/// The empirical model. A pair never tried is worth the least possible.
pub(super) struct Empirical<'a> {
    pub(super) experience: &'a Experience,
    pub(super) scale: Scale,
    pub(super) settler: &'a Settler,
}

impl Empirical<'_> {
    /// Raises `values` to the optimal ones, and returns a best policy among the actions tried with
    /// whether the values settled.
    pub(super) fn solve(&self, values: &mut [f64]) -> (Vec<u32>, bool) {
        let settled =
            self.settler.settle(values, None, |state, values, _| self.best(state, values));
        let mut policy = vec![0; values.len()];
        // Rounding depends on the order of the samples, and must not decide between tied actions.
        let tie = 1e-13 * self.scale.magnitude();
        for &state in self.settler.states() {
            let enough = self.best(state, values) - tie;
            let chosen = self.tried(state, values).find(|&(_, value)| value >= enough);
            policy[state] = chosen.map_or(0, |(action, _)| action as u32);
        }
        (policy, settled)
    }

    /// Moves `values` to those of `policy`, and says whether they settled.
    pub(super) fn evaluate(&self, policy: &[u32], values: &mut [f64]) -> bool {
        self.settler.settle(values, None, |state, values, _| {
            let pair = self.experience.spec().pairs_of(state).start + policy[state] as usize;
            self.action_value(state, pair, values).unwrap_or(self.scale.least_value)
        })
    }

    fn best(&self, state: usize, values: &[f64]) -> f64 {
        self.tried(state, values).map(|(_, value)| value).fold(f64::NEG_INFINITY, f64::max)
    }

    fn tried(&self, state: usize, values: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        (self.experience.spec().pairs_of(state).enumerate()).filter_map(move |(action, pair)| {
            Some((action, self.action_value(state, pair, values)?))
        })
    }

    /// The value of repeating the action until the state changes. The fixed point is the usual one,
    /// but loops on one state are solved at once.
    #[inline]
    fn action_value(&self, state: usize, pair: usize, values: &[f64]) -> Option<f64> {
        let tally = &self.experience.tallies()[pair];
        (tally.tries > 0).then(|| {
            let staying = self.scale.gamma * tally.staying_share(state);
            // Subtracting the loop's part instead would magnify rounding, and never settle.
            let elsewhere = |next| if next == state { 0.0 } else { values[next] };
            tally.mean_target(self.scale.gamma, elsewhere) / (1.0 - staying)
        })
    }
}
