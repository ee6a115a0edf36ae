//! Updating one demonstration at a time.

use super::{Posterior, evidence};
use crate::vector::ScoredRows;
use crate::{Error, Options, check};

/// Feeds a [`Posterior`] single choices among fixed options.
///
/// Crowding is computed once, and a situation's normalising sums are kept until a choice comes from
/// another. So with one shared set, each choice after the first costs nothing per option.
///
/// ```
/// use less_boltzmann::{ChoiceModel, Hypotheses, Model, Options, Posterior};
/// use ndarray::array;
///
/// let paths = Options::shared(array![[0.0], [1.0]])?;
/// let model = ChoiceModel::new(Model::Boltzmann, &paths)?;
/// let mut posterior = Posterior::new(Hypotheses::new(array![[-1.0], [1.0]])?, model, 0.05)?;
///
/// let mut observer = posterior.observer(&paths)?;
/// while observer.posterior().plausible()[0] {
///     observer.observe(1)?;
/// }
/// assert_eq!(posterior.choices(), 4);
/// # Ok::<(), less_boltzmann::Error>(())
/// ```
#[derive(Debug)]
pub struct Observer<'a> {
    posterior: &'a mut Posterior,
    options: &'a Options,
    penalties: Vec<f64>,
    position_of_row: Vec<usize>,
    situation: Option<usize>,
    normalisers: Vec<f64>,
}

impl Posterior {
    /// Prepares to take single choices among these options.
    ///
    /// # Errors
    /// As [`update`](Self::update).
    pub fn observer<'a>(&'a mut self, options: &'a Options) -> Result<Observer<'a>, Error> {
        check::length("features", self.hypotheses().features(), options.features())?;
        Ok(Observer {
            penalties: self.model().penalties(options)?,
            posterior: self,
            options,
            position_of_row: options.by_row((0..options.rows()).collect()),
            situation: None,
            normalisers: Vec::new(),
        })
    }
}

impl Observer<'_> {
    /// Takes in that this row was chosen in its situation.
    ///
    /// # Errors
    /// If there is no such row.
    pub fn observe(&mut self, row: usize) -> Result<(), Error> {
        check::index("row", row, self.options.rows())?;
        let position = self.position_of_row[row];
        let situation = self.options.situation_at(position);
        let span = self.options.span(situation);
        let hypotheses = self.posterior.hypotheses();
        if self.situation.replace(situation) != Some(situation) {
            let mut rows = Vec::new();
            evidence::pack(self.options, &self.penalties, span.clone(), span.start, &mut rows);
            self.normalisers =
                evidence::normalisers(hypotheses, &[ScoredRows { rows: &rows, choices: 1.0 }]);
        }
        let log_probability = |(hypothesis, normaliser): (usize, &f64)| {
            let weights = hypotheses.rows().row(hypothesis);
            self.options.advantage(weights, position, span.start)
                - self.penalties[position]
                - normaliser
        };
        let logs: Vec<f64> = self.normalisers.iter().enumerate().map(log_probability).collect();
        self.posterior.add(logs, 1);
        Ok(())
    }

    /// The belief so far.
    pub fn posterior(&self) -> &Posterior {
        self.posterior
    }
}
