//! Predictions from the plausible set.

use std::ops::Range;

use rayon::prelude::*;

use super::Posterior;
use crate::model::normalise_logs;
use crate::prediction::Predicted;
use crate::{Error, Options, Predictions, check};

/// How many ways the plausible hypotheses are shared out within a large situation.
const SHARES: usize = 8;

impl Posterior {
    /// Predicts choices among these options.
    ///
    /// A probability is the posterior mean over the plausible hypotheses, and its interval runs from
    /// the least to the greatest of theirs. An option is named best only if every plausible
    /// hypothesis ranks it top, and the hypotheses were not found to [miss the
    /// truth](Self::shortfall). So whenever the true reward is plausible, every interval holds
    /// and every named option is best.
    ///
    /// # Errors
    /// As [`update`](Self::update).
    pub fn predict(&self, options: &Options) -> Result<Predictions, Error> {
        check::length("features", self.hypotheses().features(), options.features())?;
        let penalties = self.model().penalties(options)?;
        let (plausible, logs) = (self.plausible(), self.log_probabilities());
        let kept: Vec<usize> =
            (0..plausible.len()).filter(|&hypothesis| plausible[hypothesis]).collect();
        let mut logs: Vec<f64> = kept.iter().map(|&hypothesis| logs[hypothesis]).collect();
        normalise_logs(&mut logs);
        let members: Vec<(&[f64], f64)> = kept
            .iter()
            .zip(logs)
            .map(|(&at, log)| (self.hypotheses().rows().row(at), log.exp()))
            .collect();
        let trusted = !self.shortfall().is_some_and(|shortfall| shortfall.misses_truth());

        let situation = |situation| {
            let span = options.span(situation);
            let share = members.len().div_ceil(if span.len() > 1000 { SHARES } else { 1 });
            let count = |members| Envelope::count(options, &penalties, span.clone(), members);
            let envelopes: Vec<Envelope> = members.par_chunks(share).map(count).collect();
            let envelope = envelopes.iter().fold(Envelope::new(span.len()), Envelope::merge);
            let is_best = envelope.always_top.iter().map(|&top| top && trusted).collect();
            let options = envelope
                .ranges
                .iter()
                .map(|&[mean, lower, upper]| [mean.min(upper).max(lower), lower, upper]);
            Predicted { options: options.collect(), is_best }
        };
        let predicted: Vec<_> =
            (0..options.situations().len()).into_par_iter().map(situation).collect();
        Ok(Predictions::new(options, &predicted))
    }
}

/// What some hypotheses say of each option of a situation.
struct Envelope {
    /// The weighted sum, the least and the greatest of their probabilities.
    ranges: Vec<[f64; 3]>,
    always_top: Vec<bool>,
}

impl Envelope {
    fn new(options: usize) -> Self {
        Self { ranges: vec![[0.0, 1.0, 0.0]; options], always_top: vec![true; options] }
    }

    fn count(
        options: &Options,
        penalties: &[f64],
        span: Range<usize>,
        members: &[(&[f64], f64)],
    ) -> Self {
        let mut envelope = Self::new(span.len());
        let mut scores = Vec::with_capacity(span.len());
        let features = options.reward_features();
        let largest = |k| span.clone().map(|at| features.get(at, k).abs()).fold(0.0, f64::max);
        let sizes: Vec<_> =
            features.columns_of(span.clone()).into_iter().map(|k| (k, largest(k))).collect();
        for &(weights, belief) in members {
            let size: f64 = sizes.iter().map(|&(k, size)| weights[k].abs() * size).sum();
            scores.clear();
            scores.extend(
                span.clone().map(|position| options.advantage(weights, position, span.start)),
            );
            let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            // Rounding must not break a tie.
            let tied = top - 16.0 * f64::EPSILON * size;
            let tops: Vec<bool> = scores.iter().map(|&reward| reward >= tied).collect();
            scores
                .iter_mut()
                .zip(&penalties[span.clone()])
                .for_each(|(score, penalty)| *score -= penalty);
            normalise_logs(&mut scores);
            for (option, probability) in scores.iter().map(|log| log.exp()).enumerate() {
                envelope.add(
                    option,
                    [belief * probability, probability, probability],
                    tops[option],
                );
            }
        }
        envelope
    }

    fn add(&mut self, option: usize, [part, least, greatest]: [f64; 3], is_top: bool) {
        let [sum, lower, upper] = self.ranges[option];
        self.ranges[option] = [sum + part, lower.min(least), upper.max(greatest)];
        self.always_top[option] &= is_top;
    }

    fn merge(mut self, other: &Self) -> Self {
        for (option, &range) in other.ranges.iter().enumerate() {
            self.add(option, range, other.always_top[option]);
        }
        self
    }
}
