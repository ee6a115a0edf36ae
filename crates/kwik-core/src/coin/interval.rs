//! A confidence interval for a coin that holds at all times at once.

use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::{Delta, Interval};

/// A relative allowance that covers the rounding of a handful of operations.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// Newton's error squares at each step, so after one this small about 1e-8 of the width is left.
const SMALL_STEP: f64 = 1e-4;
const MAX_STEPS: usize = 16;

/// Where a coin's chance of heads lies, after `heads` heads in `flips` flips.
///
/// With probability at least `1 - delta` the true chance is inside the interval after *every*
/// flip, so a caller may look as often as it likes and stop when it likes. For `k` heads in `n`
/// flips it is
///
/// ```text
/// { p : p^k (1 - p)^(n - k) > delta Beta(k + 1/2, n - k + 1/2) / pi }
/// ```
///
/// The right side over the left, without `delta`, is the likelihood ratio of Jeffreys' mixture to
/// the true coin. That is a martingale of mean 1, so by Ville's inequality it ever reaches
/// `1 / delta` with probability at most `delta`.
///
/// The ends are rounded outward at any count. No flips, or more heads than flips, give `[0, 1]`.
///
/// ```
/// use kwik_core::{Delta, coin_interval};
///
/// let interval = coin_interval(300, 1000, Delta::new(0.05)?);
/// assert!(interval.contains(0.3) && interval.width() < 0.11);
/// # Ok::<(), kwik_core::Error>(())
/// ```
pub fn coin_interval(heads: u64, flips: u64, delta: Delta) -> Interval {
    if flips == 0 || heads > flips {
        return Interval { lower: 0.0, upper: 1.0 };
    }
    let (tails, heads, flips) = ((flips - heads) as f64, heads as f64, flips as f64);
    let budget = mixture_regret(heads, tails, flips) - delta.get().ln();
    let mut interval = Interval { lower: 0.0, upper: 1.0 };
    if heads > 0.0 {
        let lower = heads / flips * (-log_shrinkage(heads, tails, budget)).exp();
        // A subnormal number has too few digits for a relative allowance.
        if lower.is_normal() {
            interval.lower = lower * (1.0 - ROUNDING);
        }
    }
    if tails > 0.0 {
        let upper = (heads - tails * (-log_shrinkage(tails, heads, budget)).exp_m1()) / flips;
        interval.upper = (upper * (1.0 + ROUNDING)).min(1.0);
    }
    interval
}

/// An upper bound on the log of the best coin's likelihood over the mixture's.
///
/// The `n ln n` terms of the three log-gammas cancel on paper, which leaves the tails of their
/// Stirling series. Those alternate, so stopping at a positive term errs upward.
fn mixture_regret(heads: f64, tails: f64, flips: f64) -> f64 {
    let series = |count: f64, [first, third, fifth]: [f64; 3]| {
        let inverse = count.recip();
        let square = inverse * inverse;
        inverse * (first - square * (third - square * fifth))
    };
    let side = |count: f64| {
        if count == 0.0 {
            LN_2 / 2.0
        } else {
            series(count, [1.0 / 24.0, 7.0 / 2880.0, 31.0 / 40320.0])
        }
    };
    let total = series(flips, [1.0 / 12.0, 1.0 / 360.0, 1.0 / 1260.0]);
    (FRAC_PI_2 * flips).ln() / 2.0 + total + side(heads) + side(tails)
}

/// A `t` at or just past where scaling the frequency of `hits` by `exp(-t)` costs `budget` in
/// log-likelihood.
///
/// The cost is convex and increasing in `t`, so every Newton step lands past the root, and
/// stopping early is safe.
fn log_shrinkage(hits: f64, misses: f64, budget: f64) -> f64 {
    let per_hit = budget / hits;
    if misses == 0.0 {
        return per_hit * (1.0 + ROUNDING);
    }
    let odds = hits / misses;
    let miss_rate = misses / (hits + misses);
    // The root's series in sqrt(budget), to second order.
    let mut t = (2.0 * per_hit * miss_rate).sqrt() + per_hit * (2.0 - miss_rate) / 3.0;
    for _ in 0..MAX_STEPS {
        let lost = -(-t).exp_m1();
        let cost_per_hit = t - (odds * lost).ln_1p() / odds;
        let slope = lost / (miss_rate * (1.0 + odds * lost));
        let step = (per_hit - cost_per_hit + ROUNDING * (t + per_hit)) / slope;
        t += step;
        if step.abs() <= SMALL_STEP * t {
            break;
        }
    }
    t * (1.0 + ROUNDING)
}
