//! An upper bound on one mean that was fixed in advance, at all times with probability `1 - delta`.
//!
//! It is the greatest mean in a ball about the frequencies, in Kullback-Leibler divergence. It needs
//! no split over outcomes and no term for those never seen: only a `top` that no sample can pass.

use kwik_bounds::{Atom, KlBound};

use super::Backup;
use crate::counts::Tally;
use crate::scale::Scale;

/// The central leverage, as a multiple of the geometric mean of one step's range and the values'.
const CENTRE: f64 = 3.0;
/// The evidence that steering adds for each doubling of the steps over a pair's tries.
const CAUTION: f64 = 0.006;

/// An upper bound on one mean that was fixed in advance: the greatest in a Kullback-Leibler ball.
#[derive(Clone, Debug)]
pub struct Ball {
    kl_bound: KlBound,
    /// How far the samples are below the top. Kept to save an allocation a backup.
    atoms: Vec<Atom>,
}

impl Ball {
    /// A bound that is ever wrong with probability at most `delta`.
    pub fn new(delta: f64) -> Self {
        Self { kl_bound: KlBound::new(delta), atoms: Vec::new() }
    }

    /// Another `delta`, for the next mean that is bounded.
    #[inline]
    pub(super) fn set_delta(&mut self, delta: f64) {
        self.kl_bound.set_delta(delta);
    }

    /// The bound for samples given as values with their counts, none of which is 0.
    pub fn upper(&mut self, samples: &[(f64, u64)], top: f64, scale: &Scale) -> f64 {
        let total: f64 = samples.iter().map(|&(_, count)| count as f64).sum();
        let atom = |&(value, count): &(f64, u64)| Atom {
            share: count as f64 / total,
            size: (top - value).max(0.0),
        };
        self.atoms = samples.iter().map(atom).collect();
        self.bound(top, total, scale)
    }

    /// The bound on a pair's mean target.
    #[inline]
    pub fn upper_target(&mut self, tally: &Tally, from: &Backup) -> f64 {
        if tally.tries == 0 {
            return from.scale.most_value;
        }
        let top = self.gather(tally, from);
        self.bound(top, tally.tries as f64, from.scale)
    }

    /// A smooth stand-in for that bound, to steer by. It grows slowly with the `steps` spent
    /// elsewhere, so that no pair that holds a certificate open is given up for good.
    #[inline]
    pub(super) fn smooth_target(&mut self, tally: &Tally, from: &Backup, steps: u64) -> f64 {
        if tally.tries == 0 {
            return from.scale.most_value;
        }
        let top = self.gather(tally, from);
        let caution = 1.0 + CAUTION * f64::from(1 + (steps / tally.tries).max(1).ilog2());
        top - self.kl_bound.smooth_lower(
            &self.atoms,
            tally.tries as f64,
            centre(from.scale),
            caution,
        )
    }

    /// Turns a pair's targets into atoms, and returns their top.
    #[inline]
    fn gather(&mut self, tally: &Tally, &Backup { values, edge, scale }: &Backup) -> f64 {
        // An unseen outcome may end the episode, which is worth 0 whatever the states are worth.
        let top = (scale.most_reward + scale.gamma * edge.max(0.0)).min(scale.most_return);
        let tries = tally.tries as f64;
        self.atoms.clear();
        for outcome in &tally.outcomes {
            let future = outcome.continues_in().map_or(0.0, |next| scale.gamma * values[next]);
            let share = outcome.count as f64 / tries;
            let (mean, variance) = outcome.reward_moments();
            let depth = (top - mean - future).max(0.0);
            let least_depth = (top - scale.most_reward - future).max(0.0);
            let room = depth - least_depth;
            if variance > 0.0 && room > 0.0 {
                // Of all rewards with this mean and variance, these two sizes give the highest bound.
                let (spread, square) = (variance.min(1e200 * room), room * room);
                let part = |weight: f64| share * weight / (spread + square);
                self.atoms.push(Atom { share: part(spread), size: least_depth });
                self.atoms.push(Atom { share: part(square), size: depth + spread / room });
            } else {
                self.atoms.push(Atom { share, size: depth });
            }
        }
        top
    }

    #[inline]
    fn bound(&self, top: f64, samples: f64, scale: &Scale) -> f64 {
        let rounding = 32.0 * (self.atoms.len() + 4) as f64 * f64::EPSILON * scale.magnitude();
        top - self.kl_bound.lower(&self.atoms, samples, centre(scale))
            + rounding.max(f64::MIN_POSITIVE)
    }
}

#[inline]
fn centre(scale: &Scale) -> f64 {
    CENTRE * (scale.reward_unit().min(scale.span()) * scale.span()).sqrt()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn allows_for_a_rare_prize_at_every_stopping_time_where_a_narrower_ball_does_not() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let spec = kwik_mdp::Spec::new([1], kwik_mdp::Bounds::new(0.0, 1.0).unwrap()).unwrap();
        let (gamma, delta) =
            (kwik_mdp::Discount::new(0.0).unwrap(), kwik_core::Delta::new(0.5).unwrap());
        let scale = Scale::new(&spec, &crate::Settings::new(gamma, delta)).unwrap();
        let (mut ball, chance, mut failures) = (Ball::new(0.5), 0.05, [0; 2]);
        for _ in 0..400 {
            let (mut prizes, mut failed) = (0, [false; 2]);
            for draws in 1..=300 {
                prizes += u64::from(rng.random_bool(chance));
                let samples = [(0.0, draws - prizes), (1.0, prizes)];
                let seen: Vec<_> = samples.into_iter().filter(|sample| sample.1 > 0).collect();
                let (upper, average) =
                    (ball.upper(&seen, 1.0, &scale), prizes as f64 / draws as f64);
                failed[0] |= upper < chance;
                failed[1] |= average + 0.2 * (upper - average) < chance;
            }
            (0..2).for_each(|it| failures[it] += u32::from(failed[it]));
        }
        assert!((1..=200).contains(&failures[0]) && failures[1] > 200, "{failures:?}");
    }

    #[test]
    fn moments_never_give_less_than_the_rewards_themselves() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        for round in 0..300 {
            let most_return = [2.0, 1.2][round % 2];
            let scale = Scale {
                gamma: 0.5,
                horizon: None,
                least_reward: 0.0,
                most_reward: 1.0,
                least_value: 0.0,
                most_value: most_return,
                least_return: 0.0,
                most_return,
                gives_bounds: true,
            };
            let (mut tally, mut samples) = (Tally::default(), Vec::new());
            let power = [0.1, 1.0, 8.0][round % 3];
            for _ in 0..rng.random_range(2..400) {
                let reward = rng.random::<f64>().powf(power);
                tally.add(0, false, reward);
                // The true value of the next state is 0.4, and the bound on it is higher.
                samples.push((reward + 0.2, 1));
            }
            let edge = rng.random_range(0.4..1.2);
            let found = Ball::new(0.1)
                .upper_target(&tally, &Backup { values: &[edge], edge, scale: &scale });
            let exact = Ball::new(0.1).upper(&samples, 1.2, &scale);
            assert!(
                exact <= found + 0.01 && found < exact + 0.5 * (edge - 0.4) + 0.1,
                "{found} {exact}"
            );
        }
    }
}
