//! Maximum-likelihood weights.

mod held_out;
mod likelihood;
mod maximum;
mod predict;
mod ranks;
mod result;
mod sandwich;
mod selection;
mod situation;
mod tournament;

pub use held_out::HeldOut;
pub use result::{Fit, Ratio};
pub use sandwich::StdErrors;
pub use selection::{Reason, Selection};
pub use tournament::Ranking;

use crate::newton::Cholesky;
use crate::{Bandwidth, ChoiceModel, Choices, Error, Model, Options, check, crowding};
use likelihood::Likelihood;
use maximum::Maximum;

/// Fits reward weights by Newton's method.
///
/// It maximises `Σ chosen_i ln P(i) - |w|² / (2 prior²)`, with `P` as in [`ChoiceModel`]. That is
/// concave, and without a prior the result does not depend on the features' units or origins.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`prior`](Self::with_prior) | none | positive |
/// | [`std_errors`](Self::with_std_errors) | [`StdErrors::Classical`] | |
/// | [`fit_strength`](Self::with_fitted_strength) | no | LESS only |
///
/// The crate's front page has an example.
#[derive(Debug, Clone, PartialEq)]
pub struct Fitter {
    model: Model,
    prior: Option<f64>,
    std_errors: StdErrors,
    fit_strength: bool,
}

impl Fitter {
    /// A maximum-likelihood fit of this model.
    pub fn new(model: Model) -> Self {
        Self { model, prior: None, std_errors: StdErrors::Classical, fit_strength: false }
    }

    /// Gives each weight a normal prior with mean 0 and this standard deviation, in the weight's
    /// own units. A fitted strength gets the same with mean 1. A prior is the remedy for separation.
    ///
    /// # Errors
    /// If it is not positive and finite.
    pub fn with_prior(self, deviation: f64) -> Result<Self, Error> {
        Ok(Self { prior: Some(check::positive("prior", deviation)?), ..self })
    }

    /// Chooses the kind of standard errors.
    #[must_use]
    pub fn with_std_errors(self, std_errors: StdErrors) -> Self {
        Self { std_errors, ..self }
    }

    /// Estimates the strength of LESS like a weight, where it is otherwise 1.
    ///
    /// [`Bandwidth::Auto`] is still chosen at strength 1. If the choices do not determine the
    /// strength there, as at 0 without duplicates, the fit uses [`Bandwidth::Kde`].
    #[must_use]
    pub fn with_fitted_strength(self, fit_strength: bool) -> Self {
        Self { fit_strength, ..self }
    }

    /// Fits the weights.
    ///
    /// # Errors
    /// Without a prior, [`Error::Constant`], [`Error::Collinear`], [`Error::Separated`] or
    /// [`Error::StrengthUndetermined`] if no single best fit exists. [`Error::TooFew`] for errors by
    /// person with fewer than two persons, and [`Error::Parameter`] for a bad bandwidth.
    pub fn fit(&self, choices: &Choices) -> Result<Fit, Error> {
        let candidates = Candidates::new(self.model, choices.options())?;
        let solution = self.solve(choices, choices.counts(), &candidates)?;
        self.finish(choices, solution)
    }

    /// Adds the standard errors.
    fn finish(&self, choices: &Choices, solution: Solution) -> Result<Fit, Error> {
        let persons = (self.std_errors == StdErrors::ByPerson).then(|| choices.persons());
        let likelihood = solution.likelihood(choices, choices.counts(), self.fit_strength);
        let covariance = sandwich::covariance(self.std_errors, &likelihood, &solution.maximum)?;
        Fit::new(solution.model, solution.maximum, &covariance, self.fit_strength, persons)
    }

    /// Fits to these counts, which may be a part of the choices.
    fn solve(
        &self,
        choices: &Choices,
        counts: &[f64],
        candidates: &Candidates,
    ) -> Result<Solution, Error> {
        let best = candidates.best(choices, counts, self.precision())?;
        if !self.fit_strength {
            return Ok(best);
        }
        match self.free_strength(choices, counts, best) {
            Err(Error::StrengthUndetermined) if self.model == Model::Less(Bandwidth::Auto) => {
                let kde = Self { model: Model::Less(Bandwidth::Kde), ..self.clone() };
                kde.solve(choices, counts, &Candidates::new(kde.model, choices.options())?)
            }
            result => result,
        }
    }

    fn free_strength(
        &self,
        choices: &Choices,
        counts: &[f64],
        fixed: Solution,
    ) -> Result<Solution, Error> {
        if fixed.log_crowding.is_none() {
            return Err(Error::StrengthUndetermined);
        }
        let start = [&fixed.maximum.parameters[..], &[0.0]].concat();
        let precisions = vec![self.precision(); start.len()];
        let maximum = maximum::find(&fixed.likelihood(choices, counts, true), &precisions, start)?;
        let strength = 1.0 + maximum.parameters[choices.options().features()];
        Ok(Solution { model: fixed.model.with_strength(strength), maximum, ..fixed })
    }

    fn precision(&self) -> f64 {
        self.prior.map_or(0.0, |deviation| deviation.powi(-2))
    }
}

impl Solution {
    fn likelihood<'a>(
        &'a self,
        choices: &'a Choices,
        counts: &'a [f64],
        free_strength: bool,
    ) -> Likelihood<'a> {
        Likelihood { choices, counts, log_crowding: self.log_crowding.as_deref(), free_strength }
    }
}

/// The mode and the precision of the weights' posterior under Boltzmann, from standard normal priors.
pub(crate) fn laplace(choices: &Choices) -> Result<(Vec<f64>, Cholesky), Error> {
    let (options, counts) = (choices.options(), choices.counts());
    let likelihood = Likelihood { choices, counts, log_crowding: None, free_strength: false };
    let size = options.features();
    let maximum = maximum::find(&likelihood, &vec![1.0; size], vec![0.0; size])?;
    Ok((maximum.parameters, maximum.information))
}

/// The highest log-likelihood that any weights reach or approach, and that even when the features
/// are collinear or separate the choices: a very faint prior keeps the maximum finite.
pub(crate) fn highest_log_likelihood(choices: &Choices, penalties: &[f64]) -> Result<f64, Error> {
    let (options, counts) = (choices.options(), choices.counts());
    let likelihood =
        Likelihood { choices, counts, log_crowding: Some(penalties), free_strength: false };
    let start = vec![0.0; options.features()];
    let information = likelihood.evaluate(&start).information;
    let faint = |&spread: &f64| if spread > 0.0 { 1e-8 * spread } else { 1.0 };
    let precisions: Vec<f64> = information.diag().iter().map(faint).collect();
    Ok(maximum::find(&likelihood, &precisions, start)?.log_likelihood)
}

const WIDEST: f64 = 4.0;
/// Down to 1/16, by factors of √2.
const RUNGS: usize = 13;
/// A wider kernel must win by more than rounding.
const LEAST_GAIN: f64 = 1e-6;
/// A rung whose rough objective is this close to the best is fitted in full.
const CLOSE: f64 = 0.01;

/// A model with the weights that suit it best.
struct Solution {
    model: ChoiceModel,
    log_crowding: Option<Vec<f64>>,
    maximum: Maximum,
}

/// The models that a fit chooses among, with their crowding, which does not depend on the choices.
struct Candidates {
    first: ChoiceModel,
    first_log_crowding: Option<Vec<f64>>,
    /// The scales and the crowding of the wider kernels, if the bandwidth is left to the fit.
    ladder: Option<(Vec<f64>, Vec<f64>)>,
    /// The weights that the search begins with.
    start: Vec<f64>,
}

impl Candidates {
    fn new(model: Model, options: &Options) -> Result<Self, Error> {
        let (first, ladder) = if model == Model::Less(Bandwidth::Auto) {
            let scales = crowding::scales(options);
            // Two options crowd each other equally, so among pairs no bandwidth changes anything.
            let matters = options.spans().any(|span| span.len() > 2);
            let ladder = matters
                .then(|| (scales.clone(), crowding::ladder(options, &scales, WIDEST, RUNGS)));
            (ChoiceModel::less(0.0, scales)?, ladder)
        } else {
            (ChoiceModel::new(model, options)?, None)
        };
        let first_log_crowding =
            first.bandwidth().map(|_| first.log_crowding(options)).transpose()?;
        Ok(Self { first, first_log_crowding, ladder, start: vec![0.0; options.features()] })
    }

    /// Fits each at strength 1, from narrow to wide, each starting where the last one ended.
    fn best(&self, choices: &Choices, counts: &[f64], precision: f64) -> Result<Solution, Error> {
        let options = choices.options();
        let precisions = vec![precision; options.features()];
        let fit = |model, crowding: Option<Vec<f64>>, start| {
            let log_crowding = crowding.as_deref();
            let likelihood = Likelihood { choices, counts, log_crowding, free_strength: false };
            let maximum = maximum::find(&likelihood, &precisions, start)?;
            Ok::<_, Error>(Solution { model, log_crowding: crowding, maximum })
        };
        let mut best =
            fit(self.first.clone(), self.first_log_crowding.clone(), self.start.clone())?;
        let Some((scales, ladder)) = &self.ladder else { return Ok(best) };
        let mut start = best.maximum.parameters.clone();
        let crowding =
            |rung: usize| -> Vec<f64> { ladder[rung..].iter().step_by(RUNGS).copied().collect() };
        // With many features a curvature is costly, so rungs are first tried with the one at hand.
        let mut tried = vec![None; RUNGS];
        for rung in (0..RUNGS).rev().filter(|_| options.reward_features().is_sparse()) {
            let crowding = crowding(rung);
            let log_crowding = Some(&crowding[..]);
            let likelihood = Likelihood { choices, counts, log_crowding, free_strength: false };
            tried[rung] =
                maximum::approach(&likelihood, precision, &mut start, &best.maximum.information);
        }
        let top = tried.iter().flatten().copied().fold(best.maximum.objective, f64::max);
        start.clone_from(&best.maximum.parameters);
        for rung in (0..RUNGS).rev().filter(|&rung| tried[rung].is_none_or(|it| it > top - CLOSE)) {
            let model = ChoiceModel::less(WIDEST * (-0.5 * rung as f64).exp2(), scales.clone())?;
            let next = fit(model, Some(crowding(rung)), start)?;
            start = next.maximum.parameters.clone();
            if next.maximum.objective > best.maximum.objective + LEAST_GAIN {
                best = next;
            }
        }
        Ok(best)
    }
}
