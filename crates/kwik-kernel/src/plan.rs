//! Planning: approximate policy iteration on episodes imagined in the model.
//!
//! A critic is fitted to λ-returns. In each imagined state several actions are tried under the same
//! noise, and the actor is moved towards those that the critic prefers.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Generator;
use crate::model::{Model, Regressor};
use crate::network::{Adam, Network, Scaling};
use crate::round::gumbel;
use crate::transitions::moments;

const WIDTH: usize = 64;
/// Episodes are imagined in this many groups, each on one thread, of this many at a time.
const GROUPS: usize = 4;
const LANES: usize = 32;
/// The steps that each lane takes between updates.
const STRETCH: usize = 16;
/// The most actions that are tried in a state.
const TRIED: usize = 5;
/// The draws of noise that the action taken is valued on, where noise is large.
const NOISE_DRAWS: usize = 4;
const BATCH: usize = 128;
const LEARNING_RATE: f32 = 0.006;
const LAMBDA: f64 = 0.9;
/// The softmax's temperature, as a share of the usual spread of values among a state's actions.
const TEMPERATURE: f64 = 0.6;
/// The model is asked whether it knows on one step in this many, since asking is slow. So an
/// episode soon stops where it does not, and a brief excursion counts for less than a long one.
const ASKING_PERIOD: u32 = 8;

/// What a plan is for.
#[derive(Clone, Copy)]
pub(crate) struct Aim {
    pub(crate) discount: f64,
    /// What a step costs, when the reward a step is what counts.
    pub(crate) baseline: f64,
    /// Whether the unknown is sought.
    pub(crate) optimistic: bool,
    /// 1 for a plan that takes in all that was seen, and less for one that refines the present policy.
    pub(crate) breadth: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Planner {
    pub(crate) actor: Network,
    critic: Network,
    /// The critic gives values less this mean, over this deviation.
    value_scale: (f64, f64),
}

/// One imagined step, with what the actions that were tried are worth. The first was taken.
struct Sample {
    state: Vec<f64>,
    tried: Vec<(usize, f64)>,
    /// The state's value, by one step. Once the stretch is over, the λ-return.
    value: f64,
    /// What the critic made of the next state, if the episode went on to it.
    next_value: Option<f64>,
}

/// Imagined episodes that advance together.
struct Group {
    states: Vec<f64>,
    rng: Generator,
}

impl Planner {
    pub(crate) fn new(inputs: usize, actions: usize, rng: &mut Generator) -> Self {
        let mut network = |outputs| Network::new(Scaling::blind(inputs), WIDTH, outputs, rng);
        Self { actor: network(actions), critic: network(1), value_scale: (0.0, 0.0) }
    }

    pub(crate) fn has_shape(&self, inputs: usize, actions: usize) -> bool {
        self.actor.has_shape(inputs, actions) && self.critic.has_shape(inputs, 1)
    }

    /// Improves the actor through `updates` rounds of imagining and fitting, unless it is stopped.
    pub(crate) fn improve<L: Regressor>(
        &mut self,
        model: &Model<'_, L>,
        aim: Aim,
        updates: usize,
        rng: &mut Generator,
        stop: &(dyn Fn() -> bool + Sync),
    ) {
        // An ending may lie far from where a good policy goes, and must stay in view.
        let is_settled = !aim.optimistic && model.final_rewards.is_none();
        let scaling = if is_settled { model.recent_scaling() } else { model.scaling.clone() };
        self.actor.rescale(&scaling);
        self.critic.rescale(&scaling);
        let mut groups: Vec<_> = (0..GROUPS).map(|_| Group::new(model, aim, rng)).collect();
        let mut optimisers = (Adam::new(&self.actor), Adam::new(&self.critic));
        for update in (0..updates).take_while(|_| !stop()) {
            let stretches = groups.par_iter_mut().map(|group| group.imagine(self, model, aim));
            let mut samples: Vec<_> = stretches.flatten_iter().collect();
            if is_settled {
                self.remove_drift(&mut samples);
            }
            samples.shuffle(rng);
            let rate = LEARNING_RATE
                * aim.breadth.sqrt() as f32
                * (1.0 - 0.95 * update as f32 / updates as f32);
            self.fit(&samples, &mut optimisers, rate);
        }
    }

    fn fit(&mut self, samples: &[Sample], (of_actor, of_critic): &mut (Adam, Adam), rate: f32) {
        self.restandardise_values(samples);
        let (mean, deviation) = self.value_scale;
        let spreads =
            samples.iter().map(|sample| moments(sample.tried.iter().map(|tried| tried.1)).1);
        let temperature = (TEMPERATURE * moments(spreads).0).max(1e-9 * deviation);
        fn states(batch: &[Sample]) -> impl ExactSizeIterator<Item = &[f64]> {
            batch.iter().map(|sample| &sample.state[..])
        }
        let fit_critic = || {
            for batch in samples.chunks(BATCH) {
                of_critic.step(&mut self.critic, states(batch), rate, |place, value| {
                    value[0] -= ((batch[place].value - mean) / deviation) as f32;
                });
            }
        };
        // The cross-entropy from the softmax of the tried actions' values to that of their scores.
        let fit_actor = || {
            for batch in samples.chunks(BATCH) {
                of_actor.step(&mut self.actor, states(batch), rate, |place, scores| {
                    let tried = &batch[place].tried;
                    let wanted = softmax(tried.iter().map(|&(_, value)| value / temperature));
                    let given = softmax(tried.iter().map(|&(action, _)| f64::from(scores[action])));
                    scores.fill(0.0);
                    for (rank, &(action, _)) in tried.iter().enumerate() {
                        scores[action] = (given[rank] - wanted[rank]) as f32;
                    }
                });
            }
        };
        rayon::join(fit_critic, fit_actor);
    }

    /// Where nothing ends, only differences of value matter. As in relative value iteration, the
    /// critic is spared a slow climb to their level, which would bend it on the way.
    fn remove_drift(&self, samples: &mut [Sample]) {
        let states: Vec<_> = samples.iter().flat_map(|sample| &sample.state).copied().collect();
        let (drift, _) = moments(
            samples.iter().zip(self.values(&states)).map(|(sample, now)| sample.value - now),
        );
        samples.iter_mut().for_each(|sample| sample.value -= drift);
    }

    /// Follows the targets' mean and spread without changing the critic's values, as in Pop-Art.
    fn restandardise_values(&mut self, samples: &[Sample]) {
        let (old_mean, old_deviation) = self.value_scale;
        let (mean, deviation) = moments(samples.iter().map(|sample| sample.value));
        let deviation = deviation.max(0.8 * old_deviation).max(1e-6 * mean.abs()).max(1e-100);
        let shift = if old_deviation > 0.0 { (old_mean - mean) / deviation } else { 0.0 };
        self.critic.transform_outputs((old_deviation / deviation) as f32, shift as f32);
        self.value_scale = (mean, deviation);
    }

    fn values(&self, states: &[f64]) -> Vec<f64> {
        let (mean, deviation) = self.value_scale;
        self.critic
            .evaluate(states)
            .iter()
            .map(|&value| mean + deviation * f64::from(value))
            .collect()
    }
}

impl Group {
    fn new<L: Regressor>(model: &Model<'_, L>, aim: Aim, rng: &mut Generator) -> Self {
        let mut rng = Generator::seed_from_u64(rng.random());
        let states = (0..LANES).flat_map(|_| restart(model, aim, &mut rng)).copied().collect();
        Self { states, rng }
    }

    fn imagine<L: Regressor>(
        &mut self,
        planner: &Planner,
        model: &Model<'_, L>,
        aim: Aim,
    ) -> Vec<Sample> {
        let mut samples = Vec::with_capacity(STRETCH * LANES);
        for _ in 0..STRETCH {
            self.step(planner, model, aim, &mut samples);
        }
        for place in (0..samples.len() - LANES).rev() {
            let later = samples[place + LANES].value;
            let sample = &mut samples[place];
            sample.value +=
                sample.next_value.map_or(0.0, |next| aim.discount * LAMBDA * (later - next));
        }
        samples
    }

    fn step<L: Regressor>(
        &mut self,
        planner: &Planner,
        model: &Model<'_, L>,
        aim: Aim,
        samples: &mut Vec<Sample>,
    ) {
        let (inputs, actions) = (model.task.inputs, model.task.actions.len());
        let (scores, masks) = (planner.actor.evaluate(&self.states), model.masks(&self.states));
        let draws = if model.is_noisy() { NOISE_DRAWS } else { 1 };
        let mut trials = Vec::with_capacity(LANES);
        for (lane, scores) in scores.rows().into_iter().enumerate() {
            let mask = masks.as_ref().map(|masks| &masks[lane * actions..][..actions]);
            let tried = actions_to_try(scores.iter().copied(), mask, &mut self.rng);
            trials.push((tried, self.rng.random::<f64>()));
        }
        let steps =
            self.states.chunks_exact(inputs).zip(&trials).flat_map(|(state, (tried, quantile))| {
                let shifted = move |draw: usize| (quantile + draw as f64 / draws as f64).fract();
                let again = (1..draws).map(move |draw| (state, tried[0], shifted(draw)));
                tried.iter().map(move |&action| (state, action, *quantile)).chain(again)
            });
        let (next, earned) = model.imagine(steps);
        let next_values = planner.values(&next);

        let mut first = 0;
        for (lane, (state, (tried, _))) in
            self.states.chunks_exact_mut(inputs).zip(&trials).enumerate()
        {
            let worth_of = |(rank, &action): (usize, &usize)| {
                let (step, next_value) = (earned[first + rank], next_values[first + rank]);
                (
                    action,
                    step.reward - aim.baseline + aim.discount * (1.0 - step.ending) * next_value,
                )
            };
            let tried: Vec<_> = tried.iter().enumerate().map(worth_of).collect();
            // Under noise the best of the tried actions would be chosen with hindsight.
            let value = if model.is_noisy() {
                let chances =
                    softmax(tried.iter().map(|&(action, _)| f64::from(scores[(lane, action)])));
                tried.iter().zip(chances).map(|(tried, chance)| tried.1 * chance).sum()
            } else {
                tried.iter().map(|tried| tried.1).fold(f64::NEG_INFINITY, f64::max)
            };
            let (action, worth) = tried[0];
            // A control variate: the luck of this draw is measured against the others, and taken out.
            let count = tried.len() + draws - 1;
            let others = (tried.len()..count).map(|rank| worth_of((rank, &action)).1 - worth);
            let value = value + others.sum::<f64>() / draws as f64;
            let mut sample = Sample { state: state.to_vec(), tried, value, next_value: None };

            let reached = &next[first * inputs..][..inputs];
            let goes_on = self.rng.random::<f64>() >= earned[first].ending;
            let asks = goes_on && self.rng.random_ratio(1, ASKING_PERIOD);
            if asks && aim.optimistic && !model.knows(state, action, reached) {
                sample.value += best_conceivable(model, aim) - worth;
            } else if goes_on
                // Far from real states the model is not worth following.
                && (!asks || model.coverage.contains(state))
                && self.rng.random::<f64>() < aim.discount.min(0.99)
            {
                sample.next_value = Some(next_values[first]);
            }
            state.copy_from_slice(match sample.next_value {
                Some(_) => reached,
                None => restart(model, aim, &mut self.rng),
            });
            samples.push(sample);
            first += count;
        }
    }
}

/// Where an imagined episode begins: anywhere that was seen, or else where the agent now goes.
fn restart<'a, L: Regressor>(model: &'a Model<'_, L>, aim: Aim, rng: &mut Generator) -> &'a [f64] {
    match (rng.random_bool(0.6 * aim.breadth), rng.random_ratio(1, 3)) {
        (true, _) => model.coverage.draw(rng),
        (false, true) => model.real_start(rng),
        (false, false) => model.recent_state(rng),
    }
}

/// Draws from the softmax of `scores` without replacement. If some are left out, the last is drawn
/// uniformly, so that none is written off for good.
fn actions_to_try(
    scores: impl Iterator<Item = f32>,
    mask: Option<&[bool]>,
    rng: &mut Generator,
) -> Vec<usize> {
    let mask = mask.filter(|mask| mask.contains(&true));
    let allowed = scores.enumerate().filter(|&(action, _)| mask.is_none_or(|mask| mask[action]));
    let mut ranked: Vec<_> = allowed.map(|(action, score)| (action, score + gumbel(rng))).collect();
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    if ranked.len() > TRIED {
        ranked[TRIED - 1] = ranked[rng.random_range(TRIED - 1..ranked.len())];
    }
    ranked.iter().take(TRIED).map(|&(action, _)| action).collect()
}

/// R-max's value of the unknown: the best rewards seen, for ever, and a margin above that.
fn best_conceivable<L: Regressor>(model: &Model<'_, L>, aim: Aim) -> f64 {
    let (least, most) = model.rewards;
    let horizon = 1.0 / (1.0 - aim.discount);
    let margin = if most > least { 0.1 * (most - least) * horizon } else { most.abs().max(1.0) };
    let last = model.final_rewards.map_or(0.0, |(_, most)| most.max(0.0));
    (most - aim.baseline).max(0.0) * horizon + last + margin
}

/// The softmax of at most [`TRIED`] scores, followed by zeros.
fn softmax(scores: impl Iterator<Item = f64> + Clone) -> [f64; TRIED] {
    let top = scores.clone().fold(f64::NEG_INFINITY, f64::max);
    let mut weights = [0.0; TRIED];
    for (weight, score) in weights.iter_mut().zip(scores) {
        *weight = f64::from(((score - top).max(-30.0) as f32).exp());
    }
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}
