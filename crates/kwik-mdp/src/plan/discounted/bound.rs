//! From one Bellman backup to an error bound.
//!
//! Let a backup take `v` to `w`, changing every state by between `low` and `high`. Raising all
//! values by `c` raises a pair's backup by `gamma * m * c`, where `m` is the chance that its
//! episode goes on. So the next backup changes a state by at most `gamma * m * high` for the
//! least favourable `m`, and so on for ever. The fixed point therefore lies between
//! `w + low * tail(m)` and `w + high * tail(m)`, with `tail(m) = gamma m / (1 - gamma m)` and
//! each side's least favourable `m`. The same holds for the policy that the backup chose, since
//! its own backup takes `v` to `w` too.

use crate::Mdp;
use crate::sum::UNIT;

/// What a backup did.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Change {
    pub(super) low: f64,
    pub(super) high: f64,
    /// The largest magnitude among the values that it read.
    pub(super) size: f64,
}

impl Change {
    pub(super) const NONE: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, size: 0.0 };

    #[inline]
    pub(super) fn of(old: f64, new: f64) -> Self {
        Self { low: new - old, high: new - old, size: old.abs() }
    }

    #[inline]
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
            size: if other.size > self.size { other.size } else { self.size },
        }
    }
}

/// The true values are within `error()` of the backed-up values plus `shift`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Enclosure {
    pub(super) shift: f64,
    /// The part of the error that more iterations remove.
    pub(super) spread: f64,
    /// The part that they do not.
    pub(super) rounding: f64,
}

impl Enclosure {
    pub(super) fn error(self) -> f64 {
        self.spread + self.rounding
    }
}

/// The facts about a table and a discount that the bound needs.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contraction {
    /// The least and the greatest `tail(m)`.
    tails: [f64; 2],
    largest_reward: f64,
    widest: f64,
}

impl Contraction {
    pub(super) fn new(mdp: &Mdp, gamma: f64) -> Self {
        // Written in the chance of ending, so that nothing cancels when gamma is near 1.
        let tail = |ending: f64| gamma * (1.0 - ending) / ((1.0 - gamma) + gamma * ending);
        let least_ending = (mdp.ending.0 * (1.0 - 16.0 * UNIT)).min(1.0);
        let most_ending = (mdp.ending.1 * (1.0 + 16.0 * UNIT)).min(1.0);
        let tails = [tail(most_ending), tail(least_ending)];
        Self { tails, largest_reward: mdp.largest_reward(), widest: mdp.widest as f64 }
    }

    /// How many backups' worth of error can pile up.
    pub(super) fn horizon(&self) -> f64 {
        1.0 + self.tails[1]
    }

    pub(super) fn enclose(&self, change: Change) -> Enclosure {
        let [short, long] = self.tails;
        let below = (change.low * short).min(change.low * long);
        let above = (change.high * short).max(change.high * long);
        // A dot product of n terms rounds n times. The 12 covers stored probabilities that miss
        // a sum of 1 (6 units), the mean reward, the discount, the addition and the change.
        let backup = (self.widest + 12.0) * UNIT * (self.largest_reward + change.size);
        // The tails, the shift, adding it, and the mean over the start distribution.
        let answer = self.largest_reward + change.size + below.abs().max(above.abs());
        let underflow = if answer > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        Enclosure {
            shift: below.midpoint(above),
            spread: (above - below) / 2.0,
            rounding: (backup + underflow) * self.horizon() + 24.0 * UNIT * answer,
        }
    }
}
