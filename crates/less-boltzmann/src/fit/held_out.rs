//! Cross-validation against Boltzmann.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Candidates, Fitter};
use crate::{Choices, Error, Estimate, Model, check};

/// How well a model and Boltzmann predict choices that they were not fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// The model's log-likelihood, summed over all choices.
    pub log_likelihood: f64,
    /// Boltzmann's.
    pub boltzmann_log_likelihood: f64,
    /// The first less the second, with a standard error from its spread over choices or persons.
    pub gain: Estimate,
}

impl Fitter {
    /// Cross-validates this fit against a Boltzmann fit with the same prior.
    ///
    /// Persons, or without them single choices, are assigned at random to `folds` folds. Everything
    /// that depends on the choices, [`Bandwidth::Auto`](crate::Bandwidth) included, is estimated
    /// without the fold that it is scored on.
    ///
    /// # Errors
    /// If there are fewer than two folds, or fewer persons or choices than folds. As
    /// [`fit`](Self::fit) if the choices outside some fold cannot be fitted.
    pub fn held_out(&self, choices: &Choices, folds: usize, seed: u64) -> Result<HeldOut, Error> {
        check::at_least("folds", 2, folds)?;
        let split = Folds::new(choices, folds, seed)?;
        let boltzmann = Self { model: Model::Boltzmann, fit_strength: false, ..self.clone() };
        let options = choices.options();
        let ours = Candidates::new(self.model, options)?;
        let theirs = Candidates::new(Model::Boltzmann, options)?;
        let (mut log_likelihood, mut boltzmann_log_likelihood) = (0.0, 0.0);
        // Each independent unit's gain, and how many units share it.
        let mut gains = vec![(0.0, 1.0); choices.persons()];
        for fold in 0..folds {
            let test = split.draws(choices, fold);
            let left = |(position, count): (usize, &f64)| {
                if test[position] > 0.0 {
                    count * (1.0 - test[position] / choices.draws(position))
                } else {
                    *count
                }
            };
            let train: Vec<f64> = choices.counts().iter().enumerate().map(left).collect();
            let ours = self.log_probabilities(choices, &train, &ours)?;
            let theirs = boltzmann.log_probabilities(choices, &train, &theirs)?;
            for position in (0..test.len()).filter(|&position| test[position] > 0.0) {
                let weight = choices.counts()[position] / choices.draws(position);
                let (count, gain) = (weight * test[position], ours[position] - theirs[position]);
                log_likelihood += count * ours[position];
                boltzmann_log_likelihood += count * theirs[position];
                match &split.persons {
                    Some(persons) => gains[persons[position]].0 += count * gain,
                    None => gains.push((weight * gain, test[position])),
                }
            }
        }
        Ok(HeldOut { log_likelihood, boltzmann_log_likelihood, gain: sum_with_error(&gains) })
    }

    fn log_probabilities(
        &self,
        choices: &Choices,
        train: &[f64],
        candidates: &Candidates,
    ) -> Result<Vec<f64>, Error> {
        let solution = self.solve(choices, train, candidates)?;
        let mut penalties = solution.log_crowding.unwrap_or_else(|| vec![0.0; train.len()]);
        penalties.iter_mut().for_each(|penalty| *penalty *= solution.model.strength());
        Ok(choices.log_probabilities(&solution.maximum.parameters, penalties))
    }
}

fn sum_with_error(values: &[(f64, f64)]) -> Estimate {
    let units: f64 = values.iter().map(|(_, times)| times).sum();
    let sum: f64 = values.iter().map(|(value, times)| value * times).sum();
    let squares: f64 =
        values.iter().map(|(value, times)| times * (value - sum / units).powi(2)).sum();
    Estimate::new(sum, (squares * units / (units - 1.0)).sqrt())
}

/// Persons or positions in a random order, whose units go to the folds in turn.
struct Folds<'a> {
    persons: Option<&'a [usize]>,
    order: Vec<usize>,
    folds: usize,
}

impl<'a> Folds<'a> {
    fn new(choices: &'a Choices, folds: usize, seed: u64) -> Result<Self, Error> {
        let persons = choices.person_numbers();
        let mut order: Vec<usize> = if persons.is_some() {
            check::at_least("persons", folds, choices.persons())?;
            (0..choices.persons()).collect()
        } else {
            check::at_least(
                "choices",
                folds,
                usize::try_from(choices.total()).unwrap_or(usize::MAX),
            )?;
            (0..choices.counts().len()).filter(|&position| choices.draws(position) > 0.0).collect()
        };
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        Ok(Self { persons, order, folds })
    }

    /// How many of each position's draws are in this fold.
    fn draws(&self, choices: &Choices, fold: usize) -> Vec<f64> {
        if let Some(persons) = &self.persons {
            let held = |person: usize| f64::from(self.order[person] % self.folds == fold);
            let each = persons.iter().enumerate();
            return each
                .map(|(position, &person)| choices.draws(position) * held(person))
                .collect();
        }
        let in_fold = |assigned: u64| (assigned + fold as u64) / self.folds as u64;
        let (mut held, mut assigned) = (vec![0.0; choices.counts().len()], 0);
        for &position in &self.order {
            let before = in_fold(assigned);
            assigned += choices.draws(position) as u64;
            held[position] = (in_fold(assigned) - before) as f64;
        }
        held
    }
}
