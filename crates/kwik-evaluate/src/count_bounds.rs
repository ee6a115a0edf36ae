//! Bounds on a given policy's value from counts, by robust value iteration.
//!
//! A certificate must cover every policy at once. One given policy has fixed values, so it is enough
//! to cover one mean for each pair that it uses, and the sets are narrower.

use kwik_bounds::portfolio_lower;
use kwik_certify::{Backup, ConfidenceSets, Counts, Effort, Estimate, RobustIteration, Side, Turn};
use kwik_mdp::Policy;

use crate::error::Error;
use crate::log::END;
use crate::model::{Model, Values};
use crate::result::Assessment;

/// Rewards closer than this share of their range are taken together, at the worst of them.
const REWARD_GRAIN: f64 = 1.0 / 4096.0;
/// The iteration stops once no sweep moves a value by more than this share of one step's reward.
const TOLERANCE: f64 = 1e-6;
/// The logarithms that one bound may take, though its sweeps stay within `SWEEPS`.
const WORK: usize = 40_000_000;
const SWEEPS: (usize, usize) = (30, 100_000);

/// Bounds on the policy's value that fail with probability `delta` at most, however the log grows.
/// For the logged policy, `None`, they need a log that has every state. The `estimate` of the values
/// only tells the iteration when to stop.
pub(crate) fn bounds(
    model: &Model<'_>,
    policy: Option<&Policy>,
    estimate: &Values,
    delta: f64,
) -> Result<Assessment, Error> {
    let (range, states) = (&model.range, model.spec.states());
    if policy.is_none() && !model.partition.log.has_every_state {
        return Assessment::new(range.least(), range.most());
    }
    // For the logged policy, all of a state's rows count as tries of its first action.
    let (is_pooled, first_actions) = (policy.is_none(), Policy::deterministic(&vec![0; states]));
    let policy = policy.unwrap_or(&first_actions);
    let steps = range.objective().steps().or(policy.steps()).unwrap_or(1);
    let used_at = |step| (0..states).map(move |state| policy.choices(step, state).len());
    // One more ball is for the start.
    let balls = 1 + (0..steps).flat_map(used_at).sum::<usize>();
    let mut sets = PolicyBalls::new(model, is_pooled, (2.0 * balls as f64 / delta).ln());

    let (counts, scale, stop) = (&model.counts, *range.scale(), || model.partition.must_stop());
    let sweeps = (WORK / (states + sets.sweep_work(counts) as usize)).clamp(SWEEPS.0, SWEEPS.1);
    let precision = TOLERANCE * scale.reward_unit() / (1.0 - scale.gamma).max(1e-4);
    let iteration = RobustIteration::new(counts, &sets, scale, precision, Effort::full(&stop))
        .with_sweep_limit(sweeps as u64);
    let [lower, upper] = [Side::Lower, Side::Upper].map(|side| {
        let least = scale.floor(side);
        if !least.is_finite() {
            return least;
        }
        // Values start at the extreme, and are bounds after every backup.
        let mut values = vec![side.sign() * least; states * scale.horizon.unwrap_or(1)];
        let mut backup = |turn: &Turn, step| sets.back_up(counts, policy, step, side, turn);
        // With no horizon, the policy's last rule holds for ever, and any earlier ones once each.
        let earlier = if scale.horizon.is_some() { 0 } else { steps - 1 };
        iteration.run(&mut values, Some(estimate.at(earlier)), |turn| {
            let value = backup(turn, earlier + turn.place / states);
            if side == Side::Lower { value.max(turn.own) } else { value.min(turn.own) }
        });
        for step in (0..earlier).rev() {
            let mut later = values.clone();
            iteration.visit(&mut later, |turn| values[turn.state] = backup(turn, step));
        }
        (start_floor(model, &values, side, sets.evidence) - range.rounding()).max(least)
    });
    Assessment::new(lower, -upper)
}

/// The floor of the mean of `values` over the start. If that was not declared, it needs a ball too.
fn start_floor(model: &Model<'_>, values: &[f64], side: Side, evidence: f64) -> f64 {
    let starts = values.iter().zip(&model.start).filter(|&(_, &chance)| chance > 0.0);
    let starts = starts.map(|(value, chance)| (side.sign() * value, chance));
    let Some(seen) = model.starts_seen else {
        return starts.map(|(value, chance)| chance * value).sum();
    };
    let (partition, least) = (model.partition, model.range.scale().floor(side));
    let lost = partition.episodes(model.part).filter(|&it| partition.log.episode(it).is_empty());
    let starts = starts.map(|(value, chance)| (value, chance * seen));
    let samples: Vec<_> = starts.chain([(least, lost.count() as f64)]).collect();
    portfolio_lower(&samples, least, evidence, &mut 0.5)
}

/// Tries that led to one next state, with nearly one reward. [`Counts`] keep only two moments of the
/// rewards, and a ball about their histogram is narrower.
#[derive(Clone, Copy)]
struct RewardBin {
    next: u32,
    /// The least and the greatest.
    rewards: [f64; 2],
    count: f64,
}

/// A ball in Kullback-Leibler divergence for each pair. It holds the pair's mean target under the
/// values of one policy, which must be fixed in advance.
///
/// It lists no successors: nearly every value moves in every sweep, so tracking them only costs time.
struct PolicyBalls {
    bins: Vec<Vec<RewardBin>>,
    /// For each pair and side, the stake that served best in the last backup.
    stakes: Vec<[f64; 2]>,
    /// The log of one over the chance that any one ball fails.
    evidence: f64,
    has_every_state: bool,
    /// Kept to save an allocation a backup.
    targets: Vec<(f64, f64)>,
}

impl PolicyBalls {
    fn new(model: &Model<'_>, is_pooled: bool, evidence: f64) -> Self {
        let (spec, grain) = (model.spec, REWARD_GRAIN * model.range.reward_span());
        let (mut bins, mut opened_at) = (vec![Vec::<RewardBin>::new(); spec.pairs()], 0.0);
        for entry in model.partition.entries(model.part) {
            let first = spec.pairs_of(entry.state as usize).start;
            let bins = &mut bins[if is_pooled { first } else { entry.pair as usize }];
            let (next, reward, count) = (entry.next, entry.reward, entry.times as f64);
            match bins.last_mut() {
                Some(last) if last.next == next && (reward - opened_at).abs() <= grain => {
                    last.rewards = [last.rewards[0].min(reward), last.rewards[1].max(reward)];
                    last.count += count;
                }
                _ => {
                    opened_at = reward;
                    bins.push(RewardBin { next, rewards: [reward; 2], count });
                }
            }
        }
        let (stakes, has_every_state) =
            (vec![[0.5; 2]; spec.pairs()], model.partition.log.has_every_state);
        Self { bins, stakes, evidence, has_every_state, targets: Vec::new() }
    }

    /// The floor of any target, seen or not.
    fn floor(&self, side: Side, &Backup { edge, scale, .. }: &Backup) -> f64 {
        if !self.has_every_state {
            return scale.floor(side);
        }
        let reward = if side == Side::Lower { scale.least_reward } else { -scale.most_reward };
        // An episode may also end, which is worth 0.
        scale.floor(side).max(reward + scale.gamma * (side.sign() * edge).min(0.0))
    }

    /// The bound on a state's value, rounded outward. Where the policy names no action, it is that
    /// on any target.
    fn back_up(
        &mut self,
        counts: &Counts,
        policy: &Policy,
        step: usize,
        side: Side,
        turn: &Turn,
    ) -> f64 {
        let (from, first) = (turn.backup(side), counts.spec().pairs_of(turn.state).start);
        let (floor, mut above) = (self.floor(side, &from), 0.0);
        for (action, chance) in policy.choices(step, turn.state) {
            let target = self.extreme(counts, first + action, side, &from);
            above += chance * (side.sign() * target - floor);
        }
        side.sign() * (floor + above - 1e-13 * (floor.abs() + above))
    }
}

impl ConfidenceSets for PolicyBalls {
    fn extreme(&mut self, _: &Counts, pair: usize, side: Side, from: &Backup) -> f64 {
        let floor = self.floor(side, from);
        let target = |bin: &RewardBin| {
            let rest = if bin.next == END { 0.0 } else { from.values[bin.next as usize] };
            (side.sign() * (bin.rewards[side as usize] + from.scale.gamma * rest), bin.count)
        };
        self.targets.clear();
        self.targets.extend(self.bins[pair].iter().map(target));
        let stake = &mut self.stakes[pair][side as usize];
        side.sign() * portfolio_lower(&self.targets, floor, self.evidence, stake)
    }

    /// The [`Model`] makes the estimates.
    fn estimate(&mut self, _: &Counts, _: usize, _: usize, _: &Backup) -> Option<Estimate> {
        None
    }

    /// The other states' bounds narrow even that of a state never visited.
    fn informed_states(&self, counts: &Counts) -> Vec<usize> {
        counts.states_with_actions().collect()
    }

    fn sweep_work(&self, _: &Counts) -> u64 {
        self.bins.iter().map(|bins| bins.len() as u64).sum()
    }
}
