//! The time-uniform interval, against its definition.

use kwik_core::{Delta, Interval, coin_interval};
use statrs::function::beta::ln_beta;

fn interval(heads: u64, flips: u64, delta: f64) -> Interval {
    coin_interval(heads, flips, Delta::new(delta).unwrap())
}

#[test]
fn the_ends_lie_just_outside_the_defining_set() {
    for flips in [1, 2, 3, 10, 57, 400, 3000] {
        for heads in 0..=flips {
            for delta in [0.9, 0.05, 1e-12, 1e-300] {
                let (k, m) = (heads as f64, (flips - heads) as f64);
                let level = (delta / std::f64::consts::PI).ln() + ln_beta(k + 0.5, m + 0.5);
                let inside = |p: f64| k * p.ln() + m * (-p).ln_1p() > level + 1e-9;
                let Interval { lower, upper } = interval(heads, flips, delta);
                let nudge = 1e-3 * (upper - lower);
                let case = format!("{heads}/{flips} at {delta}: {lower} {upper}");
                assert!(!inside(lower) && !inside(upper), "too narrow: {case}");
                assert!(inside(lower + nudge) && inside(upper - nudge), "too wide: {case}");
            }
        }
    }
}

#[test]
fn impossible_or_empty_counts_say_nothing() {
    for (heads, flips) in [(0, 0), (3, 2)] {
        assert_eq!(interval(heads, flips, 0.05), Interval { lower: 0.0, upper: 1.0 });
    }
}
