//! A confidence sequence for a mean, by betting (Waudby-Smith and Ramdas, 2024).
//!
//! Measure samples `y` from their floor, and let `m` be a guess at their mean. A gambler who stakes
//! the fraction `b` on each has the wealth `∏ (1 - b + b y / m)`. It is a supermartingale if the
//! true mean is at most `m`, so it ever reaches `1 / delta` with probability at most `delta`, and so
//! does an average over gamblers. The bound is the greatest `m` at which it has.

use serde::{Deserialize, Serialize};

use crate::histogram::{Group, Histogram};

const BOLDEST_STAKES: [f64; 4] = [1.0, 0.9, 0.75, 0.55];
/// Stakes this close together do as well as a continuum.
const STAKE_RATIO: f64 = 0.62;
const STAKES: usize = 32;
/// The relative error allowed for rounding, in a sum over at most 2^14 bins.
const ROUNDING: f64 = 1e-11;

/// A lower bound on the mean of samples that have a floor, and need no ceiling. For an upper bound,
/// negate the samples. They need not be independent, if each has that mean or less given those
/// before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LowerSequence {
    floor: f64,
    above_floor: Histogram,
}

/// A fraction of wealth to stake on every sample, and that gambler's share of the first wealth.
struct Gambler {
    stake: f64,
    share: f64,
}

impl LowerSequence {
    /// `floor` must be fixed before any sample is seen.
    pub fn new(floor: f64) -> Self {
        Self { floor, above_floor: Histogram::default() }
    }

    /// A sample below the floor counts as the floor: refuse it first, unless rounding put it there.
    pub fn observe(&mut self, sample: f64) {
        self.above_floor.add(sample - self.floor);
    }

    /// With probability `1 - delta` this is never above the mean, however often it is asked. It may
    /// fall as well as rise, and the greatest so far is a bound too. It takes up to a millisecond.
    pub fn lower(&self, delta: f64) -> f64 {
        self.greatest_refuted(&gamblers(), delta)
    }

    /// Whether the mean is shown to be above `level`. It is as sound as [`lower`](Self::lower), and
    /// some twenty times as quick.
    pub fn is_above(&self, level: f64, delta: f64) -> bool {
        let mean = (level.next_up() - self.floor) * (1.0 + ROUNDING);
        mean <= 0.0 || is_refuted(&self.above_floor.groups(), &gamblers(), mean, delta)
    }

    /// The same as [`lower`](Self::lower) for gamblers near a `stake` in (0, 1] that was chosen without seeing the samples.
    /// It is narrower if the stake suits their number.
    pub fn lower_near_stake(&self, stake: f64, delta: f64) -> f64 {
        let gamblers = [(stake, 0.65), (stake / 2.5, 0.25), (stake / 10.0, 0.1)];
        self.greatest_refuted(&gamblers.map(|(stake, share)| Gambler { stake, share }), delta)
    }

    /// The stake that would have proved most in hindsight, up to `boldest`, and how much. That is
    /// no bound.
    pub fn best_stake(&self, boldest: f64, delta: f64) -> (f64, f64) {
        let alone = |stake| (stake, self.greatest_refuted(&[Gambler { stake, share: 1.0 }], delta));
        let all = gamblers().into_iter().map(|it| it.stake).filter(|&it| it <= boldest).map(alone);
        all.reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or((0.5, self.floor))
    }

    fn greatest_refuted(&self, gamblers: &[Gambler], delta: f64) -> f64 {
        let groups = self.above_floor.groups();
        let count: f64 = groups.iter().map(|group| group.count).sum();
        let average = groups.iter().map(|group| group.count * group.mean).sum::<f64>() / count;
        let (mut refuted, mut plausible) = (0.0, average);
        for _ in 0..50 {
            // Further digits would not show in the width. With no samples the average is NaN.
            if plausible - refuted > 1e-4 * (average - refuted).min(refuted) {
                let middle = f64::midpoint(refuted, plausible);
                let is_low = is_refuted(&groups, gamblers, middle, delta);
                *(if is_low { &mut refuted } else { &mut plausible }) = middle;
            }
        }
        (self.floor + refuted * (1.0 - ROUNDING)).next_down().max(self.floor)
    }
}

fn is_refuted(groups: &[Group], gamblers: &[Gambler], mean: f64, delta: f64) -> bool {
    let wealth = gamblers.iter().map(|it| it.share * log_wealth(groups, it.stake, mean).exp());
    wealth.sum::<f64>() * delta >= 1.0 + ROUNDING
}

/// The best stake is about `3 (mean - floor) / (deviation √samples)`. The shares are nearly level
/// down to a stake of 0.01, and favour staking everything, which is best while samples are few.
fn gamblers() -> Vec<Gambler> {
    let weight =
        |rank: usize| if rank == 0 { 3.0 } else { 1.0 / (1.0 + (rank as f64 / 12.0).powi(4)) };
    let total: f64 = (0..STAKES).map(weight).sum();
    let mut stake = 1.0;
    let gambler = |rank: usize| {
        stake = BOLDEST_STAKES.get(rank).copied().unwrap_or(stake * STAKE_RATIO);
        Gambler { stake, share: weight(rank) / total }
    };
    (0..STAKES).map(gambler).collect()
}

/// At most the log of the wealth. Within a bin it is expanded about the samples' average, with the
/// curvature at the bin's lower edge, where it is greatest.
fn log_wealth(groups: &[Group], stake: f64, mean: f64) -> f64 {
    let (kept, odds) = (1.0 - stake, stake / mean);
    let of_group = |group: &Group| {
        let log = (kept + odds * group.mean).ln();
        let slope = if group.edge > 0.0 { odds / (kept + odds * group.edge) } else { 0.0 };
        let bend = 0.5 * group.squares * slope * slope;
        group.count * log - bend - ROUNDING * (group.count * (0.01 + log.abs()) + bend)
    };
    groups.iter().map(of_group).sum()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    fn sequence(floor: f64, samples: impl IntoIterator<Item = f64>) -> LowerSequence {
        let mut sequence = LowerSequence::new(floor);
        samples.into_iter().for_each(|sample| sequence.observe(sample));
        sequence
    }

    #[test]
    fn the_bins_never_overstate_the_wealth_and_barely_understate_it() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for spread in [1e-3, 0.1, 1.0, 8.0] {
            let samples: Vec<f64> =
                (0..500).map(|_| (spread * rng.random_range(-1.0..1.0_f64)).exp()).collect();
            let groups = sequence(0.0, samples.iter().copied()).above_floor.groups();
            for (stake, mean) in [(1.0, 0.9), (0.5, 1.1), (0.01, 0.2)] {
                let exact: f64 =
                    samples.iter().map(|y| (1.0 - stake + stake * y / mean).ln()).sum();
                let found = log_wealth(&groups, stake, mean);
                assert!(found <= exact && found > exact - 0.01, "{found} for {exact}");
            }
        }
    }

    #[test]
    fn is_less_than_twice_as_wide_as_a_normal_interval_for_one_look() {
        for samples in [1000, 30_000, 1_000_000] {
            let flips = sequence(0.0, (0..samples).map(|flip| f64::from(flip % 2)));
            let errors = (0.5 - flips.lower(0.025)) / (0.5 / f64::from(samples).sqrt());
            assert!((2.7..1.96 * 2.0).contains(&errors), "{errors} at {samples}");
        }
    }

    #[test]
    fn a_distant_floor_costs_a_term_in_one_over_the_samples() {
        // A chance of ln(1 / delta) / samples at the floor cannot be ruled out by any method.
        let unavoidable = 1000.0 * 20.0_f64.ln() / 10_000.0;
        let gap = 5.0 - sequence(-995.0, std::iter::repeat_n(5.0, 10_000)).lower(0.05);
        assert!((unavoidable..1.5 * unavoidable).contains(&gap), "{gap}");
    }

    /// The exact chance that `lower` ever exceeds the mean of 80 flips of a coin.
    fn chance_of_failing(heads: f64, lower: impl Fn(&LowerSequence) -> f64) -> f64 {
        // The chance of each number of tails, with no failure so far.
        let (mut surviving, mut failed) = (vec![1.0], 0.0);
        for flips in 1..=80 {
            surviving.push(0.0);
            for tails in (0..=flips).rev() {
                let by_tail = if tails > 0 { surviving[tails - 1] * (1.0 - heads) } else { 0.0 };
                surviving[tails] = surviving[tails] * heads + by_tail;
            }
            for (tails, chance) in surviving.iter_mut().enumerate().take(12) {
                let seen = sequence(0.0, (0..flips).map(|flip| f64::from(flip >= tails)));
                if lower(&seen) > heads {
                    failed += std::mem::take(chance);
                }
            }
        }
        failed
    }

    #[test]
    fn fails_nearly_as_often_as_delta_allows_and_no_more() {
        // A rare disaster lets the wealth creep up to its target, which makes Ville's bound tight.
        let alone = chance_of_failing(0.97, |seen| {
            seen.greatest_refuted(&[Gambler { stake: 1.0, share: 1.0 }], 0.5)
        });
        assert!((0.48..=0.5).contains(&alone), "{alone}");
        let mixed = chance_of_failing(0.97, |seen| seen.lower(0.95));
        assert!((0.8..=0.95).contains(&mixed), "{mixed}");
        let shares: f64 = gamblers().iter().map(|gambler| gambler.share).sum();
        assert!((shares - 1.0).abs() < 1e-12);
    }

    #[test]
    fn says_only_the_floor_without_evidence_and_survives_extremes() {
        assert_eq!(LowerSequence::new(-3.0).lower(0.05), -3.0);
        assert_eq!(sequence(-3.0, [-3.0, -4.0, f64::NAN]).lower(0.05), -3.0);
        let lower = sequence(0.0, [1e-300, 1e-130, 1.0, f64::INFINITY]).lower(0.05);
        assert!(lower.is_finite() && lower >= 0.0);
    }

    #[test]
    fn is_the_same_in_any_order_and_after_saving() {
        let samples = || (0..1000).map(|index| f64::from(index).sqrt());
        let saved = serde_json::to_string(&sequence(-1.0, samples())).unwrap();
        let loaded: LowerSequence = serde_json::from_str(&saved).unwrap();
        assert_eq!(loaded, sequence(-1.0, samples().rev()));
        let damaged = saved.replacen("\"count\":1,", "\"count\":0,", 1);
        assert!(serde_json::from_str::<LowerSequence>(&damaged).is_err());
    }
}
