//! The bandwidth that maximises the leave-one-out density of the distinct similarity rows.

use std::f64::consts::LOG2_E;

use rayon::prelude::*;

use crate::vector::{LANES, sum_exp2};
use crate::{Options, crowding};

/// Beyond this many pairs, an evenly spread subset of the rows is scored against all the others.
/// The time then grows no faster than the number of rows.
const MOST_PAIRS: usize = 4_000_000;
const FEWEST_SCORED: usize = 256;
const GRID_STEPS: usize = 8;
const HALVINGS: usize = 4;

pub(crate) fn bandwidth(options: &Options, scales: &[f64]) -> f64 {
    let features = options.similarity_features();
    let mut distinct: Vec<usize> = options.merged().distinct(0..options.rows()).collect();
    distinct.par_sort_unstable_by(|&a, &b| features.compare(a, b));
    distinct.dedup_by(|a, b| features.compare(*a, *b).is_eq());
    let dimensions = scales.iter().filter(|&&scale| scale > 0.0).count() as f64;
    if distinct.len() < 2 || dimensions == 0.0 {
        return 0.0;
    }
    let (len, is_dense) = (distinct.len(), !features.is_sparse());
    let points = is_dense.then(|| crowding::standardised(options, scales, &distinct));
    let distances = |point: usize, squares: &mut Vec<f64>| {
        if let Some(points) = &points {
            return points.distances_to_others(point, squares);
        }
        squares.clear();
        squares.extend(
            distinct.iter().map(|&other| features.squared_distance(distinct[point], other, scales)),
        );
        squares.resize(len.next_multiple_of(LANES), f64::INFINITY);
        squares[point] = f64::INFINITY;
        squares.iter().copied().fold(f64::INFINITY, f64::min)
    };
    let count = (MOST_PAIRS / len).max(FEWEST_SCORED).min(len);
    let scored = (0..count).map(|i| (2 * i + 1) * len / (2 * count)).collect();
    LeaveOneOut { distances, others: len as f64 - 1.0, scored, dimensions }.maximise()
}

struct LeaveOneOut<D> {
    /// As [`Points::distances_to_others`](crate::vector::Points::distances_to_others).
    distances: D,
    others: f64,
    scored: Vec<usize>,
    dimensions: f64,
}

impl<D: Fn(usize, &mut Vec<f64>) -> f64 + Sync> LeaveOneOut<D> {
    /// Searches over `ln bandwidth`: a grid, then halved steps round the best, then a parabola.
    fn maximise(&self) -> f64 {
        let (narrowest, widest) = self.bracket();
        let mut step = (widest - narrowest) / GRID_STEPS as f64;
        // One point more at each end, so that the best always has two neighbours.
        let mut grid: Vec<f64> =
            (0..GRID_STEPS + 3).map(|i| narrowest + (i as f64 - 1.0) * step).collect();
        let mut scores = self.scores(&grid);
        let best_inner = |scores: &[f64]| {
            (1..scores.len() - 1).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(1)
        };
        for _ in 0..HALVINGS {
            let best = best_inner(&scores);
            step /= 2.0;
            grid = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|i| grid[best] + i * step).to_vec();
            let between = self.scores(&[grid[1], grid[3]]);
            scores = vec![scores[best - 1], between[0], scores[best], between[1], scores[best + 1]];
        }
        let best = best_inner(&scores);
        let (left, right) = (scores[best] - scores[best - 1], scores[best] - scores[best + 1]);
        let shift = if left + right > 0.0 { 0.5 * (left - right) / (left + right) } else { 0.0 };
        (grid[best] + step * shift.clamp(-1.0, 1.0)).exp()
    }

    /// At a maximum, `dimensions × bandwidth²` is the average over rows of a mean squared distance
    /// that favours near neighbours. So it lies between the nearest's and the plain mean.
    fn bracket(&self) -> (f64, f64) {
        let means = self.average(|squares, nearest| {
            let total: f64 = squares.iter().filter(|square| square.is_finite()).sum();
            vec![nearest, total / self.others]
        });
        let log_bandwidth = |square: f64| 0.5 * (square / self.dimensions).max(1e-60).ln();
        (log_bandwidth(means[0]), log_bandwidth(means[1]))
    }

    /// The mean log density, but for a constant, at each `ln bandwidth`.
    fn scores(&self, log_bandwidths: &[f64]) -> Vec<f64> {
        self.average(|squares, nearest| {
            let score = |&log_bandwidth: &f64| {
                let rate = -0.5 * (-2.0 * log_bandwidth).exp();
                let relative = sum_exp2(squares, nearest, rate * LOG2_E);
                rate * nearest + relative.ln() - self.dimensions * log_bandwidth
            };
            log_bandwidths.iter().map(score).collect()
        })
    }

    /// Averages a function of a row's squared distances to the others, and of the least of them.
    fn average(&self, measure: impl Fn(&[f64], f64) -> Vec<f64> + Sync) -> Vec<f64> {
        let each = self.scored.par_iter().map_init(Vec::new, |squares, &point| {
            let nearest = (self.distances)(point, squares);
            measure(squares, nearest)
        });
        let each: Vec<Vec<f64>> = each.collect();
        let mean = |k: usize| each.iter().map(|values| values[k]).sum::<f64>() / each.len() as f64;
        (0..each[0].len()).map(mean).collect()
    }
}
