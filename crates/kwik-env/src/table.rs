//! Reads an MDP table.

use foldhash::HashMap;
use kwik_mdp::{Mdp, Outcome};
use kwik_report::safe;
use kwik_runtime::{Context, Input, Located, Result, ensure, invalid};
use kwik_table::{Column, Interner, Name, Role, Row, Table};
use kwik_task::{Labels, Names, Task, check_size, finish};

/// Rows are kept in blocks that are freed one by one, so the table is never in memory twice.
const BLOCK: usize = 1 << 20;
/// Rows between checks of the limits.
const CHECK_EVERY: u64 = 1 << 12;

/// The columns of a table of outcomes.
pub fn outcome_columns(needs_probability: bool) -> [Name<'static>; 7] {
    // Passing over a name of `terminal` would let episodes go on for ever.
    const ENDINGS: [&str; 7] =
        ["terminated", "is_terminal", "done", "terminals", "terminations", "dones", "is_done"];
    let probability = match needs_probability {
        true => Name::required("probability"),
        false => Name::optional("probability").may_be_left_off(),
    };
    [
        Name::required("state").or(&["idstatefrom"]),
        Name::required("action").or(&["idaction"]),
        Name::required("next_state").or(&["idstateto"]),
        probability.or(&["prob"]),
        Name::required("reward"),
        Name::optional("terminal").or(&ENDINGS).may_be_left_off(),
        Name::optional("start").may_be_left_off(),
    ]
}

pub(super) fn read(input: &Input, context: &Context) -> Result<Task> {
    let mut table = input.open(&outcome_columns(true), context)?;
    let (file, columns) = (table.file().to_owned(), Columns::find(&table)?);
    for (column, _) in table.others().into_iter().filter(|(_, role)| matches!(role, Role::Feature))
    {
        context.note(format_args!("{file}: ignoring column `{}`", safe(table.name(column))));
    }
    let (mut draft, progress) = (Draft::default(), context.progress("rows", None));
    let check_size = |draft: &Draft, rows| {
        check_size(draft.states.len() as u64, draft.states.len() as u64, rows, context)
            .at(format_args!("{file} is too large"))
    };
    while let Some(row) = table.next_row()? {
        draft.add(row, &columns)?;
        context.check_memory("the labels", draft.states.memory() + draft.actions.memory())?;
        if table.rows().is_multiple_of(CHECK_EVERY) {
            check_size(&draft, table.rows())?;
            progress.advance(CHECK_EVERY);
        }
    }
    drop(progress);
    ensure!(table.rows() > 0, invalid!("{file} has a header but no rows"));
    check_size(&draft, table.rows())?;
    if columns.start.is_none() {
        // The first state in the file.
        draft.start = vec![Some(1.0)];
    }
    draft.finish(file, context)
}

struct Columns {
    state: Column,
    action: Column,
    next_state: Column,
    probability: Column,
    reward: Column,
    terminal: Option<Column>,
    start: Option<Column>,
}

impl Columns {
    fn find(table: &Table) -> Result<Self> {
        Ok(Self {
            state: table.column("state")?,
            action: table.column("action")?,
            next_state: table.column("next_state")?,
            probability: table.column("probability")?,
            reward: table.column("reward")?,
            terminal: table.find("terminal"),
            start: table.find("start"),
        })
    }
}

/// A row in 32 bytes.
struct Entry {
    state: u32,
    action: u32,
    next_state: u32,
    /// Twice the line, plus 1 if the transition is terminal.
    line_and_terminal: u32,
    probability: f64,
    reward: f64,
}

/// The rows so far, with labels numbered as they were met.
#[derive(Default)]
struct Draft {
    states: Interner,
    actions: Interner,
    blocks: Vec<Vec<Entry>>,
    start: Vec<Option<f64>>,
    barred_by: Option<f64>,
}

impl Draft {
    fn add(&mut self, row: Row<'_>, columns: &Columns) -> Result<()> {
        let terminal = columns.terminal.map_or(Ok(false), |column| row.flag(column))?;
        let goes_nowhere = terminal && row.text(columns.next_state).is_empty();
        let next_state = if goes_nowhere { columns.state } else { columns.next_state };
        let entry = Entry {
            state: self.states.intern(&row.label(columns.state)?) as u32,
            action: self.actions.intern(&row.label(columns.action)?) as u32,
            next_state: self.states.intern(&row.label(next_state)?) as u32,
            line_and_terminal: (row.line() as u32) << 1 | u32::from(terminal),
            probability: row.number(columns.probability)?,
            reward: self.reward(row, columns.reward)?,
        };
        if let Some(column) = columns.start.filter(|&column| !row.is_missing(column)) {
            self.start.resize(self.states.len(), None);
            let weight = &mut self.start[entry.state as usize];
            *weight = Some(start_weight(row, column, *weight)?);
        }
        match self.blocks.last_mut() {
            Some(block) if block.len() < BLOCK => block.push(entry),
            _ => self.blocks.push(vec![entry]),
        }
        Ok(())
    }

    /// A finite number, or the infinite one that bars an action.
    fn reward(&mut self, row: Row<'_>, column: Column) -> Result<f64> {
        row.number(column).or_else(|fault| {
            let word = row.text(column).replace('−', "-").replace('∞', "inf");
            let infinite =
                word.parse().ok().filter(|x: &f64| x.is_infinite() && word.contains(['i', 'I']));
            match infinite.ok_or(fault)? {
                reward if *self.barred_by.get_or_insert(reward) == reward => Ok(reward),
                _ => Err(row.error(column, "the table has both `inf` and `-inf`").into()),
            }
        })
    }

    fn finish(self, file: String, context: &Context) -> Result<Task> {
        for (kind, labels) in [("states", &self.states), ("actions", &self.actions)] {
            if let Some((a, b)) = lookalikes(labels) {
                let (a, b) = (safe(a), safe(b));
                context.warning(format_args!("{file}: `{a}` and `{b}` are read as two {kind}"));
            }
        }
        let (states, state_places) = in_order(self.states);
        let (actions, action_places) = in_order(self.actions);
        let pair_of =
            |e: &Entry| (state_places[e.state as usize], action_places[e.action as usize]);
        let mut pairs = Vec::new();
        for pair in self.blocks.iter().flatten().map(pair_of) {
            if pairs.last() != Some(&pair) {
                pairs.push(pair);
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        let labels = Labels::with_pairs(states, actions, pairs.into_iter());

        let mut table = Mdp::builder((0..labels.states()).map(|state| labels.actions(state)))?;
        for entry in self.blocks.into_iter().flatten() {
            let (state, named) = pair_of(&entry);
            let offered = labels.offered(state as usize).unwrap_or_default();
            let action = offered.partition_point(|&other| other < named);
            let next_state = state_places[entry.next_state as usize] as usize;
            let outcome = Outcome::new(next_state, entry.probability, entry.reward)
                .with_terminal(entry.line_and_terminal & 1 == 1);
            let added = match entry.reward.is_infinite() {
                true if entry.probability == 0.0 => Ok(()),
                true => table.bar(state as usize, action),
                false => table.add(state as usize, action, outcome),
            };
            added.map_err(|error| {
                invalid!(
                    "{file}, line {}: {}",
                    entry.line_and_terminal >> 1,
                    labels.explain(&error)
                )
            })?;
        }
        let weights = self.start.iter().zip(&state_places);
        table
            .start(weights.filter_map(|(&weight, &state)| Some((state as usize, weight?))))
            .at(format_args!("{file}: column `start` needs a weight above 0 for some state"))?;
        let mdp = finish(table, None, &labels, &file, context)?;
        Ok(Task { barred_by: self.barred_by, ..Task::labelled(file, mdp, labels) })
    }
}

/// A state's weight in the `start` column, which must agree with any `earlier` row's.
///
/// # Errors
/// If it does not, or is negative.
pub fn start_weight(row: Row<'_>, column: Column, earlier: Option<f64>) -> Result<f64> {
    let weight = match row.text(column).starts_with(char::is_alphabetic) {
        true => row.boolean(column)?.into(),
        false => row.number(column)?,
    };
    let problem = match earlier {
        _ if weight < 0.0 => format!("a weight cannot be negative, as {weight} is"),
        Some(earlier) if earlier != weight => format!(
            "this state has weight {weight} here and {earlier} on an earlier row; give each state \
             one weight, and repeat it or leave it blank on its other rows"
        ),
        _ => return Ok(weight),
    };
    Err(row.error(column, problem).into())
}

/// Two labels that differ only in letter case, which is more often a slip than meant.
fn lookalikes(labels: &Interner) -> Option<(&str, &str)> {
    let mut folded = HashMap::default();
    let mut text = labels.labels().filter(|label| label.contains(char::is_alphabetic));
    text.find_map(|label| Some((folded.insert(label.to_lowercase(), label)?, label)))
}

/// The labels in their canonical order, and the place there of each number given out.
fn in_order(labels: Interner) -> (Names, Vec<u32>) {
    let (labels, places) = labels.sorted();
    (Names::listed(labels), places.into_iter().map(|place| place as u32).collect())
}
