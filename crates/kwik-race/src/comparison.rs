//! What a race must show: that the leader matches each rival and keeps to each constraint, or that
//! a candidate breaks one. docs/proofs/selection.md says why their shares of delta suffice.

use crate::claim::{Claim, FEWEST_SAMPLES, farthest};
use crate::estimate::Control;
use crate::race::{LEAST_FOR_WINNER, Race};

/// A mean is put down to luck where it is more than this many standard errors too good.
const USUAL_ERRORS: f64 = 2.0;
/// With ranges, this share of delta is spread evenly, and the rest by the first replications.
const EVEN_SHARE: f64 = 0.25;
/// An output is an outlier if it lies this many times as far out as any that a rival shared.
const OUTLIER: f64 = 2.5;
/// The relative error allowed for rounding in a difference of outputs.
const ROUNDING: f64 = 1e-12;

impl Race {
    /// The least and the greatest of the leader's outputs from each replication on.
    pub(crate) fn later_extremes(&self) -> Vec<[f64; 2]> {
        let mut later: Vec<_> = self.outputs[self.leader][0].iter().map(|&it| [it, it]).collect();
        for next in (1..later.len()).rev() {
            later[next - 1] =
                [later[next - 1][0].min(later[next][0]), later[next - 1][1].max(later[next][1])];
        }
        later
    }

    /// Each candidate's chance of being chosen wrongly or, for the best, of being found infeasible.
    /// A proof needs fewer replications if the likely winners get most.
    pub(crate) fn share_out(&self) -> Vec<f64> {
        let count = self.outputs.len();
        let first_mean = |it: usize, metric: usize| {
            self.outputs[it][metric][..FEWEST_SAMPLES].iter().sum::<f64>() / FEWEST_SAMPLES as f64
        };
        let breaches = |it| {
            self.constraints()
                .filter(|&(metric, sign, level)| sign * first_mean(it, metric) < level)
                .count()
        };
        let mut ranked: Vec<_> = (0..count)
            .map(|it| (breaches(it), -self.goal.sign() * first_mean(it, 0), it))
            .collect();
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut weights = vec![EVEN_SHARE / count as f64; count];
        for (rank, &(.., candidate)) in (1..).zip(&ranked).filter(|_| self.goal.is_proved()) {
            weights[candidate] += (1.0 - EVEN_SHARE) * 0.5_f64.powi(rank);
        }
        // With no constraint nothing can go wrong for the best, whose weight is at least the least.
        let is_spare = count > 1 && self.constraints().next().is_none();
        let total =
            weights.iter().sum::<f64>() - if is_spare { weights[ranked[count - 1].2] } else { 0.0 };
        weights.iter().map(|weight| self.goal.delta.get() * weight / total).collect()
    }

    /// It is 0, with which nothing can be shown, until the shares are fixed.
    fn share(&self, candidate: usize) -> f64 {
        self.shares.get(candidate).copied().unwrap_or(0.0)
    }

    /// That the leader is at most epsilon worse than `rival`. `None` if the two have only ever given
    /// one and the same output, when a rare event may be all that tells them apart.
    pub(crate) fn lead_over(&self, rival: usize, later: &[[f64; 2]]) -> Option<Claim> {
        let samples: Vec<_> = self.differences(self.leader, rival).collect();
        let shared = &self.outputs[self.leader][0][..samples.len()];
        let centre = shared.iter().sum::<f64>() / shared.len() as f64;
        let spread = farthest(shared, centre);
        // An outlier that the rival never met shows how much the shared seeds can have missed.
        let outlier =
            later.get(shared.len()).map_or(0.0, |ends| farthest(ends, centre) - OUTLIER * spread);
        let are_tied = samples.iter().all(|&it| it == 0.0);
        let range = self.goal.metrics[0].range;
        if range.is_none() && are_tied && is_constant(shared) && shared.len() < LEAST_FOR_WINNER {
            return None;
        }
        let rounding = range.map_or(0.0, |(least, most)| ROUNDING * least.abs().max(most.abs()));
        let luck = if range.is_none() { self.luck_against(&samples) } else { 0.0 };
        Some(Claim {
            samples,
            level: rounding + luck - self.goal.epsilon,
            floor: range.map(|(least, most)| least - most),
            reach: outlier.max(if are_tied { spread } else { 0.0 }),
            delta: self.share(self.leader),
        })
    }

    /// The part of the leader's mean lead that its later replications put down to luck: how much
    /// better it did on the shared seeds, beyond the usual error, times the slope of the lead on that.
    fn luck_against(&self, leads: &[f64]) -> f64 {
        let (sign, samples) = (self.goal.sign(), &self.outputs[self.leader][0]);
        let (shared, slope) = Control { samples, mean: Default::default() }.regression(leads);
        let excess =
            sign * (shared.mean() - self.leader_mean) - USUAL_ERRORS * shared.standard_error();
        excess.max(0.0) * if slope.is_finite() { (sign * slope).clamp(0.0, 1.0) } else { 1.0 }
    }

    /// The metric, the sign and the level of each constraint.
    fn constraints(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let metrics = self.goal.metrics.iter().enumerate();
        metrics.flat_map(|(metric, it)| {
            it.constraints().map(move |(sign, level)| (metric, sign, level))
        })
    }

    /// That `candidate` keeps to each constraint.
    pub(crate) fn compliance(&self, candidate: usize) -> impl Iterator<Item = Claim> {
        self.constraints()
            .map(move |constraint| self.claim(candidate, constraint, self.share(candidate)))
    }

    /// That it breaks each, with the metric.
    pub(crate) fn breaches(&self, candidate: usize) -> impl Iterator<Item = (usize, Claim)> {
        let delta = self.share(candidate) / self.constraints().count() as f64;
        self.constraints().map(move |(metric, sign, level)| {
            (metric, self.claim(candidate, (metric, -sign, (-level).next_up()), delta))
        })
    }

    fn claim(
        &self,
        candidate: usize,
        (metric, sign, level): (usize, f64, f64),
        delta: f64,
    ) -> Claim {
        let outputs = &self.outputs[candidate][metric];
        // A metric that was always 0, or always 1, may count an event that has not happened yet.
        let is_unseen_event = is_constant(outputs)
            && outputs.first().is_some_and(|&it| (it == 0.0 || it == 1.0) && sign * it != level);
        Claim {
            samples: outputs.iter().map(|output| sign * output).collect(),
            level,
            floor: self.goal.metrics[metric]
                .range
                .map(|(least, most)| (sign * least).min(sign * most)),
            reach: f64::from(is_unseen_event),
            delta,
        }
    }
}

fn is_constant(samples: &[f64]) -> bool {
    samples.windows(2).all(|pair| pair[0] == pair[1])
}

#[cfg(test)]
mod tests {
    use kwik_core::Delta;

    use super::*;
    use crate::estimate::Estimate;
    use crate::goal::{Goal, Metric};

    const DELTA: f64 = 0.05;

    /// Three candidates, the last of which looks best.
    fn race(metrics: Vec<Metric>) -> Race {
        let count = metrics.len();
        let goal =
            Goal { metrics, ..Goal::new(Metric::default(), 0.0, Delta::new(DELTA).unwrap()) };
        let mut race = Race::new(3, goal).unwrap();
        for turn in 0..120 {
            race.add(turn % 3, &vec![0.4 + 0.1 * (turn % 3) as f64; count]).unwrap();
        }
        race.look();
        race
    }

    fn constrained() -> Race {
        let unit = Metric::within(0.0, 1.0);
        race(vec![unit, Metric { at_least: Some(0.1), at_most: Some(0.9), ..unit }])
    }

    #[test]
    fn the_shares_of_delta_add_up() {
        assert!((constrained().shares.iter().sum::<f64>() - DELTA).abs() < 1e-12);
        for metric in [Metric::within(0.0, 1.0), Metric::default()] {
            let shares = race(vec![metric]).shares;
            let least = shares.iter().copied().fold(1.0, f64::min);
            assert!((shares.iter().sum::<f64>() - least - DELTA).abs() < 1e-12);
        }
    }

    #[test]
    fn each_test_has_its_share_of_delta() {
        let race = constrained();
        for (it, &share) in race.shares.iter().enumerate() {
            assert_eq!(Vec::from_iter(race.compliance(it).map(|it| it.delta)), [share; 2]);
            assert_eq!(Vec::from_iter(race.breaches(it).map(|it| it.1.delta)), [share / 2.0; 2]);
        }
        assert_eq!(race.lead_over(0, &[]).unwrap().delta, race.shares[2]);
    }

    #[test]
    fn no_bet_is_made_on_what_decides_the_shares_of_delta() {
        let claim = |count| Claim {
            samples: vec![1.0; count],
            level: 1e-9,
            floor: Some(0.0),
            reach: 0.0,
            delta: DELTA,
        };
        assert!(!claim(5).is_shown() && claim(6).is_shown());
    }

    #[test]
    fn the_twelve_bounds_have_equal_shares_of_delta() {
        let mut race = constrained();
        let wanted =
            Estimate::default().bounded(race.outputs(1, 0), Some((0.0, 1.0)), DELTA / 12.0);
        assert_eq!(race.selection().candidates[1].metrics[0].bounds, wanted.bounds);
    }
}
