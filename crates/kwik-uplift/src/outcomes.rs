//! The outcome model: boosted trees for what all arms share, and for each arm's own part.
//!
//! No bound needs it to be right. A good one only narrows them.

use std::ops::Range;

use forust_ml::metric::Metric;
use forust_ml::objective::ObjectiveType;
use forust_ml::{GradientBooster, Matrix};

use crate::trial::{Error, Trial};

/// Trees are fitted to at least and at most this many rows, and to at most this many cells.
const ROWS_FITTED: Range<usize> = 200..100_000;
const CELLS_FITTED: usize = 4_000_000;
/// With more arms than this, they differ only by constants.
const MOST_OWN_MODELS: usize = 8;
/// An arm's mean is shrunk as if it had this many more rows like all others.
const PRIOR_ROWS: f64 = 20.0;

/// Asked between long steps, and true once the work is not wanted.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// A prediction for each row and arm, each from a model that was fitted to other persons.
pub(crate) struct Outcomes<'a> {
    trial: &'a Trial,
    stop: Stop<'a>,
    shared: Vec<f64>,
    /// Each model's constants for the arms, and which model each row has.
    offsets: Vec<Vec<f64>>,
    models: Vec<u8>,
    /// For each arm and row, or empty.
    own: Vec<Vec<f64>>,
}

impl<'a> Outcomes<'a> {
    /// Predicts 0 everywhere.
    pub(crate) fn new(trial: &'a Trial, stop: Stop<'a>) -> Self {
        let (rows, offered) = (trial.rows.actions.len(), trial.rows.offered);
        let own = vec![vec![0.0; rows]; if offered <= MOST_OWN_MODELS { offered } else { 0 }];
        let offsets = vec![vec![0.0; trial.rows.arms]];
        Self { trial, stop, shared: vec![0.0; rows], offsets, models: vec![0; rows], own }
    }

    /// Each half of the persons before `end` is predicted from the other. That serves estimates and
    /// choices, but no bet: the halves' scores depend on each other.
    pub(crate) fn cross_fit(&mut self, end: usize) -> Result<(), Error> {
        self.predict(0..end / 2, end / 2..end)?;
        self.predict(end / 2..end, 0..end / 2)
    }

    /// Each person from `first` on is predicted from earlier persons alone, as a bet needs.
    pub(crate) fn fit_forward(&mut self, mut first: usize) -> Result<(), Error> {
        let all = self.trial.persons();
        for end in [all / 4, all / 2, all] {
            if end > first {
                self.predict(0..first, first..end)?;
                first = end;
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn at(&self, row: usize, arm: usize) -> f64 {
        let own = self.own.get(arm).map_or(0.0, |own| own[row]);
        (self.shared[row] + self.offsets[self.models[row] as usize][arm] + own).clamp(0.0, 1.0)
    }

    fn predict(&mut self, from: Range<usize>, to: Range<usize>) -> Result<(), Error> {
        let (rows, targets) = (&self.trial.rows, self.trial.rows_of(to));
        let most = ROWS_FITTED.end.min(CELLS_FITTED / rows.features.len().max(1));
        let seen = self.trial.rows_of(from);
        let seen = &seen[..seen.len().min(most)];
        let mut residuals: Vec<_> = seen.iter().map(|&row| rows.outcomes[row as usize]).collect();
        let shared = self.fit(seen, &residuals)?;
        for (residual, fitted) in residuals.iter_mut().zip(self.apply(&shared, seen)) {
            *residual -= fitted;
        }
        for (&row, fitted) in targets.iter().zip(self.apply(&shared, targets)) {
            self.shared[row as usize] = fitted;
            self.models[row as usize] = self.offsets.len() as u8;
        }
        let mut by_arm = vec![(Vec::new(), Vec::new()); rows.arms];
        for (&row, residual) in seen.iter().zip(residuals) {
            let (own, residuals) = &mut by_arm[rows.actions[row as usize] as usize];
            own.push(row);
            residuals.push(residual);
        }
        let offset = |own: &[f64]| own.iter().sum::<f64>() / (own.len() as f64 + PRIOR_ROWS);
        self.offsets.push(by_arm.iter().map(|(_, residuals)| offset(residuals)).collect());
        for (arm, (own, residuals)) in by_arm.iter().enumerate().take(self.own.len()) {
            let model = Model { mean: 0.0, ..self.fit(own, residuals)? };
            for (&row, fitted) in targets.iter().zip(self.apply(&model, targets)) {
                self.own[arm][row as usize] = fitted;
            }
        }
        Ok(())
    }

    fn fit(&self, rows: &[u32], targets: &[f64]) -> Result<Model, Error> {
        (!(self.stop)()).then_some(()).ok_or(Error::Stopped)?;
        let (count, width) = (rows.len().max(1) as f64, self.trial.rows.features.len());
        let mean = targets.iter().sum::<f64>() / count;
        let scale = (targets.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count).sqrt();
        if rows.len() < ROWS_FITTED.start || width == 0 || scale < 1e-100 {
            return Ok(Model { mean, scale, trees: None });
        }
        // The last fifth of the rows says when to stop adding trees.
        let kept = rows.len() * 4 / 5;
        let scaled: Vec<_> = targets.iter().map(|it| (it - mean) / scale).collect();
        let (ones, [fitted, held]) =
            (vec![1.0; rows.len()], [&rows[..kept], &rows[kept..]].map(|it| self.cells(it)));
        let held = (Matrix::new(&held, rows.len() - kept, width), &scaled[kept..], &ones[kept..]);
        let mut trees = GradientBooster::default()
            .set_objective_type(ObjectiveType::SquaredLoss)
            // The default metric takes logarithms, which negative targets lack.
            .set_evaluation_metric(Some(Metric::RootMeanSquaredError))
            .set_iterations(50)
            .set_early_stopping_rounds(Some(3))
            .set_learning_rate(0.2)
            .set_max_depth(4)
            .set_min_leaf_weight((kept as f32 / 100.0).max(20.0))
            .set_nbins(64)
            .set_parallel(false);
        let fitted = Matrix::new(&fitted, kept, width);
        let outcome = trees.fit(&fitted, &scaled[..kept], &ones[..kept], Some(vec![held]));
        outcome.map_err(|error| Error::Model(error.to_string()))?;
        Ok(Model { mean, scale, trees: Some(trees) })
    }

    fn apply(&self, model: &Model, rows: &[u32]) -> Vec<f64> {
        let Some(trees) = &model.trees else { return vec![model.mean; rows.len()] };
        let width = self.trial.rows.features.len();
        let of_some =
            |rows: &[u32]| trees.predict(&Matrix::new(&self.cells(rows), rows.len(), width), false);
        rows.chunks(2048).flat_map(of_some).map(|it| model.mean + model.scale * it).collect()
    }

    /// The features of `rows`, column by column.
    fn cells(&self, rows: &[u32]) -> Vec<f64> {
        let features = self.trial.rows.features.iter();
        features.flat_map(|it| rows.iter().map(|&row| it.at(row as usize))).collect()
    }
}

struct Model {
    mean: f64,
    scale: f64,
    trees: Option<GradientBooster>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::{Feature, Policy, Rows};

    impl<'a> Outcomes<'a> {
        pub(crate) fn constant(trial: &'a Trial, guesses: Vec<f64>) -> Self {
            Self { offsets: vec![guesses], ..Self::new(trial, &|| false) }
        }
    }

    /// A cross-fitted model fails this, and so does one that parts a person's rows.
    #[test]
    fn a_bet_s_model_has_seen_neither_its_person_nor_any_later_one() {
        let mut trial = Trial::new(Rows {
            features: vec![Feature::Numbers((0..3000).map(|row| f64::from(row % 7)).collect())],
            actions: (0..3000).map(|row| row % 2).collect(),
            outcomes: (0..3000).map(|row| f64::from(row % 7 * (row % 3)) / 12.0).collect(),
            persons: (0..3000).map(|row| row % 1000).collect(),
            logging: Policy::Uniform,
            offered: 2,
            arms: 2,
        })
        .unwrap();
        let guesses = |trial: &Trial| {
            let mut outcomes = Outcomes::new(trial, &|| false);
            outcomes.fit_forward(trial.pilot()).unwrap();
            trial.means(0..1000, |row| outcomes.at(row, 0) + outcomes.at(row, 1))
        };
        for person in [700, 499, 250, 100] {
            let before = guesses(&trial);
            for row in trial.rows_of(person..1000).to_vec() {
                trial.rows.outcomes[row as usize] = 1.0 - trial.rows.outcomes[row as usize];
            }
            let after = guesses(&trial);
            assert_eq!(before[..=person], after[..=person]);
            assert_eq!(before == after, person >= 500);
            let own = trial.rows_of(person..person + 1);
            assert!(own.len() == 3 && own.iter().all(|row| row % 1000 == own[0] % 1000));
        }
    }
}
