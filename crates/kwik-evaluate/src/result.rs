//! What an evaluation finds.

use kwik_bounds::LongRunMean;
use kwik_certify::{Side, ValueEstimate};
use kwik_mdp::Objective;

use crate::error::Error;

/// Bounds on one quantity, and an estimate of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// It is at least this, which is minus infinity if nothing limits it.
    pub lower: f64,
    /// It is at most this, which is infinity if nothing limits it.
    pub upper: f64,
    /// `None` if too little was seen to give one that can be believed. Its interval is at the level
    /// 95%, and an end is infinite if nothing is known of it.
    pub estimate: Option<ValueEstimate>,
}

/// What a policy is worth, and perhaps how it compares with a baseline. All the bounds hold together
/// with probability `1 - delta`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The policy's value.
    pub policy: Assessment,
    /// The baseline's value.
    pub baseline: Option<Assessment>,
    /// By how much the policy is better: the reward that it adds, or the cost that it saves.
    pub gain: Option<Assessment>,
}

impl Assessment {
    /// No bound and no estimate.
    pub const UNKNOWN: Self =
        Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY, estimate: None };

    pub(crate) fn new(lower: f64, upper: f64) -> Result<Self, Error> {
        if lower > upper {
            return Err(Error::Crossed { lower, upper });
        }
        Ok(Self { lower, upper, estimate: None })
    }

    pub(crate) fn with(self, estimate: Option<ValueEstimate>) -> Self {
        Self { estimate: estimate.and_then(|it| it.reconciled(self.lower, self.upper)), ..self }
    }

    /// The estimate without its interval.
    pub fn value(&self) -> Option<f64> {
        self.estimate.map(|estimate| estimate.value)
    }

    /// `upper - lower`.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }

    /// The bound on that side, times the side's sign.
    pub(crate) fn floor(&self, side: Side) -> f64 {
        if side == Side::Lower { self.lower } else { -self.upper }
    }
}

impl Evaluation {
    /// The same quantities, with no bounds and no estimates.
    #[must_use]
    pub fn withdrawn(self) -> Self {
        let unknown = self.baseline.map(|_| Assessment::UNKNOWN);
        Self { policy: Assessment::UNKNOWN, baseline: unknown, gain: unknown }
    }

    /// The estimates alone. An interval of no width goes too, as nothing then limits what was not seen.
    #[must_use]
    pub fn without_bounds(self) -> Self {
        let estimated = |Assessment { mut estimate, .. }| {
            estimate.iter_mut().for_each(|it| _ = it.approximate.take_if(|ends| ends.0 == ends.1));
            Assessment { estimate, ..Assessment::UNKNOWN }
        };
        let (baseline, gain) = (self.baseline.map(estimated), self.gain.map(estimated));
        Self { policy: estimated(self.policy), baseline, gain }
    }

    /// A policy with no baseline.
    pub fn alone(policy: Assessment) -> Self {
        Self { policy, baseline: None, gain: None }
    }

    /// Estimates, at the level 95%, from the rewards of a policy and then of any baseline on the same
    /// seeds. Nothing bounds a long-run average, and a mean that has not settled gets no estimate.
    pub fn of_long_runs(rewards: &[LongRunMean], objective: Objective) -> Self {
        let assess = |rewards: Option<&LongRunMean>, sign: f64| {
            let found = rewards.and_then(|it| it.estimate(0.05));
            Assessment::UNKNOWN.with(
                found.and_then(|it| Some(ValueEstimate::new(it.value, it.interval?).times(sign))),
            )
        };
        let (policy, baseline) =
            (assess(rewards.first(), 1.0), rewards.get(1).map(|it| assess(Some(it), 1.0)));
        let gains = |baseline: Assessment| {
            rewards[0]
                .minus(&rewards[1])
                .filter(|_| policy.estimate.and(baseline.estimate).is_some())
        };
        Self {
            policy,
            baseline,
            gain: baseline.map(|it| assess(gains(it).as_ref(), objective.sign())),
        }
    }

    /// The wider of the approximate intervals of the policy and of any gain, if they have estimates.
    pub fn approximate_width(&self) -> Option<f64> {
        let mut both = [Some(self.policy), self.gain].into_iter().flatten();
        both.try_fold(0.0, |widest, it| Some(it.estimate?.width().max(widest)))
    }

    /// Narrows the gain to what the two values allow.
    pub(crate) fn compared(
        policy: Assessment,
        baseline: Assessment,
        gain: Assessment,
        safe: Side,
    ) -> Result<Self, Error> {
        let lower = (policy.floor(safe) + baseline.floor(safe.opposite())).max(gain.lower);
        let upper = (-policy.floor(safe.opposite()) - baseline.floor(safe)).min(gain.upper);
        let gain = Assessment::new(lower, upper)?.with(gain.estimate);
        Ok(Self { policy, baseline: Some(baseline), gain: Some(gain) })
    }

    /// Whether the policy is proved better than the baseline, or proved worse. `None` is "unknown".
    pub fn better(&self) -> Option<bool> {
        let gain = self.gain?;
        (gain.lower > 0.0 || gain.upper < 0.0).then_some(gain.lower > 0.0)
    }

    /// While [`better`](Self::better) is unknown: about how many times as much data would settle
    /// it, if the gain is as estimated and the margin shrinks as one over the root of the data.
    pub fn data_needed(&self) -> Option<f64> {
        let gain = self.gain.filter(|_| self.better().is_none())?;
        let value = gain.value()?;
        let bound = if value > 0.0 { gain.lower } else { gain.upper };
        Some(((value - bound) / value).powi(2)).filter(|factor| factor.is_finite())
    }
}
