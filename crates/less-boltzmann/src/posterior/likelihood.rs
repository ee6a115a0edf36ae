//! The log-likelihood of many choices under many hypotheses.

use std::ops::Range;

use rayon::prelude::*;

use super::Hypotheses;
use crate::choices::total;
use crate::vector::{LANES, Normaliser, ScoredRows};
use crate::{Choices, Options};

const PARTS: usize = 16;
/// Up to this many, sparse features are quicker written out for the vector kernel.
const MOST_PACKED: usize = 128;

pub(super) fn log_likelihoods(
    hypotheses: &Hypotheses,
    choices: &Choices,
    penalties: &[f64],
) -> Vec<f64> {
    let (options, counts) = (choices.options(), choices.counts());
    let is_wide = options.reward_features().is_sparse() && options.features() > MOST_PACKED;
    if is_wide || choices.has_stages() {
        let each = (0..hypotheses.count()).into_par_iter().map(|at| hypotheses.rows().row(at));
        return each.map(|weights| choices.log_likelihood(weights, penalties.to_vec())).collect();
    }
    let stride = options.features() + 1;
    let part = |situations: Range<usize>| {
        let (mut rows, mut ends) = (Vec::new(), Vec::new());
        // The chosen rows' scores sum to the score of their sum.
        let mut chosen = vec![0.0; stride];
        for span in situations.map(|situation| options.span(situation)) {
            let Some(reference) = span.clone().find(|&position| counts[position] > 0.0) else {
                continue;
            };
            let start = rows.len();
            pack(options, penalties, span.clone(), reference, &mut rows);
            for (row, &count) in rows[start..].chunks(stride).zip(&counts[span.clone()]) {
                chosen.iter_mut().zip(row).for_each(|(sum, value)| *sum += count * value);
            }
            ends.push((start..rows.len(), total(&counts[span])));
        }
        let situations: Vec<ScoredRows> = ends
            .into_iter()
            .map(|(span, choices)| ScoredRows { rows: &rows[span], choices })
            .collect();
        let mut logs = normalisers(hypotheses, &situations);
        for (hypothesis, log) in logs.iter_mut().enumerate() {
            let weights = hypotheses.rows().row(hypothesis);
            let reward: f64 =
                weights.iter().zip(&chosen[1..]).map(|(weight, sum)| weight * sum).sum();
            *log = chosen[0] + reward - *log;
        }
        logs
    };
    let parts: Vec<Vec<f64>> = options.parts(PARTS).into_par_iter().map(part).collect();
    (0..hypotheses.count())
        .map(|hypothesis| parts.iter().map(|part| part[hypothesis]).sum())
        .collect()
}

/// Appends a situation's rows as [`ScoredRows`] has them, with features measured from `reference`.
fn pack(
    options: &Options,
    penalties: &[f64],
    span: Range<usize>,
    reference: usize,
    rows: &mut Vec<f64>,
) {
    let features = options.reward_features();
    rows.reserve(span.len() * (features.width() + 1));
    for position in span {
        rows.push(-penalties[position]);
        let start = rows.len();
        rows.resize(start + features.width(), 0.0);
        features
            .side_by_side(position, reference)
            .for_each(|(k, [x, base])| rows[start + k] = x - base);
    }
}

/// For each hypothesis, the sum over situations of `choices × ln Σ exp(reward - penalty)`.
fn normalisers(hypotheses: &Hypotheses, situations: &[ScoredRows]) -> Vec<f64> {
    let mut totals = vec![0.0; hypotheses.count()];
    totals.par_chunks_mut(LANES).enumerate().with_max_len(8).for_each(|(tile, totals)| {
        let weights = hypotheses.rows().slice(tile * LANES..tile * LANES + totals.len());
        let found = Normaliser::new(weights, hypotheses.features()).total(situations);
        totals.copy_from_slice(&found[..totals.len()]);
    });
    totals
}
