//! What the real transitions show about each input: its range, and whether it matters.

use rayon::prelude::*;

use super::Regressor;
use crate::Task;
use crate::transitions::{Transition, moments, sample};

/// The standard errors that an effect must reach to count.
const SIGNIFICANCE: f64 = 4.0;

/// The values that one input has taken.
#[derive(Clone, Copy)]
pub(super) struct Range {
    /// The least and the greatest, if it moves smoothly between them.
    edges: Option<[f64; 2]>,
    /// Where imagined values stop: at an extreme that was reached again and again, which is a wall,
    /// and otherwise well beyond it.
    limits: (f64, f64),
    pub(super) whole: bool,
}

impl Range {
    pub(super) fn of(axis: usize, steps: &[Transition<'_>]) -> Self {
        let values = steps.iter().flat_map(|step| [step.state[axis], step.next[axis]]);
        let least = values.clone().fold(f64::INFINITY, f64::min);
        let most = values.clone().fold(f64::NEG_INFINITY, f64::max);
        let margin = |extreme: f64| {
            let arrivals = steps.iter().filter(|step| step.next[axis] == extreme).count();
            if arrivals >= 3 { 0.0 } else { most - least }
        };
        let limits = (least - margin(least), most + margin(most));
        let whole = values.clone().all(|value| value.fract() == 0.0);
        let inside = values.filter(|&value| least < value && value < most).count();
        Self {
            edges: (!whole && 10 * inside > steps.len()).then_some([least, most]),
            limits,
            whole,
        }
    }

    /// Whether a step to `value` may have hit a wall. Its jolt would spoil a smooth model.
    pub(super) fn is_edge(self, value: f64) -> bool {
        self.edges.is_some_and(|edges| edges.contains(&value))
    }

    /// The nearest value that the input could take.
    pub(super) fn admit(self, value: f64) -> f64 {
        self.clamp(if self.whole { value.round() } else { value })
    }

    pub(super) fn clamp(self, value: f64) -> f64 {
        value.max(self.limits.0).min(self.limits.1)
    }
}

/// Whether each input matters: actions move it, endings go with it, or it affects the reward or
/// another input that matters.
pub(super) fn relevance<L: Regressor>(
    task: &Task,
    learners: &[L],
    steps: &[Transition<'_>],
) -> Vec<bool> {
    let (inputs, reward) = (task.inputs, task.inputs);
    let (ended, going_on): (Vec<Transition<'_>>, Vec<_>) =
        steps.iter().partition(|step| step.terminal);
    let some = sample(&going_on, 1024);
    let parents: Vec<_> = (learners.par_iter().enumerate())
        .map(|(output, learner)| parents(task, learner, output, &some))
        .collect();

    let mut matters: Vec<_> =
        (0..inputs).map(|axis| parents[axis][inputs..].contains(&true)).collect();
    for _ in 0..inputs {
        for axis in 0..inputs {
            matters[axis] |= (0..inputs).any(|parent| parents[axis][parent] && matters[parent]);
        }
    }
    // Until the actions are seen to move something, nothing can be ruled out.
    if !matters.contains(&true) {
        return vec![true; inputs];
    }
    for (axis, matters) in matters.iter_mut().enumerate() {
        *matters |= parents[reward][axis] || goes_with_endings(axis, &ended, steps);
    }
    for _ in 0..inputs {
        for axis in 0..inputs {
            matters[axis] |= (0..inputs).any(|child| parents[child][axis] && matters[child]);
        }
    }
    matters
}

/// For each number of a pair, whether shuffling it makes the learner's guesses worse.
fn parents(
    task: &Task,
    learner: &impl Regressor,
    output: usize,
    steps: &[Transition<'_>],
) -> Vec<bool> {
    let pairs: Vec<_> = steps.iter().map(|step| step.pair(task)).collect();
    let error =
        |step: &Transition<'_>, pair: &[f64]| (learner.guess(pair) - step.label(output)).powi(2);
    let errors: Vec<_> = steps.iter().zip(&pairs).map(|(step, pair)| error(step, pair)).collect();
    let (_, spread) = moments(steps.iter().map(|step| step.label(output)));
    let is_parent = |axis: usize| {
        let (rise, deviation) = moments((0..steps.len()).map(|row| {
            let mut mixed = pairs[row].clone();
            mixed[axis] = pairs[(row * 7919 + steps.len() / 2) % steps.len()][axis];
            error(&steps[row], &mixed) - errors[row]
        }));
        rise > 1e-6 * spread * spread
            && rise * (steps.len() as f64).sqrt() > SIGNIFICANCE * deviation
    };
    (0..task.pair_length()).map(is_parent).collect()
}

/// Whether the input is out of the ordinary at endings, or goes with their reward.
fn goes_with_endings(axis: usize, ended: &[Transition<'_>], steps: &[Transition<'_>]) -> bool {
    let (mean, deviation) = moments(steps.iter().map(|step| step.state[axis]));
    let (mean_reward, _) = moments(ended.iter().map(|step| step.reward));
    let is_significant = |statistic: &dyn Fn(f64, f64) -> f64| {
        let values =
            ended.iter().map(|step| statistic((step.state[axis] - mean) / deviation, step.reward));
        let (shift, spread) = moments(values);
        ended.len() >= 4 && shift.abs() * (ended.len() as f64).sqrt() > SIGNIFICANCE * spread
    };
    deviation > 0.0
        && (is_significant(&|z, _| z)
            || is_significant(&|z, _| z * z - 1.0)
            || is_significant(&|z, reward| z * (reward - mean_reward)))
}
