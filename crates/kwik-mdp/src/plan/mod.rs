//! Planning in a known table.

mod control;
mod discounted;
mod horizon;
mod paths;
mod solution;

pub use control::Method;
pub use solution::{Solution, Stopped};

use crate::{Criterion, Discount, Error, Mdp, Objective, Policy};
use control::{Control, NEGLIGIBLE, PARALLEL_STATES};
use horizon::Horizon;

/// The optimal values and policy, to within 1e-6. [`Planner`] has the settings.
///
/// # Errors
/// As [`Planner::solve`].
pub fn solve(mdp: &Mdp, gamma: Discount) -> Result<Solution, Error> {
    Planner::new(gamma).solve(mdp)
}

/// The values of always taking action `policy[state]`, to within 1e-6. [`Planner`] has the settings.
///
/// # Errors
/// As [`Planner::evaluate`].
pub fn evaluate(mdp: &Mdp, policy: &[usize], gamma: Discount) -> Result<Solution, Error> {
    Planner::new(gamma).evaluate(mdp, &Policy::deterministic(policy))
}

/// Finds the values of an [`Objective`], with an error bound that includes rounding.
///
/// | setting | default | range |
/// |---|---|---|
/// | [tolerance](Self::with_tolerance) | 1e-6 | above 0 |
/// | [relative](Self::with_relative_tolerance) | no | |
/// | [iteration limit](Self::with_iteration_limit) | 100,000 | at least one is run |
///
/// Large tables use rayon's current thread pool. The result is the same, bit for bit, at any
/// number of threads.
///
/// ```
/// use kwik_mdp::{Discount, Planner, Stopped, tasks};
///
/// let planner = Planner::new(Discount::new(0.99)?).with_tolerance(1e-9)?;
/// let solution = planner.solve(&tasks::grid(20)?)?;
/// assert_eq!(solution.stopped(), Stopped::Converged);
/// assert!(solution.error_bound() <= 1e-9);
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    objective: Objective,
    tolerance: f64,
    is_relative: bool,
    worst_start: bool,
    first_method: Method,
    iteration_limit: u64,
    must_end: bool,
    step_values: bool,
    progress: &'a (dyn Fn(f64) + Sync),
    stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Planner<'a> {
    /// A planner with the default settings. A [`Discount`] stands for the greatest discounted sum.
    ///
    /// ```
    /// use kwik_mdp::{Objective, Planner, tasks};
    ///
    /// let solution = Planner::new(Objective::AVERAGE).solve(&tasks::riverswim())?;
    /// assert!((solution.value() - 668.8073394).abs() < 1e-6);
    /// # Ok::<(), kwik_mdp::Error>(())
    /// ```
    pub fn new(objective: impl Into<Objective>) -> Self {
        Self {
            objective: objective.into(),
            tolerance: 1e-6,
            is_relative: false,
            worst_start: false,
            first_method: Method::Sweeps,
            iteration_limit: 100_000,
            must_end: false,
            step_values: false,
            progress: &|_| (),
            stop: &|| false,
        }
    }

    /// Sets the error bound at which to stop.
    ///
    /// # Errors
    /// [`Error::Tolerance`] unless it is finite and above 0.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        if tolerance > 0.0 && tolerance.is_finite() {
            Ok(Self { tolerance, ..self })
        } else {
            Err(Error::Tolerance(tolerance))
        }
    }

    /// Sets whether the tolerance is a share of the value at the start. It then holds for that value
    /// alone, and [`Solution::error_bound`] says how good the others are.
    #[must_use]
    pub fn with_relative_tolerance(self, is_relative: bool) -> Self {
        Self { is_relative, ..self }
    }

    /// Sets whether [`Solution::value`] is that of the worst start, in place of their mean. The worst
    /// has the least reward or the greatest cost. With a [required end](Self::with_required_end) it
    /// has the greatest total either way, as never ending counts as plus infinity.
    #[must_use]
    pub fn with_worst_start(self, worst_start: bool) -> Self {
        Self { worst_start, ..self }
    }

    /// Sets the number of iterations after which to stop, however large the error bound is.
    #[must_use]
    pub fn with_iteration_limit(self, iteration_limit: u64) -> Self {
        Self { iteration_limit, ..self }
    }

    /// Sets whether, for [`Objective::TOTAL`], an episode that never ends counts as plus infinity
    /// whatever its rewards. That is how model checkers define the expected reward until a goal.
    #[must_use]
    pub fn with_required_end(self, must_end: bool) -> Self {
        Self { must_end, ..self }
    }

    /// Sets whether, with a horizon, [`Solution::values_at`] is to have every step's values.
    #[must_use]
    pub fn with_step_values(self, step_values: bool) -> Self {
        Self { step_values, ..self }
    }

    /// Passes over the earlier methods, so that a test can reach a later one on a small table.
    #[doc(hidden)]
    #[must_use]
    pub fn with_first_method(self, first_method: Method) -> Self {
        Self { first_method, ..self }
    }

    /// Gives `progress` the error bound after each iteration.
    #[must_use]
    pub fn with_progress(self, progress: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Gives up with [`Error::Interrupted`] soon after `stop` returns true.
    #[must_use]
    pub fn with_stop(self, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { stop, ..self }
    }

    /// The optimal values, and a policy whose own values are as near to them.
    ///
    /// # Errors
    /// [`Error::InfiniteValue`] or [`Error::UndefinedValue`] if the total from the start is,
    /// [`Error::TooManySteps`], or [`Error::Overflow`] if values could pass the range of `f64`.
    pub fn solve(&self, mdp: &Mdp) -> Result<Solution, Error> {
        self.run(mdp, None)
    }

    /// The values of `policy`. What it says of a state without actions is ignored.
    ///
    /// # Errors
    /// [`Error::PolicyLength`], [`Error::NoSuchAction`], [`Error::Barred`], [`Error::PolicyGap`],
    /// [`Error::StepsWithoutHorizon`], or as [`solve`](Self::solve).
    pub fn evaluate(&self, mdp: &Mdp, policy: &Policy) -> Result<Solution, Error> {
        policy.check(mdp)?;
        if policy.changes() && self.objective.steps().is_none() {
            return Err(Error::StepsWithoutHorizon);
        }
        let solution = self.run(mdp, Some(policy))?;
        Ok(Solution {
            policy: likeliest(mdp, policy),
            whole_policy: Some(policy.clone()),
            ..solution
        })
    }

    fn run(&self, mdp: &Mdp, fixed: Option<&Policy>) -> Result<Solution, Error> {
        let (reward, gamma) = (mdp.largest_reward(), self.objective.gamma());
        let control = &mut Control::new(self, Error::Overflow { reward, gamma });
        let room = if gamma < 1.0 { (1.0 - gamma).powi(3) } else { 1e-50 };
        if reward > 1e300 * room {
            return Err(control.overflow.clone());
        }
        if !self.is_relative {
            return self.run_once(mdp, fixed, control);
        }
        // Most methods work to an amount, so that starts from a guess at the value's size.
        control.tolerance = self.tolerance * reward + NEGLIGIBLE;
        if mdp.has_rewards_of_one_sign() {
            control.relative = self.tolerance;
        }
        let mut best = self.run_once(mdp, fixed, control)?;
        let allowed = |it: &Solution| {
            self.tolerance * (it.value.abs() - it.start_error_bound).max(0.0) + NEGLIGIBLE
        };
        let is_enough = |it: &Solution| it.start_error_bound <= allowed(it);
        while !is_enough(&best) && !control.is_spent() && self.objective.steps().is_none() {
            let error = best.start_error_bound;
            control.tolerance = (allowed(&best) / 2.0).max(1e-10 * error.min(control.tolerance));
            let next = self.run_once(mdp, fixed, control)?;
            best = if next.start_error_bound < error { next } else { best };
            if best.start_error_bound >= error / 2.0 {
                break;
            }
        }
        let (iterations, stopped) = (control.iterations, control.verdict(is_enough(&best)));
        Ok(Solution { iterations, stopped, ..best })
    }

    fn run_once(
        &self,
        mdp: &Mdp,
        fixed: Option<&Policy>,
        control: &mut Control,
    ) -> Result<Solution, Error> {
        let (objective, gamma) = (self.objective, self.objective.gamma());
        let mut solution = match objective.criterion() {
            Criterion::Horizon { steps, .. } => {
                let (sign, keep_values) = (objective.sign(), self.step_values);
                Horizon { mdp, steps, gamma, sign, keep_values }.run(fixed, control)
            }
            Criterion::Discounted(_) => self.run_discounted(mdp, fixed, control),
            Criterion::Average => self.run_average(mdp, fixed, control),
            _ => paths::run(mdp, objective, self.must_end, fixed, control),
        }?;
        if self.worst_start {
            solution.start_at_extreme(mdp, if self.must_end { 1.0 } else { -objective.sign() });
        }
        Ok(solution)
    }

    /// Sweeps first, and turns to the table's graph and linear solves if they fall short.
    fn run_average(
        &self,
        mdp: &Mdp,
        fixed: Option<&Policy>,
        control: &mut Control,
    ) -> Result<Solution, Error> {
        let swept = match self.objective.minimizes() {
            _ if fixed.is_some() || self.first_method > Method::Sweeps => None,
            true => discounted::average(&mdp.negated(), control)?.map(Solution::negated),
            false => discounted::average(mdp, control)?,
        };
        swept.map_or_else(|| paths::run(mdp, self.objective, false, fixed, control), Ok)
    }

    /// Sweeps first, and turns to linear solves if they fall short of the tolerance.
    fn run_discounted(
        &self,
        mdp: &Mdp,
        fixed: Option<&Policy>,
        control: &mut Control,
    ) -> Result<Solution, Error> {
        let is_sure = |policy: &Policy| {
            (0..policy.states())
                .all(|s| mdp.spec.actions(s) == 0 || policy.choices(0, s).len() == 1)
        };
        if !fixed.is_none_or(is_sure) {
            return paths::run(mdp, self.objective, false, fixed, control);
        }
        let (gamma, actions) = (self.objective.gamma(), fixed.map(|policy| likeliest(mdp, policy)));
        let swept = if self.objective.minimizes() {
            discounted::run(&mdp.negated(), gamma, actions.as_deref(), control)?.negated()
        } else {
            discounted::run(mdp, gamma, actions.as_deref(), control)?
        };
        if swept.stopped == Stopped::Converged || control.is_spent() {
            return Ok(swept);
        }
        let solved = paths::run(mdp, self.objective, false, fixed, control)?;
        let (iterations, stopped) = (solved.iterations, solved.stopped);
        let is_better =
            stopped == Stopped::Converged || solved.start_error_bound <= swept.start_error_bound;
        Ok(if is_better { solved } else { Solution { iterations, stopped, ..swept } })
    }
}

/// The likeliest first action of each state; 0 for one without actions.
fn likeliest(mdp: &Mdp, policy: &Policy) -> Vec<usize> {
    let action = |state| policy.likeliest(0, state).filter(|_| mdp.spec.actions(state) > 0);
    (0..policy.states()).map(|state| action(state).unwrap_or(0)).collect()
}
