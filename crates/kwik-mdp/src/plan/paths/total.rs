//! The sum of rewards until the episode ends.
//!
//! Loops that earn nothing are collapsed, and states without a finite value are set aside. What
//! is left is a stochastic shortest path problem.

use super::process::{Collapsed, Process};
use super::unbounded::{Endless, Unbounded};
use super::{Accuracy, Value, enclose};
use crate::plan::Control;
use crate::{EndComponents, Error};

/// It is an error if one of the `starts` has no finite value.
pub(super) fn solve(
    process: &Process,
    endless: Endless,
    starts: &[(usize, f64)],
    accuracy: Accuracy,
    control: &mut Control,
) -> Result<Vec<Value>, Error> {
    let is_free = |row: usize| endless != Endless::Best && process.rows[row].is_free();
    let free_loops = EndComponents::among(&process.graph, is_free);
    let staying = |_| (endless == Endless::Earned).then_some(0.0);
    let collapsed = (free_loops.count() > 0).then(|| Collapsed::new(process, &free_loops, staying));
    let reduced = collapsed.as_ref().map_or(process, |collapsed| &collapsed.process);
    let place = |state: usize| collapsed.as_ref().map_or(state, |c| c.place[state] as usize);

    let unbounded = Unbounded::new(reduced, endless, control)?;
    for &(start, _) in starts {
        if let Some(value) = unbounded.values[place(start)] {
            let is_cause = |state| {
                unbounded.causes[place(state)].is_some_and(|cause| {
                    (cause == f64::NEG_INFINITY) == (value == f64::NEG_INFINITY)
                })
            };
            let state = process.graph.nearest(start, is_cause).unwrap_or(start);
            return Err(match unbounded.causes[place(state)].unwrap_or(value) {
                value if value.is_nan() => Error::UndefinedValue { state },
                value => Error::InfiniteValue { state, value },
            });
        }
    }
    let mut values = enclose::solve(reduced, (&unbounded.usable, false), accuracy, control)?;
    for (value, unbounded) in values.iter_mut().zip(unbounded.values) {
        *value = unbounded.map_or(*value, Value::exact);
    }
    Ok(match collapsed {
        Some(collapsed) => collapsed.expand(&values, |_| None),
        None => values,
    })
}
