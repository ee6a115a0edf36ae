//! The maximum of the choices' likelihood, or which features are at fault if there is none.

use std::mem::take;

use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use super::likelihood::{Evaluation, Likelihood};
use super::situation;
use crate::Error;
use crate::choices::total;
use crate::newton::{
    COLLINEAR, Cholesky, Derivatives, LogLikelihood, Newton, Point, Search, Stopped, TOLERANCE,
    TOLERANCE_A_CHOICE,
};

/// A sample of about this many situations a parameter finds where to start.
const SAMPLED: usize = 600;

pub(super) struct Maximum {
    pub(super) parameters: Vec<f64>,
    pub(super) log_likelihood: f64,
    /// The log-likelihood plus the log prior, but for a constant.
    pub(super) objective: f64,
    pub(super) information: Cholesky,
    pub(super) iterations: usize,
}

struct Problem<'a> {
    likelihood: &'a Likelihood<'a>,
    choices: f64,
}

/// Maximises the likelihood times independent normal priors, which are flat at precision 0.
pub(super) fn find(
    likelihood: &Likelihood,
    precisions: &[f64],
    start: Vec<f64>,
) -> Result<Maximum, Error> {
    let every = likelihood.choices.options().situations().len() / (SAMPLED * start.len());
    if every >= 4 && start.iter().all(|&parameter| parameter == 0.0) {
        // A failure is explained from the plain start, as the sample may have led astray.
        let near = sample_maximum(likelihood, &start, every);
        if let Some(Ok(maximum)) = near.map(|near| search_from(likelihood, precisions, near)) {
            return Ok(maximum);
        }
    }
    search_from(likelihood, precisions, start)
}

/// Moves `parameters` to about the maximum by steps that use the curvature `near` there, and returns
/// about its objective. `None` if they do not settle soon.
pub(super) fn approach(
    likelihood: &Likelihood,
    precision: f64,
    parameters: &mut Vec<f64>,
    near: &Cholesky,
) -> Option<f64> {
    let mut point = aview1(parameters).to_owned();
    for _ in 0..10 {
        let (value, gradient) = situation::slope(likelihood, &point.to_vec());
        let (objective, gradient) =
            (value - precision * point.dot(&point) / 2.0, gradient - precision * &point);
        let step = near.solve(gradient.view());
        point += &step;
        if step.dot(&gradient) < 1e-3 {
            *parameters = point.to_vec();
            return Some(objective + step.dot(&gradient) / 2.0);
        }
    }
    None
}

/// Roughly, if plain Newton steps find it soon.
fn sample_maximum(likelihood: &Likelihood, start: &[f64], every: usize) -> Option<Vec<f64>> {
    let mut parameters = aview1(start).to_owned();
    for _ in 0..10 {
        let at = likelihood.evaluate_sample(&parameters.to_vec(), every);
        let step = Cholesky::new(&at.information, COLLINEAR).ok()?.solve(at.gradient.view());
        parameters += &step;
        if step.dot(&at.gradient) < start.len() as f64 {
            return Some(parameters.to_vec());
        }
    }
    None
}

fn search_from(
    likelihood: &Likelihood,
    precisions: &[f64],
    start: Vec<f64>,
) -> Result<Maximum, Error> {
    let choices = total(likelihood.counts);
    let problem = Problem { likelihood, choices };
    let has_prior = precisions.iter().all(|&precision| precision > 0.0);
    // The leeway saves a pass over many rows, and is no use where a few have large counts.
    let leeway = TOLERANCE_A_CHOICE * choices.min(likelihood.counts.len() as f64);
    let tolerance = TOLERANCE + if has_prior { 0.0 } else { leeway };
    let newton = Newton { likelihood: &problem, precisions: aview1(precisions), tolerance };
    let at = likelihood.evaluate(&start);
    let start = newton.point((start.into(), at.value, at))?;
    let factor = problem.check_identified(&start.derivatives.curvature)?;
    let spreads = start.derivatives.curvature.diag().sqrt();
    let Search { point, step, iterations, stopped } = newton.maximise(start, Some(factor))?;
    match stopped {
        Stopped::Converged(information) => Ok(Maximum {
            parameters: (point.parameters + step).to_vec(),
            log_likelihood: point.log_likelihood,
            objective: point.objective,
            information,
            iterations,
        }),
        Stopped::Flat if !has_prior => Err(problem.separated(&(step * spreads))),
        _ => Err(Error::NotConverged { iterations }),
    }
}

impl LogLikelihood for Problem<'_> {
    /// One pass gives the derivatives with the value.
    type State = Evaluation;
    type Error = Error;

    fn value(
        &self,
        parameters: &Array1<f64>,
        _: &Point<Evaluation>,
    ) -> Result<Option<(f64, Evaluation)>, Error> {
        let at = self.likelihood.evaluate(&parameters.to_vec());
        Ok(Some((at.value, at)))
    }

    fn derivatives(&self, at: &mut Evaluation) -> Result<Derivatives, Error> {
        let (gradient, curvature) = (take(&mut at.gradient), take(&mut at.information));
        Ok(Derivatives { gradient, curvature, information: None })
    }

    /// Each choice brings the rounding of a sum over all its options.
    fn rounding(&self, at: &Point<Evaluation>) -> f64 {
        1e-10 * (self.choices + at.objective.abs())
    }

    /// A maximum exists exactly when some positive probabilities reproduce the mean features of the
    /// choices. The probabilities after a Newton step, to first order, reproduce them, and they are
    /// positive if the step moves no score by 1 or more against its situation's mean.
    fn has_maximum(&self, _: &Point<Evaluation>, step: &Array1<f64>) -> bool {
        let (of, step) = (self.likelihood, step.to_vec());
        let strength = step.get(of.choices.options().features()).copied().unwrap_or(0.0);
        let length: f64 = step.iter().map(|part| part.abs()).sum();
        if strength == 0.0 && 2.0 * length * of.choices.options().reward_features().largest() < 0.25
        {
            return true;
        }
        (0..of.choices.options().situations().len()).into_par_iter().with_min_len(1024).all(
            |situation| {
                let mut span = of.choices.options().span(situation);
                let Some(reference) = of.reference(span.clone()) else { return true };
                span.all(|position| {
                    let crowding = of.penalty(position) - of.penalty(reference);
                    (of.choices.options().advantage(&step, position, reference)
                        - strength * crowding)
                        .abs()
                        < 0.25
                })
            },
        )
    }
}

impl Problem<'_> {
    /// At the start, a singular information is the fault of the features.
    fn check_identified(&self, information: &Array2<f64>) -> Result<Cholesky, Error> {
        let features = self.likelihood.choices.options().features();
        let constant: Vec<usize> = (0..features).filter(|&k| information[[k, k]] == 0.0).collect();
        if !constant.is_empty() {
            return Err(Error::Constant { features: constant });
        }
        // Crowding that is equal in theory differs by rounding.
        let noise = 1e-18 * self.choices;
        if self.likelihood.free_strength && information[[features, features]] < noise {
            return Err(Error::StrengthUndetermined);
        }
        Cholesky::new(information, COLLINEAR)
            .map_err(|columns| self.blame(columns, |features| Error::Collinear { features }))
    }

    /// Names the features that separate alone if there are any, and otherwise those that the search
    /// was still moving.
    fn separated(&self, moves: &Array1<f64>) -> Error {
        let mut columns: Vec<usize> =
            (0..moves.len()).filter(|&k| self.separates_alone(k)).collect();
        if columns.is_empty() {
            let largest = moves.fold(0.0, |largest: f64, value| largest.max(value.abs()));
            columns.extend((0..moves.len()).filter(|&k| moves[k].abs() >= 1e-3 * largest));
        }
        self.blame(columns, |features| Error::Separated { features })
    }

    fn separates_alone(&self, parameter: usize) -> bool {
        let of = self.likelihood;
        [1.0, -1.0].into_iter().any(|sign| {
            let value = |position| sign * of.regressor(position, parameter);
            of.choices.options().spans().all(|span| {
                let top = span.clone().map(value).fold(f64::NEG_INFINITY, f64::max);
                span.into_iter()
                    .all(|position| of.counts[position] == 0.0 || value(position) == top)
            })
        })
    }

    fn blame(&self, columns: Vec<usize>, error: fn(Vec<usize>) -> Error) -> Error {
        let strength = self.likelihood.choices.options().features();
        if columns.contains(&strength) { Error::StrengthUndetermined } else { error(columns) }
    }
}
