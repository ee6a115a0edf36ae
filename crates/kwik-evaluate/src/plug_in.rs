//! The plug-in estimate: a policy's value in the empirical model, with its error by the delta method.

use std::borrow::Cow;

use kwik_certify::{PairUse, ValueEstimate, sampling_variance};
use kwik_mdp::Policy;

use crate::interval::{FEWEST_SAMPLES, SamplingError};
use crate::model::{Model, Values};

/// A model estimates nothing if more of the episodes than this meet a pair that it lacks.
const MOST_UNCOVERED: f64 = 0.25;
/// Or if this many meet one that the logged policy seems never to take.
const MOST_AVOIDED: f64 = 0.1;
/// An action is avoided if its state had this many visits for each action tried there.
const VISITS_TO_AVOID: f64 = 4.0;
/// Or if more of the policy's steps than this go on by a pair that was tried once.
const MOST_SEEN_ONCE: f64 = 0.3;

/// A place where a policy leaves what the log covers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// The state.
    pub state: usize,
    /// The action that the log never tried there, or `None` if the policy names no action.
    pub action: Option<usize>,
    /// About how often an episode gets there, with later visits discounted.
    pub visits: f64,
}

/// A policy's values in a model, and where it goes there.
pub(crate) struct PlugIn<'a> {
    model: &'a Model<'a>,
    /// `None` is the logged policy.
    policy: Option<Cow<'a, Policy>>,
    pub(crate) value: f64,
    pub(crate) values: Values,
    /// Most visited first.
    pub(crate) gaps: Vec<Gap>,
    /// How often the logged policy reaches a state that was never acted in.
    unvisited: f64,
    /// The discounted visits of an episode to each state, for each layer of the values.
    visits: Vec<Vec<f64>>,
    /// The discounted tries of each pair in an episode.
    occupancy: Vec<f64>,
}

impl<'a> PlugIn<'a> {
    /// `None` is the logged policy.
    pub(crate) fn new(model: &'a Model<'a>, given: Option<&'a Policy>) -> Self {
        let (spec, policy) = (model.spec, given.map(|it| model.without_spurious_loops(it)));
        let values = model.values_of(policy.as_deref());
        let visits = visits(model, policy.as_deref(), values.layers.len());
        let (mut occupancy, mut unvisited) = (vec![0.0; spec.pairs()], 0.0);
        // By pair, and then by state for those in which the policy names no action.
        let mut missed = vec![0.0; spec.pairs() + spec.states()];
        for (step, layer) in visits.iter().enumerate() {
            for (state, &mass) in layer.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
                if let Some(choices) = given.map(|it| it.choices(step, state)) {
                    missed[spec.pairs() + state] += if choices.len() > 0 { 0.0 } else { mass };
                    for (action, chance) in choices {
                        let pair = spec.pairs_of(state).start + action;
                        missed[pair] += if model.tries(pair) > 0.0 { 0.0 } else { mass * chance };
                    }
                }
                if model.visits[state] > 0.0 {
                    let add = |pair: usize, chance: f64| occupancy[pair] += mass * chance;
                    model.follow(policy.as_deref(), (step, state), add);
                } else if given.is_none() {
                    unvisited += mass;
                }
            }
        }
        let mut gaps = Vec::new();
        for state in 0..spec.states() {
            let actions =
                spec.pairs_of(state).enumerate().map(|(action, pair)| (Some(action), pair));
            let places = actions.chain([(None, spec.pairs() + state)]);
            let all = places.map(|(action, place)| Gap { state, action, visits: missed[place] });
            gaps.extend(all.filter(|gap| gap.visits > 0.0));
        }
        gaps.sort_by(|a, b| b.visits.total_cmp(&a.visits));
        let value = model.start_value(&values);
        Self { model, policy, value, values, gaps, unvisited, visits, occupancy }
    }

    /// About the share of episodes that meet a gap.
    pub(crate) fn uncovered(&self) -> f64 {
        self.gaps.iter().fold(self.unvisited, |sum, gap| sum + gap.visits).min(1.0)
    }

    /// The discounted chance that an episode ends, or comes to a state that was never acted in.
    pub(crate) fn ending(&self) -> f64 {
        let model = self.model;
        let used = self.occupancy.iter().enumerate().filter(|(_, it)| **it > 0.0);
        let ends = used.map(|(pair, occupancy)| {
            let endings = model.tally(pair).outcomes.iter().filter(|it| it.terminal);
            occupancy * endings.map(|it| it.count as f64).sum::<f64>() / model.tries(pair)
        });
        let left = self.gaps.iter().filter(|gap| model.visits[gap.state] == 0.0);
        ends.chain(left.map(|gap| gap.visits)).sum()
    }

    /// About the share of steps that fall in a gap.
    pub(crate) fn uncovered_steps(&self) -> f64 {
        let (mut missed, mut steps) = (0.0, self.occupancy.iter().sum::<f64>());
        for gap in &self.gaps {
            missed += gap.visits;
            steps += if self.model.visits[gap.state] > 0.0 { 0.0 } else { gap.visits };
        }
        missed / steps
    }

    /// `None` if the model has not seen enough of the policy.
    pub(crate) fn estimate(&self) -> Option<ValueEstimate> {
        let gaps = self.gap_allowance()?;
        Some(self.error(None).around(self.value).plus(gaps))
    }

    /// By how much the policy is better than `other`.
    pub(crate) fn gain(&self, other: &Self) -> Option<ValueEstimate> {
        let gaps = self.gap_allowance()?.plus(other.gap_allowance()?.times(-1.0));
        let more = self.error(Some(other)).around(self.value - other.value).plus(gaps);
        Some(more.times(self.model.range.safe_side().sign()))
    }

    /// What the gaps add to the interval, or `None` if the model has seen too little. A pair that is
    /// missing by chance is much like the policy's others. One that the logged policy avoids may be
    /// worth anything.
    fn gap_allowance(&self) -> Option<ValueEstimate> {
        let model = self.model;
        let is_avoided = |gap: &&Gap| {
            let tried = model.tried_pairs(gap.state).count().max(1) as f64;
            gap.action.is_none() || model.visits[gap.state] >= VISITS_TO_AVOID * tried
        };
        let avoided: f64 = self.gaps.iter().filter(is_avoided).map(|gap| gap.visits).sum();
        let (targets, later) = (model.targets(&self.values), self.values.at(1));
        let (mut steps, mut once, mut advantage) = (0.0, 0.0, 0.0);
        for (pair, &occupancy) in self.occupancy.iter().enumerate().filter(|(_, it)| **it > 0.0) {
            let tally = model.tally(pair);
            steps += occupancy;
            once += if tally.tries == 1 && !tally.outcomes[0].terminal { occupancy } else { 0.0 };
            advantage += occupancy * (model.action_value(pair, later) - targets.mean);
        }
        let has_seen_enough = self.values.converged
            && self.uncovered() <= MOST_UNCOVERED
            && avoided <= MOST_AVOIDED
            && once <= MOST_SEEN_ONCE * steps
            && self.effective_tries() >= FEWEST_SAMPLES;
        let by_chance = (self.uncovered() - avoided)
            * (1.5 * (advantage / steps).abs() + 0.25 * targets.variance.sqrt());
        let [least, most] = self.extremes();
        let [below, above] = [model.range.least(), model.range.most()].map(|end| {
            let room = if end.is_finite() { (end - self.value).abs() } else { most - least };
            by_chance + avoided * room
        });
        has_seen_enough.then_some(ValueEstimate::new(0.0, (-below, above)))
    }

    /// How many tries the estimate rests on, by Kish's formula.
    fn effective_tries(&self) -> f64 {
        let used = self.occupancy.iter().enumerate().filter(|(_, it)| **it > 0.0);
        let squares: f64 = used.map(|(pair, it)| it * it / self.model.tries(pair)).sum();
        if squares > 0.0 { self.occupancy.iter().sum::<f64>().powi(2) / squares } else { 0.0 }
    }

    /// About the least and the greatest target of any try.
    fn extremes(&self) -> [f64; 2] {
        let (model, later) = (self.model, self.values.at(1));
        let targets = model.outcomes().map(|it| it.mean_reward() + model.future(it, later));
        let widen = |[least, most]: [f64; 2], target: f64| [least.min(target), most.max(target)];
        let has_one_step = model.outcomes().all(|it| it.terminal);
        targets.fold(if has_one_step { model.rewards_seen } else { [self.value; 2] }, widen)
    }

    /// The variance of this estimate or, given `other` in the same model, of the difference.
    pub(crate) fn variance(&self, other: Option<&Self>) -> f64 {
        let (model, targets) = (self.model, self.model.targets(&self.values));
        let terms = || [(self, 1.0)].into_iter().chain(other.map(|it| (it, -1.0)));
        // One state at a time, so that the uses at all the steps of a horizon are never held at once.
        let of_state = |state: usize| {
            let mut uses = Vec::new();
            for (term, sign) in terms() {
                for (step, layer) in term.visits.iter().enumerate().filter(|it| it.1[state] > 0.0) {
                    let later = term.values.at(step + 1);
                    model.follow(term.policy.as_deref(), (step, state), |pair, chance| {
                        uses.push(PairUse { pair, visits: sign * layer[state] * chance, later });
                    });
                }
            }
            // The pooled noise makes up for the degree of freedom that each pair's mean takes.
            let gamma = model.range.objective().gamma();
            sampling_variance(&model.counts, gamma, uses, targets.noise.sqrt())
        };
        let mut variance: f64 = model.counts.states_acted_in().map(of_state).sum();
        if let Some(episodes) = model.starts_seen {
            let square = |(state, chance): (usize, &f64)| {
                let deviations =
                    terms().map(|(it, sign)| sign * (it.values.at(0)[state] - it.value));
                chance * deviations.sum::<f64>().powi(2)
            };
            variance += model.start.iter().enumerate().map(square).sum::<f64>() / episodes.max(1.0);
        }
        // What stands in for a gap is no better than one try of some other pair.
        let gaps = terms().flat_map(|(it, _)| &it.gaps);
        variance + targets.variance * gaps.map(|gap| gap.visits.min(1.0).powi(2)).sum::<f64>()
    }

    /// That variance, with how far one more try could move the estimate.
    pub(crate) fn error(&self, other: Option<&Self>) -> SamplingError {
        let model = self.model;
        let (extremes, ends) = (self.extremes(), [model.range.least(), model.range.most()]);
        let (mut steps, mut leverage, mut seen, mut possible) = (0.0, 0.0, [0.0; 2], [0.0; 2]);
        let net = |pair: usize| self.occupancy[pair] - other.map_or(0.0, |it| it.occupancy[pair]);
        for (pair, occupancy) in (0..model.spec.pairs()).map(|pair| (pair, net(pair))) {
            if occupancy != 0.0 {
                // One more try falls on a pair in proportion to its occupancy.
                let weight = occupancy * occupancy / model.tries(pair);
                let mean = model.action_value(pair, self.values.at(1));
                (steps, leverage) = (steps + occupancy.abs(), leverage + weight);
                for side in [0, 1] {
                    let end = if occupancy > 0.0 { side } else { 1 - side };
                    seen[side] += weight * (extremes[end] - mean).abs();
                    possible[side] += weight * (ends[end] - mean).abs();
                }
            }
        }
        let per_step = |sum: f64| if steps > 0.0 { sum / steps } else { 0.0 };
        SamplingError {
            variance: self.variance(other),
            samples: self.effective_tries().min(other.map_or(f64::MAX, Self::effective_tries)),
            seen: seen.map(per_step),
            jump: per_step(leverage) * model.range.reward_span(),
            possible: possible.map(per_step),
        }
    }
}

/// The discounted chance of each state at each of the first `steps` steps. With no horizon, the
/// last also holds all later visits, but for those to states from which no episode ends.
fn visits(model: &Model<'_>, policy: Option<&Policy>, steps: usize) -> Vec<Vec<f64>> {
    let mut layers = vec![model.start.clone()];
    for step in (0..steps - 1).take_while(|_| !model.partition.must_stop()) {
        layers.push(step_forward(model, policy, step, &layers[step]));
    }
    if let (None, Some(total)) = (model.range.objective().steps(), layers.last_mut()) {
        let mut here = std::mem::replace(total, vec![0.0; model.spec.states()]);
        let endless = model.endless_states(policy, steps - 1);
        for _ in model.sweeps() {
            total.iter_mut().zip(&here).for_each(|(total, mass)| *total += mass);
            here = step_forward(model, policy, steps - 1, &here);
            endless.iter().for_each(|&state| here[state] = 0.0);
            if here.iter().sum::<f64>() < 1e-3 {
                break;
            }
        }
    }
    layers
}

/// The discounted chance of each state one step after `here`.
fn step_forward(model: &Model<'_>, policy: Option<&Policy>, step: usize, here: &[f64]) -> Vec<f64> {
    let mut next = vec![0.0; here.len()];
    for state in (0..here.len()).filter(|&state| here[state] > 0.0 && model.visits[state] > 0.0) {
        model.follow(policy, (step, state), |pair, chance| {
            for &(successor, share) in model.successors(pair) {
                next[successor as usize] += here[state] * chance * share;
            }
        });
    }
    next
}
