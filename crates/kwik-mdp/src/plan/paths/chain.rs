//! Bounds for a Markov chain whose episodes are too long for any check of one step.
//!
//! Elimination without subtraction moves a total by a small share of itself, however long they are.

use super::Value;
use super::process::{Process, ROUNDINGS, Row};
use crate::Error;
use crate::linear::{Equations, Factors, Ordering};
use crate::plan::Control;
use crate::sum::UNIT;

/// The most work to spend, in Krylov iterations.
const EFFORT: usize = 1 << 16;

/// Smaller errors in a reward are raised to this, which keeps them clear of underflow.
const LEAST_ERROR: f64 = 1e-100;

/// Narrows `values`, if no state has a choice and elimination is not too costly.
pub(super) fn narrow(
    process: &Process,
    mut values: Vec<Value>,
    control: &mut Control,
) -> Result<Vec<Value>, Error> {
    if process.rows.len() > process.states() {
        return Ok(values);
    }
    let mut equations = Equations::with_capacity(process.states());
    for (index, row) in process.rows.iter().enumerate() {
        process.entries(index).for_each(|(next, weight)| equations.push(next, weight));
        equations.close(row.ending);
    }
    let work = &mut |entries| control.work(entries);
    let Some(ordering) = Ordering::within(&equations, EFFORT, work)? else { return Ok(values) };
    let factors = Factors::new(&ordering, &equations, work)?;
    let stored = ROUNDINGS * process.states() + process.weight.len();
    let rounding = 1.01 * UNIT * (factors.roundings() + 2.0 * stored as f64);
    let total = |part: fn(&Row) -> f64| {
        factors.solve_exactly(&process.rows.iter().map(part).collect::<Vec<_>>())
    };
    let parts = (
        total(|row| row.reward.max(0.0)),
        total(|row| (-row.reward).max(0.0)),
        total(|row| if row.reward_error > 0.0 { row.reward_error.max(LEAST_ERROR) } else { 0.0 }),
    );
    let ((Some(gains), Some(losses), Some(errors)), ..1e-3) = (parts, rounding) else {
        return Ok(values);
    };
    for (state, value) in values.iter_mut().enumerate() {
        let (gain, loss, error) = (gains[state], losses[state], errors[state]);
        let (estimate, error) = (gain - loss, error + rounding * (gain + loss + error));
        if error < value.error() {
            *value = Value { estimate, lower: estimate - error, upper: estimate + error, ..*value };
        }
    }
    Ok(values)
}
