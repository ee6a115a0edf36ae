//! Choosing among the policies that were really played.
//!
//! Real episodes are few and noisy. The model's are many, but it may be wrong. So a candidate's
//! value in the latest model is corrected by its real episodes, as far as the model has been seen
//! to err by more than their noise: an empirical Bayes estimate.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Model, Regressor};
use crate::network::Network;
use crate::policy::best_allowed;
use crate::transitions::moments;
use crate::{End, Episode, Generator};

/// The steps in a batch of a run that never ends. Its first batch is warm-up.
const BATCH: usize = 50;
/// The episodes that are imagined for each candidate.
const LANES: usize = 256;

/// A policy, and the real episodes that it played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) scores: Network,
    pub(crate) episodes: Range<usize>,
}

/// How play is scored.
#[derive(Clone, Copy)]
pub(crate) enum Measure {
    /// An episode's discounted total. One that was cut before `steps` does not count.
    Total { discount: f64, steps: usize },
    /// The reward a step.
    Average,
}

impl Measure {
    /// Roughly independent scores: one for each episode, or each batch of steps.
    pub(crate) fn scores(self, episodes: &[Episode]) -> Vec<f64> {
        match self {
            Self::Total { discount, steps } => {
                let counts =
                    |episode: &&Episode| episode.end != End::Cut || episode.rewards.len() >= steps;
                let total = |episode: &Episode| {
                    episode
                        .rewards
                        .iter()
                        .take(steps)
                        .rfold(0.0, |later, reward| reward + discount * later)
                };
                episodes.iter().filter(counts).map(total).collect()
            }
            Self::Average => {
                let settled = episodes.iter().flat_map(|episode| {
                    let warm_up = if episode.end == End::Cut {
                        BATCH.min(episode.rewards.len() / 2)
                    } else {
                        0
                    };
                    &episode.rewards[warm_up..]
                });
                let rewards: Vec<f64> = settled.copied().collect();
                let size = rewards.len().div_ceil((rewards.len() / BATCH).max(1)).max(1);
                rewards.chunks(size).map(|batch| moments(batch.iter().copied()).0).collect()
            }
        }
    }
}

/// Each candidate's estimated value.
pub(crate) fn estimates<L: Regressor>(
    candidates: &[Candidate],
    episodes: &[Episode],
    model: &Model<'_, L>,
    measure: Measure,
    seed: u64,
) -> Vec<f64> {
    let imagined: Vec<_> = candidates
        .par_iter()
        .map(|candidate| imagine(&candidate.scores, model, measure, seed))
        .collect();
    let real: Vec<_> = candidates
        .iter()
        .map(|candidate| measure.scores(&episodes[candidate.episodes.clone()]))
        .collect();
    corrected(&imagined, &real)
}

/// Shrinks each mean of `real` scores towards the `imagined` mean, which comes with the deviation
/// of one score.
fn corrected(imagined: &[(f64, f64)], real: &[Vec<f64>]) -> Vec<f64> {
    // The real mean less the imagined, and the variance that sampling alone gives it.
    let gap = |(&(imagined, deviation), real): (&(f64, f64), &Vec<f64>)| {
        let (mean, own) = moments(real.iter().copied());
        (!real.is_empty())
            .then(|| (mean - imagined, deviation.max(own).powi(2) / real.len() as f64))
    };
    let gaps: Vec<_> = imagined.iter().zip(real).map(gap).collect();
    let (bias, spread) = moments(gaps.iter().flatten().map(|gap| gap.0));
    let misfit = (spread * spread - moments(gaps.iter().flatten().map(|gap| gap.1)).0).max(0.0);
    let estimate = |(&(imagined, _), gap): (&(f64, f64), &Option<(f64, f64)>)| match *gap {
        Some((gap, variance)) if misfit > 0.0 => {
            imagined + bias + (gap - bias) * misfit / (misfit + variance)
        }
        // One that was never scored could be wrong by the model's whole error.
        _ => imagined + bias - misfit.sqrt(),
    };
    imagined.iter().zip(&gaps).map(estimate).collect()
}

/// The mean score of imagined episodes, and the deviation of one real score. The seed gives every
/// candidate the same starts and noise.
fn imagine<L: Regressor>(
    scores: &Network,
    model: &Model<'_, L>,
    measure: Measure,
    seed: u64,
) -> (f64, f64) {
    let (inputs, actions) = (model.task.inputs, model.task.actions.len());
    let (discount, steps, warm_up) = match measure {
        Measure::Total { discount, steps } => (discount, steps.min(1000), 0),
        Measure::Average => (1.0, 9 * BATCH, BATCH),
    };
    let mut rng = Generator::seed_from_u64(seed);
    let mut states: Vec<f64> =
        (0..LANES).flat_map(|_| model.real_start(&mut rng)).copied().collect();
    let (mut totals, mut lanes): (_, Vec<_>) = ([0.0; LANES], (0..LANES).collect());
    for step in 0..steps {
        let draws: [[f64; 2]; LANES] = std::array::from_fn(|_| rng.random());
        let restart = model.real_start(&mut rng);
        let (all_scores, masks) = (scores.evaluate(&states), model.masks(&states));
        let plays =
            states.chunks_exact(inputs).zip(&lanes).enumerate().map(|(row, (state, &lane))| {
                let mask = masks.as_ref().map(|masks| &masks[row * actions..][..actions]);
                (
                    state,
                    best_allowed(all_scores.row(row).iter().copied(), mask).unwrap_or(0),
                    draws[lane][0],
                )
            });
        let (next, earned) = model.imagine(plays);
        let weight = if step < warm_up { 0.0 } else { discount.powi(step as i32) };
        states.clear();
        for ((lane, next), earned) in
            std::mem::take(&mut lanes).into_iter().zip(next.chunks_exact(inputs)).zip(earned)
        {
            totals[lane] += weight * earned.reward;
            let goes_on = draws[lane][1] >= earned.ending;
            if goes_on || warm_up > 0 {
                states.extend(if goes_on { next } else { restart });
                lanes.push(lane);
            }
        }
    }
    let (mean, deviation) = moments(totals.into_iter());
    let counted = (steps - warm_up) as f64;
    if warm_up > 0 {
        (mean / counted, deviation / (counted * BATCH as f64).sqrt())
    } else {
        (mean, deviation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_episodes_overrule_the_model_only_if_they_are_beyond_luck() {
        let imagined = [(10.0, 5.0), (11.0, 5.0), (9.0, 5.0)];
        let lucky = corrected(&imagined, &[vec![14.0], vec![8.0], vec![9.0]]);
        assert!(lucky[1] > lucky[0], "{lucky:?}");
        let plain = corrected(&imagined, &[vec![10.0; 9], vec![-20.0; 9], vec![9.0; 9]]);
        assert!((plain[0] - 10.0).abs() < 0.5 && (plain[1] + 20.0).abs() < 0.5, "{plain:?}");
    }
}
