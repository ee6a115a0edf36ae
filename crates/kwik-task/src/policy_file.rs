//! The policy file: `state` and `action`, with `step` and `probability` where they are needed.

use std::collections::BTreeMap;

use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, Located, Result, ensure, invalid};
use kwik_table::Name;

use crate::labels::Labels;
use crate::policy_array::Places;

/// How far a state's probabilities may sum from 1, as three times 0.33 does.
const ROUNDING: f64 = 0.010_000_1;

/// The policy for the task called `name`. States that the file leaves out are gaps in it.
///
/// # Errors
/// If a row names what the task lacks, or a state's probabilities do not sum to 1.
pub fn read_policy(
    input: &Input,
    labels: &Labels,
    name: &str,
    context: &Context,
) -> Result<kwik_mdp::Policy> {
    let states = || (0..labels.states()).map(|state| labels.state(state).into()).collect();
    let places = Places::read(input, states, context)?;
    let find = |label: &str, action: &str| {
        let label = places.state(label);
        let shown = safe(label);
        let state =
            labels.find_state(label).ok_or_else(|| invalid!("{name} has no state `{shown}`"))?;
        let own = || labels.actions_of(state).map(Into::into).collect();
        let action = &*places.action(action, own);
        if labels.actions(state) == 0 || action.is_empty() {
            return Ok(None);
        }
        let index =
            labels.find_action(state, action).ok_or_else(|| labels.no_action(state, action))?;
        Ok(Some((state, index)))
    };
    let choices = Choices::read(input, context, find)?;
    context
        .check_memory("the policy", 16.0 * labels.states() as f64 * choices.by_step.len() as f64)?;
    choices.into_policy(labels.states(), |state| labels.state(state).into())
}

/// The rows of a policy file.
pub struct Choices {
    file: String,
    /// Rows without a step hold wherever a step has none for their state.
    by_step: BTreeMap<Option<u64>, Vec<Choice>>,
}

#[derive(Clone, Copy)]
struct Choice {
    state: usize,
    action: usize,
    probability: Option<f64>,
    line: u64,
}

impl Choices {
    /// `find` numbers a row's state and action, or passes over the row. The action may be empty.
    ///
    /// # Errors
    /// If the table cannot be read, or `find` refuses a row.
    pub fn read(
        input: &Input,
        context: &Context,
        mut find: impl FnMut(&str, &str) -> Result<Option<(usize, usize)>>,
    ) -> Result<Self> {
        let names = [
            Name::required("state").or(&["idstate"]),
            Name::required("action").or(&["idaction"]),
            Name::optional("step"),
            Name::optional("probability").or(&["prob"]),
        ];
        let mut table = input.open(&names, context)?;
        let (state, action) = (table.column("state")?, table.column("action")?);
        let (step, probability) = (table.find("step"), table.find("probability"));
        let mut choices = Self { file: table.file().into(), by_step: BTreeMap::new() };
        while let Some(row) = table.next_row()? {
            let action = if row.text(action).is_empty() { "".into() } else { row.label(action)? };
            let found = find(&row.label(state)?, &action).map_err(|fault| row.line_error(fault))?;
            let Some((state, action)) = found else { continue };
            let given = |&column: &_| !row.is_missing(column);
            let step = step.filter(given).map(|column| row.count(column)).transpose()?;
            let probability = match probability.filter(given) {
                None => None,
                Some(column) => match row.number(column)? {
                    chance @ 0.0..=1.000_001 => Some(chance),
                    other => {
                        return Err(row
                            .error(column, format!("{other} is not a probability"))
                            .into());
                    }
                },
            };
            let choice = Choice { state, action, probability, line: row.line() };
            choices.by_step.entry(step).or_default().push(choice);
        }
        Ok(choices)
    }

    /// The policy over so many states, which messages call by `label`.
    ///
    /// # Errors
    /// If a state's rows are no distribution over its actions.
    pub fn into_policy(
        mut self,
        states: usize,
        label: impl Fn(usize) -> String,
    ) -> Result<kwik_mdp::Policy> {
        self.by_step.values_mut().for_each(|rows| rows.sort_by_key(|row| row.state));
        let usual = self.by_step.remove(&None).unwrap_or_default();
        let rule = |rows: &[Choice], step: Option<u64>| {
            let shares = (0..states).map(|state| {
                let own = rows_of(rows, state);
                self.shares(if own.is_empty() { rows_of(&usual, state) } else { own }, step, &label)
            });
            kwik_mdp::Policy::stochastic(shares.collect::<Result<Vec<_>>>()?).at(&self.file)
        };
        let Some(&Some(last)) = self.by_step.keys().next_back() else { return rule(&[], None) };
        let missing = (0..last).find(|&step| !self.by_step.contains_key(&Some(step)));
        if let Some(step) = missing.filter(|_| usual.is_empty()) {
            return Err(invalid!("{} has no rows for step {step}; steps count from 0", self.file));
        }
        let steps = last + 1 + u64::from(!usual.is_empty());
        kwik_table::limits::ROWS.check(steps.saturating_mul(states as u64)).at(&self.file)?;
        let rows = |step| self.by_step.get(&Some(step)).map_or(&[][..], Vec::as_slice);
        let rules = (0..steps).map(|step| rule(rows(step), Some(step)));
        Ok(kwik_mdp::Policy::by_step(rules.collect::<Result<Vec<_>>>()?)?)
    }

    /// The chances that the rows of one state give its actions. A row may be repeated.
    fn shares(
        &self,
        rows: &[Choice],
        step: Option<u64>,
        label: impl Fn(usize) -> String,
    ) -> Result<Vec<(usize, f64)>> {
        let Some(first) = rows.first() else { return Ok(Vec::new()) };
        let place = |row: &Choice| {
            let when = step.map_or(String::new(), |step| format!(" at step {step}"));
            format!("{}, line {}: state `{}`{when}", self.file, row.line, safe(&label(row.state)))
        };
        let mut shares = BTreeMap::new();
        for row in rows {
            ensure!(
                row.action == first.action || row.probability.and(first.probability).is_some(),
                invalid!("{} has another action above", place(row))
            );
            let share = row.probability.unwrap_or(1.0);
            ensure!(
                shares.insert(row.action, share).is_none_or(|earlier| earlier == share),
                invalid!("{} has another probability for that action above", place(row))
            );
        }
        let sum: f64 = shares.values().sum();
        ensure!(
            (sum - 1.0).abs() <= ROUNDING,
            invalid!(
                "{} has probabilities that sum to {}, not 1",
                place(first),
                numbers::significant(sum, 10)
            )
        );
        Ok(shares.into_iter().map(|(action, share)| (action, share / sum)).collect())
    }
}

/// The rows of `state`, among some that are sorted by state.
fn rows_of(rows: &[Choice], state: usize) -> &[Choice] {
    &rows[rows.partition_point(|row| row.state < state)
        ..rows.partition_point(|row| row.state <= state)]
}
