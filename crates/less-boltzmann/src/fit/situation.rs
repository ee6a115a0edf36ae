//! The likelihood a situation at a time, for sparse features and for rankings.
//!
//! The work follows the values that the rows list. In a ranking each stage is a choice among its
//! own rows and all later ones, so its sums are those of the next stage plus its own: one walk from
//! the last row to the first serves every stage.

use std::ops::Range;

use ndarray::Array1;

use super::likelihood::{Likelihood, Sums};

const ABSENT: usize = usize::MAX;

/// The situation last loaded. Its rows are counted from 0.
#[derive(Default)]
pub(super) struct Situation {
    /// The parameters in which its rows differ. A *slot* is a place among them.
    columns: Vec<usize>,
    /// The slot of each parameter.
    slots: Vec<usize>,
    /// Each row's regressors less those of a chosen row, by slot.
    entries: Vec<(usize, f64)>,
    starts: Vec<usize>,
    /// Each row's probability at its own stage.
    shares: Vec<f64>,
    /// From the last to the first.
    stages: Vec<Stage>,
}

struct Stage {
    rows: Range<usize>,
    choices: f64,
    /// The probability of all later rows.
    rest: f64,
    /// The choices of this stage and of each earlier one, times the squared probability there of
    /// the rows that are left here.
    squared_reach: f64,
}

impl Situation {
    /// Returns its log-likelihood, unless nothing was chosen.
    fn load(&mut self, of: &Likelihood, parameters: &[f64], span: Range<usize>) -> Option<f64> {
        let reference = of.reference(span.clone())?;
        self.slots.resize(parameters.len(), ABSENT);
        self.columns.drain(..).for_each(|column| self.slots[column] = ABSENT);
        self.entries.clear();
        self.shares.clear();
        self.stages.clear();
        self.starts.clear();
        self.starts.push(0);
        let features = of.choices.options().reward_features();
        for position in span.clone() {
            let mut score = -of.penalty(position);
            let mut add = |column: usize, gap: f64| {
                if gap == 0.0 {
                    return;
                }
                if self.slots[column] == ABSENT {
                    self.slots[column] = self.columns.len();
                    self.columns.push(column);
                }
                self.entries.push((self.slots[column], gap));
                score += gap * parameters[column];
            };
            if position != reference {
                features.side_by_side(position, reference).for_each(|(k, [a, b])| add(k, a - b));
            }
            if of.free_strength {
                add(features.width(), of.penalty(reference) - of.penalty(position));
            }
            self.shares.push(score);
            self.starts.push(self.entries.len());
        }
        let (mut value, mut log_later) = (0.0, f64::NEG_INFINITY);
        for stage in of.choices.stages(span.clone()) {
            let rows = stage.start - span.start..stage.end - span.start;
            let shares = &mut self.shares[rows.clone()];
            let top = shares.iter().copied().fold(log_later, f64::max);
            let (mut choices, later) = (0.0, (log_later - top).exp());
            for (share, count) in shares.iter_mut().zip(&of.counts[stage]) {
                (value, choices) = (value + count * (*share - top), choices + count);
                *share = (*share - top).exp();
            }
            let total = later + shares.iter().sum::<f64>();
            shares.iter_mut().for_each(|share| *share /= total);
            let log_total = total.ln();
            (value, log_later) = (value - choices * log_total, top + log_total);
            self.stages.push(Stage { rows, choices, rest: later / total, squared_reach: 0.0 });
        }
        Some(value)
    }

    fn row(&self, row: usize) -> &[(usize, f64)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// Visits each stage with the part of its mean regressors that its own rows make up, and that
    /// mean, both by slot.
    fn for_each_mean(&self, buffer: &mut Vec<f64>, mut visit: impl FnMut(&Stage, &[f64], &[f64])) {
        buffer.clear();
        buffer.resize(2 * self.columns.len(), 0.0);
        let (own, mean) = buffer.split_at_mut(self.columns.len());
        for stage in &self.stages {
            for row in stage.rows.clone() {
                self.row(row).iter().for_each(|&(slot, gap)| own[slot] += self.shares[row] * gap);
            }
            mean.iter_mut().zip(&*own).for_each(|(mean, own)| *mean = stage.rest * *mean + own);
            visit(stage, own, mean);
            own.fill(0.0);
        }
    }
}

/// The sums over these situations. The information is each stage's covariance of the regressors,
/// taken as their mean products less the product of their means.
pub(super) fn sums(
    of: &Likelihood,
    parameters: &[f64],
    situations: impl Iterator<Item = usize>,
) -> Sums {
    let mut sums = Sums::new(parameters.len());
    let (gradient, matrix) =
        (sums.gradient.as_flattened_mut(), sums.information.as_flattened_mut());
    let width = gradient.len();
    let (mut one, mut buffer) = (Situation::default(), Vec::new());
    for span in situations.map(|situation| of.choices.options().span(situation)) {
        let Some(value) = one.load(of, parameters, span.clone()) else { continue };
        sums.value += value;
        let (mut reach, mut squared_reach) = (0.0, 0.0);
        for index in (0..one.stages.len()).rev() {
            let Stage { ref rows, choices, rest, .. } = one.stages[index];
            (reach, squared_reach) = (reach + choices, squared_reach + choices);
            for row in rows.clone() {
                let (entries, expected) = (one.row(row), reach * one.shares[row]);
                for (at, &(slot, gap)) in entries.iter().enumerate() {
                    let column = one.columns[slot];
                    gradient[column] += (of.counts[span.start + row] - expected) * gap;
                    for &(other, other_gap) in &entries[..=at] {
                        matrix[column * width + one.columns[other]] += expected * gap * other_gap;
                    }
                }
            }
            one.stages[index].squared_reach = squared_reach;
            (reach, squared_reach) = (reach * rest, squared_reach * rest * rest);
        }
        one.for_each_mean(&mut buffer, |stage, own, mean| {
            for (slot, &part) in own.iter().enumerate().filter(|(_, part)| **part != 0.0) {
                let (a, scale) = (one.columns[slot], stage.squared_reach * part);
                // With no later rows the mean is the stage's own, and half the products are enough.
                let (others, twice) =
                    if stage.rest == 0.0 { (slot, 2.0) } else { (own.len(), 1.0) };
                for ((&b, own), mean) in one.columns[..others].iter().zip(own).zip(mean) {
                    matrix[a.max(b) * width + a.min(b)] -= twice * scale * (mean - own / 2.0);
                }
                matrix[a * width + a] -= twice * scale * (mean[slot] - part / 2.0);
            }
        });
    }
    sums
}

/// The log-likelihood and its gradient alone, which is far less work.
pub(super) fn slope(of: &Likelihood, parameters: &[f64]) -> (f64, Array1<f64>) {
    let mut gradient = Array1::zeros(parameters.len());
    let value = for_each_score(of, parameters, |position, score| {
        score.iter().for_each(|&(k, part)| gradient[k] += of.counts[position] * part);
    });
    (value, gradient)
}

/// Visits each chosen position with the gradient of its log probability, as columns and values.
/// Returns the log-likelihood.
pub(super) fn for_each_score(
    of: &Likelihood,
    parameters: &[f64],
    mut visit: impl FnMut(usize, &[(usize, f64)]),
) -> f64 {
    let (mut one, mut buffer, mut score) = (Situation::default(), Vec::new(), Vec::new());
    let mut total = 0.0;
    for span in of.choices.options().spans() {
        let Some(value) = one.load(of, parameters, span.clone()) else { continue };
        total += value;
        one.for_each_mean(&mut buffer, |stage, _, mean| {
            for row in stage.rows.clone().filter(|row| of.counts[span.start + row] > 0.0) {
                score.clear();
                score.extend(one.columns.iter().zip(mean).map(|(&column, mean)| (column, -mean)));
                one.row(row).iter().for_each(|&(slot, gap)| score[slot].1 += gap);
                visit(span.start + row, &score);
            }
        });
    }
    total
}
