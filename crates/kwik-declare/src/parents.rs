//! Factors: reads each variable's parents, and finds the variables in the states' labels.

use kwik_report::safe;
use kwik_rmax::{Spec, Structure};
use kwik_runtime::{Context, Input, Result, ensure, invalid};
use kwik_table::{Interner, Name};
use kwik_task::Labels;
use kwik_task::option_names::{ACTIONS, PARENTS};

use crate::errors::explain_structure;

/// `rewards` has the reward of each pair.
pub(crate) fn factored(
    input: &Input,
    (spec, labels): (&Spec, &Labels),
    rewards: Vec<f64>,
    context: &Context,
) -> Result<Structure> {
    let mut table = input.open(&[Name::required("variable"), Name::required("parent")], context)?;
    let (variable, parent) = (table.column("variable")?, table.column("parent")?);
    let mut parents = Vec::new();
    while let Some(row) = table.next_row()? {
        let number = |column| row.count(column).map(|it| usize::try_from(it).unwrap_or(usize::MAX));
        // A variable with no parents may be listed with a blank.
        if !row.is_missing(parent) {
            parents.push((number(variable)?, number(parent)?));
        }
    }
    check_actions(spec, labels)?;
    Structure::factored(spec, &tuples(labels)?, &parents, rewards)
        .map_err(|error| explain_structure(error, labels).at(table.file()))
}

fn check_actions(spec: &Spec, labels: &Labels) -> Result<()> {
    ensure!(
        labels.states() == spec.states(),
        invalid!("{PARENTS} needs every state's label; an {ACTIONS} file names them all")
    );
    let mut acting = (0..labels.states()).filter(|&state| labels.actions(state) > 0);
    let first = acting.next().unwrap_or(0);
    match acting.find(|&state| labels.offered(state) != labels.offered(first)) {
        Some(other) => Err(invalid!(
            "{PARENTS} needs the same actions in every state, but `{}` and `{}` differ",
            safe(&labels.state(first)),
            safe(&labels.state(other))
        )),
        None => Ok(()),
    }
}

/// Each state's variables, with the values of each numbered from 0.
fn tuples(labels: &Labels) -> Result<Vec<Vec<usize>>> {
    let (mut values, mut tuples) = (Vec::<Interner>::new(), Vec::new());
    for label in (0..labels.states()).map(|state| labels.state(state)) {
        let inside = label.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
        let inside = inside.ok_or_else(|| {
            invalid!(
                "{PARENTS} needs states that are tuples, such as `(0, 1)`, not `{}`",
                safe(&label)
            )
        })?;
        let parts: Vec<&str> = inside.trim_end_matches(',').split(',').map(str::trim).collect();
        values.resize_with(values.len().max(parts.len()), Interner::default);
        tuples.push(parts.iter().zip(&mut values).map(|(part, seen)| seen.intern(part)).collect());
    }
    Ok(tuples)
}
