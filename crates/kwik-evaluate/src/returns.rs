//! Bounds on a mean return and its estimate, from episodes that may be unfinished.

use kwik_bounds::{LowerSequence, Moments};
use kwik_certify::{Side, ValueEstimate};

use crate::error::Error;
use crate::interval::Sample;
use crate::range::{PartialReturn, ReturnRange};
use crate::result::Assessment;

/// With more of the episodes' weight cut off than this, their returns estimate nothing.
const MOST_CUT: f64 = 0.25;

/// Samples that are each known to lie in an interval.
#[derive(Clone, Debug)]
pub(crate) struct Returns {
    range: ReturnRange,
    /// The lower ends, and the negated upper ends. A side with no floor has no bound.
    sides: [Option<(LowerSequence, Moments)>; 2],
    /// The point of each interval that is nearest to what was earned.
    sample: Sample,
    truncation: Truncation,
    floors: [f64; 2],
    rounding: f64,
}

impl Returns {
    pub(crate) fn of_policy(range: &ReturnRange) -> Self {
        Self::new(range, [range.least(), -range.most()], range.rounding())
    }

    pub(crate) fn of_gain(range: &ReturnRange) -> Self {
        Self::new(range, [range.least() - range.most(); 2], 2.0 * range.rounding())
    }

    fn new(range: &ReturnRange, floors: [f64; 2], rounding: f64) -> Self {
        let side =
            |floor: f64| floor.is_finite().then(|| (LowerSequence::new(floor), Moments::default()));
        let (sample, truncation) = Default::default();
        Self { range: *range, sides: floors.map(side), sample, truncation, floors, rounding }
    }

    pub(crate) fn add(&mut self, episode: &PartialReturn) {
        self.truncation.add(episode, 1.0);
        self.observe([episode.floor(Side::Lower), episode.floor(Side::Upper)], episode.clamped());
    }

    /// By how much `episode` did better than `other`.
    pub(crate) fn add_gain(&mut self, episode: &PartialReturn, other: &PartialReturn) {
        let safe = self.range.safe_side();
        let floor = |side: Side| episode.floor(side) + other.floor(side.opposite());
        let clamped = safe.sign() * (episode.clamped() - other.clamped());
        self.observe([floor(safe), floor(safe.opposite())], clamped);
    }

    fn observe(&mut self, floors: [f64; 2], clamped: f64) {
        self.sample.add(clamped);
        for (side, floor) in self.sides.iter_mut().zip(floors) {
            if let Some((sequence, moments)) = side {
                sequence.observe(floor);
                moments.add(floor);
            }
        }
    }

    /// The part of the width that unfinished episodes cause, which more of them will not remove.
    pub(crate) fn unfinished_width(&self) -> f64 {
        -self.sides.iter().flatten().map(|(_, moments)| moments.mean()).sum::<f64>()
    }

    /// The mean of what was earned before any cut.
    fn earned(&self) -> ValueEstimate {
        let (count, mean) = (self.sample.moments.count() as f64, self.sample.moments.mean());
        let room = [mean - self.floors[0], -self.floors[1] - mean];
        self.sample.error(&self.range, room, 1.0 / count).around(mean)
    }

    fn rest(&self) -> Option<ValueEstimate> {
        self.truncation.rest(&self.range, self.sample.moments.mean(), &self.sample)
    }

    /// Of one policy's returns.
    pub(crate) fn estimate(&self) -> Option<ValueEstimate> {
        Some(self.unless_alike(self.earned().plus(self.rest()?)))
    }

    /// Of the gains, given the returns that they are the differences of.
    pub(crate) fn gain_estimate(&self, policy: &Self, baseline: &Self) -> Option<ValueEstimate> {
        let rest = policy.rest()?.plus(baseline.rest()?.times(-1.0));
        Some(self.unless_alike(self.earned().plus(rest.times(self.range.safe_side().sign()))))
    }

    /// With no range, samples that are all alike say nothing of how far off a rare one may be.
    fn unless_alike(&self, mut estimate: ValueEstimate) -> ValueEstimate {
        let is_telling = self.range.is_declared() || self.sample.moments.variance() > 0.0;
        estimate.approximate = estimate.approximate.filter(|_| is_telling);
        estimate
    }

    /// Whether truncation leaves more uncertainty than sampling does.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.rest().is_none_or(|rest| rest.width() > self.earned().width())
    }

    /// Each bound fails with probability `delta / 2`, however often it is asked for.
    pub(crate) fn bounds(&self, delta: f64) -> Result<Assessment, Error> {
        let [lower, upper] = [0, 1].map(|index| match &self.sides[index] {
            Some((sequence, _)) => {
                (sequence.lower(delta / 2.0) - self.rounding).max(self.floors[index])
            }
            None => f64::NEG_INFINITY,
        });
        Assessment::new(lower, -upper)
    }

    pub(crate) fn assess(&self, delta: f64) -> Result<Assessment, Error> {
        Ok(self.bounds(delta)?.with(self.estimate()))
    }
}

/// What truncated episodes would still have earned, as weighted sums. Only estimates rest on it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Truncation {
    episodes: f64,
    finished: f64,
    /// The discount at which they were cut.
    discount: f64,
    /// That times their last reward.
    last_rewards: f64,
    /// How much less and how much more than [`PartialReturn::clamped`] they can have earned.
    room: [f64; 2],
}

impl Truncation {
    pub(crate) fn add(&mut self, episode: &PartialReturn, weight: f64) {
        self.episodes += 1.0;
        if episode.is_over {
            self.finished += 1.0;
        } else if weight > 0.0 && episode.width() > 0.0 {
            self.discount += weight * episode.discount;
            self.last_rewards += weight * episode.discount * episode.last_reward;
            for side in [Side::Lower, Side::Upper] {
                self.room[side as usize] +=
                    weight * (side.sign() * episode.clamped() - episode.floor(side));
            }
        }
    }

    /// What to add to `mean`, the mean of what was earned so far, or `None` if too much was cut.
    /// A cut episode is supposed to go on as a new one would or, if few end, to repeat its
    /// last reward.
    pub(crate) fn rest(
        &self,
        range: &ReturnRange,
        mean: f64,
        seen: &Sample,
    ) -> Option<ValueEstimate> {
        let (share, gamma) = (self.discount / self.episodes, range.objective().gamma());
        (share <= MOST_CUT).then_some(())?;
        let mostly_end = 2.0 * self.finished >= self.episodes;
        let guess = match mostly_end || gamma == 1.0 {
            true => share * mean / (1.0 - share),
            false => self.last_rewards / self.episodes / (1.0 - gamma),
        };
        let [below, above] = self.room.map(|room| room / self.episodes).map(|room| {
            let is_like_others = mostly_end || room.is_infinite();
            if is_like_others { room.min(share * seen.span(range)) } else { room }
        });
        Some(ValueEstimate::new(guess.min(above).max(-below), (-below, above)))
    }
}
