//! Predictions from a fit, by the normal approximation to its weights.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis, aview1};
use rayon::prelude::*;

use super::Fit;
use crate::model::normalise_logs;
use crate::prediction::{Predicted, quantile};
use crate::{Error, Options, Predictions, check};

impl Fit {
    /// Predicts choices among these options. This is a large-sample approximation, not a guarantee.
    ///
    /// Each interval comes from the standard error of the option's log-odds, and misses with
    /// probability about `delta`. An option is named best if its reward is significantly above each
    /// rival's, with `delta` shared among the rivals.
    ///
    /// # Errors
    /// If the options have other numbers of features than the fit, or `delta` is not in (0, 1).
    pub fn predict(&self, options: &Options, delta: f64) -> Result<Predictions, Error> {
        check::length("features", self.weights().len(), options.features())?;
        let predictor = Predictor {
            options,
            weights: self.weights().to_vec(),
            strength: self.model().strength(),
            covariance: self.covariance(),
            log_crowding: self.model().log_crowding(options)?,
            delta: check::delta(delta)?,
            freedom: self.freedom(),
        };
        let situations = (0..options.situations().len()).into_par_iter();
        let predicted: Vec<_> =
            situations.map(|at| predictor.situation(options.span(at))).collect();
        Ok(Predictions::new(options, &predicted))
    }
}

struct Predictor<'a> {
    options: &'a Options,
    weights: Vec<f64>,
    strength: f64,
    covariance: Array2<f64>,
    log_crowding: Vec<f64>,
    delta: f64,
    freedom: Option<usize>,
}

impl Predictor<'_> {
    fn situation(&self, span: Range<usize>) -> Predicted {
        if span.len() == 1 {
            return Predicted { options: vec![[1.0; 3]], is_best: vec![true] };
        }
        let reward = |position| self.options.advantage(&self.weights, position, span.start);
        let rewards: Vec<f64> = span.clone().map(reward).collect();
        let features = self.options.reward_features();
        // The parameters that matter here, with the strength last if it was fitted.
        let mut columns = features.columns_of(span.clone());
        let weights = columns.len();
        columns.extend(features.width()..self.covariance.nrows());
        let regressors = Array2::from_shape_fn((span.len(), columns.len()), |(i, slot)| {
            let (position, k) = (span.start + i, columns[slot]);
            if slot < weights {
                features.get(position, k) - features.get(span.start, k)
            } else {
                -self.log_crowding[position]
            }
        });
        let covariance = Array2::from_shape_fn((columns.len(), columns.len()), |(i, j)| {
            self.covariance[[columns[i], columns[j]]]
        });
        let scores =
            aview1(&rewards).to_owned() - self.strength * &aview1(&self.log_crowding[span.clone()]);
        // The strength is no part of the reward.
        let mut of_reward = regressors.clone();
        of_reward.columns_mut().into_iter().skip(weights).for_each(|mut column| column.fill(0.0));
        let best = self
            .best(span.clone(), &rewards, &of_reward, &covariance)
            .map(|index| span.start + index);
        let is_best = span.map(|at| best.is_some_and(|best| features.compare(best, at).is_eq()));
        Predicted {
            options: self.intervals(scores.to_vec(), &regressors, &covariance),
            is_best: is_best.collect(),
        }
    }

    fn intervals(
        &self,
        mut logs: Vec<f64>,
        regressors: &Array2<f64>,
        covariance: &Array2<f64>,
    ) -> Vec<[f64; 3]> {
        normalise_logs(&mut logs);
        let probabilities = aview1(&logs).exp();
        let rest = (1.0 - &probabilities).insert_axis(Axis(1));
        let mut slopes = (regressors - &probabilities.dot(regressors)) / &rest;
        let mut log_odds = &aview1(&logs) - &rest.column(0).ln();
        // Only the likeliest option can be so near 1 that `rest` is lost to rounding.
        let top = first_highest(&logs);
        let top_log = std::mem::replace(&mut logs[top], f64::NEG_INFINITY);
        log_odds[top] = top_log - normalise_logs(&mut logs);
        slopes.row_mut(top).assign(&(&regressors.row(top) - &aview1(&logs).exp().dot(regressors)));

        let margins = deviations(&slopes, covariance) * quantile(self.delta / 2.0, self.freedom);
        let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
        let interval =
            |(odds, margin): (&f64, f64)| [*odds, odds - margin, odds + margin].map(logistic);
        log_odds.iter().zip(margins).map(interval).collect()
    }

    fn best(
        &self,
        span: Range<usize>,
        rewards: &[f64],
        regressors: &Array2<f64>,
        covariance: &Array2<f64>,
    ) -> Option<usize> {
        let top = first_highest(rewards);
        let order = |a: usize, b: usize| {
            self.options.reward_features().compare(span.start + a, span.start + b)
        };
        // Copies are one rival, or they would raise the bar.
        let mut rivals: Vec<usize> = (0..span.len()).filter(|&i| order(i, top).is_ne()).collect();
        rivals.sort_unstable_by(|&a, &b| order(a, b));
        rivals.dedup_by(|a, b| order(*a, *b).is_eq());
        let margins = deviations(&(regressors - &regressors.row(top)), covariance)
            * quantile(self.delta / rivals.len().max(2) as f64, self.freedom);
        rivals.iter().all(|&rival| rewards[top] - rewards[rival] > margins[rival]).then_some(top)
    }
}

/// The standard error of each row's product with the parameters.
fn deviations(rows: &Array2<f64>, covariance: &Array2<f64>) -> Array1<f64> {
    let variances = (rows.dot(covariance) * rows).sum_axis(Axis(1));
    // An overflow must widen the interval, not close it.
    variances.mapv(|variance| if variance.is_nan() { f64::INFINITY } else { variance.abs().sqrt() })
}

fn first_highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |top, index| if values[index] > values[top] { index } else { top })
}
