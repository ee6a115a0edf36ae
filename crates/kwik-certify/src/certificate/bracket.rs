//! The choice of a policy, with the best bounds that counts and fresh episodes give for it.

use super::Starts;
use super::episodes::{FreshEvidence, ReturnBound, TestedPolicy};
use super::likeliest::ValuedPolicy;
use super::planning::Planning;
use super::value::ValueEstimate;
use crate::confidence::Ball;
use crate::counts::{Counts, check_pair};
use crate::error::Error;
use crate::shares;

/// A policy that looks worse is still returned if its lower bound gains this many times what its
/// estimate loses.
const WEIGHT_OF_ESTIMATE: f64 = 20.0;

/// Which policy a certificate is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice<'a> {
    /// The one with the highest lower bound.
    BestLower,
    /// The one that is best if the estimated chances are the true ones.
    BestEstimate,
    /// An action for each state, which may have been chosen from the same counts. With a horizon it
    /// is followed at every step, or it lists the states once for each step.
    Given(&'a [usize]),
}

/// A policy with its bounds.
pub struct Bracket {
    pub(super) lower: f64,
    pub(super) upper: f64,
    /// The upper bound that goes with a lower bound from fresh episodes.
    pub sampled_upper: f64,
    /// What the bounds average over.
    pub starts: Starts,
    pub(super) chosen: ValuedPolicy,
    pub(super) lowers: Vec<f64>,
    pub(super) uppers: Vec<f64>,
    /// The action that holds the upper bound up at each place.
    pub(super) optimistic: Vec<u32>,
    /// The episodes that `lower` comes from, if it does.
    pub(super) returns: Option<ReturnBound>,
}

impl Bracket {
    /// The upper bound less the lower.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }
}

impl Planning<'_> {
    /// Picks a policy, and bounds its value and the optimal one.
    ///
    /// # Errors
    /// The bounds rule out a declared range, or a given policy does not fit.
    pub fn bracket(
        &mut self,
        likeliest: &ValuedPolicy,
        choice: Choice,
        fresh: &FreshEvidence,
    ) -> Result<Bracket, Error> {
        let (uppers, optimistic) = self.upper(&likeliest.estimate);
        let (chosen, lowers) = match choice {
            Choice::BestLower => {
                let mut policy = likeliest.policy.clone();
                let lowers = self.maximize_lower(&mut policy, &likeliest.estimate);
                (self.valued(&policy, likeliest), lowers)
            }
            Choice::BestEstimate => {
                (likeliest.clone(), self.lower(&likeliest.policy, &likeliest.estimate))
            }
            Choice::Given(policy) => {
                let given =
                    self.valued(&checked(self.counts, self.scale.horizon, policy)?, likeliest);
                let lowers = self.lower(&given.policy, &given.estimate);
                (given, lowers)
            }
        };
        self.check_ranges(&lowers, &chosen.estimate, &uppers)?;
        let upper = self.weights.rounded_mean(&uppers, 1.0).min(self.scale.most_value);
        let mut bracket = Bracket {
            lower: self.weights.rounded_mean(&lowers, -1.0).max(self.scale.least_value),
            upper,
            sampled_upper: self.sampled_upper(&uppers, fresh.starts).unwrap_or(upper),
            starts: self.weights.starts(),
            chosen,
            lowers,
            uppers,
            optimistic,
            returns: None,
        };
        self.prefer_tested(&mut bracket, likeliest, choice, fresh);
        Ok(bracket)
    }

    /// Takes a frozen policy instead, if its fresh episodes make it the better.
    fn prefer_tested(
        &mut self,
        bracket: &mut Bracket,
        near: &ValuedPolicy,
        choice: Choice,
        fresh: &FreshEvidence,
    ) {
        // Either an assumption or the luck has failed, and the episodes assume less.
        if fresh.tested.iter().any(|tested| tested.returns.lower > bracket.sampled_upper) {
            bracket.uppers = self.everywhere(|scale| scale.most_value);
            (bracket.upper, bracket.sampled_upper) = (self.scale.most_value, self.scale.most_value);
        }
        let width = |tested: &TestedPolicy| bracket.sampled_upper - tested.returns.lower;
        let may_replace = |tested: &TestedPolicy| {
            !matches!(choice, Choice::Given(_)) || *tested.policy == bracket.chosen.policy
        };
        let sound =
            fresh.tested.iter().filter(|tested| width(tested) >= 0.0 && may_replace(tested));
        let best = match choice {
            Choice::BestEstimate => self.best_played(bracket, sound),
            _ => (sound.filter(|tested| width(tested) < bracket.width()))
                .min_by(|a, b| width(a).total_cmp(&width(b)))
                .map(|tested| (tested, self.valued(&tested.policy, near))),
        };
        let Some((&TestedPolicy { returns, .. }, valued)) = best else { return };
        bracket.chosen = valued;
        bracket.lowers = self.lower(&bracket.chosen.policy, &bracket.chosen.estimate);
        let from_counts = self.weights.rounded_mean(&bracket.lowers, -1.0);
        let from_counts = from_counts.max(self.scale.least_value);
        if bracket.starts == Starts::Declared && from_counts > returns.lower {
            bracket.lower = from_counts;
            return;
        }
        (bracket.lower, bracket.upper) = (returns.lower, bracket.sampled_upper);
        bracket.returns = Some(returns);
        if bracket.starts != Starts::Declared {
            bracket.starts = Starts::Sampled(self.weights.weights.len());
        }
    }

    /// The frozen policy to return in place of the likeliest, which `bracket` has. What was played is
    /// known, so it stays unless another policy is clearly better. Of two, the later has learnt more.
    fn best_played<'t>(
        &mut self,
        bracket: &Bracket,
        tested: impl Iterator<Item = &'t TestedPolicy<'t>>,
    ) -> Option<(&'t TestedPolicy<'t>, ValuedPolicy)> {
        let likeliest = &bracket.chosen;
        let mut best: Option<(&TestedPolicy, ValuedPolicy, Option<ValueEstimate>)> = None;
        for tested in tested.filter(|it| it.returns.episodes > 0 || it.played.long_run.is_some()) {
            let valued = self.valued(&tested.policy, likeliest);
            let estimate = self.value_estimate(&valued, Some(tested.played));
            let is_better = best.as_ref().is_none_or(|(later, _, its)| match (estimate, its) {
                (Some(estimate), Some(its)) => {
                    let gain = tested.returns.lower - later.returns.lower;
                    estimate.ends().0 > its.value
                        || gain > WEIGHT_OF_ESTIMATE * (its.value - its.ends().0)
                            && estimate.ends().1 >= its.value
                }
                (None, None) => tested.returns.lower > later.returns.lower,
                (estimate, _) => estimate.is_some(),
            });
            if is_better {
                best = Some((tested, valued, estimate));
            }
        }
        let (tested, valued, estimate) = best?;
        let Some(rival) = self.model_estimate(likeliest) else { return Some((tested, valued)) };
        // Both are valued in the model, so that the noise which they share cancels.
        let loss = rival.value - self.value_of(&valued);
        let noise = rival.value - rival.ends().0;
        let gain = (tested.returns.lower - bracket.lower) / WEIGHT_OF_ESTIMATE;
        let is_kept = loss <= noise.max(gain) + 1e-9 * self.scale.magnitude();
        (estimate.is_some() && is_kept).then_some((tested, valued))
    }

    /// Where no start was declared, a bound on the optimal value from the environment's own starts.
    fn sampled_upper(&self, uppers: &[f64], starts: &[u64]) -> Option<f64> {
        if self.weights.starts() == Starts::Declared {
            return None;
        }
        let states = self.counts.states_with_actions();
        let top = match self.counts.spec().has_unlisted_states() {
            true => self.scale.most_value,
            false => states.map(|state| uppers[state]).fold(f64::NEG_INFINITY, f64::max),
        };
        let samples: Vec<_> = uppers
            .iter()
            .copied()
            .zip(starts.iter().copied())
            .filter(|&(_, count)| count > 0)
            .collect();
        let mut ball = Ball::new(shares::STARTS * self.settings.delta().get());
        Some(if samples.is_empty() { top } else { ball.upper(&samples, top, &self.scale).min(top) })
    }
}

/// The actions of a given policy, if all are declared and allowed.
fn checked(counts: &Counts, horizon: Option<usize>, policy: &[usize]) -> Result<Vec<u32>, Error> {
    let (spec, states) = (counts.spec(), counts.spec().states());
    if policy.len() != states && policy.len() != states * horizon.unwrap_or(1) {
        return Err(Error::PolicyLength { found: policy.len(), states });
    }
    let action = |(place, &action): (usize, &usize)| match place % states {
        state if spec.actions(state) == 0 => Ok(0),
        state if counts.is_allowed(check_pair(spec, state, action)?) => Ok(action as u32),
        state => Err(Error::Barred { state, action }),
    };
    policy.iter().enumerate().map(action).collect()
}
