//! The chance of all the outcomes that have never been seen.

/// The price of a sample outside the core, in log-likelihood.
const TILT: f64 = 4.0;
/// The parts of the tries given up to pay for the choice of core. The best one is used.
const DISCOVERY_SHARES: [f64; 3] = [1.0 / 2.0, 1.0 / 8.0, 1.0 / 64.0];

/// An upper bound on the chance of an outcome not yet seen, given each seen outcome's count and a
/// lower bound on its chance. It holds at all times with probability `1 - delta`.
///
/// Take any set A of j outcomes (the core), and let `u` be the chance of falling outside it. With
/// `c = 1 - exp(-TILT)`, `exp(c u tries - TILT × samples outside A)` is a supermartingale. Give A
/// the share `P(all of A turn up before anything else) / (j (j + 1))` of `delta`; these sum to at
/// most 1. Racing exponential clocks shows that, for any `t`, that probability is at least
/// `exp(-u t) ∏ (1 - exp(-p_i t))`. Ville's inequality then gives, for all A and `t` at once,
///
/// ```text
/// u (c tries - t) < ln(j (j + 1) / delta) + TILT × samples outside A - Σ ln(1 - exp(-p_i t))
/// ```
///
/// Neither the number of states nor the order of the samples enters.
pub(super) fn chance(
    seen: impl Iterator<Item = (u64, f64)> + Clone,
    tries: u64,
    delta: f64,
) -> f64 {
    let worth = -(-TILT).exp_m1() * tries as f64;
    let bounds = DISCOVERY_SHARES.map(|share| {
        let time = share * worth;
        let (mut core, mut cost) = (0.0_f64, 0.0);
        for (count, least) in seen.clone() {
            let inside = -(-(-least * time).exp_m1()).ln();
            let outside = TILT * count as f64;
            core += f64::from(u8::from(inside < outside));
            cost += inside.min(outside);
        }
        if core == 0.0 { 1.0 } else { ((core * (core + 1.0) / delta).ln() + cost) / (worth - time) }
    });
    // The last factor is far more than rounding can take away.
    (bounds.into_iter().fold(f64::INFINITY, f64::min) * (1.0 + 1e-9)).min(1.0)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;
    use crate::confidence::outcome;

    fn bound(counts: &[u64], delta: f64) -> f64 {
        let tries = counts.iter().sum();
        let seen = counts.iter().filter(|&&count| count > 0);
        chance(seen.map(|&count| (count, outcome::chance(count, tries, 1e-4).lower)), tries, delta)
    }

    #[test]
    fn is_close_to_the_rule_of_three() {
        // Even at a fixed time, nothing below ln(1 / delta) / tries can be promised.
        let floor = 20.0_f64.ln() / 1e6;
        assert!((floor..1.3 * floor).contains(&bound(&[1_000_000], 0.05)));
        assert!(bound(&[333_333, 333_333, 333_333, 1], 0.05) < 3.5 * floor);
    }

    #[test]
    fn covers_a_long_tail_at_every_stopping_time() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        // One common outcome, and a tail whose members are each too rare to be seen soon.
        let (tail, members, delta, runs) = (0.02, 40, 0.2, 400);
        let failures = (0..runs).filter(|_| {
            let mut counts = vec![0; members + 1];
            (0..400).any(|_| {
                let rare = rng.random_bool(tail);
                counts[if rare { rng.random_range(1..=members) } else { 0 }] += 1;
                let missing = counts[1..].iter().filter(|&&count| count == 0).count();
                tail * missing as f64 / members as f64 > bound(&counts, delta)
            })
        });
        let rate = failures.count() as f64 / f64::from(runs);
        // Some failures show that the test is sharp enough to catch a smaller bound.
        assert!(rate > 0.01 && rate <= delta, "{rate}");
    }
}
