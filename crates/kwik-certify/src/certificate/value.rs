//! The estimate beside a certificate's bounds, and when there is none. No bound rests on this.
//!
//! A policy looks better than it is in the counts that it was chosen on (selection bias), most where
//! pairs were tried once. So the estimate comes from episodes played after the policy was frozen, or
//! from the model, with the delta method, if the policy keeps to pairs that were tried often.

use std::f64::consts::{PI, SQRT_2};

use statrs::function::erf::{erfc, erfc_inv};

use super::episodes::PlayedEpisodes;
use super::likeliest::{ValuedPolicy, Visit};
use super::planning::Planning;
use crate::delta_method::{PairUse, sampling_variance};
use crate::scale::Scale;

/// The model stands in for episodes if the harmonic mean of the samples behind its steps is this.
const ENOUGH_SAMPLES: f64 = 20.0;
/// A step of which nothing is known weighs as much as this many that were sampled once.
const WEIGHT_OF_UNTRIED: f64 = 25.0;
/// States count as thinly sampled by the steps that follow them, with at most this discount.
const LOOK_AHEAD: f64 = 0.98;
/// The biases that an estimate allows for may be this share of it, or else within its noise.
const TOLERATED_BIAS: f64 = 0.05;

/// An estimate of a policy's value from the start, or of a difference of two. It is not a bound.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueEstimate {
    /// The estimate.
    pub value: f64,
    /// An approximate interval. `None` where pairs share their counts.
    pub approximate: Option<(f64, f64)>,
    /// The played episodes that it comes from, if it does.
    pub episodes: Option<u64>,
}

impl ValueEstimate {
    /// `value` with its approximate interval.
    pub fn new(value: f64, approximate: (f64, f64)) -> Self {
        Self { value, approximate: Some(approximate), episodes: None }
    }

    /// The sum, with an interval that holds if both do.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let (own, theirs) = (self.ends(), other.ends());
        Self::new(self.value + other.value, (own.0 + theirs.0, own.1 + theirs.1))
    }

    /// The estimate of a multiple.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        // Adding 0 turns -0 into 0.
        let times = |figure: f64| factor * figure + 0.0;
        let approximate = self.approximate.map(|(one, other)| (times(one), times(other)));
        let approximate = approximate.map(|(one, other)| (one.min(other), one.max(other)));
        Self { value: times(self.value), approximate, ..self }
    }

    /// Moved inside proved bounds, or `None` if they rule out its whole interval.
    pub fn reconciled(self, lower: f64, upper: f64) -> Option<Self> {
        let (least, most) = (self.ends().0.max(lower), self.ends().1.min(upper));
        (least <= most && self.value.is_finite()).then(|| self.within(least, most))
    }

    /// Of the approximate interval.
    pub fn width(&self) -> f64 {
        self.ends().1 - self.ends().0
    }

    /// Moved inside bounds that are proved.
    pub(super) fn within(self, lower: f64, upper: f64) -> Self {
        let within = |figure: f64| figure.min(upper).max(lower);
        let approximate = self.approximate.map(|(least, most)| (within(least), within(most)));
        Self { value: within(self.value), approximate, ..self }
    }

    /// The approximate interval, or the estimate alone.
    pub fn ends(&self) -> (f64, f64) {
        self.approximate.unwrap_or((self.value, self.value))
    }
}

impl Planning<'_> {
    /// The better of the two estimates. Episodes assume less, so they decide any disagreement.
    pub(super) fn value_estimate(
        &self,
        valued: &ValuedPolicy,
        played: Option<&PlayedEpisodes>,
    ) -> Option<ValueEstimate> {
        let modelled = self.model_estimate(valued);
        let Some(played) = played.and_then(|played| self.played_estimate(played)) else {
            return modelled;
        };
        let (least, most) = played.ends();
        let is_better = |modelled: &ValueEstimate| {
            let (lower, upper) = modelled.ends();
            modelled.approximate.is_some()
                && upper - lower <= most - least
                && (least..=most).contains(&modelled.value)
        };
        Some(modelled.filter(is_better).unwrap_or(played))
    }

    /// The rest of an episode that was cut is taken to be worth what a whole one is, and the
    /// interval allows for it to be anything that the rewards seen could add up to.
    pub(super) fn played_estimate(&self, played: &PlayedEpisodes) -> Option<ValueEstimate> {
        if let Some(steps) = &played.long_run {
            return steps.estimate(self.settings.delta().get());
        }
        let range = self.possible_returns(&self.scale);
        let (sums, at_stake) = (&played.discounted, played.at_stake());
        // A sum that was cut short can be nearer 0 than any whole return.
        let range = if at_stake > 0.0 { (range.0.min(0.0), range.1.max(0.0)) } else { range };
        let (lower, upper) = sums.interval(self.settings.delta().get(), range)?;
        let (least, most) = if at_stake > 0.0 { self.plausible_values() } else { (0.0, 0.0) };
        let rest = (sums.mean() / (1.0 - at_stake)).max(least).min(most);
        let value = sums.mean() + at_stake * rest;
        let uncertain = at_stake * (most - least);
        (uncertain <= (upper - lower).max(4.0 * TOLERATED_BIAS * value.abs())).then_some(
            ValueEstimate {
                value,
                approximate: Some((lower + at_stake * least, upper + at_stake * most)),
                episodes: Some(sums.count()),
            },
        )
    }

    /// What a whole episode can earn without a discount.
    pub(super) fn episode_range(&self, played: &PlayedEpisodes) -> (f64, f64) {
        let steps = played.time_limit().or(self.scale.horizon);
        let (least_return, most_return) =
            match self.scale.gamma == 1.0 && steps == self.scale.horizon {
                true => (self.scale.least_return, self.scale.most_return),
                false => (f64::NEG_INFINITY, f64::INFINITY),
            };
        let plain =
            Scale { gamma: 1.0, least_return, most_return, ..self.scale }.with_horizon(steps);
        self.possible_returns(&plain)
    }

    fn possible_returns(&self, scale: &Scale) -> (f64, f64) {
        match self.counts.spec().declares_rewards() {
            true => (scale.least_return, scale.most_return),
            false => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// Whether the model's values are those of the objective, and not of a stand-in for it.
    fn can_use_model(&self) -> bool {
        let is_stand_in =
            self.settings.is_average() || self.scale.is_total() && !self.scale.gives_bounds;
        self.settings.is_markov() && !is_stand_in
    }

    /// What the rewards seen could add up to, which is often far less than the declared ones could.
    fn plausible_values(&self) -> (f64, f64) {
        let (least, most) =
            self.rewards_seen().unwrap_or((self.scale.least_reward, self.scale.most_reward));
        let seen = Scale { least_reward: least, most_reward: most, ..self.scale };
        let seen = seen.with_horizon(self.scale.horizon);
        (seen.least_value, seen.most_value)
    }

    fn rewards_seen(&self) -> Option<(f64, f64)> {
        let outcomes = self.counts.tallies().iter().flat_map(|tally| &tally.outcomes);
        extremes(outcomes.flat_map(|outcome| [outcome.first_reward, outcome.mean_reward()]))
    }

    /// The policy's value in the most likely model, if that has seen enough.
    pub(super) fn model_estimate(&self, valued: &ValuedPolicy) -> Option<ValueEstimate> {
        if !self.can_use_model() {
            return None;
        }
        let (value, values) = (self.value_of(valued), &valued.estimate);
        let visits = self.visits(&valued.policy);
        let is_noisy = self.may_be_noisy();
        let shortage = |visit: &Visit| visit.visits * self.shortage(visit.pair, is_noisy);
        if visits.iter().map(shortage).sum::<f64>() > 0.0 {
            return None;
        } else if !self.sets.has_independent_pairs() {
            return Some(ValueEstimate { value, approximate: None, episodes: None });
        }

        let (variance, untried) = self.sampling_errors(&visits, values);
        let radius = erfc_inv(self.settings.delta().get()) * (2.0 * variance).sqrt();
        let surprise = if is_noisy { self.surprise(&visits, values) } else { 0.0 };
        let bias = |visit: &Visit| visit.visits * self.selection_bias(visit, values, surprise);
        let bias: f64 = visits.iter().map(bias).sum();
        (bias + untried <= radius.max(TOLERATED_BIAS * value.abs())).then_some(ValueEstimate {
            value,
            approximate: Some((value - radius - bias, value + radius + untried)),
            episodes: None,
        })
    }

    /// Whether the model has seen enough to value each place under `policy`.
    pub(super) fn well_sampled(&self, policy: &[u32]) -> Vec<bool> {
        if !self.can_use_model() {
            return vec![false; policy.len()];
        }
        let (spec, unit) = (self.counts.spec(), self.scale.reward_unit().max(1e-100));
        let (discount, is_noisy) = (self.scale.gamma.min(LOOK_AHEAD), self.may_be_noisy());
        let untried = unit * WEIGHT_OF_UNTRIED;
        let mut shortages = self.everywhere(|_| untried);
        self.sets.informed_states(self.counts).into_iter().for_each(|state| shortages[state] = 0.0);
        // Only the sign is wanted, so the iteration may stop as it does for a bound that is wide.
        let far = vec![100.0 * untried; policy.len()];
        self.iteration.run(&mut shortages, Some(&far), |turn| {
            let pair = spec.pairs_of(turn.state).start + policy[turn.place] as usize;
            let mut shortage = unit * self.shortage(pair, is_noisy);
            self.sets.successors(self.counts, pair, &mut |next, chance| {
                shortage += discount * chance * turn.values[next];
            });
            shortage
        });
        shortages.into_iter().map(|shortage| shortage <= 0.0).collect()
    }

    /// False if the task was declared deterministic, or pairs have often been repeated and none has
    /// shown a second outcome.
    fn may_be_noisy(&self) -> bool {
        let counts = self.counts;
        let repeats = counts.steps() - counts.pairs_tried() as u64;
        !counts.is_deterministic()
            && (repeats < counts.pairs_tried().max(100) as u64
                || counts.is_noisy()
                || !self.sets.has_independent_pairs())
    }

    /// Above 0 if `pair` has too few samples, and below if it has some to spare.
    fn shortage(&self, pair: usize, is_noisy: bool) -> f64 {
        match self.sets.samples(self.counts, pair) {
            0 => WEIGHT_OF_UNTRIED,
            samples => f64::from(is_noisy) / samples as f64 - 1.0 / ENOUGH_SAMPLES,
        }
    }

    /// The variance of the estimate, and how much it may lose by counting what was never tried at
    /// its worst.
    fn sampling_errors(&self, visits: &[Visit], values: &[f64]) -> (f64, f64) {
        let used = |visit: &Visit| PairUse {
            pair: visit.pair,
            visits: visit.visits,
            later: values.get(self.next_step(visit.place)..).unwrap_or_default(),
        };
        let (uses, surprise) = (visits.iter().map(used).collect(), self.surprise(visits, values));
        let mut variance = sampling_variance(self.counts, self.scale.gamma, uses, surprise);
        let untried = visits.iter().filter(|visit| visit.tally.tries == 0);
        let untried = untried.fold(0.0, |sum, visit| sum + visit.visits * self.scale.span());
        if self.counts.spec().start().is_none() {
            let episodes: f64 = self.counts.starts_seen().map(|(_, count)| count as f64).sum();
            variance += if episodes > 0.0 { self.weights.variance(values) / episodes } else { 0.0 };
        }
        (variance, untried)
    }

    /// How far the target of an outcome never seen might be from the others: the spread of the
    /// rewards seen or of the values visited, or if nothing varied the declared spread of rewards.
    fn surprise(&self, visits: &[Visit], values: &[f64]) -> f64 {
        let spread = |ends: Option<(f64, f64)>| ends.map_or(0.0, |(least, most)| most - least);
        let visited = extremes(visits.iter().map(|visit| values[visit.place]));
        match spread(self.rewards_seen()).max(spread(visited)) {
            _ if self.counts.is_deterministic() => 0.0,
            0.0 => self.scale.reward_unit(),
            seen => seen,
        }
    }

    /// The mean error of an action's value, given that it looked better than its state's others.
    /// For one rival that is the mean of a truncated normal.
    fn selection_bias(&self, visit: &Visit, values: &[f64], surprise: f64) -> f64 {
        let sampled = |pair: usize| {
            let tally = Some(&self.counts.tallies()[pair]).filter(|tally| tally.tries > 0)?;
            let (gamma, after) =
                (self.scale.gamma, |next| self.value_after(values, visit.place, next));
            let future = |index: usize| {
                tally.outcomes[index].continues_in().map_or(0.0, |next| gamma * after(next))
            };
            // A pair that was lucky in each of a few tries shows no variance of its own.
            let tries = tally.tries as f64;
            let variance = tally.variance(1.0, future) + surprise * surprise / (4.0 * tries);
            Some((tally.mean_target(gamma, after), variance / tries))
        };
        let Some((own, own_variance)) = sampled(visit.pair).filter(|it| it.1 > 0.0) else {
            return 0.0;
        };
        let pairs = self.counts.spec().pairs_of(visit.state);
        // The mean of the greatest of n standard normals is below this.
        let most = (2.0 * own_variance * (pairs.len() as f64).ln()).sqrt();
        let over = |(rival, variance): (f64, f64)| {
            let deviation = (own_variance + variance).sqrt();
            let lead = (own - rival).abs() / deviation;
            let hazard = (2.0 / PI).sqrt() * (-lead * lead / 2.0).exp() / erfc(-lead / SQRT_2);
            own_variance / deviation * hazard
        };
        let rivals = pairs.filter(|&pair| pair != visit.pair).filter_map(sampled);
        rivals.map(over).sum::<f64>().min(most)
    }
}

/// Whether bounds leave so little room that any figure between them is a fair estimate.
pub(super) fn is_narrow(lower: f64, upper: f64) -> bool {
    lower.is_finite() && upper - lower <= 2.0 * TOLERATED_BIAS * lower.abs().min(upper.abs())
}

fn extremes(figures: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    figures.map(|figure| (figure, figure)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
