//! Upper and lower values for every state, from the confidence sets.
//!
//! Both start at the extremes and move inward, and every step keeps them sound. So they are bounds
//! whenever the iteration stops. Where the sets allow it, policy iteration goes first. Everything
//! here maximises.

use std::cell::RefCell;

use kwik_mdp::EndComponents;

use super::Starts;
use super::bracket::Bracket;
use super::likeliest::Visit;
use crate::confidence::{Backup, ConfidenceSets};
use crate::counts::{Counts, OutcomeTally};
use crate::error::Error;
use crate::experience::{Experience, StructureCounts};
use crate::iteration::{Aim, Effort, RobustIteration, Turn};
use crate::scale::{Scale, Side};
use crate::settings::Settings;
use crate::shares;

/// The slack left by stopping the iteration, in units of one step's reward.
const PRECISION: f64 = 1e-7;
const MOST_DEFLATIONS: u32 = 10_000;

/// The stages of making a certificate, for an agent that needs only some of them. Others use a
/// [`Certifier`](crate::Certifier).
pub struct Planning<'a> {
    pub(super) counts: &'a Counts,
    pub(super) settings: Settings,
    pub(super) scale: Scale,
    pub(super) sets: Box<dyn ConfidenceSets>,
    pub(super) iteration: RobustIteration<'a>,
    pub(super) weights: StartWeights,
    pub(super) caution: f64,
    /// False once any iteration has been cut short.
    pub(super) converged: bool,
    /// The policies whose visits have been found.
    pub(super) followed: RefCell<Vec<(Vec<u32>, Vec<Visit<'a>>)>>,
}

impl<'a> Planning<'a> {
    /// Rewards are maximised whatever `settings` say, so negate costs first.
    ///
    /// # Errors
    /// The experience contradicts what was declared, or the settings do not fit it.
    pub fn new<S: StructureCounts>(
        experience: &'a Experience<S>,
        settings: Settings,
        effort: Effort<'a>,
    ) -> Result<Self, Error> {
        let counts: &Counts = experience;
        let scale = Scale::new(counts.spec(), &settings)?;

        let aim = settings.epsilon().map_or(f64::INFINITY, |epsilon| epsilon.get() / 1000.0);
        let delta = shares::SETS * settings.delta().get();
        let sets = experience.confidence_sets(scale.horizon.unwrap_or(1), delta)?;
        let precision = aim.min(PRECISION * scale.reward_unit());
        let iteration = RobustIteration::new(counts, &*sets, scale, precision, effort);
        let weights = StartWeights::new(counts);
        Ok(Self {
            counts,
            settings,
            scale,
            sets,
            iteration,
            weights,
            caution: 0.0,
            converged: true,
            followed: RefCell::default(),
        })
    }

    /// If the state is not Markov, picks the likeliest policy with this weight, from 0 to 1, on each
    /// pair's worst outcome. The model then gives no estimate or bound in any case.
    #[must_use]
    pub fn with_caution(self, caution: f64) -> Self {
        Self { caution: if self.settings.is_markov() { 0.0 } else { caution }, ..self }
    }

    /// Whether the counts bound any value.
    pub(super) fn counts_prove(&self) -> bool {
        self.settings.is_markov() && self.scale.gives_bounds
    }

    /// Whether bounds may be guessed by policy iteration, and checked afterwards.
    pub(super) fn may_guess(&self) -> bool {
        self.sets.holds_for_any_values() && self.scale.horizon.is_none() && self.scale.gamma < 1.0
    }

    /// `value` at every place whose state has actions. The others are only entered as an episode
    /// ends.
    pub(super) fn everywhere(&self, value: impl Fn(&Scale) -> f64) -> Vec<f64> {
        let spec = self.counts.spec();
        let at_step = |step| {
            let value = value(&self.scale.at_step(step));
            (0..spec.states()).map(move |state| if spec.actions(state) > 0 { value } else { 0.0 })
        };
        (0..self.scale.horizon.unwrap_or(1)).flat_map(at_step).collect()
    }

    /// `action` of each place, with any that is barred replaced.
    pub(super) fn policy_from(&self, action: impl Fn(usize) -> usize) -> Vec<u32> {
        let states = self.counts.spec().states();
        (0..states * self.scale.horizon.unwrap_or(1))
            .map(|place| self.counts.or_first_allowed(place % states, action(place)) as u32)
            .collect()
    }

    /// Upper bounds on the optimal values, and the actions that hold them up.
    pub(super) fn upper(&mut self, estimate: &[f64]) -> (Vec<f64>, Vec<u32>) {
        let mut upper = self.everywhere(|scale| scale.most_value);
        let mut optimistic = self.policy_from(|_| 0);
        if !self.counts_prove() {
            return (upper, optimistic);
        }
        if self.may_guess() {
            let (counts, aim) = (self.counts, Aim::Best(Some(Side::Upper)));
            let backup = |turn: &Turn, pair, _| {
                self.sets.extreme(counts, pair, Side::Upper, &turn.backup(Side::Upper))
            };
            if self.iteration.by_policies(
                counts,
                aim,
                &mut upper,
                estimate,
                &mut optimistic,
                backup,
            ) {
                return (upper, optimistic);
            }
        }
        self.tighten_upper(&mut upper, &mut optimistic, estimate);
        if let Some(loops) = self.idle_loops() {
            let mut rounds = 0;
            while self.converged && self.deflate(&loops, &mut upper) {
                self.tighten_upper(&mut upper, &mut optimistic, estimate);
                rounds += 1;
                self.converged &= rounds < MOST_DEFLATIONS;
            }
        }
        (upper, optimistic)
    }

    /// Backs upper bounds up until they stop falling.
    fn tighten_upper(&mut self, upper: &mut [f64], optimistic: &mut [u32], estimate: &[f64]) {
        let (counts, sets) = (self.counts, &mut self.sets);
        // Values only fall from sweep to sweep, so an old action value is still an upper bound, and
        // only the highest needs redoing.
        let mut action_values = vec![f64::INFINITY; counts.spec().pairs()];
        self.converged &= self.iteration.run(upper, Some(estimate), |turn| {
            let pairs = counts.spec().pairs_of(turn.state);
            let known = &mut action_values[pairs.clone()];
            if turn.scale.horizon.is_some() {
                known.fill(f64::INFINITY);
            }
            let first = optimistic[turn.place] as usize;
            let mut best = f64::NEG_INFINITY;
            for action in (first..pairs.len()).chain(0..first) {
                let pair = pairs.start + action;
                if known[action] > best && counts.is_allowed(pair) {
                    known[action] = sets.optimistic(counts, pair, &turn.backup(Side::Upper));
                    if known[action] > best {
                        (best, optimistic[turn.place]) = (known[action], action as u32);
                    }
                }
            }
            best.min(turn.own)
        });
    }

    /// Lower bounds on the value of `policy`.
    pub(super) fn lower(&mut self, policy: &[u32], estimate: &[f64]) -> Vec<f64> {
        let mut lower = self.everywhere(|scale| scale.least_value);
        let aim = Aim::Given(Some(Side::Lower));
        if self.counts_prove() && !self.guess_lower(aim, &mut lower, estimate, &mut policy.to_vec())
        {
            let (counts, sets) = (self.counts, &mut self.sets);
            self.converged &= self.iteration.run(&mut lower, Some(estimate), |turn| {
                let pair = counts.spec().pairs_of(turn.state).start + policy[turn.place] as usize;
                sets.extreme(counts, pair, Side::Lower, &turn.backup(Side::Lower)).max(turn.own)
            });
        }
        lower
    }

    /// Changes `policy` to the one with the highest lower bounds, and returns those.
    ///
    /// Each state's bound is the least value possible, or at most the worst-case backup of its own
    /// action. Raising other bounds keeps that true, and it makes them bounds for the policy.
    pub(super) fn maximize_lower(&mut self, policy: &mut [u32], estimate: &[f64]) -> Vec<f64> {
        let mut lower = self.everywhere(|scale| scale.least_value);
        let aim = Aim::Best(Some(Side::Lower));
        if !self.counts_prove() || self.guess_lower(aim, &mut lower, estimate, policy) {
            return lower;
        }
        let (counts, sets) = (self.counts, &mut self.sets);
        let tie = 1e-13 * self.scale.magnitude();
        self.converged &= self.iteration.run(&mut lower, Some(estimate), |turn| {
            let (from, held) = (turn.backup(Side::Lower), policy[turn.place] as usize);
            let held_pair = counts.spec().pairs_of(turn.state).start + held;
            let mut best = sets.extreme(counts, held_pair, Side::Lower, &from).max(turn.own);
            for (action, pair) in counts.allowed(turn.state).filter(|&(action, _)| action != held) {
                let value = worst_case(&mut **sets, counts, turn, pair, best);
                if value > best + tie {
                    (best, policy[turn.place]) = (value, action as u32);
                }
            }
            best
        });
        // That argument needs a discount or a horizon.
        if self.scale.is_total() { self.lower(policy, estimate) } else { lower }
    }

    /// Raises `lower` by policy iteration if that may be used, and says whether nothing is left to do.
    fn guess_lower(
        &mut self,
        aim: Aim,
        lower: &mut [f64],
        guess: &[f64],
        policy: &mut [u32],
    ) -> bool {
        self.may_guess()
            && self.iteration.by_policies(
                self.counts,
                aim,
                lower,
                guess,
                policy,
                |turn, pair, best| worst_case(&mut *self.sets, self.counts, turn, pair, best),
            )
    }

    /// Refuses a declared range that the bounds, or the reward that ended some episode, rule out.
    pub(super) fn check_ranges(
        &mut self,
        lower: &[f64],
        estimate: &[f64],
        upper: &[f64],
    ) -> Result<(), Error> {
        let (counts, settings) = (self.counts, self.settings);
        if let Some(range) = settings.return_range() {
            let outcomes = counts.tallies().iter().flat_map(|tally| &tally.outcomes);
            let slack = 1e-9 * self.scale.magnitude();
            let fits = |reward| (range.lower() - slack..=range.upper() + slack).contains(&reward);
            if !(outcomes.filter(|outcome| outcome.terminal))
                .all(|outcome| fits(outcome.first_reward) && fits(outcome.mean_reward()))
            {
                return Err(Error::return_range(range));
            }
        }
        let is_declared = settings.value_range().or(settings.return_range()).is_some();
        if is_declared
            && self.counts_prove()
            && (lower.iter().zip(upper).any(|(lower, upper)| lower > upper)
                || self.some_policy_is_below_range(estimate))
        {
            return Err(Error::declared_range(&settings));
        }
        Ok(())
    }

    /// Whether the worst policy is worth less than the least value even at the best chances.
    fn some_policy_is_below_range(&mut self, estimate: &[f64]) -> bool {
        let declared = [self.settings.value_range(), self.settings.return_range()];
        let certain = self.sets.least_return(self.settings.objective());
        if declared.into_iter().flatten().all(|range| range.lower() <= certain) {
            return false;
        }
        let mut worst = self.everywhere(|scale| scale.most_value);
        let (counts, sets) = (self.counts, &mut self.sets);
        let mut is_below = false;
        self.iteration.run(&mut worst, Some(estimate), |turn| {
            if is_below {
                return turn.own;
            }
            let value = (counts.allowed(turn.state))
                .map(|(_, pair)| sets.extreme(counts, pair, Side::Upper, &turn.backup(Side::Upper)))
                .fold(turn.own, f64::min);
            is_below = value < turn.scale.least_value;
            value
        });
        is_below
    }
}

/// The pair's lower bound, or minus infinity if it cannot pass `best`. The worst case is no better
/// than the likeliest, which is far quicker to find.
#[inline]
fn worst_case(
    sets: &mut dyn ConfidenceSets,
    counts: &Counts,
    turn: &Turn,
    pair: usize,
    best: f64,
) -> f64 {
    let (from, own_part) = (turn.backup(Side::Lower), turn.scale.gamma * turn.values[turn.state]);
    let likely = best.is_finite().then(|| sets.estimate(counts, turn.state, pair, &from)).flatten();
    match likely {
        Some(it) if it.elsewhere + it.staying * own_part <= best => f64::NEG_INFINITY,
        _ => sets.extreme(counts, pair, Side::Lower, &from),
    }
}

/// A pair must have stayed in a loop this often before the loop is blamed for anything.
const WELL_TRIED: u64 = 30;

impl Planning<'_> {
    /// The loops that surely earn nothing.
    pub(super) fn idle_loops(&self) -> Option<EndComponents> {
        self.counts.is_deterministic().then(|| self.loops_seen(1))?
    }

    /// Whether the upper bound counts on staying in a loop until it shows an exit.
    pub(super) fn is_held_by_loop(&self, bracket: &Bracket) -> bool {
        let may_hide_exits = !self.counts.is_deterministic() && self.sets.has_independent_pairs();
        may_hide_exits.then(|| self.loops_seen(WELL_TRIED)).flatten().is_some_and(|loops| {
            let is_open = |state: usize| bracket.uppers[state] > bracket.chosen.estimate[state];
            (0..self.counts.spec().states())
                .any(|state| loops.of(state).is_some() && is_open(state))
        })
    }

    /// For a total, the end components of the pairs that in `tries` tries or more have never
    /// earned anything or ended an episode.
    fn loops_seen(&self, tries: u64) -> Option<EndComponents> {
        let is_idle =
            |it: &OutcomeTally| !it.terminal && it.first_reward == 0.0 && !it.reward_varies();
        let next_states = |pair: usize| {
            let tally = &self.counts.tallies()[pair];
            (tally.tries >= tries && tally.outcomes.iter().all(is_idle))
                .then(|| tally.outcomes.iter().filter_map(OutcomeTally::continues_in))
        };
        let loops =
            self.scale.is_total().then(|| EndComponents::new(self.counts.spec(), next_states))?;
        loops.ok().filter(|loops| loops.count() > 0)
    }

    /// Lowers each loop to the better of staying for ever and its best exit, and says whether that
    /// moved anything.
    pub(super) fn deflate(&mut self, loops: &EndComponents, upper: &mut [f64]) -> bool {
        let counts = self.counts;
        let members =
            || (0..counts.spec().states()).filter_map(|state| Some((state, loops.of(state)?)));
        let mut best = vec![0.0_f64; loops.count()];
        let from = Backup { values: upper, edge: self.scale.most_value, scale: &self.scale };
        for (state, component) in members() {
            for (_, pair) in counts.allowed(state).filter(|&(_, pair)| !loops.contains(pair)) {
                best[component] =
                    best[component].max(self.sets.extreme(counts, pair, Side::Upper, &from));
            }
        }
        let mut has_moved = false;
        for (state, component) in members() {
            has_moved |= best[component] < upper[state] - 1e-12 * self.scale.magnitude();
            upper[state] = upper[state].min(best[component]);
        }
        has_moved
    }
}

/// How states are weighted in a certificate's figures from the start.
pub(super) struct StartWeights {
    starts: Starts,
    pub(super) weights: Vec<(usize, f64)>,
}

impl StartWeights {
    pub(super) fn new(counts: &Counts) -> Self {
        let spec = counts.spec();
        if let Some(declared) = spec.start() {
            return Self { starts: Starts::Declared, weights: declared.to_vec() };
        }
        let mut weights: Vec<_> =
            counts.starts_seen().map(|(state, count)| (state, count as f64)).collect();
        let mut starts = Starts::Seen(weights.len());
        if weights.is_empty() {
            weights.extend(counts.states_acted_in().map(|state| (state, 1.0)));
            if weights.is_empty() {
                weights.extend(counts.states_with_actions().map(|state| (state, 1.0)));
            }
            starts = Starts::Unknown(weights.len());
        }
        let total: f64 = weights.iter().map(|&(_, weight)| weight).sum();
        weights.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { starts, weights }
    }

    pub(super) fn starts(&self) -> Starts {
        self.starts
    }

    pub(super) fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.weights.iter().map(|&(state, weight)| weight * value(state)).sum()
    }

    /// The mean of `values`, rounded up if `sign` is 1 and down if it is -1.
    pub(super) fn rounded_mean(&self, values: &[f64], sign: f64) -> f64 {
        let roundings = 4.0 * self.weights.len() as f64 * f64::EPSILON;
        self.mean(|state| values[state]) + sign * roundings * self.mean(|state| values[state].abs())
    }

    pub(super) fn variance(&self, values: &[f64]) -> f64 {
        let mean = self.mean(|state| values[state]);
        self.mean(|state| (values[state] - mean).powi(2))
    }
}
