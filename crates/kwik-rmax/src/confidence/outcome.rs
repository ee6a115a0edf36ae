//! The chance of one outcome that has been seen.

use kwik_core::{Delta, Interval, coin_interval};

/// Where the chance of an outcome seen `count` times in `tries` lies. With probability
/// `1 - delta` this holds for all of a pair's outcomes at all times, however many it could have.
///
/// An outcome of true chance `p` is a coin that runs at `delta × p`; these shares sum to `delta`.
/// Cancelling that `p` in the coin's inequality leaves the same inequality with one head and one
/// flip fewer, at `delta (count - 1/2) / tries`.
pub(super) fn chance(count: u64, tries: u64, delta: f64) -> Interval {
    let share = delta * (count as f64 - 0.5) / tries as f64 * (1.0 - 4.0 * f64::EPSILON);
    let Ok(share) = Delta::new(share) else {
        return Interval { lower: 0.0, upper: 1.0 };
    };
    let interval = coin_interval(count - 1, tries - 1, share);
    // With the frequency inside, the empirical model is always among the plausible ones.
    let frequency = count as f64 / tries as f64;
    Interval { lower: interval.lower.min(frequency), upper: interval.upper.max(frequency) }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    /// The defining inequality, in logs, with the Beta function as a plain product.
    fn is_plausible(p: f64, count: u64, tries: u64, delta: f64) -> bool {
        let rising =
            |terms: u64, from: f64| (0..terms).map(|i| (from + i as f64).ln()).sum::<f64>();
        let mixture = rising(count, 0.5) + rising(tries - count, 0.5) - rising(tries, 1.0);
        count as f64 * p.ln() + (tries - count) as f64 * (-p).ln_1p() > (delta * p).ln() + mixture
    }

    #[test]
    fn is_the_coin_at_delta_times_its_own_chance() {
        for (count, tries) in [(2, 9), (30, 100), (5, 4000), (3990, 4000)] {
            let Interval { lower, upper } = chance(count, tries, 0.01);
            let check = |p| is_plausible(p, count, tries, 0.01);
            assert!(!check(lower * (1.0 - 1e-12)) && check(lower * 1.001), "{count} of {tries}");
            assert!(!check(upper + 1e-12) && check(upper * 0.9999), "{count} of {tries}");
        }
    }

    #[test]
    fn covers_every_outcome_of_many_at_every_stopping_time() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(6);
        let (faces, delta, runs) = (30, 0.5, 200);
        let failures = (0..runs).filter(|_| {
            let mut counts = vec![0; faces];
            (1..=300).any(|tries| {
                let face = rng.random_range(0..faces);
                counts[face] += 1;
                let ends =
                    [counts[face], *counts.iter().filter(|&&count| count > 0).min().unwrap()];
                ends.iter().any(|&count| !chance(count, tries, delta).contains(1.0 / faces as f64))
            })
        });
        // Giving each of the faces the whole of delta would fail in nearly every run.
        let rate = failures.count() as f64 / f64::from(runs);
        assert!(rate > 0.01 && rate <= delta, "{rate}");
    }

    #[test]
    fn an_outcome_seen_once_may_be_arbitrarily_rare() {
        assert_eq!(chance(1, 1, 0.05), Interval { lower: 0.0, upper: 1.0 });
        assert_eq!(chance(1, 1000, 0.05).lower, 0.0);
    }
}
