//! Upper and lower values for every state.
//!
//! Both start at the extremes and move inward, and every step keeps them sound. So they are bounds
//! whenever the iteration stops.

use super::Choice;
use super::estimate::Empirical;
use super::settle::Settler;
use crate::confidence::{Judge, Plausible, Side};
use crate::scale::Scale;
use crate::{Error, Experience, Settings};

/// The slack left by stopping the iteration, in units of one step's reward.
const PRECISION: f64 = 1e-7;

pub(super) struct Bracket {
    pub(super) lower: Vec<f64>,
    pub(super) upper: Vec<f64>,
    pub(super) estimate: Vec<f64>,
    pub(super) policy: Vec<u32>,
    /// The action that holds `upper` up in each state.
    pub(super) hopeful: Vec<u32>,
    pub(super) sets: Vec<Plausible>,
    pub(super) converged: bool,
}

struct Iteration<'a> {
    experience: &'a Experience,
    scale: Scale,
    settler: &'a Settler,
    judge: Judge,
    sets: Vec<Plausible>,
    /// Whether some state has actions, none of them tried. An unseen outcome might lead there.
    has_fresh_state: bool,
}

impl Bracket {
    pub(super) fn new(
        experience: &Experience,
        settings: &Settings,
        scale: Scale,
        choice: Choice,
    ) -> Result<Self, Error> {
        experience.check_uncontradicted()?;
        let spec = experience.spec();
        let aim = settings.epsilon().map_or(f64::INFINITY, |epsilon| epsilon.get() / 1000.0);
        let tolerance = (aim.min(PRECISION * scale.reward_unit()) * (1.0 - scale.gamma))
            .max(4.0 * f64::EPSILON * scale.magnitude());
        let settler = Settler::new(experience, scale.gamma, tolerance);
        let judge = Judge::new(experience, settings, scale);
        let with_actions = (0..spec.states()).filter(|&state| spec.actions(state) > 0).count();
        let mut iteration = Iteration {
            experience,
            scale,
            settler: &settler,
            sets: experience.tallies().iter().map(|tally| judge.plausible(tally)).collect(),
            judge,
            has_fresh_state: settler.states().len() < with_actions,
        };

        let empirical = Empirical { experience, scale, settler: &settler };
        let mut estimate = iteration.everywhere(scale.least_value);
        let (mut policy, mut converged) = empirical.solve(&mut estimate);
        let (upper, hopeful, upper_settled) = iteration.upper(&estimate);
        let (lower, lower_settled) = iteration.lower(&estimate, &mut policy, choice);
        if choice == Choice::BestLower {
            converged &= empirical.evaluate(&policy, &mut estimate);
        }
        converged &= upper_settled && lower_settled;

        if let Some(declared) = settings.value_range()
            && (lower.iter().zip(&upper).any(|(lower, upper)| lower > upper)
                || iteration.some_policy_is_below_range(&estimate))
        {
            return Err(Error::ValueRange { lower: declared.lower(), upper: declared.upper() });
        }
        Ok(Self { lower, upper, estimate, policy, hopeful, sets: iteration.sets, converged })
    }
}

impl Iteration<'_> {
    /// `value` in every state that has actions. The others are only entered as an episode ends.
    fn everywhere(&self, value: f64) -> Vec<f64> {
        let spec = self.experience.spec();
        (0..spec.states()).map(|state| if spec.actions(state) > 0 { value } else { 0.0 }).collect()
    }

    fn upper(&mut self, estimate: &[f64]) -> (Vec<f64>, Vec<u32>, bool) {
        let (spec, most) = (self.experience.spec(), self.scale.most_value);
        let mut upper = self.everywhere(most);
        let mut hopeful = vec![0; spec.states()];
        // Values only fall, so an old action value is still an upper bound. Only the highest
        // needs redoing.
        let mut action_values = vec![f64::INFINITY; spec.pairs()];
        let settled = self.settler.settle(&mut upper, Some(estimate), |state, values, extremes| {
            let edge = if self.has_fresh_state { most } else { extremes.most };
            let pairs = spec.pairs_of(state);
            let (sets, known) = (&self.sets[pairs.clone()], &mut action_values[pairs]);
            let first = hopeful[state] as usize;
            let mut best = f64::NEG_INFINITY;
            for action in (first..sets.len()).chain(0..first) {
                if known[action] > best {
                    known[action] = self.judge.extreme(&sets[action], Side::Upper, values, edge);
                    if known[action] > best {
                        (best, hopeful[state]) = (known[action], action as u32);
                    }
                }
            }
            best.min(values[state])
        });
        (upper, hopeful, settled)
    }

    /// Whether the worst policy is worth less than the least value even at the best chances.
    fn some_policy_is_below_range(&mut self, estimate: &[f64]) -> bool {
        let Scale { least_value, most_value, .. } = self.scale;
        let (spec, mut worst) = (self.experience.spec(), self.everywhere(most_value));
        self.settler.settle(&mut worst, Some(estimate), |state, values, _| {
            (self.sets[spec.pairs_of(state)].iter())
                .map(|set| self.judge.extreme(set, Side::Upper, values, most_value))
                .fold(values[state], f64::min)
        });
        self.settler.states().iter().any(|&state| worst[state] < least_value)
    }

    /// Lower bounds on the value of `policy`, which is improved along the way if `choice` allows.
    ///
    /// Each state's bound is the least value possible, or at most the worst-case backup of its own
    /// action. Raising other bounds keeps that true, and it makes them bounds for the policy.
    fn lower(&mut self, estimate: &[f64], policy: &mut [u32], choice: Choice) -> (Vec<f64>, bool) {
        let (spec, least) = (self.experience.spec(), self.scale.least_value);
        let mut lower = self.everywhere(least);
        let tie = 1e-13 * self.scale.magnitude();
        let settled = self.settler.settle(&mut lower, Some(estimate), |state, values, extremes| {
            let edge = if self.has_fresh_state { least } else { extremes.least };
            let sets = &self.sets[spec.pairs_of(state)];
            let held = policy[state] as usize;
            let mut best = self.judge.extreme(&sets[held], Side::Lower, values, edge);
            best = best.max(values[state]);
            if choice == Choice::BestLower {
                for action in (0..sets.len()).filter(|&action| action != held) {
                    let value = self.judge.extreme(&sets[action], Side::Lower, values, edge);
                    if value > best + tie {
                        (best, policy[state]) = (value, action as u32);
                    }
                }
            }
            best
        });
        (lower, settled)
    }
}
