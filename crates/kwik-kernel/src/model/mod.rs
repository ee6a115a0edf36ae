//! The learnt model of the task: a simulator that can say that it does not know.

mod events;
mod inputs;
mod invariants;
mod noise;

use kwik_compose::OutputCombination;
use kwik_core::{Accuracy, Kernel, Learner, Linear, NoisyKernel, NoisyLinear, TunedKernel};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::coverage::Coverage;
use crate::network::Scaling;
use crate::transitions::{Transition, moments, sample, transitions};
use crate::{Episode, Error, Generator, Task};
use events::Classifier;
use inputs::{Range, relevance};
use invariants::Invariants;
use noise::Noise;

/// The most transitions of a round that the learners are taught, since each keeps a copy.
const MOST_LESSONS: usize = 4096;
/// The most real transitions that noise and events are learnt from.
const MOST_ROWS: usize = 1 << 17;

/// A KWIK learner of one number, from a state followed by an action's numbers.
pub trait Regressor: Learner<Input = [f64], Output = f64, Observation = f64> + Send + Sync {
    /// Its best guess, known or not. Planning asks for millions, so make it quick if you can.
    fn guess(&self, input: &[f64]) -> f64 {
        let interval = self.interval(input).ok().flatten();
        let midpoint = interval.map(|interval| interval.midpoint()).filter(|x| x.is_finite());
        midpoint.or_else(|| self.predict(input).ok()?.known()).unwrap_or(0.0)
    }
}

impl Regressor for TunedKernel {
    fn guess(&self, input: &[f64]) -> f64 {
        Self::guess(self, input)
    }
}
impl Regressor for Kernel {}
impl Regressor for NoisyKernel {}
impl Regressor for Linear {}
impl Regressor for NoisyLinear {}

/// The learners, which take each real transition once.
pub(crate) struct Learners<L> {
    /// The change in each input, then the reward, on steps that do not end the episode.
    going_on: OutputCombination<Vec<L>>,
    final_reward: L,
    /// Of each input, in all the episodes so far.
    ranges: Vec<Range>,
}

impl<L: Regressor> Learners<L> {
    pub(crate) fn new(
        task: &Task,
        mut learner: impl FnMut(usize) -> Result<L, kwik_core::Error>,
    ) -> Result<Self, Error> {
        // Nothing is proved from the learners' answers, so no accuracy needs sharing out.
        let unused = Accuracy::new(1.0, 0.5)?;
        let going_on =
            OutputCombination::new(task.inputs + 1, unused, |_, _| learner(task.pair_length()))?;
        Ok(Self { going_on, final_reward: learner(task.pair_length())?, ranges: Vec::new() })
    }

    /// Teaches the episodes from `first` on.
    pub(crate) fn teach(
        &mut self,
        task: &Task,
        episodes: &[Episode],
        first: usize,
    ) -> Result<(), Error> {
        let all = transitions(task, episodes);
        self.ranges = (0..task.inputs).map(|axis| Range::of(axis, &all)).collect();
        let (ended, going_on): (Vec<_>, Vec<_>) =
            transitions(task, &episodes[first..]).into_iter().partition(|step| step.terminal);
        let is_inside = |step: &Transition<'_>| {
            !self.ranges.iter().zip(step.next).any(|(range, &x)| range.is_edge(x))
        };
        let rows: Vec<_> = sample(&going_on, MOST_LESSONS)
            .into_iter()
            .map(|step| (step, step.pair(task), is_inside(&step)))
            .collect();
        let lessons =
            self.going_on.children_mut().par_iter_mut().enumerate().map(|(output, learner)| {
                let mut rows = rows.iter().filter(|(.., inside)| *inside || output == task.inputs);
                rows.try_for_each(|(step, pair, _)| learner.observe(pair, &step.label(output)))
            });
        lessons.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        Ok(sample(&ended, MOST_LESSONS)
            .iter()
            .try_for_each(|step| self.final_reward.observe(&step.pair(task), &step.reward))?)
    }
}

/// One imagined step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Imagined {
    /// The reward, averaged over whether the episode ends.
    pub(crate) reward: f64,
    /// The chance that it does.
    pub(crate) ending: f64,
}

/// The learners, with all else that is fitted to the real transitions before planning.
pub(crate) struct Model<'a, L> {
    pub(crate) task: &'a Task,
    learners: &'a Learners<L>,
    steps: Vec<Transition<'a>>,
    starts: Vec<&'a [f64]>,
    ranges: &'a [Range],
    invariants: Invariants,
    /// Standardises the inputs that matter, and ignores the others.
    pub(crate) scaling: Scaling,
    pub(crate) coverage: Coverage,
    noise: Noise,
    /// From the expected next state and the action.
    endings: Option<Classifier>,
    barred: Option<Classifier>,
    /// The least and the greatest reward on steps that went on, and on those that ended.
    pub(crate) rewards: (f64, f64),
    pub(crate) final_rewards: Option<(f64, f64)>,
}

impl<'a, L: Regressor> Model<'a, L> {
    /// `episodes` must hold a step, and be those that the learners were taught.
    pub(crate) fn new(
        task: &'a Task,
        learners: &'a Learners<L>,
        episodes: &'a [Episode],
        seed: u64,
    ) -> Self {
        let all = transitions(task, episodes);
        let steps = sample(&all, MOST_ROWS);
        let (children, ranges) = (learners.going_on.children(), &learners.ranges);
        let matters = relevance(task, children, &steps);
        let states: Vec<_> = steps.iter().map(|step| step.state).collect();
        let scaling = Scaling::of(states.iter().copied(), &matters);
        let extremes = |terminal: bool| {
            let rewards =
                all.iter().filter(|step| step.terminal == terminal).map(|step| step.reward);
            rewards.map(|reward| (reward, reward)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };

        let guess_all = |step: &Transition<'_>| {
            let pair = step.pair(task);
            let wanted = matters.iter().chain([&true]);
            let guess =
                |(learner, &wanted): (&L, &bool)| if wanted { learner.guess(&pair) } else { 0.0 };
            let mut guesses: Vec<_> = children.iter().zip(wanted).map(guess).collect();
            for ((change, range), value) in guesses.iter_mut().zip(ranges).zip(step.state) {
                *change = range.clamp(value + *change) - value;
            }
            guesses
        };
        let guesses: Vec<_> = steps.par_iter().map(guess_all).collect();
        let (noise, (coverage, (endings, barred))) = rayon::join(
            || fit_noise(task, &steps, &guesses, &matters),
            || {
                (
                    Coverage::new(&states, &scaling),
                    fit_events(task, &steps, &guesses, &matters, seed),
                )
            },
        );
        Self {
            task,
            learners,
            starts: episodes.iter().map(|episode| &episode.observations[..task.inputs]).collect(),
            invariants: Invariants::new(&states, &scaling, |axis| !ranges[axis].whole),
            ranges,
            rewards: extremes(false).unwrap_or_default(),
            final_rewards: extremes(true),
            steps,
            scaling,
            coverage,
            noise,
            endings,
            barred,
        }
    }

    pub(crate) fn is_noisy(&self) -> bool {
        self.noise.is_large
    }

    pub(crate) fn real_start(&self, rng: &mut Generator) -> &[f64] {
        self.starts[rng.random_range(0..self.starts.len())]
    }

    pub(crate) fn recent_state(&self, rng: &mut Generator) -> &[f64] {
        self.steps[rng.random_range(self.steps.len() * 3 / 4..self.steps.len())].state
    }

    /// The scaling, but finer for an input whose recent values keep to a small part of its range.
    pub(crate) fn recent_scaling(&self) -> Scaling {
        let (mut scaling, recent) = (self.scaling.clone(), &self.steps[self.steps.len() * 7 / 8..]);
        for (axis, scale) in scaling.scale.iter_mut().enumerate() {
            let (mean, deviation) = moments(recent.iter().map(|step| step.state[axis]));
            let finer = (3.0 * deviation).recip().min(8.0 * *scale);
            if finer > *scale {
                (scaling.centre[axis], *scale) = (mean, finer);
            }
        }
        scaling
    }

    /// Each state's action mask in turn, or `None` if no action was ever barred.
    pub(crate) fn masks(&self, states: &[f64]) -> Option<Vec<bool>> {
        Some(self.barred.as_ref()?.chances(states).map(|chance| chance < 0.5).collect())
    }

    /// Whether the model knows that `action` in `state` leads to the likes of `next`.
    pub(crate) fn knows(&self, state: &[f64], action: usize, next: &[f64]) -> bool {
        // The learners are taught no steps into a wall, so they could never come to know one.
        let at_wall = self.ranges.iter().zip(next).any(|(range, &value)| range.is_edge(value));
        let pair = [state, &self.task.actions[action]].concat();
        let knows = |(output, learner): (usize, &L)| {
            self.scaling.scale.get(output) == Some(&0.0)
                || learner.predict(&pair).is_ok_and(|answer| answer.is_known())
        };
        self.coverage.contains(state)
            && (at_wall || self.learners.going_on.children().iter().enumerate().all(knows))
    }

    /// Imagines each step: a state, an action, and the quantile of its noise. Returns the next
    /// states, one after another, and what each step earned.
    pub(crate) fn imagine<'s>(
        &self,
        steps: impl Iterator<Item = (&'s [f64], usize, f64)>,
    ) -> (Vec<f64>, Vec<Imagined>) {
        let (inputs, length) = (self.task.inputs, self.task.pair_length());
        let learners = self.learners.going_on.children();
        let (mut pairs, mut expected, mut next, mut earned) = (vec![], vec![], vec![], vec![]);
        for (state, action, quantile) in steps {
            pairs.extend(state.iter().chain(&self.task.actions[action]));
            let pair = &pairs[pairs.len() - length..];
            let residuals = self.noise.draw(pair, quantile);
            for (axis, &value) in state.iter().enumerate() {
                let moves = self.scaling.scale[axis] > 0.0;
                let mean = if moves {
                    self.ranges[axis].clamp(value + learners[axis].guess(pair))
                } else {
                    value
                };
                expected.push(mean);
                next.push(if moves {
                    self.ranges[axis].admit(mean + residuals[axis])
                } else {
                    value
                });
            }
            let last = next.len() - inputs;
            self.invariants.restore(&mut next[last..]);
            expected.extend(&pair[inputs..]);
            let reward = learners[inputs].guess(pair) + residuals[inputs];
            earned.push(Imagined {
                reward: reward.clamp(self.rewards.0, self.rewards.1),
                ending: 0.0,
            });
        }
        if let (Some(endings), Some((least, most))) = (&self.endings, self.final_rewards) {
            expected.chunks_exact_mut(length).for_each(|pair| self.invariants.restore(pair));
            let steps = earned.iter_mut().zip(pairs.chunks_exact(length));
            for ((step, pair), ending) in
                steps.zip(endings.chances(&expected)).filter(|step| step.1 > 1e-4)
            {
                let last = self.learners.final_reward.guess(pair).clamp(least, most);
                *step = Imagined { reward: step.reward + ending * (last - step.reward), ending };
            }
        }
        (next, earned)
    }
}

fn fit_noise(
    task: &Task,
    steps: &[Transition<'_>],
    guesses: &[Vec<f64>],
    matters: &[bool],
) -> Noise {
    let going_on = steps.iter().zip(guesses).filter(|(step, _)| !step.terminal);
    let weight = |(output, &matters): (usize, &bool)| {
        let (_, spread) = moments(going_on.clone().map(|(step, _)| step.label(output)));
        if matters && spread > 0.0 { spread.recip() } else { 0.0 }
    };
    let weights: Vec<_> = matters.iter().chain([&true]).enumerate().map(weight).collect();
    let row = |(step, guesses): (&Transition<'_>, &Vec<f64>)| {
        let residuals =
            guesses.iter().enumerate().map(|(output, guess)| step.label(output) - guess);
        (step.pair(task), residuals.collect())
    };
    let (pairs, residuals): (Vec<_>, _) = going_on.map(row).unzip();
    Noise::new(&pairs, residuals, &weights)
}

/// The classifiers of endings and of barred actions.
fn fit_events(
    task: &Task,
    steps: &[Transition<'_>],
    guesses: &[Vec<f64>],
    matters: &[bool],
    seed: u64,
) -> (Option<Classifier>, Option<Classifier>) {
    let mut rng = Generator::seed_from_u64(seed);
    let batches = steps.len().clamp(200, 1500);
    // The state that an ending leaves is often arbitrary, so the expected one stands in for it.
    let ending = |(step, changes): (&Transition<'_>, &Vec<f64>)| {
        let expected = step.state.iter().zip(changes).map(|(value, change)| value + change);
        (expected.chain(task.actions[step.action].iter().copied()).collect(), vec![step.terminal])
    };
    let rows: Vec<_> = steps.iter().zip(guesses).map(ending).collect();
    let mut used = matters.to_vec();
    used.resize(task.pair_length(), true);
    let endings = Classifier::fit(&rows, &used, batches, &mut rng);

    let barred = |step: &Transition<'_>| {
        let is_barred = |action: usize| step.mask.get(action) == Some(&false);
        (step.state.to_vec(), (0..task.actions.len()).map(is_barred).collect())
    };
    let has_masks = steps.iter().any(|step| step.mask.contains(&false));
    let rows: Vec<_> = if has_masks { steps.iter().map(barred).collect() } else { Vec::new() };
    (endings, Classifier::fit(&rows, matters, batches, &mut rng))
}
