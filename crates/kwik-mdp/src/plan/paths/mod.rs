//! Totals, averages and discounts near 1, all as stochastic shortest path problems.
//!
//! [`blocks`] takes a table apart. [`total`] and [`average`] reduce a question by its graph. Bounds
//! then come from [`sweeps`] if those are quick, else from [`enclose`] around values that
//! [`iterate`] finds by any means, and at last from [`chain`]. docs/proofs/solver.md has the proofs.

mod accuracy;
mod average;
mod blocks;
mod bound;
mod chain;
mod enclose;
mod evaluation;
mod graph_bounds;
mod intervals;
mod iterate;
mod level;
mod process;
mod sweeps;
mod system;
mod total;
mod unbounded;

use super::Control;
use super::solution::Solution;
use crate::graph::NONE;
use crate::sum::Rounded;
use crate::{Criterion, Error, Mdp, Objective, Policy};
use accuracy::Accuracy;
use process::{Process, Table};
use unbounded::Endless;

/// Solves, or evaluates the `fixed` policy, under an objective without a horizon.
pub(super) fn run(
    mdp: &Mdp,
    objective: Objective,
    must_end: bool,
    fixed: Option<&Policy>,
    control: &mut Control,
) -> Result<Solution, Error> {
    let chain = fixed.map(|policy| mdp.under(policy)).transpose()?;
    let (gamma, sign) = (objective.gamma(), objective.sign());
    let table = Table { mdp: chain.as_ref().unwrap_or(mdp), gamma, sign };
    let meets_gap = fixed.map_or(Ok(Vec::new()), |policy| gaps(mdp, table, policy))?;
    let endless = match (must_end, objective.minimizes()) {
        (false, _) => Endless::Earned,
        (true, false) => Endless::Best,
        (true, true) => Endless::Worst,
    };
    let found = if objective.criterion() == Criterion::Average {
        let mut process = Process::new(table);
        let values = average::solve(&mut process, control)?;
        Found::new(&process, &values)
    } else {
        totals(table, endless, control).map_err(|error| match error {
            Error::InfiniteValue { state, value } => {
                Error::InfiniteValue { state, value: sign * value }
            }
            error => error,
        })?
    };
    if control.iterations == 0 {
        control.report(found.error());
    }
    let Found { worths, actions } = found;
    // Adding zero turns -0 into 0.
    let mut values: Vec<f64> = worths.iter().map(|worth| sign * worth.value + 0.0).collect();
    values.iter_mut().zip(meets_gap).filter(|it| it.1).for_each(|(value, _)| *value = f64::NAN);
    Ok(Solution::new(mdp, values, |state| worths[state].error, actions, control))
}

/// Solves block by block. Rounding adds up from one to the next, so if that falls short, or some
/// value is in doubt, the table is solved whole.
fn totals(table: Table, endless: Endless, control: &mut Control) -> Result<Found, Error> {
    let starts = table.mdp.start();
    let is_finite = |it: &Found| starts.iter().all(|start| it.worths[start.0].value.is_finite());
    let by_blocks = blocks::solve(table, endless, control)?.filter(is_finite);
    let error = by_blocks.as_ref().map_or(f64::INFINITY, Found::error);
    let is_enough = error <= control.tolerance || control.relative > 0.0 || control.is_spent();
    match by_blocks {
        Some(found) if is_enough => Ok(found),
        by_blocks => {
            let process = Process::new(table);
            let values = total::solve(&process, endless, starts, Accuracy::new(control), control)?;
            let whole = Found::new(&process, &values);
            Ok(by_blocks.filter(|_| error < whole.error()).unwrap_or(whole))
        }
    }
}

/// Whether each state can reach one for which the policy has no action; empty if none is such. No
/// start may.
fn gaps(mdp: &Mdp, chain: Table, policy: &Policy) -> Result<Vec<bool>, Error> {
    let is_gap = |state| mdp.spec.actions(state) > 0 && policy.choices(0, state).len() == 0;
    let mut gaps = (0..mdp.spec.states()).filter(|&state| is_gap(state)).peekable();
    if gaps.peek().is_none() {
        return Ok(Vec::new());
    }
    let graph = Process::new(chain).graph;
    let meets_gap = graph.can_reach(gaps, |_| true);
    let start = mdp.start().iter().find(|&&(state, _)| meets_gap[state]);
    match start.and_then(|&(state, _)| graph.nearest(state, is_gap)) {
        Some(state) => Err(Error::PolicyGap { state }),
        None => Ok(meets_gap),
    }
}

/// Each state's action, and its value both under those actions and at the optimum.
struct Found {
    worths: Vec<Rounded>,
    actions: Vec<usize>,
}

impl Found {
    fn new(process: &Process, values: &[Value]) -> Self {
        let found =
            |(state, value): (usize, &Value)| (value.rounded(), process.action(state, value.row));
        let (worths, actions) = values.iter().enumerate().map(found).unzip();
        Self { worths, actions }
    }

    fn error(&self) -> f64 {
        self.worths.iter().map(|worth| worth.error).fold(0.0, f64::max)
    }
}

/// One state's part of an answer. The policy that takes every state's `row` earns at least
/// `lower` from here, and none earns more than `upper`.
#[derive(Clone, Copy)]
struct Value {
    estimate: f64,
    lower: f64,
    upper: f64,
    row: u32,
}

impl Value {
    fn exact(value: f64) -> Self {
        Self { estimate: value, lower: value, upper: value, row: NONE }
    }

    /// How far the estimate can be from the policy's value and from the optimum.
    fn error(self) -> f64 {
        let error = (self.upper - self.estimate).max(self.estimate - self.lower);
        if self.estimate.is_finite() { error * (1.0 + 2.0 * f64::EPSILON) } else { 0.0 }
    }

    fn rounded(self) -> Rounded {
        Rounded { value: self.estimate, error: self.error() }
    }
}

/// The largest error of any state.
fn largest_error(values: &[Value]) -> f64 {
    values.iter().map(|value| value.error()).fold(0.0, f64::max)
}
