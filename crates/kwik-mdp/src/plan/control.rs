//! What every method of a solve shares: its tolerance, its progress and the wish to stop.

use super::{Planner, Stopped};
use crate::Error;

/// The ways of bounding a total, in the order in which they are tried.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Method {
    Sweeps,
    Intervals,
    Corrections,
    Elimination,
}

/// An error that meets any relative tolerance, so that a value of 0 can.
pub(super) const NEGLIGIBLE: f64 = 1e-260;

/// Entries of the table read between looks at the wish to stop.
const WORK_BETWEEN_LOOKS: usize = 1 << 20;

/// Work on so many states repays waking another thread.
pub(super) const PARALLEL_STATES: usize = 10_000;

/// When a solve is to stop, and whom it tells of its progress.
#[derive(Clone)]
pub(super) struct Control<'a> {
    pub(super) tolerance: f64,
    /// A share of each value, which takes the tolerance's place where a method can use it; else 0.
    pub(super) relative: f64,
    pub(super) first_method: Method,
    /// What to return if a value passes the range of doubles.
    pub(super) overflow: Error,
    iteration_limit: u64,
    pub(super) iterations: u64,
    progress: &'a (dyn Fn(f64) + Sync),
    stop: &'a (dyn Fn() -> bool + Sync),
    work: usize,
}

impl<'a> Control<'a> {
    pub(super) fn new(planner: &Planner<'a>, overflow: Error) -> Self {
        let &Planner { tolerance, first_method, iteration_limit, progress, stop, .. } = planner;
        let (relative, iterations, work) = (0.0, 0, WORK_BETWEEN_LOOKS);
        Self {
            tolerance,
            relative,
            first_method,
            overflow,
            iteration_limit,
            iterations,
            progress,
            stop,
            work,
        }
    }

    /// Counts an iteration that ended with this error bound.
    pub(super) fn report(&mut self, error_bound: f64) {
        self.iterations += 1;
        (self.progress)(error_bound);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.iterations >= self.iteration_limit
    }

    pub(super) fn verdict(&self, is_close_enough: bool) -> Stopped {
        match (is_close_enough, self.is_spent()) {
            (true, _) => Stopped::Converged,
            (false, true) => Stopped::IterationLimit,
            (false, false) => Stopped::Precision,
        }
    }

    /// Does two tasks on so many `states`, side by side if that is worth it.
    pub(super) fn join<T: Send, R: Send>(
        &mut self,
        states: usize,
        [first, second]: [T; 2],
        work: impl Fn(T, &mut Self) -> Result<R, Error> + Sync,
    ) -> Result<[R; 2], Error> {
        if states < PARALLEL_STATES {
            return Ok([work(first, self)?, work(second, self)?]);
        }
        let mut other = self.clone();
        let (first, second) = rayon::join(|| work(first, self), || work(second, &mut other));
        Ok([first?, second?])
    }

    /// Counts entries read, and now and then looks whether to stop.
    #[inline]
    pub(super) fn work(&mut self, entries: usize) -> Result<(), Error> {
        self.work += entries + 1;
        if self.work > WORK_BETWEEN_LOOKS {
            self.work = 0;
            if (self.stop)() {
                return Err(Error::Interrupted);
            }
        }
        Ok(())
    }
}
