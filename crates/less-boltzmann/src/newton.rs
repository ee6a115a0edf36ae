//! Newton's method for a log-likelihood with normal priors.

use ndarray::{Array1, Array2, ArrayView1};

pub use crate::cholesky::Cholesky;

const MOST_ITERATIONS: usize = 200;
const MOST_HALVINGS: usize = 200;
/// On the Newton decrement: the squared length of a step, measured in standard errors.
pub const TOLERANCE: f64 = 1e-12;
/// What each choice may add to that: standard errors then still have seven digits.
pub const TOLERANCE_A_CHOICE: f64 = 1e-14;
/// Steps within the tolerance after which a maximum that is still not in sight does not exist.
const PATIENCE: usize = 3;
/// The unexplained share of a feature's variance at which it counts as collinear.
pub const COLLINEAR: f64 = 1e-10;
/// The same once the search is under way, when only rounding is a reason to stop.
const SINGULAR: f64 = 1e-13;

/// A log-likelihood to be maximised.
pub trait LogLikelihood {
    /// What its value and its derivatives share.
    type State;
    type Error;

    /// The value at `parameters`, which are a step away `from` a point. `None` if it has none there.
    fn value(
        &self,
        parameters: &Array1<f64>,
        from: &Point<Self::State>,
    ) -> Result<Option<(f64, Self::State)>, Self::Error>;

    /// Is called once, and only for the points that the search moves to.
    fn derivatives(&self, state: &mut Self::State) -> Result<Derivatives, Self::Error>;

    /// How far rounding may move the value near this point.
    fn rounding(&self, at: &Point<Self::State>) -> f64;

    /// Whether a step that gains next to nothing leads to a maximum, and not along a slope that only
    /// flattens. Is not asked if there is a prior.
    fn has_maximum(&self, at: &Point<Self::State>, step: &Array1<f64>) -> bool;
}

pub struct Derivatives {
    pub gradient: Array1<f64>,
    /// Minus the Hessian.
    pub curvature: Array2<f64>,
    /// Fisher's information, to step by where the curvature is not positive. `None` if they are the same.
    pub information: Option<Array2<f64>>,
}

/// A point of the search. The objective and the derivatives include the prior.
pub struct Point<S> {
    pub parameters: Array1<f64>,
    pub log_likelihood: f64,
    pub objective: f64,
    pub derivatives: Derivatives,
    pub state: S,
}

/// Where a search ended, with the last step that it worked out.
pub struct Search<S> {
    pub point: Point<S>,
    pub step: Array1<f64>,
    pub iterations: usize,
    pub stopped: Stopped,
}

pub enum Stopped {
    /// The maximum is one step further, and this is the factor of the curvature.
    Converged(Cholesky),
    /// The curvature vanished, or steps that gain nothing stay long.
    Flat,
    /// No part of the step gains.
    NoAscent,
    IterationLimit,
}

pub struct Newton<'a, L> {
    pub likelihood: &'a L,
    /// Of each parameter's prior, which has mean 0 and is flat at precision 0.
    pub precisions: ArrayView1<'a, f64>,
    pub tolerance: f64,
}

/// Parameters with their log-likelihood, before any derivative is taken.
type Trial<S> = (Array1<f64>, f64, S);

impl<L: LogLikelihood> Newton<'_, L> {
    pub fn point(
        &self,
        (parameters, log_likelihood, mut state): Trial<L::State>,
    ) -> Result<Point<L::State>, L::Error> {
        let mut derivatives = self.likelihood.derivatives(&mut state)?;
        derivatives.gradient -= &(&self.precisions * &parameters);
        for matrix in derivatives.information.iter_mut().chain([&mut derivatives.curvature]) {
            matrix.diag_mut().scaled_add(1.0, &self.precisions);
        }
        let objective = self.objective(&parameters, log_likelihood);
        Ok(Point { parameters, log_likelihood, objective, derivatives, state })
    }

    fn objective(&self, parameters: &Array1<f64>, log_likelihood: f64) -> f64 {
        log_likelihood - 0.5 * (&self.precisions * parameters).dot(parameters)
    }

    /// `known` is the factor of the curvature at that point, if the caller has it.
    pub fn maximise(
        &self,
        mut point: Point<L::State>,
        mut known: Option<Cholesky>,
    ) -> Result<Search<L::State>, L::Error> {
        let has_prior = self.precisions.iter().all(|&precision| precision > 0.0);
        let (mut step, mut iterations, mut small_steps) = (point.parameters.clone(), 0, 0);
        let stopped = loop {
            let Derivatives { gradient, curvature, information } = &point.derivatives;
            let factorise = |matrix| Cholesky::new(matrix, SINGULAR).ok();
            let factor = known
                .take()
                .or_else(|| factorise(curvature))
                .or_else(|| factorise(information.as_ref()?));
            let Some(factor) = factor.filter(|_| small_steps <= PATIENCE) else {
                break Stopped::Flat;
            };
            if iterations == MOST_ITERATIONS {
                break Stopped::IterationLimit;
            }
            iterations += 1;
            step = factor.solve(gradient.view());
            if step.dot(gradient) < self.tolerance {
                if has_prior || self.likelihood.has_maximum(&point, &step) {
                    break Stopped::Converged(factor);
                }
                small_steps += 1;
            }
            match self.line_search(&point, &step)? {
                Some(next) => point = next,
                None => break Stopped::NoAscent,
            }
        };
        Ok(Search { point, step, iterations, stopped })
    }

    /// Takes the whole step if it gains half of what it promises. Otherwise the quadratic model is
    /// far off, so this halves it for as long as that helps, to stay clear of flat regions.
    pub fn line_search(
        &self,
        from: &Point<L::State>,
        step: &Array1<f64>,
    ) -> Result<Option<Point<L::State>>, L::Error> {
        let try_share = |share: f64| {
            let parameters = &from.parameters + step * share;
            Ok(match self.likelihood.value(&parameters, from)? {
                Some((value, state)) => {
                    (self.objective(&parameters, value), Some((parameters, value, state)))
                }
                None => (f64::NEG_INFINITY, None),
            })
        };
        let floor = from.objective - self.likelihood.rounding(from);
        let (mut objective, mut trial) = try_share(1.0)?;
        let mut is_taken = objective - floor >= 0.25 * step.dot(&from.derivatives.gradient);
        for halvings in 1..=MOST_HALVINGS {
            if is_taken {
                break;
            }
            let shorter = try_share(0.5_f64.powi(halvings as i32))?;
            is_taken = objective >= floor && shorter.0 < objective;
            if !is_taken {
                (objective, trial) = shorter;
            }
        }
        trial.filter(|_| is_taken).map(|trial| self.point(trial)).transpose()
    }
}
