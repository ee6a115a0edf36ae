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

#[test]
fn huge_counts_match_ninety_digit_arithmetic() {
    // Each end was found by bisection on the definition, and rounded outward.
    let exact = [
        (0, 1_000_000_000_000, 0.05, 0.0, 1.7383607774291996e-11),
        (1, 1_000_000_000_000, 0.05, 1.410473978764288e-20, 2.11273220411088e-11),
        (40, 1_000_000_000_000, 1e-300, 3.275689323323648e-19, 8.67906030909405e-10),
        (500_000_000_000, 1_000_000_000_000, 0.05, 0.4999970813501251, 0.5000029186498749),
        (999_999_999_970, 1_000_000_000_000, 1e-09, 0.9999999998987389, 0.9999999999960487),
        (333_333, 1_000_000, 1e-12, 0.32941002510574563, 0.33727142551602385),
        (142_857_142_857_142, 1_000_000_000_000_000, 0.5, 0.14285707611672738, 0.14285720959757395),
        (
            6_000_000_000_000_000_001,
            18_446_744_073_709_551_615,
            1e-30,
            0.32526065027024503,
            0.3252606532210576,
        ),
        (25, 18_446_744_073_709_551_615, 0.05, 2.108550151593489e-19, 4.29592854638451e-18),
    ];
    for (heads, flips, delta, lower, upper) in exact {
        let found = interval(heads, flips, delta);
        assert!(found.lower <= lower && upper <= found.upper, "{heads}/{flips}: {found:?}");
        assert!(found.width() <= (upper - lower) * 1.0001, "{heads}/{flips}: {found:?}");
    }
}

#[test]
fn the_truth_stays_inside_at_all_times() {
    // The exact chance of ever leaving in 1,000 flips, by following every count of heads.
    for bias in [0.003, 0.2, 0.5] {
        let mut inside = vec![1.0];
        for flips in 1..=1000 {
            inside.push(0.0);
            for heads in (0..=flips).rev() {
                let from_below = if heads == 0 { 0.0 } else { inside[heads - 1] * bias };
                let chance = inside[heads] * (1.0 - bias) + from_below;
                let kept = chance > 0.0 && interval(heads as u64, flips as u64, 0.1).contains(bias);
                inside[heads] = if kept { chance } else { 0.0 };
            }
        }
        let left = 1.0 - inside.iter().sum::<f64>();
        assert!((0.01..=0.1).contains(&left), "{bias}: {left}");
    }
}
