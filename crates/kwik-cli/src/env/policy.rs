//! The policy file.

use std::path::Path;

use anyhow::bail;

use super::{Known, Labels};
use crate::global::Global;
use crate::output::Output;
use crate::print;
use crate::table::{Name, Table};

/// Writes a row for each state that has actions. `bounds` are the lower and the upper values.
pub(crate) fn write_policy(
    out: &Output,
    labels: &Labels,
    policy: &[usize],
    values: &[f64],
    bounds: Option<(&[f64], &[f64])>,
) -> anyhow::Result<()> {
    let header = ["state", "action", "value", "lower", "upper"];
    let mut csv = out.csv(if bounds.is_some() { &header } else { &header[..3] })?;
    for state in (0..labels.states()).filter(|&state| labels.actions(state) > 0) {
        csv.label(&labels.state(state))?;
        csv.label(&labels.action(state, policy[state]))?;
        csv.number(values[state])?;
        if let Some((lower, upper)) = bounds {
            csv.number(lower[state])?;
            csv.number(upper[state])?;
        }
        csv.end_row()?;
    }
    csv.finish()
}

/// The action of each state. A state that the policy never reaches may be left out.
pub(crate) fn read_policy(
    path: &Path,
    task: &Known,
    global: &Global,
) -> anyhow::Result<Vec<Option<usize>>> {
    let Known { name, labels, .. } = task;
    let names =
        [Name::required("state").or(&["idstate"]), Name::required("action").or(&["idaction"])];
    let mut table = Table::open(path, &names, global)?;
    let (state_column, action_column) = (table.column("state")?, table.column("action")?);
    let mut policy = vec![None; labels.states()];
    while let Some(row) = table.next_row()? {
        let label = row.label(state_column)?;
        let shown = print::safe(&label);
        let Some(state) = labels.find_state(&label) else {
            return Err(row.error(state_column, format_args!("{name} has no state `{shown}`")));
        };
        if labels.actions(state) == 0 || row.text(action_column).is_empty() {
            continue;
        }
        let action = row.label(action_column)?;
        let Some(index) = labels.find_action(state, &action) else {
            let fault = format!("state `{shown}` has no action `{}`", print::safe(&action));
            return Err(row.error(action_column, fault));
        };
        if policy[state].replace(index).is_some_and(|earlier| earlier != index) {
            return Err(row.line_error(format_args!("state `{shown}` has another action above")));
        }
    }
    if let Some(state) = first_gap(task, &policy) {
        let state = labels.state(state);
        bail!(
            "{} gives no action for state `{}`, which it reaches",
            table.file(),
            print::safe(&state)
        );
    }
    Ok(policy)
}

/// A state without an action that the policy can reach from the start.
fn first_gap(Known { mdp, .. }: &Known, policy: &[Option<usize>]) -> Option<usize> {
    let mut reached = vec![false; policy.len()];
    let mut waiting: Vec<usize> = mdp.spec().start()?.iter().map(|&(state, _)| state).collect();
    while let Some(state) = waiting.pop() {
        if !std::mem::replace(&mut reached[state], true) {
            let Some(action) = policy[state] else { return Some(state) };
            waiting
                .extend(mdp.outcomes(state, action).filter(|o| !o.terminal).map(|o| o.next_state));
        }
    }
    None
}
