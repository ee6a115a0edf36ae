//! The long-run mean of correlated steps, by batch means. Its interval is approximate.

use serde::{Deserialize, Serialize};

use crate::sample::{Moments, skewed_margins};

/// When a trajectory has this many blocks, all are merged in pairs.
const MOST_BLOCKS: usize = 256;
/// The blocks after the warm-up are joined into this many batches.
const BATCHES: usize = 20;
/// Fewer steps than this give no interval.
const LEAST_STEPS: u64 = 200;
/// If neighbouring batches are more alike than this, the mean is drifting or the run is too short.
const MOST_CORRELATION: f64 = 0.7;
/// The same for the average of several trajectories, whose batches are shorter.
const MOST_CORRELATION_ACROSS: f64 = 0.85;
/// So few batches show only a part of their skewness.
const SKEW_FACTOR: f64 = 3.0;

/// The mean of a process that settles, from one or several trajectories of it.
///
/// ```
/// let mut cost = kwik_bounds::LongRunMean::default();
/// (0..9000).for_each(|step| cost.add(0, if step < 500 { 70.0 } else { f64::from(step % 3) }));
/// let (lower, upper) = cost.estimate(0.05).and_then(|it| it.interval).unwrap();
/// assert!(0.9 < lower && lower < 1.0 && 1.0 < upper && upper < 1.1);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LongRunMean {
    /// A block has `2^doublings` steps.
    doublings: u8,
    trajectories: Vec<Trajectory>,
    /// The least and the greatest step.
    extremes: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Trajectory {
    /// The sum of each full block.
    blocks: Vec<f64>,
    /// The sum and the number of the steps since.
    rest: (f64, u64),
}

/// What a [`LongRunMean`] has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LongRunEstimate {
    /// The mean of the steps after the warm-up. Without an interval it is no estimate of the long run.
    pub value: f64,
    /// **Not a bound.** `None` if the steps are too few, or their mean has not settled.
    pub interval: Option<(f64, f64)>,
    /// The steps left out at the start of each trajectory.
    pub warm_up: u64,
}

impl LongRunMean {
    /// Adds the next step of a trajectory. These are numbered from 0, and each keeps 256 numbers.
    #[inline]
    pub fn add(&mut self, trajectory: usize, sample: f64) {
        if self.trajectories.len() <= trajectory {
            self.trajectories.resize_with(trajectory + 1, Trajectory::default);
        }
        let (least, most) = self.extremes.unwrap_or((sample, sample));
        self.extremes = Some((least.min(sample), most.max(sample)));
        let block_steps = self.block_steps();
        let Trajectory { blocks, rest } = &mut self.trajectories[trajectory];
        *rest = (rest.0 + sample, rest.1.saturating_add(1));
        if rest.1 >= block_steps {
            blocks.push(std::mem::take(rest).0);
            if blocks.len() >= MOST_BLOCKS {
                self.double();
            }
        }
    }

    /// Takes in the trajectories of another, which is of the same process.
    pub fn append(&mut self, mut other: Self) {
        (self.doublings..other.doublings).for_each(|_| self.double());
        (other.doublings..self.doublings).for_each(|_| other.double());
        self.trajectories.append(&mut other.trajectories);
        let extremes = self.extremes.into_iter().chain(other.extremes);
        self.extremes = extremes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    /// Its steps less those of `other`, one by one. `None` unless their trajectories are as long.
    pub fn minus(&self, other: &Self) -> Option<Self> {
        let lengths = |it: &Trajectory| (it.blocks.len(), it.rest.1);
        let are_alike =
            self.trajectories.iter().map(lengths).eq(other.trajectories.iter().map(lengths));
        let less = |(own, theirs): (&Trajectory, &Trajectory)| Trajectory {
            blocks: own.blocks.iter().zip(&theirs.blocks).map(|(a, b)| a - b).collect(),
            rest: (own.rest.0 - theirs.rest.0, own.rest.1),
        };
        (are_alike && self.doublings == other.doublings).then(|| Self {
            doublings: self.doublings,
            trajectories: self.trajectories.iter().zip(&other.trajectories).map(less).collect(),
            extremes: self.extremes.zip(other.extremes).map(|(a, b)| (a.0 - b.1, a.1 - b.0)),
        })
    }

    /// The steps added, over all trajectories.
    pub fn steps(&self) -> u64 {
        let blocks = |it: &Trajectory| (it.blocks.len() as u64).saturating_mul(self.block_steps());
        self.trajectories
            .iter()
            .fold(0, |sum, it| blocks(it).saturating_add(it.rest.1).saturating_add(sum))
    }

    /// The estimate, with an interval at about the level `1 - delta`. `None` before any full block.
    pub fn estimate(&self, delta: f64) -> Option<LongRunEstimate> {
        let (average, block_steps) = (self.average_trajectory(), self.block_steps() as f64);
        let skipped = warm_up_blocks(&average);
        let kept = self.trajectories.iter().flat_map(|it| it.blocks.iter().skip(skipped));
        let means: Vec<f64> = kept.map(|sum| sum / block_steps).collect();
        let (value, (least, most)) = (mean(&means), self.extremes?);
        let steps = means.len() as f64 * block_steps;
        let span = if most > least { most - least } else { value.abs() };
        // The rule of three: an event this rare may never have shown.
        let unseen = -(delta / 2.0).ln() * span / steps;
        let is_enough = self.steps() >= LEAST_STEPS && means.len() >= BATCHES;
        // Trajectories that all drift alike would pass for independent batches.
        let drifts = average.len() >= skipped + BATCHES
            && correlation(&batches(&average[skipped..]), unseen) > Some(MOST_CORRELATION_ACROSS);
        let margins = (is_enough && !drifts).then(|| margins(&means, delta, unseen)).flatten();
        let interval = margins.map(|(below, above)| (value - below, value + above));
        let warm_up = (skipped as u64).saturating_mul(self.block_steps());
        value.is_finite().then_some(LongRunEstimate { value, interval, warm_up })
    }

    fn block_steps(&self) -> u64 {
        1 << self.doublings.min(62)
    }

    fn double(&mut self) {
        let block_steps = self.block_steps();
        for Trajectory { blocks, rest } in &mut self.trajectories {
            if let [odd] = blocks.chunks_exact(2).remainder() {
                *rest = (rest.0 + odd, rest.1.saturating_add(block_steps));
            }
            *blocks = blocks.chunks_exact(2).map(|pair| pair[0] + pair[1]).collect();
        }
        self.doublings = self.doublings.saturating_add(1);
    }

    /// The mean step of each block, over the trajectories that have it.
    fn average_trajectory(&self) -> Vec<f64> {
        let across = |block: usize| {
            let sums = self.trajectories.iter().filter_map(|it| it.blocks.get(block).copied());
            Some(mean(&sums.collect::<Vec<_>>()) / self.block_steps() as f64)
                .filter(|it| !it.is_nan())
        };
        (0..).map_while(across).collect()
    }
}

/// White's MSER rule. Alone it would also cut off an early busy spell, so the cut comes no later
/// than the first crossing of the later half's mean.
fn warm_up_blocks(blocks: &[f64]) -> usize {
    let half = blocks.len() / 2;
    let late = mean(&blocks[half..]);
    let crossing = blocks[..half].iter().position(|it| (it - late) * (blocks[0] - late) <= 0.0);
    let error = |cut: &usize| blocks[*cut..].iter().copied().collect::<Moments>().standard_error();
    let cuts = 1..=crossing.unwrap_or(half).max(1).min(half);
    cuts.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(0)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn batches(blocks: &[f64]) -> [f64; BATCHES] {
    let edge = |batch: usize| batch * blocks.len() / BATCHES;
    std::array::from_fn(|batch| mean(&blocks[edge(batch)..edge(batch + 1)]))
}

/// Von Neumann's correlation of neighbours. `None` if all are alike, beside a `negligible` margin.
fn correlation(batches: &[f64; BATCHES], negligible: f64) -> Option<f64> {
    let (moments, count) = (batches.iter().copied().collect::<Moments>(), BATCHES as f64);
    let jumps: f64 = batches.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
    (moments.standard_error() > negligible / count)
        .then(|| (1.0 - jumps / (2.0 * (count - 1.0) * moments.variance())).max(0.0))
}

/// How far the truth may lie below and above the mean of `blocks`, and at least `least`. The batches
/// are taken for a first-order autoregression.
fn margins(blocks: &[f64], delta: f64, least: f64) -> Option<(f64, f64)> {
    let batches = batches(blocks);
    let Some(correlation) = correlation(&batches, least) else { return Some((least, least)) };
    (correlation <= MOST_CORRELATION).then_some(())?;
    let (moments, count) = (batches.into_iter().collect::<Moments>(), BATCHES as f64);
    let independent = count * (1.0 - correlation) / (1.0 + correlation);
    let freedom = (count - 1.0) * (1.0 - correlation.powi(2)) / (1.0 + correlation.powi(2));
    let slope = SKEW_FACTOR * moments.variance_slope();
    let (below, above) = skewed_margins(moments.variance(), slope, independent, freedom, delta)?;
    Some((below.max(least), above.max(least)))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The lengths of an M/M/1 queue at its events, whose long-run mean is `load / (1 - load)`.
    fn queue(load: f64, start: u32, (trajectories, steps): (usize, u32), seed: u64) -> LongRunMean {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut lengths, mut found) = (vec![start; trajectories], LongRunMean::default());
        for _ in 0..steps {
            for (trajectory, length) in lengths.iter_mut().enumerate() {
                let arrives = random.random::<f64>() < load / (1.0 + load);
                *length = if arrives { *length + 1 } else { length.saturating_sub(1) };
                found.add(trajectory, f64::from(*length));
            }
        }
        found
    }

    #[test]
    fn covers_the_mean_of_a_queue_at_nine_tenths_load_from_any_start() {
        for (start, shape) in
            [(0, (1, 10_000)), (0, (1, 50_000)), (300, (1, 30_000)), (0, (8, 4000))]
        {
            let found =
                (0..200).filter_map(|seed| queue(0.9, start, shape, seed).estimate(0.05)?.interval);
            let (given, covering, width) = found.fold((0.0, 0.0, 0.0), |sums, (lower, upper)| {
                (
                    sums.0 + 1.0,
                    sums.1 + f64::from(lower < 9.0 && 9.0 < upper),
                    sums.2 + upper - lower,
                )
            });
            assert!(
                given >= 180.0 && covering >= 0.9 * given,
                "{covering} of {given} at {shape:?}"
            );
            // The queue's asymptotic variance is 65,000, which fixes the width of an ideal interval.
            let ideal = 3.92 * (65_000.0 / (shape.0 as f64 * f64::from(shape.1))).sqrt();
            assert!(width / given < 2.5 * ideal, "{} for {ideal}", width / given);
        }
    }

    #[test]
    fn a_queue_that_grows_without_end_or_a_short_run_gets_no_interval() {
        for seed in 0..20 {
            for shape in [(1, 20_000), (3, 10_000), (40, 2000)] {
                assert_eq!(queue(1.2, 0, shape, seed).estimate(0.05).unwrap().interval, None);
            }
            assert_eq!(queue(0.5, 0, (1, 150), seed).estimate(0.05).unwrap().interval, None);
        }
        assert_eq!(LongRunMean::default().estimate(0.05), None);
    }

    #[test]
    fn appending_and_saving_lose_no_step_and_memory_is_bounded() {
        let mut joined = queue(0.5, 0, (2, 777), 1);
        joined.append(queue(0.5, 0, (1, 100_001), 2));
        assert_eq!(joined.steps(), 2 * 777 + 100_001);
        assert!(joined.trajectories.iter().all(|it| it.blocks.len() < MOST_BLOCKS));
        let (lower, upper) = joined.estimate(0.05).unwrap().interval.unwrap();
        assert!(0.9 < lower && lower < 1.0 && 1.0 < upper && upper < 1.1);
        let saved = serde_json::to_string(&joined).unwrap();
        assert_eq!(serde_json::from_str::<LongRunMean>(&saved).unwrap(), joined);
    }
}
