//! A lower bound on the mean of non-negative samples, which are given as atoms.
//!
//! For a guess `m` at the mean and a *leverage* `d ≥ m`, a gambler's wealth is
//! `∏ (1 + (z - m) / d)` over the samples `z`. The leverages lie on a fixed grid, and each has a
//! fixed share of `delta`. A guess is refuted once some gambler's wealth reaches one over their
//! share. docs/proofs/certificate.md has the proof. Any leverage gives a bound, so the search for the best
//! need not be exact.

/// Leverages grow by this factor, and reach this many steps either side of the central one.
const RATIO: f64 = 1.25;
const REACH: i32 = 120;
/// The log of one over a leverage's share, near the centre.
const TYPICAL_COST: f64 = 3.3;
const MOST_STEPS: usize = 12;
/// A search stops when a step would gain less than this part of the bound's margin.
const PRECISION: f64 = 1e-3;

/// Samples of one size, and their share of all the samples.
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    /// Their share of all the samples, from 0 to 1.
    pub share: f64,
    /// Their value, which is not negative.
    pub size: f64,
}

/// A lower bound on the mean of non-negative samples: the least mean in a ball about their
/// frequencies, in Kullback-Leibler divergence. It holds at all times.
#[derive(Clone, Debug)]
pub struct KlBound {
    /// `ln(1 / delta)`.
    evidence: f64,
    /// Each leverage as a multiple of the central one, and the log of one over its share.
    grid: Vec<(f64, f64)>,
}

struct AtomMoments {
    mean: f64,
    variance: f64,
    least: f64,
}

impl AtomMoments {
    #[inline]
    fn of(atoms: &[Atom]) -> Self {
        let mean: f64 = atoms.iter().map(|atom| atom.share * atom.size).sum();
        let variance = atoms.iter().map(|atom| atom.share * (atom.size - mean).powi(2)).sum();
        Self { mean, variance, least: atoms.iter().map(|atom| atom.size).fold(mean, f64::min) }
    }
}

/// The rise in `t / (1 + t)` from this multiple to the next, so that the shares sum to below 1.
#[inline]
fn share(multiple: f64) -> f64 {
    (RATIO - 1.0) * multiple / ((1.0 + multiple) * (1.0 + RATIO * multiple))
}

/// The averages of `ln(1 + e)`, of `e / (1 + e)` and of its square, for `e = (z - guess) / leverage`.
#[inline]
fn averages(atoms: &[Atom], guess: f64, leverage: f64) -> (f64, f64, f64) {
    let (mut log, mut first, mut second) = (0.0, 0.0, 0.0);
    for atom in atoms {
        let gain = (atom.size - guess) / leverage;
        let ratio = gain / (1.0 + gain);
        log += atom.share * gain.ln_1p();
        first += atom.share * ratio;
        second += atom.share * ratio * ratio;
    }
    (log, first, second)
}

impl KlBound {
    /// A bound that is ever wrong with probability at most `delta`.
    pub fn new(delta: f64) -> Self {
        let bet = |step: i32| {
            let multiple = RATIO.powi(step);
            (multiple, -share(multiple).ln())
        };
        let mut bound = Self { evidence: 0.0, grid: (-REACH..=REACH).map(bet).collect() };
        bound.set_delta(delta);
        bound
    }

    /// Another `delta`, for the next mean that is bounded.
    #[inline]
    pub fn set_delta(&mut self, delta: f64) {
        self.evidence = -delta.ln() + 1e-9;
    }

    /// The bound from `samples` samples. `centre` is a typical leverage, such as their range, and
    /// must not depend on them.
    #[inline]
    pub fn lower(&self, atoms: &[Atom], samples: f64, centre: f64) -> f64 {
        let moments = AtomMoments::of(atoms);
        let mean = moments.mean;
        if mean <= 0.0 || centre <= 0.0 {
            return 0.0;
        }
        let typical = self.likely_growth(&moments, samples, centre);
        let (near, ideal) = best_off_grid(atoms, &moments, typical, 0.0, PRECISION);
        let at = |index: usize| {
            let (multiple, cost) = self.grid[index];
            let (leverage, growth) = (centre * multiple, (self.evidence + cost) / samples);
            let start = near - (growth - typical) * ideal;
            greatest_refuted(atoms, mean, leverage, growth, start)
        };
        let above =
            self.grid.partition_point(|bet| centre * bet.0 < ideal).clamp(1, self.grid.len() - 1);
        let below = centre * self.grid[above - 1].0;
        if below > near && below * RATIO.sqrt() > ideal {
            return at(above - 1);
        }
        // No guess above a leverage can be refuted with it.
        let found = at(above);
        if below > found && below <= near { found.max(at(above - 1)) } else { found }
    }

    /// A little less than [`lower`](Self::lower), and smooth in the samples. The grid makes that
    /// one jump, which would keep an agent's plan from settling. `caution` scales the evidence.
    #[inline]
    pub fn smooth_lower(&self, atoms: &[Atom], samples: f64, centre: f64, caution: f64) -> f64 {
        let moments = AtomMoments::of(atoms);
        if moments.mean <= 0.0 || centre <= 0.0 {
            return 0.0;
        }
        let growth = caution * self.likely_growth(&moments, samples, centre);
        // The grid may have no leverage nearer to the guess than this.
        let least_lift = (RATIO - 1.0) * moments.mean / (1.0 + growth).powi(2);
        best_off_grid(atoms, &moments, growth, least_lift, PRECISION * PRECISION).0.max(0.0)
    }

    /// The growth a sample that is needed of the leverage that normal samples would call for.
    #[inline]
    fn likely_growth(&self, moments: &AtomMoments, samples: f64, centre: f64) -> f64 {
        let normal = (moments.variance * samples / (2.0 * (self.evidence + TYPICAL_COST))).sqrt();
        let multiple = (normal.max(moments.mean) / centre).max(1e-12);
        (self.evidence - share(multiple).ln()) / samples
    }
}

/// Roughly the greatest guess at which some leverage, on the grid or off it, makes the log of the
/// wealth grow by `growth` a sample, and that leverage. This is the edge of the ball of that radius
/// in Kullback-Leibler divergence.
#[inline]
fn best_off_grid(
    atoms: &[Atom],
    moments: &AtomMoments,
    growth: f64,
    least_lift: f64,
    precision: f64,
) -> (f64, f64) {
    let &AtomMoments { mean, variance, least } = moments;
    // `lift` is the leverage less the guess. It starts where it is best for normal samples.
    let mut lift =
        ((variance / (2.0 * growth)).sqrt() - mean).max(0.05 * mean - least).max(least_lift);
    let mut guess = 0.0;
    for _ in 0..MOST_STEPS {
        let (log, first, second) = averages(atoms, mean, lift + mean);
        let margin = -(lift + mean) * (log - growth).exp_m1();
        guess = mean - margin;
        // The best lift is where the divergence equals the radius. Its inverse root is nearly
        // linear in the lift, so that is what Newton's method follows.
        let divergence = log + (-first).ln_1p();
        let slope = (second - first * first) / ((1.0 - first) * (lift + mean));
        let step = 2.0 * divergence * ((divergence / growth).sqrt() - 1.0) / slope;
        let next =
            (lift + step).max(if least > 1e-3 * mean { 0.0 } else { lift / 16.0 }).max(least_lift);
        let is_worthwhile = ((next - lift) * (divergence - growth)).abs() > precision * margin;
        if !is_worthwhile {
            break;
        }
        lift = next;
    }
    (guess, lift + guess)
}

/// A guess, 0 or else refuted, just below the greatest at which `leverage` earns `growth` a sample.
#[inline]
fn greatest_refuted(atoms: &[Atom], mean: f64, leverage: f64, growth: f64, start: f64) -> f64 {
    let (mut guess, mut best) = (start.min(leverage * (1.0 - 1e-9)), 0.0_f64);
    for _ in 0..MOST_STEPS {
        let (log, first, _) = averages(atoms, guess, leverage);
        // Lowering the guess raises the geometric mean of `leverage + z - guess` by at least as
        // much, so lowering it by what that mean lacks is enough.
        let lacking = leverage * (growth.exp_m1() - log.exp_m1());
        if !lacking.is_finite() {
            break;
        }
        best = best.max(guess - lacking.max(0.0));
        let next = (guess + (log - growth) * leverage / (1.0 - first))
            .min(guess + 0.999 * (leverage - guess));
        let is_worthwhile = next - best > PRECISION * (mean - next);
        if !is_worthwhile {
            break;
        }
        guess = next;
    }
    best
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    fn atoms(samples: &[(f64, u64)]) -> (Vec<Atom>, f64) {
        let total = samples.iter().map(|sample| sample.1).sum::<u64>() as f64;
        let seen = samples.iter().filter(|sample| sample.1 > 0);
        (seen.map(|&(size, count)| Atom { share: count as f64 / total, size }).collect(), total)
    }

    #[test]
    fn the_shares_sum_to_delta() {
        let bound = KlBound::new(0.3);
        let total: f64 = bound.grid.iter().map(|bet| (-bound.evidence - bet.1).exp()).sum();
        assert!((0.2999..=0.3).contains(&total), "{total}");
    }

    #[test]
    fn the_bound_is_refuted_and_little_more_is() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let bets = KlBound::new(0.01);
        for round in 0..2000 {
            let mut sample = |_| {
                let size = rng.random::<f64>().powi(4) * f64::from(rng.random_bool(0.8));
                (size, 1 << rng.random_range(0..[3, 14, 34][round % 3]))
            };
            let samples: Vec<(f64, u64)> = (0..1 + round % 4).map(&mut sample).collect();
            let is_refuted = |guess: f64| {
                bets.grid.iter().filter(|bet| bet.0 >= guess).any(|&(leverage, cost)| {
                    let log =
                        |&(z, count): &(f64, u64)| count as f64 * ((z - guess) / leverage).ln_1p();
                    samples.iter().map(log).sum::<f64>() >= bets.evidence + cost
                })
            };
            let (atoms, total) = atoms(&samples);
            let mean: f64 = atoms.iter().map(|atom| atom.share * atom.size).sum();
            let found = bets.lower(&atoms, total, 1.0);
            assert!(found == 0.0 || is_refuted(found - 1e-14), "{found}: {samples:?}");
            let slack = if total < 30.0 { 0.3 } else { 0.1 };
            let more = found + slack * (mean - found) + 1e-11;
            assert!(mean < 1e-3 || !is_refuted(more), "{found}: {samples:?}");
            // Steering by far more than the certificate has would be slow to close it.
            let smooth = bets.smooth_lower(&atoms, total, 1.0, 1.1);
            assert!(
                total < 100.0 || mean < 1e-3 || smooth <= found + 0.05 * (mean - found),
                "{smooth}, {found}: {samples:?}"
            );
        }
    }

    /// One gambler alone meets Ville's inequality nearly with equality, so this sees a small slip.
    #[test]
    fn one_gambler_fails_nearly_as_often_as_allowed_and_no_more() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let (chance, delta, runs) = (0.9, 0.5_f64, 2000);
        let mut failures = [0.0; 2];
        for _ in 0..runs {
            let (mut heads, mut failed) = (0, [false; 2]);
            for flips in 1..=60 {
                heads += u64::from(rng.random_bool(chance));
                let (atoms, total) = atoms(&[(1.0, heads), (0.0, flips - heads)]);
                let average = heads as f64 / total;
                let lower =
                    greatest_refuted(&atoms, average, 1.0, -delta.ln() / total, average / 2.0);
                failed[0] |= lower > chance;
                failed[1] |= lower + 0.2 * (average - lower) > chance;
            }
            (0..2).for_each(|it| failures[it] += f64::from(failed[it]) / f64::from(runs));
        }
        assert!(failures[0] <= delta && failures[1] > delta, "{failures:?}");
    }
}
