//! Exploring while earning reward, by optimistic pseudo-counts: far less optimism than a proof needs.
//!
//! A pair is valued at the mean of its sampled targets plus their standard error, blended with a few
//! imagined tries. Some of those gave the best result seen from the same state, and some the best
//! seen anywhere. This is a heuristic that only steers: no certificate rests on it. The constants were
//! chosen on the benchmarks' tuning tasks.

use kwik_certify::{Error, OutcomeTally, Scale, Tally};
use kwik_structure::Experience;
use serde::{Deserialize, Serialize};

use crate::plan::ActionValues;

/// The action values that an [`Optimism`] gives.
pub(super) struct Earning<'a> {
    experience: &'a Experience,
    scale: &'a Scale,
    optimism: &'a Optimism,
    /// The best target among the outcomes of the state in hand, under any of its actions.
    best_nearby: Option<f64>,
}

impl<'a> Earning<'a> {
    pub(super) fn new(
        experience: &'a Experience,
        scale: &'a Scale,
        optimism: &'a Optimism,
    ) -> Self {
        Self { experience, scale, optimism, best_nearby: None }
    }

    #[inline]
    fn value_with(&self, imagined: f64, state: usize, pair: usize, values: &[f64]) -> f64 {
        let (tally, &Scale { gamma, most_value, .. }) =
            (&self.experience.tallies()[pair], self.scale);
        if tally.tries == 0 {
            return most_value;
        }
        // Targets are measured from the state's own value, so that their squares do not cancel.
        let own = values[state];
        let (mut sum, mut squares, mut staying) = (0.0, 0.0, 0.0);
        for outcome in &tally.outcomes {
            let count = outcome.count as f64;
            let offset = outcome.continues_in().map_or(0.0, |next| gamma * values[next]) - own;
            sum += count * (outcome.first_reward + offset) + outcome.difference_sum;
            squares += outcome.squares(offset);
            staying += if outcome.continues_in() == Some(state) { count } else { 0.0 };
        }
        let tries = tally.tries as f64;
        let mut spread =
            if tally.is_constant() { 0.0 } else { (squares - sum * sum / tries).max(0.0).sqrt() };
        let caution = self.optimism.caution;
        if caution > 0.0
            && let Some((worst, next)) = tally.worst_outcome(gamma, values)
        {
            sum += caution * (tries * (worst - own) - sum);
            staying += caution * (tries * f64::from(next == Some(state)) - staying);
            spread *= 1.0 - caution;
        }
        let nearby = self.optimism.nearby_tries;
        let imagined_gain = imagined * (self.optimism.ceiling - own).max(0.0)
            + self.best_nearby.map_or(0.0, |best| nearby * (best - own));
        // Dividing by the weight that leaves the state solves a loop on it at once.
        let leaving = tries + imagined + nearby - gamma * staying;
        let weight = if leaving > 0.0 { leaving } else { tries };
        (own + (sum + spread + imagined_gain) / weight).min(most_value)
    }
}

impl ActionValues for Earning<'_> {
    #[inline]
    fn enter(&mut self, state: usize, values: &[f64]) {
        if self.optimism.nearby_tries > 0.0 {
            let tallies = &self.experience.tallies()[self.experience.spec().pairs_of(state)];
            self.best_nearby = best_target(tallies, self.scale, values);
        }
    }

    #[inline]
    fn action_value(&mut self, state: usize, pair: usize, values: &[f64]) -> f64 {
        self.value_with(self.optimism.ceiling_tries, state, pair, values)
    }

    #[inline]
    fn selection_value(&mut self, state: usize, pair: usize, values: &[f64]) -> f64 {
        self.value_with(self.optimism.ceiling_tries + self.optimism.curiosity, state, pair, values)
    }
}

/// Tries at the ceiling in the first `EARLY_STEPS` steps. Then they grow as the steps' fourth root.
const CEILING_TRIES: f64 = 0.04;
const EARLY_STEPS: f64 = 4096.0;
/// The share of them that is left in a task that looks deterministic.
const LEAST_NOISE: f64 = 0.3;
/// Once the average pair has been tried this often, more tries cost little, and can turn up a rare
/// reward. `SPARE_TRIES` more are then imagined, growing as the square root of the steps.
const WELL_TRIED: f64 = 500.0;
const SPARE_TRIES: f64 = 0.3;
/// Tries at the best nearby result, where every second try brings a new outcome.
const NEARBY_TRIES: f64 = 1.5;
/// Curiosity is this many times the share of states unseen, up to `MOST_CURIOSITY`.
const CURIOSITY: f64 = 4.0;
const MOST_CURIOSITY: f64 = 0.6;
/// The part of curiosity that enters the plan.
const PLANNED_CURIOSITY: f64 = 0.25;
/// Curiosity fades from this many times the step of the last discovery.
const PATIENCE: f64 = 4.0;
/// A task counts as fully noisy while there is a second outcome for every this many pairs.
const PAIRS_PER_SURPRISE: f64 = 20.0;
/// The ceiling stands this share of the rewards' range above the best result, so that a pair
/// which has fallen behind is tried again in the end.
const HEADROOM: f64 = 0.1;
/// Beyond this many pairs, it is unlikely of any one that it hides a reward not yet seen.
const FEW_PAIRS: f64 = 64.0;

/// How many tries the agent imagines for each pair, and what they gave.
#[derive(Clone, Debug)]
pub(super) struct Optimism {
    /// Imagined tries at the ceiling, in planning. They grow, so no pair is given up for good.
    ceiling_tries: f64,
    /// More of them when choosing among the actions at hand, while declared states remain unseen.
    /// Most stay out of the plan: an action here is cheap to try, a distant one is not.
    curiosity: f64,
    /// Imagined tries that went as well as any action has gone in the same state.
    nearby_tries: f64,
    ceiling: f64,
    /// The weight of a pair's worst outcome, beside that of its mean.
    pub(super) caution: f64,
    /// Values in the empirical model, without optimism.
    estimates: Vec<f64>,
    /// The step from which `estimates` are out of date.
    estimates_due: u64,
    /// The pairs whose reward had varied within an outcome, when `estimates` were made.
    noisy_rewards: usize,
    states_seen: usize,
    /// The step at which `states_seen` last grew.
    discovered_at: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedOptimism {
    /// The imagined tries at the ceiling.
    hope: f64,
    curiosity: f64,
    states_seen: usize,
    discovered_at: u64,
    /// Format 1 has none, and it is then worked out at the next update.
    #[serde(default)]
    scale: Option<SavedScale>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    caution: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct SavedScale {
    nearby_tries: f64,
    ceiling: f64,
    estimates: Vec<f64>,
    due: u64,
    #[serde(default)]
    noisy_rewards: usize,
}

impl Optimism {
    pub(super) fn new(experience: &Experience, scale: &Scale) -> Self {
        let mut optimism = Self::blank(experience, scale);
        optimism.update(experience, scale);
        optimism
    }

    fn blank(experience: &Experience, scale: &Scale) -> Self {
        let states = if experience.is_deterministic() { 0 } else { experience.spec().states() };
        Self {
            ceiling_tries: 0.0,
            curiosity: 0.0,
            nearby_tries: 0.0,
            ceiling: scale.most_value,
            caution: 0.0,
            estimates: vec![scale.least_value; states],
            estimates_due: 0,
            noisy_rewards: 0,
            states_seen: 0,
            discovered_at: 0,
        }
    }

    pub(super) fn add_state(&mut self, experience: &Experience, scale: &Scale) {
        if !experience.is_deterministic() {
            self.estimates.push(scale.least_value);
        }
    }

    /// Takes up a `scale` for a wider range of rewards.
    pub(super) fn rescale(&mut self, experience: &Experience, scale: &Scale) {
        (self.ceiling, self.estimates_due) = (scale.most_value, 0);
        self.update(experience, scale);
    }

    /// Follows the experience, and says whether the plan must be redone for it. The figures move
    /// in coarse steps, because each change touches every state.
    pub(super) fn update(&mut self, experience: &Experience, scale: &Scale) -> bool {
        if experience.is_deterministic() {
            return false;
        }
        if experience.states_seen() > self.states_seen {
            (self.states_seen, self.discovered_at) = (experience.states_seen(), experience.steps());
        }
        let steps = experience.steps().max(1) as f64;
        let unseen = match experience.spec().has_unlisted_states() {
            true => 1.0,
            false => 1.0 - self.states_seen as f64 / experience.spec().states() as f64,
        };
        // Declared states may be out of reach, so curiosity fades when discoveries have stopped.
        let patience = (PATIENCE * self.discovered_at as f64).max(EARLY_STEPS);
        let interest = if unseen > 0.0 { (patience / steps).min(1.0).powi(2) } else { 0.0 };
        // Trying again is of little use where second tries have seldom brought anything new.
        let second_outcomes = experience.outcomes_seen().saturating_sub(experience.pairs_tried());
        let surprises = (1 + second_outcomes).saturating_add(self.noisy_rewards) as f64;
        let pairs = experience.pairs_tried().max(1) as f64;
        let noise = (PAIRS_PER_SURPRISE * surprises / pairs).min(1.0);
        self.curiosity = (CURIOSITY * unseen).min(MOST_CURIOSITY) * interest * noise;
        let growth = (steps / EARLY_STEPS).max(1.0).sqrt().sqrt();
        let spare = SPARE_TRIES * ((steps / pairs / WELL_TRIED).sqrt() - 1.0).max(0.0);
        let tries = (CEILING_TRIES * growth + spare) * noise.max(LEAST_NOISE)
            + PLANNED_CURIOSITY * self.curiosity;
        let slack = 0.2 * self.ceiling_tries;
        let mut moved = update_coarsely(&mut self.ceiling_tries, tries, slack);

        if experience.steps() >= self.estimates_due {
            self.estimates_due = experience.steps() + 1 + experience.steps() / 8;
            improve_estimates(experience, scale, &mut self.estimates);
            let ceiling = self.plausible_ceiling(experience, scale, interest);
            moved |= update_coarsely(&mut self.ceiling, ceiling, 0.05 * scale.reward_unit());
            self.noisy_rewards =
                experience.tallies().iter().filter(|tally| tally.reward_varies()).count();
            let retried = experience.tallies().iter().filter(|tally| tally.tries > 1).count();
            let nearby = NEARBY_TRIES * (surprises / (1 + retried) as f64).min(1.0);
            let slack = 0.2 * self.nearby_tries + 0.01;
            moved |= update_coarsely(&mut self.nearby_tries, nearby, slack);
        }
        moved
    }

    /// The best result seen, raised for the part of the declared reward range that has not been.
    /// While there is `interest` in unseen states, one of them might pay that at every step.
    fn plausible_ceiling(&self, experience: &Experience, scale: &Scale, interest: f64) -> f64 {
        let tallies = experience.tallies();
        let (Some(best), Some(best_reward)) =
            (best_target(tallies, scale, &self.estimates), best_reward(tallies, scale))
        else {
            return scale.most_value;
        };
        let missed = (scale.most_reward - best_reward).max(0.0);
        let missed_share = if missed > 0.0 { missed / scale.reward_unit() } else { 0.0 };
        let hidden = missed + interest * missed_share * (scale.most_value - best).max(0.0);
        let chance = (FEW_PAIRS / experience.pairs_tried() as f64).min(1.0).powi(2);
        // A reward that is only hoped for, and was not declared, is given up sooner.
        let hidden =
            if experience.spec().declares_rewards() { hidden } else { hidden * interest * chance };
        let headroom = HEADROOM * (best_reward - scale.least_reward);
        (best + headroom + chance * hidden).min(scale.most_value)
    }

    pub(super) fn save(&self) -> SavedOptimism {
        SavedOptimism {
            hope: self.ceiling_tries,
            curiosity: self.curiosity,
            states_seen: self.states_seen,
            discovered_at: self.discovered_at,
            caution: Some(self.caution).filter(|&caution| caution > 0.0),
            scale: Some(SavedScale {
                nearby_tries: self.nearby_tries,
                ceiling: self.ceiling,
                estimates: self.estimates.clone(),
                due: self.estimates_due,
                noisy_rewards: self.noisy_rewards,
            }),
        }
    }

    pub(super) fn restore(
        saved: SavedOptimism,
        experience: &Experience,
        scale: &Scale,
    ) -> Result<Self, Error> {
        let SavedOptimism { hope, curiosity, states_seen, discovered_at, .. } = saved;
        let caution = saved.caution.unwrap_or(0.0);
        Error::unless_sound(
            hope >= 0.0 && curiosity >= 0.0 && (0.0..=1.0).contains(&caution),
            "plan",
        )?;
        let blank = Self { caution, ..Self::blank(experience, scale) };
        let optimism = Self { ceiling_tries: hope, curiosity, states_seen, discovered_at, ..blank };
        let Some(SavedScale { nearby_tries, ceiling, estimates, due, noisy_rewards }) = saved.scale
        else {
            return Ok(optimism);
        };
        let fits = estimates.len() == optimism.estimates.len();
        Error::unless_sound(fits && nearby_tries >= 0.0, "plan")?;
        Ok(Self { nearby_tries, ceiling, estimates, estimates_due: due, noisy_rewards, ..optimism })
    }
}

/// Sets `current` to `wanted` if they differ by more than `slack`, and says whether they did.
fn update_coarsely(current: &mut f64, wanted: f64, slack: f64) -> bool {
    let differs = (wanted - *current).abs() > slack;
    if differs {
        *current = wanted;
    }
    differs
}

/// Sweeps at one call. The values carry over to the next, so they need not settle in one.
const SWEEPS: (u64, u64) = (2, 200);
/// The outcomes that one call may visit: so many, and so many more for each step taken.
const WORK: (u64, u64) = (200_000, 4);
/// Sweeps stop once they change no value by this share of one step's reward.
const PRECISION: f64 = 1e-4;

/// The greatest `reward + gamma × value of the next state` among the outcomes in `tallies`.
#[inline]
fn best_target(tallies: &[Tally], scale: &Scale, values: &[f64]) -> Option<f64> {
    let targets = tallies.iter().flat_map(|tally| &tally.outcomes).map(|outcome| {
        let future = outcome.continues_in().map_or(0.0, |next| scale.gamma * values[next]);
        high_reward(outcome, scale) + future
    });
    targets.reduce(|best, target| if target > best { target } else { best })
}

fn best_reward(tallies: &[Tally], scale: &Scale) -> Option<f64> {
    let outcomes = tallies.iter().flat_map(|tally| &tally.outcomes);
    outcomes.map(|outcome| high_reward(outcome, scale)).reduce(f64::max)
}

/// The outcome's reward or, if that varies, a lucky draw of it: two deviations above its mean.
#[inline]
fn high_reward(outcome: &OutcomeTally, scale: &Scale) -> f64 {
    let mean = outcome.mean_reward();
    if !outcome.reward_varies() {
        return mean;
    }
    let deviation = (outcome.squares(-mean).max(0.0) / outcome.count as f64).sqrt();
    (mean + 2.0 * deviation).min(scale.most_reward)
}

/// Moves `values` toward the optimal ones of the empirical model, in time that follows the steps.
fn improve_estimates(experience: &Experience, scale: &Scale, values: &mut [f64]) {
    let work = WORK.0.saturating_add(WORK.1.saturating_mul(experience.steps()));
    let sweeps = (work / experience.outcomes_seen().max(1) as u64).clamp(SWEEPS.0, SWEEPS.1);
    let states: Vec<usize> = experience.states_acted_in().collect();
    for _ in 0..sweeps {
        let mut change = 0.0_f64;
        for &state in &states {
            let best = experience.tallies()[experience.spec().pairs_of(state)]
                .iter()
                .filter(|tally| tally.tries > 0)
                .map(|tally| repeated_value(tally, state, scale.gamma, values))
                .fold(scale.least_value, f64::max)
                .min(scale.most_value);
            change = change.max((best - values[state]).abs());
            values[state] = best;
        }
        if change <= PRECISION * scale.reward_unit() {
            break;
        }
    }
}

/// The value of repeating the action until the state changes.
fn repeated_value(tally: &Tally, state: usize, gamma: f64, values: &[f64]) -> f64 {
    let elsewhere = tally.mean_target(gamma, |next| if next == state { 0.0 } else { values[next] });
    elsewhere / (1.0 - gamma * tally.staying_share(state)).max(f64::EPSILON)
}
