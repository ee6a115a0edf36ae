//! Maximum-likelihood weights.

use less_boltzmann::Estimate;
use less_boltzmann::newton::{
    COLLINEAR, Cholesky, Derivatives, LogLikelihood, Newton, Point, Search, Stopped, TOLERANCE,
    TOLERANCE_A_CHOICE,
};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1};

use crate::likelihood::{self, Scores};
use crate::soft::Solution;
use crate::{Demonstrations, Error, SoftPolicy};

/// Scores this small beside a feature's own size are rounding.
const NO_EFFECT: f64 = 1e-7;

/// Undiscounted values are finite only for some weights. Fits at these gammas lead the way to them.
const APPROACH: [f64; 3] = [0.9, 0.99, 0.999];

/// How to estimate standard errors. All are large-sample approximations, and take the task's
/// transitions as exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StdErrors {
    /// From the curvature of the likelihood: right if the model is.
    #[default]
    Classical,
    /// From the outer products of the scores, as in Rust (1987): also right if the model is.
    OuterProduct,
    /// The sandwich estimate: right for independent choices even if the model is not.
    Robust,
}

/// Fits reward weights by Newton's method, from weights of zero.
///
/// It maximises `Σ count ln P(a | s) - |w|² / (2 prior²)`. That is concave when the demonstrations
/// are whole episodes of a deterministic task at gamma 1. Otherwise it need not be, and the maximum
/// that is found may be a local one. The crate's front page has an example.
#[derive(Clone, Copy, Default)]
pub struct Fitter<'a> {
    prior: Option<f64>,
    std_errors: StdErrors,
    stop: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl<'a> Fitter<'a> {
    /// A fit with no prior, and classical standard errors.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives each weight a normal prior with mean 0 and this standard deviation, in the weight's own
    /// units. A prior is the remedy for a demonstrator who never errs.
    ///
    /// # Errors
    /// If it is not from 1e-100 to 1e100.
    pub fn with_prior(self, deviation: f64) -> Result<Self, Error> {
        if !(1e-100..=1e100).contains(&deviation) {
            return Err(Error::Parameter {
                name: "prior",
                expected: "from 1e-100 to 1e100",
                value: deviation,
            });
        }
        Ok(Self { prior: Some(deviation), ..self })
    }

    /// Chooses the kind of standard errors.
    #[must_use]
    pub fn with_std_errors(self, std_errors: StdErrors) -> Self {
        Self { std_errors, ..self }
    }

    /// Asks `stop` before each pass over the task, and gives up with [`Error::Interrupted`] once it
    /// returns true.
    #[must_use]
    pub fn with_stop(self, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// Fits the weights.
    ///
    /// # Errors
    /// [`Error::NoChoices`]. Without a prior, [`Error::NoEffect`], [`Error::Collinear`] or
    /// [`Error::Separated`] if no single best fit exists. At gamma 1, [`Error::InfiniteValues`] if no
    /// weights are found under which the demonstrator ever stops.
    pub fn fit(&self, seen: &Demonstrations) -> Result<Fit, Error> {
        if seen.null_log_likelihood() == 0.0 {
            return Err(Error::NoChoices);
        }
        let of = seen.demonstrator;
        let precision = self.prior.map_or(0.0, |deviation| deviation.powi(-2));
        let stop = self.stop.unwrap_or(&|| false);
        let maximise = |gamma, (weights, values): &(Array1<f64>, Vec<f64>)| {
            let problem = Problem { seen, gamma, stop, spreads: Array1::default(0) };
            problem.maximise(precision, weights.clone(), values.clone())
        };
        let mut start = (Array1::zeros(of.features.ncols()), vec![0.0; of.spec.states()]);
        let mut found = maximise(of.gamma, &start);
        for gamma in APPROACH {
            if of.gamma < 1.0 || !matches!(found, Err(Error::InfiniteValues)) {
                break;
            }
            let nearer = maximise(gamma, &start)?;
            start = (nearer.parameters, nearer.state.solution.policy.values);
            found = maximise(of.gamma, &start);
        }
        self.finish(found?)
    }

    fn finish(&self, point: Point<State>) -> Result<Fit, Error> {
        let Point { parameters: weights, log_likelihood, derivatives, state, .. } = point;
        let inverse = |matrix| {
            Cholesky::new(matrix, 0.0)
                .map(|factor| factor.inverse())
                .map_err(|features| Error::Collinear { features })
        };
        let covariance = match self.std_errors {
            StdErrors::Classical => inverse(&derivatives.curvature)?,
            StdErrors::OuterProduct => inverse(&state.scores.outer_products)?,
            StdErrors::Robust => {
                let bread = inverse(&derivatives.curvature)?;
                bread.dot(&state.scores.outer_products).dot(&bread)
            }
        };
        Ok(Fit { weights, covariance, log_likelihood, policy: state.solution.policy })
    }
}

/// The likelihood of demonstrations at one gamma.
struct Problem<'a> {
    seen: &'a Demonstrations<'a>,
    gamma: f64,
    stop: &'a dyn Fn() -> bool,
    /// How far a unit of each weight moves a typical log probability, at the start.
    spreads: Array1<f64>,
}

struct State<'a> {
    solution: Solution<'a>,
    scores: Scores,
}

impl<'a> Problem<'a> {
    /// Starts from weights, and a guess at their values.
    fn maximise(
        mut self,
        precision: f64,
        weights: Array1<f64>,
        values: Vec<f64>,
    ) -> Result<Point<State<'a>>, Error> {
        let (choices, precisions) =
            (self.seen.total(), Array1::from_elem(weights.len(), precision));
        let (precisions, tolerance) = (precisions.view(), TOLERANCE + TOLERANCE_A_CHOICE * choices);
        let (value, state) = self.solve(&weights, values)?;
        let start =
            Newton { likelihood: &self, precisions, tolerance }.point((weights, value, state))?;
        if let Some(information) =
            start.derivatives.information.as_ref().filter(|_| precision == 0.0)
        {
            self.spreads = (&information.diag() / choices).sqrt();
            self.check_identified(information)?;
        }
        let newton = Newton { likelihood: &self, precisions, tolerance };
        let Search { point, step, iterations, stopped } = newton.maximise(start, None)?;
        match (stopped, self.still_moving(&point, &step)) {
            (Stopped::Converged(_), _) => Ok(newton.line_search(&point, &step)?.unwrap_or(point)),
            (Stopped::Flat | Stopped::IterationLimit, features) if !features.is_empty() => {
                Err(Error::Separated { features })
            }
            _ => Err(Error::NotConverged { iterations }),
        }
    }

    fn solve(&self, weights: &Array1<f64>, guess: Vec<f64>) -> Result<(f64, State<'a>), Error> {
        let solution =
            self.seen.demonstrator.solve(weights.view(), self.gamma, guess, self.stop)?;
        let value = likelihood::log_likelihood(self.seen, &solution.policy);
        Ok((value, State { solution, scores: Scores::default() }))
    }

    fn check_identified(&self, information: &Array2<f64>) -> Result<(), Error> {
        let features = &self.seen.demonstrator.features;
        let sizes = features.fold_axis(Axis(0), 0.0, |top: &f64, value| top.max(value.abs()));
        let has_no_effect = |&k: &usize| self.spreads[k] <= NO_EFFECT * sizes[k];
        let features: Vec<usize> = (0..sizes.len()).filter(has_no_effect).collect();
        if !features.is_empty() {
            return Err(Error::NoEffect { features });
        }
        Cholesky::new(information, COLLINEAR)
            .map(drop)
            .map_err(|features| Error::Collinear { features })
    }

    /// The weights that a step changes noticeably. With a prior there are no spreads, and none counts.
    fn still_moving(&self, at: &Point<State>, step: &Array1<f64>) -> Vec<usize> {
        let size = |k: usize| at.parameters[k].abs().max(self.spreads[k].recip());
        (0..self.spreads.len()).filter(|&k| step[k].abs() > 1e-3 * size(k)).collect()
    }
}

impl<'a> LogLikelihood for Problem<'a> {
    type State = State<'a>;
    type Error = Error;

    fn value(
        &self,
        weights: &Array1<f64>,
        from: &Point<State<'a>>,
    ) -> Result<Option<(f64, State<'a>)>, Error> {
        let State { solution, scores } = &from.state;
        let guess = scores.value_slopes.dot(&(weights - &from.parameters))
            + aview1(&solution.policy.values);
        match self.solve(weights, guess.to_vec()) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            solved => Ok(solved.ok()),
        }
    }

    fn derivatives(&self, state: &mut State<'a>) -> Result<Derivatives, Error> {
        let (derivatives, scores) =
            likelihood::derivatives(self.seen, &state.solution, self.gamma)?;
        // The factors are large, and have served their purpose.
        (state.scores, state.solution.system) = (scores, None);
        Ok(derivatives)
    }

    fn rounding(&self, at: &Point<State<'a>>) -> f64 {
        let values = at.state.solution.policy.values.iter();
        1e-12 * values.fold(100.0, |top: f64, value| top.max(value.abs())) * self.seen.total()
    }

    /// Near a maximum the steps vanish. If they gain nothing and yet stay long, there is none.
    fn has_maximum(&self, at: &Point<State<'a>>, step: &Array1<f64>) -> bool {
        self.still_moving(at, step).is_empty()
    }
}

/// Fitted weights with their uncertainty, and the policy that they give.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    weights: Array1<f64>,
    covariance: Array2<f64>,
    log_likelihood: f64,
    policy: SoftPolicy,
}

impl Fit {
    /// One weight a feature.
    pub fn weights(&self) -> ArrayView1<'_, f64> {
        self.weights.view()
    }

    /// Each weight with its standard error.
    pub fn estimates(&self) -> Vec<Estimate> {
        let pairs = self.weights.iter().zip(self.covariance.diag());
        pairs.map(|(&weight, variance)| Estimate::new(weight, variance.abs().sqrt())).collect()
    }

    /// The covariance of the weights.
    pub fn covariance(&self) -> ArrayView2<'_, f64> {
        self.covariance.view()
    }

    /// The log probability of the demonstrated actions given their states, without any prior. Copies
    /// of an action share its probability, so this is comparable between the models.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The demonstrator's policy under the fitted weights.
    pub fn policy(&self) -> &SoftPolicy {
        &self.policy
    }
}
