//! The posterior over continuous weights, and how much each comparison would tell of them.

use std::collections::BTreeSet;
use std::f64::consts::{LN_2, PI, TAU};

use ndarray::{Array1, Array2, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::newton::Cholesky;
use crate::{Error, Estimate, check};

/// Draws that are dropped while the chain moves out from the mode.
const WARM_UP: usize = 50;
/// After this many shrinkings a slice is no wider than rounding.
const MOST_SHRINKINGS: usize = 100;

/// What the answers in an [`Interview`](super::Interview) say of the weights.
#[derive(Debug, Clone)]
pub struct Belief<'a> {
    /// Scaled so that each weight's prior is standard normal, as are `mode` and `precision`.
    pub(super) features: Array2<f64>,
    pub(super) deviations: &'a Array1<f64>,
    pub(super) answers: &'a [Vec<(usize, f64)>],
    pub(super) mode: Array1<f64>,
    pub(super) precision: Cholesky,
}

/// The option that is most likely to be best.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Favourite {
    /// Its row. Of options that tie, it is the first.
    pub option: usize,
    /// The posterior probability that no other beats it by more than the tolerance.
    pub probability: f64,
}

impl Belief<'_> {
    /// Each weight's most probable value, with its standard deviation by Laplace's approximation.
    pub fn estimates(&self) -> Vec<Estimate> {
        let errors = self.precision.inverse().diag().sqrt() * self.deviations;
        (&self.mode * self.deviations)
            .iter()
            .zip(errors)
            .map(|(&value, error)| Estimate::new(value, error))
            .collect()
    }

    /// The pair whose answer has the most mutual information with the weights, unless all options
    /// are alike. People repeat their answers, so no pair comes again while there are others.
    ///
    /// Past 1,000 options the search is local: no change of one option improves the pair.
    pub fn question(&self) -> Option<[usize; 2]> {
        let rewards = self.features.dot(&self.mode);
        // The variance of a difference in reward is the squared distance between these rows.
        let points = self.features.dot(&self.precision.root().t());
        let asked: BTreeSet<_> = (self.answers.iter())
            .filter_map(|answer| match answer[..] {
                [(a, _), (b, _)] => Some([(a, b), (b, a)]),
                _ => None,
            })
            .flatten()
            .collect();
        best_pair(&rewards, &points, |a, b| !asked.contains(&(a, b)))
            .or_else(|| best_pair(&rewards, &points, |_, _| true))
    }

    /// The option most likely to be within `tolerance` of the highest reward.
    ///
    /// The probability is a share of `draws` from the exact posterior, by elliptical slice sampling
    /// (Murray, Adams and MacKay, 2010). It is right on average over weights drawn from the prior,
    /// whenever the questions stop. It is no promise about any one set of weights.
    ///
    /// # Errors
    /// If `tolerance` is negative, or there are no draws.
    pub fn favourite(&self, tolerance: f64, draws: usize, seed: u64) -> Result<Favourite, Error> {
        check::zero_or_positive("the tolerance", tolerance)?;
        check::at_least("draws", 1, draws)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut point = self.point(vec![0.0; self.mode.len()]);
        let mut wins = vec![0_usize; self.features.nrows()];
        for draw in 0..WARM_UP + draws {
            point = self.step(point, &mut rng);
            let top = point.rewards.fold(f64::NEG_INFINITY, |top, &reward| top.max(reward));
            for (wins, &reward) in wins.iter_mut().zip(&point.rewards) {
                *wins += usize::from(draw >= WARM_UP && reward >= top - tolerance);
            }
        }
        let option = (0..wins.len()).rev().max_by_key(|&option| wins[option]).unwrap_or(0);
        Ok(Favourite { option, probability: wins[option] as f64 / draws as f64 })
    }

    /// Moves along an ellipse that leaves Laplace's approximation unchanged, to where the ratio of
    /// the posterior to it is above a random level.
    fn step(&self, from: Point, rng: &mut Xoshiro256PlusPlus) -> Point {
        let towards: Vec<f64> = from.normals.iter().map(|_| rng.sample(StandardNormal)).collect();
        let level = from.log_ratio + rng.random::<f64>().ln();
        let mut angle = TAU * rng.random::<f64>();
        let (mut low, mut high) = (angle - TAU, angle);
        for _ in 0..MOST_SHRINKINGS {
            let (sine, cosine) = angle.sin_cos();
            let point = self.point(
                from.normals.iter().zip(&towards).map(|(x, y)| x * cosine + y * sine).collect(),
            );
            if point.log_ratio > level {
                return point;
            }
            *(if angle < 0.0 { &mut low } else { &mut high }) = angle;
            angle = low + (high - low) * rng.random::<f64>();
        }
        from
    }

    fn point(&self, normals: Vec<f64>) -> Point {
        let weights = self.precision.correlate(aview1(&normals)) + &self.mode;
        let rewards = self.features.dot(&weights);
        let log_likelihood = |answer: &Vec<(usize, f64)>| {
            let scores = answer.iter().map(|&(option, _)| rewards[option]);
            let top = scores.clone().fold(f64::NEG_INFINITY, f64::max);
            let normaliser = top + scores.map(|score| (score - top).exp()).sum::<f64>().ln();
            answer
                .iter()
                .map(|&(option, count)| count * (rewards[option] - normaliser))
                .sum::<f64>()
        };
        let squares = normals.iter().map(|x| x * x).sum::<f64>() - weights.dot(&weights);
        let log_ratio = self.answers.iter().map(log_likelihood).sum::<f64>() + squares / 2.0;
        Point { normals, rewards, log_ratio }
    }
}

/// A value of the weights.
struct Point {
    /// In coordinates where Laplace's approximation is standard normal.
    normals: Vec<f64>,
    rewards: Array1<f64>,
    /// The log of the posterior over that approximation, but for a constant.
    log_ratio: f64,
}

/// So many options are each tried with every other.
const MOST_STARTS: usize = 1000;

/// The mutual information in nats between an answer and a normal difference in reward.
///
/// It is the entropy of the mean answer less the mean entropy. With the logistic curve taken as a
/// probit, and its entropy as a bell curve, both have closed forms (Houlsby, Huszár, Ghahramani and
/// Lengyel, 2011). The first is kept in the form of the second, so that no variance gives exactly 0.
fn information(mean: f64, variance: f64) -> f64 {
    // The bell that has the entropy's height and area.
    let squared_width = (PI * PI / 3.0 / LN_2).powi(2) / (2.0 * PI);
    let bell = |square: f64, width: f64| (-square / (2.0 * width)).exp();
    let of_mean = bell(mean * mean / (1.0 + PI * variance / 8.0), squared_width);
    let widened = squared_width + variance;
    LN_2 * (of_mean - (squared_width / widened).sqrt() * bell(mean * mean, widened))
}

/// Two options' rewards differ with a variance that is the squared distance between their `points`.
fn best_pair(
    rewards: &Array1<f64>,
    points: &Array2<f64>,
    is_open: impl Fn(usize, usize) -> bool,
) -> Option<[usize; 2]> {
    let count = rewards.len();
    let best_with = |first: usize| {
        let with = |second: usize| {
            let gaps = points.row(first).into_iter().zip(points.row(second));
            let variance: f64 = gaps.map(|(a, b)| (a - b) * (a - b)).sum();
            (variance > 0.0 && is_open(first, second))
                .then(|| (information(rewards[first] - rewards[second], variance), [first, second]))
        };
        (0..count).filter_map(with).reduce(first_highest)
    };
    let starts = (0..count).step_by(count.div_ceil(MOST_STARTS));
    let mut best = starts.filter_map(best_with).reduce(first_highest)?;
    while let Some(better) = best_with(best.1[1]).filter(|other| other.0 > best.0) {
        best = better;
    }
    Some(best.1)
}

fn first_highest<T>(best: (f64, T), other: (f64, T)) -> (f64, T) {
    if other.0 > best.0 { other } else { best }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_is_close_to_the_integral() {
        let entropy = |p: f64| -p * p.max(1e-300).ln() - (1.0 - p) * (1.0 - p).max(1e-300).ln();
        for (mean, variance) in
            [(0.0, 0.1), (0.0, 4.0), (1.0, 1.0), (3.0, 9.0), (5.0, 1.0), (2.0, 60.0_f64)]
        {
            let (mut chance, mut mean_entropy) = (0.0, 0.0);
            for z in (-800..=800).map(|step| f64::from(step) / 100.0) {
                let mass = (-z * z / 2.0).exp() / (2.0 * PI).sqrt() / 100.0;
                let p = 1.0 / (1.0 + (-mean - z * variance.sqrt()).exp());
                (chance, mean_entropy) = (chance + mass * p, mean_entropy + mass * entropy(p));
            }
            let exact = entropy(chance) - mean_entropy;
            assert!(
                (information(mean, variance) - exact).abs() < 0.03,
                "{mean}, {variance}: {exact}"
            );
        }
    }
}
