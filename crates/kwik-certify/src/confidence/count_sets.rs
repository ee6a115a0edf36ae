//! Confidence sets from each pair's own counts, with nothing shared between pairs.

use super::ball::Ball;
use super::intervals::PairIntervals;
use super::{Backup, ConfidenceSets, Estimate};
use crate::counts::Counts;
use crate::scale::Side;
use crate::shares;

/// The part of `delta` for the balls, one a state. The rest is for the intervals of every pair.
const SHARE_OF_BALLS: f64 = 5.0 / 7.0;
/// With more outcomes than this, a pair's intervals are not worth asking beside its ball.
const FEW_OUTCOMES: usize = 8;

/// Confidence sets from each pair's own counts: intervals for its outcomes, and a [`Ball`].
#[derive(Clone, Debug)]
pub struct CountSets {
    /// For each pair, or empty if only the balls are wanted.
    intervals: Vec<PairIntervals>,
    /// `None` where one try settles a pair.
    ball: Option<Ball>,
    /// If states are unlisted, the `delta` that the balls of one step share unequally.
    unlisted_delta: Option<f64>,
    /// Kept to save an allocation a backup.
    offers: Vec<(f64, f64)>,
}

impl CountSets {
    /// Sets that all hold at all times with probability `1 - delta`. `steps` is the horizon,
    /// or 1 if there is none.
    pub fn new(counts: &Counts, steps: usize, delta: f64) -> Self {
        let (spec, is_noisy) = (counts.spec(), !counts.is_deterministic());
        let all = (1.0 - SHARE_OF_BALLS) * delta;
        let intervals = (0..spec.states()).flat_map(|state| {
            let each = match spec.has_unlisted_states() {
                true => all * shares::of_unlisted_state(state) / spec.actions(state) as f64,
                false => all / spec.pairs() as f64,
            };
            let each = is_noisy.then_some(each);
            (counts.tallies()[spec.pairs_of(state)].iter())
                .map(move |tally| PairIntervals::new(tally, spec.reward_range(), each))
        });
        let balls = Self::balls(counts, steps, delta);
        Self { intervals: intervals.collect(), ball: balls.ball.filter(|_| is_noisy), ..balls }
    }

    /// The balls alone, smoothed to steer by, so they prove nothing. They read the counts when
    /// asked, and so follow a growing experience.
    pub fn balls(counts: &Counts, steps: usize, delta: f64) -> Self {
        let means = counts.states_with_actions().count() as f64 * steps as f64;
        let ball = Some(Ball::new(SHARE_OF_BALLS * delta / means));
        let unlisted_delta =
            counts.spec().has_unlisted_states().then_some(SHARE_OF_BALLS * delta / steps as f64);
        Self { intervals: Vec::new(), ball, unlisted_delta, offers: Vec::new() }
    }
}

impl ConfidenceSets for CountSets {
    #[inline]
    fn extreme(&mut self, _: &Counts, pair: usize, side: Side, from: &Backup) -> f64 {
        match self.intervals.get(pair) {
            Some(intervals) => intervals.extreme(side, from, &mut self.offers),
            None if side == Side::Lower => from.scale.least_value,
            None => from.scale.most_value,
        }
    }

    #[inline]
    fn optimistic(&mut self, counts: &Counts, pair: usize, from: &Backup) -> f64 {
        let tally = &counts.tallies()[pair];
        if let (Some(delta), Some(ball)) = (self.unlisted_delta, &mut self.ball) {
            ball.set_delta(delta * shares::of_unlisted_state(counts.spec().state_of(pair)));
        }
        if let Some(ball) = self.ball.as_mut().filter(|_| self.intervals.is_empty()) {
            return ball.smooth_target(tally, from, counts.steps()).min(from.scale.most_value);
        }
        match self.ball.as_mut().map(|ball| ball.upper_target(tally, from)) {
            Some(upper) if tally.outcomes.len() > FEW_OUTCOMES => upper.min(from.scale.most_value),
            Some(upper) => upper.min(self.extreme(counts, pair, Side::Upper, from)),
            None => self.extreme(counts, pair, Side::Upper, from),
        }
    }

    #[inline]
    fn estimate(
        &mut self,
        counts: &Counts,
        state: usize,
        pair: usize,
        from: &Backup,
    ) -> Option<Estimate> {
        let tally = &counts.tallies()[pair];
        // Subtracting the loop's part instead would magnify rounding, and never settle.
        let elsewhere = |next| if next == state { 0.0 } else { from.values[next] };
        (tally.tries > 0).then(|| Estimate {
            elsewhere: tally.mean_target(from.scale.gamma, elsewhere),
            staying: tally.staying_share(state),
        })
    }

    fn informed_states(&self, counts: &Counts) -> Vec<usize> {
        counts.states_acted_in().collect()
    }

    fn lists_successors(&self) -> bool {
        true
    }

    fn successors(&self, counts: &Counts, pair: usize, visit: &mut dyn FnMut(usize, f64)) {
        counts.tallies()[pair].successors(visit);
    }

    #[inline]
    fn effort(&self) -> i64 {
        8
    }

    fn has_independent_pairs(&self) -> bool {
        true
    }

    fn unseen(&self, pair: usize) -> f64 {
        self.intervals.get(pair).map_or(1.0, |intervals| intervals.unseen)
    }
}

#[cfg(test)]
mod tests {
    use kwik_core::Delta;
    use kwik_mdp::{Bounds, Discount, Spec};

    use super::*;

    use crate::{Experience, Scale, Settings, Transition};

    #[test]
    fn delta_is_split_over_all_pairs_and_over_all_steps_and_states() {
        let spec = Spec::new([2, 3, 0], Bounds::new(0.0, 1.0).unwrap()).unwrap();
        check_shares(spec.clone(), 1.0 / 2.0, 1.0 / 5.0);
        let second_met = 2.0_f64.sqrt() / 10.0_f64.powf(1.5);
        check_shares(spec.with_unlisted_states(), second_met, second_met / 3.0);
    }

    /// The shares of state 1, and of its first pair.
    fn check_shares(spec: Spec, of_state: f64, of_pair: f64) {
        let rewards = spec.reward_range();
        let mut experience: Experience = Experience::new(spec);
        for (next_state, reward) in [(0, 0.0), (1, 1.0)] {
            let step = Transition { state: 1, action: 0, reward, next_state, terminal: true };
            experience.record_many(&step, 500).unwrap();
        }
        let settings = Settings::new(Discount::new(0.5).unwrap(), Delta::new(0.5).unwrap());
        let scale = Scale::new(experience.spec(), &settings).unwrap();
        let from = Backup { values: &[0.0; 3], edge: 0.0, scale: &scale };
        let (mut sets, tally) = (CountSets::new(&experience, 4, 0.7), &experience.tallies()[2]);

        let ball = Ball::new(0.5 * of_state / 4.0).upper_target(tally, &from);
        assert!((sets.optimistic(&experience, 2, &from) - ball).abs() < 1e-12);
        let intervals = PairIntervals::new(tally, rewards, Some(0.2 * of_pair));
        let lower = intervals.extreme(Side::Lower, &from, &mut Vec::new());
        assert!((sets.extreme(&experience, 2, Side::Lower, &from) - lower).abs() < 1e-12);
    }
}
