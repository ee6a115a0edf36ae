//! The empirical model of a part of a log, and value iteration in it. Only estimates rest on that.

use std::borrow::Cow;
use std::ops::Range;

use kwik_certify::{Experience, OutcomeTally, Tally, Transition};
use kwik_mdp::{Policy, Spec};

use crate::error::Error;
use crate::log::END;
use crate::partition::{Entry, Part, Partition};
use crate::range::ReturnRange;

/// The error to allow in a value, as a share of the largest.
const TOLERANCE: f64 = 1e-4;
/// The outcomes that one solve may read, though it always has `LEAST_SWEEPS`.
const WORK: usize = 200_000_000;
const LEAST_SWEEPS: usize = 200;
/// A loop that never ends is believed once the policy's actions in it have been tried this often.
const TRIES_TO_BELIEVE: f64 = 8.0;

pub(crate) struct Model<'a> {
    pub(crate) partition: &'a Partition<'a>,
    pub(crate) part: Part,
    pub(crate) spec: &'a Spec,
    pub(crate) range: ReturnRange,
    pub(crate) counts: Experience,
    /// The counts again, packed for sweeps: each pair's tries, its mean reward, and its places in
    /// `successors`.
    pairs: Vec<(f64, f64, Range<u32>)>,
    /// The states that episodes go on in, each with its discounted chance.
    successors: Vec<(u32, f64)>,
    /// The tries in each state.
    pub(crate) visits: Vec<f64>,
    /// The least and the greatest reward seen.
    pub(crate) rewards_seen: [f64; 2],
    /// The chance of starting in each state.
    pub(crate) start: Vec<f64>,
    /// The episodes that `start` was estimated from, if it was.
    pub(crate) starts_seen: Option<f64>,
}

/// The value of each state: at each step of a horizon, or else once.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub(crate) layers: Vec<Vec<f64>>,
    has_horizon: bool,
    pub(crate) converged: bool,
}

impl Values {
    /// Empty at the horizon.
    pub(crate) fn at(&self, step: usize) -> &[f64] {
        let layer = if self.has_horizon { step } else { step.min(self.layers.len() - 1) };
        self.layers.get(layer).map_or(&[], Vec::as_slice)
    }
}

/// How the *targets* of all tries vary. A target is the reward plus the discounted next value.
pub(crate) struct Targets {
    pub(crate) mean: f64,
    pub(crate) variance: f64,
    /// The variance within a pair, pooled over all pairs. It is shrunk toward `variance`, which
    /// matters where few pairs were tried twice.
    pub(crate) noise: f64,
}

impl<'a> Model<'a> {
    /// # Errors
    /// There are too many transitions to count.
    pub(crate) fn new(partition: &'a Partition<'a>, part: Part) -> Result<Self, Error> {
        let (log, spec, range) = (partition.log, partition.log.spec(), partition.range);
        let (mut counts, mut visits) = (Experience::new(spec.clone()), vec![0.0; spec.states()]);
        let mut rewards_seen = [f64::INFINITY, f64::NEG_INFINITY];
        let mut entries = partition.entries(part).peekable();
        while let Some(&Entry { state, pair, next, reward, mut times, .. }) = entries.next() {
            let is_alike = |it: &&Entry| (it.pair, it.next, it.reward) == (pair, next, reward);
            while let Some(alike) = entries.next_if(is_alike) {
                times = times.saturating_add(alike.times);
            }
            let (state, terminal) = (state as usize, next == END);
            let action = pair as usize - spec.pairs_of(state).start;
            let next_state = if terminal { state } else { next as usize };
            counts
                .record_many(&Transition { state, action, reward, next_state, terminal }, times)?;
            visits[state] += times as f64;
            rewards_seen = [rewards_seen[0].min(reward), rewards_seen[1].max(reward)];
        }

        let (gamma, mut successors) = (range.objective().gamma(), Vec::new());
        let pack = |tally: &Tally| {
            let first = successors.len() as u32;
            tally.successors(&mut |next, chance| successors.push((next as u32, gamma * chance)));
            (tally.tries as f64, tally.mean_target(0.0, |_| 0.0), first..successors.len() as u32)
        };
        let pairs = counts.tallies().iter().map(pack).collect();

        let (mut start, mut starts_seen) = (vec![0.0; spec.states()], None);
        if let Some(declared) = spec.start() {
            declared.iter().for_each(|&(state, chance)| start[state] = chance);
        } else if log.episodes() > 0 {
            let firsts =
                partition.episodes(part).filter_map(|episode| log.episode(episode).first());
            firsts.for_each(|row| start[row.state as usize] += 1.0);
            starts_seen = Some(start.iter().sum());
        } else if log.loose.iter().all(|(row, _)| row.next == END) {
            // Each row is an episode.
            start.clone_from(&visits);
            starts_seen = Some(start.iter().sum());
        } else {
            let tries = log.tries();
            let is_acted_in = |state| tries[spec.pairs_of(state)].iter().any(|&count| count > 0);
            start = (0..spec.states()).map(|state| f64::from(is_acted_in(state))).collect();
        }
        let total = start.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        start.iter_mut().for_each(|chance| *chance /= total);
        Ok(Self {
            partition,
            part,
            spec,
            range,
            counts,
            pairs,
            successors,
            visits,
            rewards_seen,
            start,
            starts_seen,
        })
    }

    pub(crate) fn tally(&self, pair: usize) -> &Tally {
        &self.counts.tallies()[pair]
    }

    pub(crate) fn tries(&self, pair: usize) -> f64 {
        self.pairs[pair].0
    }

    pub(crate) fn successors(&self, pair: usize) -> &[(u32, f64)] {
        let Range { start, end } = self.pairs[pair].2;
        &self.successors[start as usize..end as usize]
    }

    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &OutcomeTally> {
        self.counts.tallies().iter().flat_map(|tally| &tally.outcomes)
    }

    /// The discounted value of what follows an outcome.
    pub(crate) fn future(&self, outcome: &OutcomeTally, later: &[f64]) -> f64 {
        let value = outcome.continues_in().and_then(|next| later.get(next));
        self.range.objective().gamma() * value.unwrap_or(&0.0)
    }

    /// The value of a pair that has been tried.
    pub(crate) fn action_value(&self, pair: usize, later: &[f64]) -> f64 {
        let term = |&(next, chance): &(u32, f64)| chance * later.get(next as usize).unwrap_or(&0.0);
        self.pairs[pair].1 + self.successors(pair).iter().map(term).sum::<f64>()
    }

    /// The value of any pair, shrunk toward `prior` as if by `prior_tries` tries that gave that.
    pub(crate) fn shrunk_value(
        &self,
        pair: usize,
        later: &[f64],
        prior: f64,
        prior_tries: f64,
    ) -> f64 {
        let tries = self.tries(pair);
        let seen = if tries > 0.0 { tries * self.action_value(pair, later) } else { 0.0 };
        (seen + prior_tries * prior) / (tries + prior_tries)
    }

    pub(crate) fn tried_pairs(&self, state: usize) -> impl Iterator<Item = usize> {
        self.spec.pairs_of(state).filter(|&pair| self.tries(pair) > 0.0)
    }

    /// Shows `each` the tried pairs of a visited state with their chances, a pair perhaps twice.
    /// Where `policy` says nothing or takes an untried action, the logged frequencies stand in, as
    /// they do for `None`.
    pub(crate) fn follow(
        &self,
        policy: Option<&Policy>,
        (step, state): (usize, usize),
        mut each: impl FnMut(usize, f64),
    ) {
        let (first, mut left) = (self.spec.pairs_of(state).start, 1.0);
        for (action, chance) in policy.into_iter().flat_map(|it| it.choices(step, state)) {
            if self.tries(first + action) > 0.0 {
                left -= chance;
                each(first + action, chance);
            }
        }
        if left > 1e-9 {
            let share = left / self.visits[state];
            self.tried_pairs(state).for_each(|pair| each(pair, share * self.tries(pair)));
        }
    }

    pub(crate) fn values_of(&self, policy: Option<&Policy>) -> Values {
        let steps = policy.and_then(Policy::steps).unwrap_or(1);
        self.solve(steps, None, |step, state, later| {
            let mut value = 0.0;
            self.follow(policy, (step, state), |pair, chance| {
                value += chance * self.action_value(pair, later);
            });
            value
        })
    }

    /// The values under `backup`, which is asked about visited states and gets the step, the state
    /// and the next step's values. With no horizon, it must be the same from step `steps - 1` on.
    pub(crate) fn solve(
        &self,
        steps: usize,
        guess: Option<&Values>,
        backup: impl Fn(usize, usize, &[f64]) -> f64,
    ) -> Values {
        let (horizon, states) = (self.range.objective().steps(), self.spec.states());
        let (least, most) = (self.range.least().min(0.0), self.range.most().max(0.0));
        let visited: Vec<usize> = (0..states).filter(|&state| self.visits[state] > 0.0).collect();
        let (mut layers, mut converged) = (Vec::<Vec<f64>>::new(), true);
        if horizon.is_none() {
            let tolerance = TOLERANCE * self.ending_rate();
            let mut values = guess.map_or(vec![0.0; states], |guess| guess.at(steps).to_vec());
            converged = self.sweeps().any(|_| {
                let (mut change, mut largest) = (0.0_f64, 0.0_f64);
                for &state in &visited {
                    let value = backup(steps - 1, state, &values).clamp(least, most);
                    change = change.max((value - values[state]).abs());
                    largest = largest.max(value.abs());
                    values[state] = value;
                }
                self.fill_unvisited(&mut values);
                change <= tolerance * largest
            });
            layers.push(values);
        }
        for step in (0..horizon.unwrap_or(steps - 1)).rev() {
            let (later, mut values) = (layers.last().map_or(&[][..], |it| it), vec![0.0; states]);
            if !self.partition.must_stop() {
                for &state in &visited {
                    values[state] = backup(step, state, later).clamp(least, most);
                }
                self.fill_unvisited(&mut values);
            }
            layers.push(values);
        }
        layers.reverse();
        Values { layers, has_horizon: horizon.is_some(), converged }
    }

    /// About one over the number of steps that count toward a return.
    fn ending_rate(&self) -> f64 {
        let ends = self.outcomes().filter(|it| it.terminal).map(|it| it.count as f64);
        let rate = (1.0 + ends.sum::<f64>()) / (1.0 + self.counts.steps() as f64);
        1.0 - self.range.objective().gamma() * (1.0 - rate)
    }

    /// The sweeps that an iteration may take.
    pub(crate) fn sweeps(&self) -> impl Iterator<Item = usize> {
        let most = (WORK / (self.counts.outcomes_seen() + self.spec.pairs()))
            .min((50.0 / self.ending_rate()) as usize)
            .max(LEAST_SWEEPS);
        (0..most).take_while(|_| !self.partition.must_stop())
    }

    /// The mean of the states' `values` over all visits.
    pub(crate) fn mean_value(&self, values: &[f64]) -> f64 {
        let weighted: f64 = values.iter().zip(&self.visits).map(|(value, n)| value * n).sum();
        weighted / self.visits.iter().sum::<f64>().max(1.0)
    }

    /// A state that was never acted in is given the average value of those that were.
    fn fill_unvisited(&self, values: &mut [f64]) {
        let average = self.mean_value(values);
        let unvisited = values.iter_mut().zip(&self.visits).filter(|(_, visits)| **visits == 0.0);
        unvisited.for_each(|(value, _)| *value = average);
    }

    pub(crate) fn start_value(&self, values: &Values) -> f64 {
        self.start.iter().zip(values.at(0)).map(|(chance, value)| chance * value).sum()
    }

    /// The value of `policy` from the start. `None` is the logged policy.
    pub(crate) fn value_of(&self, policy: Option<&Policy>) -> f64 {
        self.start_value(&self.values_of(policy))
    }

    pub(crate) fn targets(&self, values: &Values) -> Targets {
        let (later, tries) = (values.at(1), self.counts.steps() as f64);
        let pairs = || (0..self.spec.pairs()).filter(|&pair| self.tries(pair) > 0.0);
        let sum: f64 = pairs().map(|pair| self.tries(pair) * self.action_value(pair, later)).sum();
        let (mean, mut within, mut between) = (sum / tries.max(1.0), 0.0, 0.0);
        for pair in pairs() {
            let tally = self.tally(pair);
            let future = |index: usize| self.future(&tally.outcomes[index], later);
            within += self.tries(pair) * tally.variance(1.0, future);
            between += self.tries(pair) * (self.action_value(pair, later) - mean).powi(2);
        }
        let variance = (within + between) / (tries - 1.0).max(1.0);
        let freedom = tries - self.counts.pairs_tried() as f64;
        Targets { mean, variance, noise: (within + 2.0 * variance) / (freedom + 2.0) }
    }

    /// The policy, with no action where it loops for ever on little evidence, so that the logged one
    /// stands in. With no discount such a loop would swallow all the value that reaches it.
    pub(crate) fn without_spurious_loops<'p>(&self, policy: &'p Policy) -> Cow<'p, Policy> {
        if policy.steps().is_some() || self.range.objective().steps().is_some() {
            return Cow::Borrowed(policy);
        }
        let mut is_freed = vec![false; self.spec.states()];
        for state in self.endless_states(Some(policy), 0) {
            let first = self.spec.pairs_of(state).start;
            let tries: f64 = policy.choices(0, state).map(|it| self.tries(first + it.0)).sum();
            is_freed[state] = tries < TRIES_TO_BELIEVE;
        }
        if !is_freed.contains(&true) {
            return Cow::Borrowed(policy);
        }
        let kept = |(state, &is_freed): (usize, &bool)| {
            policy.choices(0, state).filter(move |_| !is_freed)
        };
        Policy::stochastic(is_freed.iter().enumerate().map(kept))
            .map_or(Cow::Borrowed(policy), Cow::Owned)
    }

    /// With no discount, the states from which the model never ends.
    pub(crate) fn endless_states(&self, policy: Option<&Policy>, step: usize) -> Vec<usize> {
        if self.range.objective().gamma() < 1.0 {
            return Vec::new();
        }
        let (mut sources, mut ending) = (vec![Vec::new(); self.visits.len()], Vec::new());
        for (state, &visits) in self.visits.iter().enumerate() {
            if visits == 0.0 {
                ending.push(state);
                continue;
            }
            self.follow(policy, (step, state), |pair, _| {
                for outcome in &self.tally(pair).outcomes {
                    outcome
                        .continues_in()
                        .map_or(&mut ending, |next| &mut sources[next])
                        .push(state);
                }
            });
        }
        let mut can_end = vec![false; sources.len()];
        while let Some(state) = ending.pop() {
            if !std::mem::replace(&mut can_end[state], true) {
                ending.append(&mut sources[state]);
            }
        }
        (0..can_end.len()).filter(|&state| !can_end[state]).collect()
    }
}
