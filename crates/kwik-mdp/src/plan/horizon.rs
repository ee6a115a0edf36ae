//! Backward induction, whose only error is rounding.

use super::Control;
use super::solution::{Solution, Stopped};
use crate::sum::{Rounded, UNIT};
use crate::{Error, MAX_OUTCOMES, Mdp, Policy};

/// The question, and whether to keep the values of every step.
pub(super) struct Horizon<'a> {
    pub(super) mdp: &'a Mdp,
    pub(super) steps: usize,
    pub(super) gamma: f64,
    pub(super) sign: f64,
    pub(super) keep_values: bool,
}

impl Horizon<'_> {
    /// Solves, or evaluates the `fixed` policy.
    pub(super) fn run(
        &self,
        fixed: Option<&Policy>,
        control: &mut Control,
    ) -> Result<Solution, Error> {
        let (mdp, steps, states) = (self.mdp, self.steps, self.mdp.spec.states());
        let outcomes = mdp.outcome_count();
        let too_many = Error::TooManySteps { steps, states };
        if self.keep_values && steps.saturating_mul(states) > MAX_OUTCOMES {
            return Err(too_many);
        }
        if let Some(policy) = fixed {
            check_gaps(mdp, policy, steps, control)?;
        }
        let sizes: Vec<f64> = (0..mdp.spec.pairs()).map(|pair| mdp.reward_size(pair)).collect();
        // One extra 0 is what a terminal outcome reads.
        let mut later = vec![Rounded::default(); states + 1];
        let (mut now, mut actions) = (later.clone(), vec![0; states]);
        let (mut switches, mut step_values) = (Vec::new(), Vec::new());
        for step in (0..steps).rev() {
            control.work(outcomes)?;
            for state in (0..states).filter(|&state| mdp.spec.actions(state) > 0) {
                let first = mdp.spec.pairs_of(state).start;
                let worth = |action: usize| self.back_up(first + action, &sizes, &later);
                let next_action = actions[state];
                now[state] = match fixed {
                    Some(policy) => mix(policy.choices(step, state), worth),
                    None => self.best(state, &mut actions[state], worth),
                };
                if actions[state] != next_action && step + 1 < steps {
                    switches.push((state as u32, step + 1, next_action));
                }
            }
            std::mem::swap(&mut now, &mut later);
            if switches.len() > MAX_OUTCOMES {
                return Err(too_many);
            }
            if self.keep_values && step > 0 {
                step_values.push(later[..states].iter().map(|worth| worth.value).collect());
            }
        }
        let (values, errors): (_, Vec<_>) =
            later[..states].iter().map(|w| (w.value, w.error)).unzip();
        let firsts = actions.iter().map(|&action| action as usize).collect();
        control.report(errors.iter().copied().fold(0.0, f64::max));
        let mut solution = Solution::new(mdp, values, |state| errors[state], firsts, control);
        if solution.stopped != Stopped::Converged {
            solution.stopped = Stopped::Precision;
        }
        step_values.reverse();
        solution.later_values = step_values;
        solution.whole_policy = Some(Policy::switching(actions, switches, steps));
        Ok(solution)
    }

    #[inline]
    fn back_up(&self, pair: usize, reward_sizes: &[f64], later: &[Rounded]) -> Rounded {
        let (mdp, rows) = (self.mdp, self.mdp.rows(pair));
        let rounding = (rows.len() + 16) as f64 * UNIT;
        let (mut future, mut error) = (0.0, 0.0);
        for (&to, probability) in mdp.target[rows.clone()].iter().zip(&mdp.probability[rows]) {
            let next = later[(to as usize).min(later.len() - 1)];
            future += probability * next.value;
            error += probability * (next.error + rounding * next.value.abs());
        }
        Rounded {
            value: mdp.mean_reward[pair] + self.gamma * future,
            error: (self.gamma * error + rounding * reward_sizes[pair]) * (1.0 + rounding)
                + UNDERFLOW,
        }
    }

    /// Keeps the next step's `action` unless another is better by more than rounding, so that
    /// ties do not make the policy change at every step. The error covers the optimum too.
    fn best(&self, state: usize, action: &mut u32, worth: impl Fn(usize) -> Rounded) -> Rounded {
        let worst = Rounded { value: f64::NEG_INFINITY, error: 0.0 };
        let (mut best, mut held, mut ceiling) = ((0, worst), worst, f64::NEG_INFINITY);
        for candidate in (0..self.mdp.spec.actions(state)).filter(|&a| self.mdp.allows(state, a)) {
            let mut signed = worth(candidate);
            signed.value *= self.sign;
            ceiling = ceiling.max((signed.value + signed.error).next_up());
            if signed.value > best.1.value {
                best = (candidate as u32, signed);
            }
            if candidate as u32 == *action {
                held = signed;
            }
        }
        if best.1.value - held.value > 8.0 * UNIT * best.1.value.abs() {
            (*action, held) = best;
        }
        Rounded { value: self.sign * held.value, error: (ceiling - held.value).next_up() }
    }
}

/// More than underflow can lose in a backup, and large enough to keep arithmetic fast.
const UNDERFLOW: f64 = 1e-280;

/// The mean worth of some actions; NaN if there are none.
fn mix(
    choices: impl ExactSizeIterator<Item = (usize, f64)>,
    worth: impl Fn(usize) -> Rounded,
) -> Rounded {
    let rounding = (choices.len() + 8) as f64 * UNIT;
    let mut mean = Rounded { value: if choices.len() == 0 { f64::NAN } else { 0.0 }, error: 0.0 };
    for (action, probability) in choices {
        let Rounded { value, error } = worth(action);
        mean.value += probability * value;
        mean.error += probability * (error + rounding * value.abs()) * (1.0 + rounding);
    }
    mean
}

/// Follows the policy forwards from the start, to name a state where it has no action.
fn check_gaps(
    mdp: &Mdp,
    policy: &Policy,
    steps: usize,
    control: &mut Control,
) -> Result<(), Error> {
    let mut here: Vec<usize> = mdp.start().iter().map(|&(state, _)| state).collect();
    let mut reached_after = vec![usize::MAX; mdp.spec.states()];
    for step in 0..steps {
        for state in std::mem::take(&mut here) {
            let choices = policy.choices(step, state);
            if choices.len() == 0 {
                return Err(Error::PolicyGap { state });
            }
            for outcome in choices.flat_map(|(action, _)| mdp.outcomes(state, action)) {
                control.work(1)?;
                let next = outcome.next_state;
                if !outcome.terminal && std::mem::replace(&mut reached_after[next], step) != step {
                    here.push(next);
                }
            }
        }
    }
    Ok(())
}
