//! Planning in the maximum-likelihood model: the values of a policy, and where it spends its time.
//! A pair of which nothing is known is worth the least possible. No bound rests on this.

use std::collections::{BTreeMap, VecDeque};

use super::planning::Planning;
use crate::confidence::{Backup, ConfidenceSets, Estimate};
use crate::counts::{Counts, Tally};
use crate::iteration::{Aim, Turn};
use crate::scale::{Scale, Side};

/// With no discount, waiting for ever ties with the best action. This one breaks the tie.
const NEARLY_ONE: f64 = 1.0 - 1e-6;

/// A policy and its estimated values, by place.
#[derive(Clone)]
pub struct ValuedPolicy {
    /// An action for each place.
    pub policy: Vec<u32>,
    pub(super) estimate: Vec<f64>,
}

impl Planning<'_> {
    /// A best policy of the most likely model.
    pub fn likeliest(&mut self) -> ValuedPolicy {
        let (mut estimate, mut policy) = (self.first_guess(), self.policy_from(|_| 0));
        let is_settled = self.guess_values(Aim::Best(None), &mut estimate, &mut policy);
        let mut model = Model { counts: self.counts, sets: &mut *self.sets, caution: self.caution };
        let counts = self.counts;
        self.converged &=
            is_settled || self.iteration.run(&mut estimate, None, |turn| model.best(turn));
        // Rounding depends on the order of the samples, and must not decide between tied actions.
        let tie = 1e-13 * self.scale.magnitude();
        self.iteration.visit(&mut estimate, |turn| {
            let enough = model.best(turn) - tie;
            let is_best = |&(_, pair): &(usize, usize)| {
                model.action_value(turn, pair).is_some_and(|value| value >= enough)
            };
            if let Some((action, _)) = counts.allowed(turn.state).find(is_best) {
                policy[turn.place] = action as u32;
            }
        });
        if counts.spec().has_unlisted_states() {
            // Where nothing was tried, the policy does as it will in a state that was never met.
            let states = counts.spec().states();
            let is_tried = |place: usize| counts.tries(place % states, policy[place] as usize) > 0;
            let usual =
                usual_action((0..policy.len()).filter(|&it| is_tried(it)).map(|it| policy[it]));
            policy = self
                .policy_from(|place| if is_tried(place) { policy[place] } else { usual } as usize);
        }
        ValuedPolicy { policy, estimate }
    }

    /// The values of `policy`, found from those of a policy that is `near` it.
    pub fn valued(&mut self, policy: &[u32], near: &ValuedPolicy) -> ValuedPolicy {
        let policy = self.policy_from(|place| policy[place % policy.len()] as usize);
        if policy == near.policy {
            return near.clone();
        }
        let mut estimate =
            if self.scale.is_total() { self.first_guess() } else { near.estimate.clone() };
        let is_settled = self.guess_values(Aim::Given(None), &mut estimate, &mut policy.clone());
        let mut model = Model { counts: self.counts, sets: &mut *self.sets, caution: self.caution };
        let counts = self.counts;
        self.converged &= is_settled
            || self.iteration.run(&mut estimate, None, |turn| {
                let pair = counts.spec().pairs_of(turn.state).start + policy[turn.place] as usize;
                let value = model.action_value(turn, pair);
                within_range(value, turn)
            });
        ValuedPolicy { policy, estimate }
    }

    /// The estimated value from the start.
    pub fn value_of(&self, valued: &ValuedPolicy) -> f64 {
        self.weights.mean(|state| valued.estimate[state])
    }

    /// Improves `values` by policy iteration if that may be used, and says whether they are final.
    fn guess_values(&mut self, aim: Aim, values: &mut [f64], policy: &mut [u32]) -> bool {
        (self.may_guess() || self.iteration.favours_policies()) && {
            let (counts, guess) = (self.counts, values.to_vec());
            let mut model = Model { counts, sets: &mut *self.sets, caution: self.caution };
            self.iteration.by_policies(counts, aim, values, &guess, policy, |turn, pair, _| {
                model.action_value(turn, pair).unwrap_or(f64::NEG_INFINITY)
            })
        }
    }

    fn first_guess(&self) -> Vec<f64> {
        let mut values = self.everywhere(|scale| scale.least_value);
        if self.scale.is_total() {
            // A loop that earns nothing is worth 0, and would take very long to get there.
            let zero = 0.0_f64.clamp(self.scale.least_value, self.scale.most_value);
            self.sets
                .informed_states(self.counts)
                .into_iter()
                .for_each(|state| values[state] = zero);
        }
        values
    }
}

/// The most frequent of `actions`, and of equals the lowest: 0 if there are none.
pub fn usual_action(actions: impl Iterator<Item = u32>) -> u32 {
    let mut votes = BTreeMap::<u32, usize>::new();
    actions.for_each(|action| *votes.entry(action).or_default() += 1);
    votes.into_iter().rev().max_by_key(|&(_, votes)| votes).map_or(0, |(action, _)| action)
}

/// With no discount, a loop that seems to earn would otherwise grow for ever.
fn within_range(value: Option<f64>, turn: &Turn) -> f64 {
    let &Scale { least_value, most_value, .. } = turn.scale;
    match value {
        Some(value) if turn.scale.is_total() => value.clamp(least_value, most_value),
        value => value.unwrap_or(least_value),
    }
}

struct Model<'a> {
    counts: &'a Counts,
    sets: &'a mut dyn ConfidenceSets,
    caution: f64,
}

impl Model<'_> {
    fn best(&mut self, turn: &Turn) -> f64 {
        let values =
            self.counts.allowed(turn.state).filter_map(|(_, pair)| self.action_value(turn, pair));
        within_range(values.reduce(f64::max), turn)
    }

    /// With no horizon this is the value of repeating the action until the state changes. The fixed
    /// point is the usual one, but loops on one state are solved at once.
    #[inline]
    fn action_value(&mut self, turn: &Turn, pair: usize) -> Option<f64> {
        let gamma = if turn.scale.is_total() { NEARLY_ONE } else { turn.scale.gamma };
        let from = Backup { scale: &Scale { gamma, ..*turn.scale }, ..turn.backup(Side::Lower) };
        let Estimate { elsewhere, staying } =
            self.sets.estimate(self.counts, turn.state, pair, &from)?;
        let mean = || elsewhere + gamma * staying * turn.values[turn.state];
        if self.caution > 0.0
            && let Some((worst, _)) = self.counts.tallies()[pair].worst_outcome(gamma, turn.values)
        {
            return Some(self.caution * worst + (1.0 - self.caution) * mean());
        }
        Some(if turn.scale.horizon.is_some() {
            mean()
        } else {
            elsewhere / (1.0 - gamma * staying)
        })
    }
}

/// Visits smaller than this, as a share of one start's weight, are not followed.
const NEGLIGIBLE: f64 = 1e-6;
/// Caps the work with `gamma` near 1, where the visits are then rougher.
const MOST_MOVES: usize = 5_000_000;
/// Where any state may lead to any other, each move is slow and this many a state must do.
const DENSE_SWEEPS: usize = 100;
/// Keeps the visits of a policy that never ends finite.
const MOST_DISCOUNT: f64 = 1.0 - 1e-4;

/// The discounted visits to one place.
#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub(super) place: usize,
    pub(super) state: usize,
    pub(super) pair: usize,
    pub(super) tally: &'a Tally,
    pub(super) visits: f64,
}

impl<'a> Planning<'a> {
    /// The places that `policy` reaches from the start, in order.
    pub(super) fn visits(&self, policy: &[u32]) -> Vec<Visit<'a>> {
        let mut followed = self.followed.borrow_mut();
        if let Some((_, visits)) = followed.iter().find(|(earlier, _)| earlier == policy) {
            return visits.clone();
        }
        let visits = self.follow(policy, self.scale.gamma);
        // With a horizon they take one pass to find, and much memory to keep.
        if self.scale.horizon.is_none() {
            followed.push((policy.to_vec(), visits.clone()));
        }
        visits
    }

    pub(super) fn follow(&self, policy: &[u32], discount: f64) -> Vec<Visit<'a>> {
        let (spec, has_horizon) = (self.counts.spec(), self.scale.horizon.is_some());
        let discount = if has_horizon { discount } else { discount.min(MOST_DISCOUNT) };
        let pair_at = |place: usize| spec.pair(place % spec.states(), policy[place] as usize);
        let (mut visits, mut arriving) = (vec![0.0; policy.len()], vec![0.0; policy.len()]);
        let negligible = NEGLIGIBLE / self.weights.weights.len() as f64;
        let mut queue = VecDeque::new();
        let arrive =
            |arriving: &mut [f64], queue: &mut VecDeque<usize>, place: usize, mass: f64| {
                let Some(waiting) = arriving.get_mut(place) else { return };
                if *waiting <= negligible && *waiting + mass > negligible {
                    queue.push_back(place);
                }
                *waiting += mass;
            };
        for &(state, weight) in &self.weights.weights {
            arrive(&mut arriving, &mut queue, state, weight);
        }
        let moves =
            if self.sets.lists_successors() { MOST_MOVES } else { DENSE_SWEEPS * spec.states() };
        for _ in 0..moves.max(policy.len()) {
            let Some(place) = queue.pop_front() else { break };
            let mass = std::mem::take(&mut arriving[place]);
            let Some(pair) = pair_at(place) else { continue };
            visits[place] += mass;
            let later = self.next_step(place);
            self.sets.successors(self.counts, pair, &mut |next, chance| {
                arrive(&mut arriving, &mut queue, later + next, discount * chance * mass);
            });
        }
        let visit = |(place, visits): (usize, f64)| {
            let (state, pair) = (place % spec.states(), pair_at(place)?);
            Some(Visit { place, state, pair, tally: &self.counts.tallies()[pair], visits })
        };
        visits
            .into_iter()
            .enumerate()
            .filter(|&(_, visits)| visits > 0.0)
            .filter_map(visit)
            .collect()
    }

    /// The value of `next` one step after `place`: 0 past the horizon.
    #[inline]
    pub(super) fn value_after(&self, values: &[f64], place: usize, next: usize) -> f64 {
        values.get(self.next_step(place) + next).copied().unwrap_or(0.0)
    }

    /// The place of state 0, one step after `place`.
    #[inline]
    pub(super) fn next_step(&self, place: usize) -> usize {
        let states = self.counts.spec().states();
        self.scale.horizon.map_or(0, |_| (place / states + 1) * states)
    }
}
