//! Policies as users name them, and what each does in the rows of a log.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use kwik_report::{numbers, safe};
use kwik_runtime::{Cells, Context, Error, ExternalError, Input, Result, ensure, invalid, usage};
use kwik_table::{Column, Interner, Name, Row, Table};
use kwik_task::option_names::ACTIONS;
use kwik_uplift::Policy;

use crate::layout::Layout;
use crate::log::Log;
use crate::rule::Rule;
use crate::spellings::Spellings;
use crate::values::Values;

const MOST_ACTIONS: usize = 1000;
const ACTIONS_NAMED: usize = 20;
/// Chances whose sum is this near to 1 were rounded, and are scaled to it.
const ROUNDING: f64 = 0.011;

/// A policy for a log with one decision a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Given {
    /// `logged`: whatever wrote the logs.
    Logged,
    /// `uniform`: each action is as likely.
    Uniform,
    /// `always:ACTION`.
    Always(String),
    /// `column:NAME`, a column of actions.
    Column(String),
    /// `chance:NAME`, a column with the policy's chance of the logged action.
    Chance(String),
    /// A rule that was found before.
    Rule(Rule),
    /// A `.json` file that holds one.
    SavedRule(PathBuf),
    /// A table of `state` and `action`, and optionally `probability`.
    Table(Input),
    /// The caller's own code.
    Function(Arc<dyn Prescriber>),
}

/// A policy in the caller's own code. It is called once, on the thread that called the job.
pub trait Prescriber: fmt::Debug + Send + Sync {
    /// A table with a row for each row of `features`: its `action` alone, or a column of chances for
    /// each action. `lines` are those rows' places in the log, and `actions` are the log's.
    ///
    /// # Errors
    /// If it fails. The job returns the error as [`Error::External`].
    fn prescribe(
        &self,
        features: Vec<(String, Cells)>,
        lines: &[u64],
        actions: &[String],
    ) -> Result<Input, ExternalError>;
}

/// A file of that name comes before a keyword.
impl From<Input> for Given {
    fn from(input: Input) -> Self {
        let Input::Path(path) = &input else { return Self::Table(input) };
        let (text, is_file) = (path.to_string_lossy(), path.is_file());
        match text.split_once(':').filter(|_| !is_file).map(|it| (it.0, it.1.trim().into())) {
            _ if text == "logged" => Self::Logged,
            None if text == "uniform" && !is_file => Self::Uniform,
            Some(("always", action)) => Self::Always(action),
            Some(("column", name)) => Self::Column(name),
            Some(("chance", name)) => Self::Chance(name),
            _ if text.to_lowercase().ends_with(".json") => Self::SavedRule(path.clone()),
            _ => Self::Table(input),
        }
    }
}

/// Takes what a policy needs from a row.
type Reader<'a> = Box<dyn Fn(&Row<'_>, &mut Values) -> Result<()> + 'a>;

impl Given {
    pub(crate) fn needs_a_trial(&self) -> bool {
        !matches!(self, Self::Logged | Self::Table(_) | Self::Function(_) | Self::SavedRule(_))
    }

    /// What a sentence calls it, if it has a name worth giving.
    pub(crate) fn name(&self) -> Option<String> {
        Some(match self {
            Self::Logged => "the logged policy".into(),
            Self::Uniform => "the uniform policy".into(),
            Self::Always(action) => format!("giving everyone `{}`", safe(action)),
            Self::Column(name) | Self::Chance(name) => format!("the policy in `{}`", safe(name)),
            _ => return None,
        })
    }

    pub(crate) fn features(&self) -> Vec<&str> {
        if let Self::Rule(rule) = self { rule.features().collect() } else { Vec::new() }
    }

    pub(crate) fn column(&self) -> Option<&str> {
        if let Self::Column(name) | Self::Chance(name) = self { Some(name) } else { None }
    }

    pub(crate) fn reader(&self, table: &Table, layout: &Layout) -> Result<Reader<'_>> {
        let labels = |column| -> Reader<'_> {
            Box::new(move |row, own| row.label(column).map(|it| own.push(&it)).map_err(Error::from))
        };
        let column = self.column().map(|name| table.column(name)).transpose()?;
        ensure!(
            ![Some(layout.action), Some(layout.reward)].contains(&column),
            usage!(
                "a policy cannot see the logged action or its reward; the log's own is `logged`"
            )
        );
        Ok(match (self, column) {
            (Self::Column(_), Some(column)) => labels(column),
            (Self::Chance(_), Some(column)) => {
                Box::new(move |row, own| chance(row, column).map(|it| own.cells.push(it)))
            }
            (Self::Table(_), _) => labels(layout.state.map_or_else(|| table.column("state"), Ok)?),
            (Self::Rule(rule), _) => {
                let columns = rule.columns(table)?;
                Box::new(move |row, own| rule.action(row, &columns).map(|it| own.push(it.0)))
            }
            _ => Box::new(|_, _| Ok(())),
        })
    }

    /// `own` is what its reader took. An action that is new to `arms` is added.
    pub(crate) fn policy(
        &self,
        (log, own): (&Log, &Values),
        arms: &mut Arms,
        context: &Context,
    ) -> Result<Policy> {
        Ok(match self {
            Self::Logged | Self::SavedRule(_) => Policy::Logged,
            Self::Uniform => Policy::Uniform,
            Self::Always(action) => {
                let arm = arms.number(&kwik_table::label(action))?;
                ensure!(arm < arms.offered, arms.lacks(action));
                Policy::Always(arm as u32)
            }
            Self::Column(_) | Self::Rule(_) => arms.actions(own)?,
            Self::Chance(_) => Policy::ChanceOfLogged(own.cells.clone()),
            Self::Table(input) => of_states(input, own, arms, context)?,
            Self::Function(function) => {
                let shown = if log.others.is_empty() { &log.features } else { &log.others };
                let shown = shown.iter().map(|it| (it.name.clone(), it.to_cells())).collect();
                let actions = Vec::from_iter((0..arms.offered).map(|arm| arms.name(arm).into()));
                let answers = function.prescribe(shown, &log.lines, &actions);
                of_rows(&answers.map_err(Error::External)?, log.lines.len(), arms, context)?
            }
        })
    }
}

fn chance(row: &Row<'_>, column: Column) -> Result<f64> {
    let chance = row.number(column)?;
    let message = || format!("expected a chance from 0 to 1, not {}", numbers::number(chance));
    ensure!((0.0..=1.0).contains(&chance), row.error(column, message()));
    Ok(chance)
}

fn of_rows(input: &Input, rows: usize, arms: &mut Arms, context: &Context) -> Result<Policy> {
    let mut table = input.open(&[], context)?;
    let columns = table.columns();
    let is_of_actions = columns.len() == 1 && table.find("action").is_some();
    let mut answers = Vec::from_iter(columns.iter().map(|_| Values::default()));
    while let Some(row) = table.next_row()? {
        for (values, &column) in answers.iter_mut().zip(&columns) {
            match is_of_actions {
                true => values.push(&row.label(column)?),
                false => values.cells.push(chance(&row, column)?),
            }
        }
    }
    let [given, wanted] = [table.rows(), rows as u64].map(|it| numbers::plural(it, "row"));
    ensure!(given == wanted, invalid!("{input} has {given}, and the logs have {wanted}"));
    if is_of_actions {
        return arms.actions(&answers[0]);
    }
    let places = columns.iter().map(|&it| arms.number(&kwik_table::label(table.name(it))));
    let places = places.collect::<Result<Vec<_>>>()?;
    ensure!(places.iter().any(|&arm| arm < arms.offered), arms.lacks(arms.name(places[0])));
    let of_row =
        |row: usize| places.iter().copied().zip(answers.iter().map(move |it| it.cells[row]));
    arms.chances(rows, of_row, |row| format!("row {row} of {input}"), context)
}

fn of_states(input: &Input, states: &Values, arms: &mut Arms, context: &Context) -> Result<Policy> {
    let names = [Name::required("state"), Name::required("action"), Name::optional("probability")];
    let mut table = input.open(&names, context)?;
    let (state, action) = (table.column("state")?, table.column("action")?);
    let (probability, mut choices) = (table.find("probability"), HashMap::<_, Vec<_>>::default());
    while let Some(row) = table.next_row()? {
        let chance = probability.map_or(Ok(1.0), |column| chance(&row, column))?;
        let own = choices.entry(row.label(state)?.into_owned()).or_default();
        own.push((arms.number(&row.label(action)?)?, chance));
    }
    let of_row = |row| choices.get(states.label(row)).into_iter().flatten().copied();
    let place = |row| format!("state `{}` of {input}", safe(states.label(row)));
    arms.chances(states.cells.len(), of_row, place, context)
}

/// The actions on offer, in order, and then any that only a policy names.
pub(crate) struct Arms {
    pub(crate) names: Interner,
    pub(crate) offered: usize,
    pub(crate) spellings: Spellings,
}

impl Arms {
    pub(crate) fn name(&self, arm: usize) -> &str {
        self.names.label(arm).unwrap_or_default()
    }

    pub(crate) fn number(&mut self, action: &str) -> Result<usize> {
        let usual =
            if self.names.get(action).is_some() { None } else { self.spellings.find(action)? };
        let (arm, action) = (self.names.intern(usual.unwrap_or(action)), safe(action));
        ensure!(
            arm < MOST_ACTIONS,
            invalid!("there are more than {MOST_ACTIONS} actions, such as `{action}`; group them")
        );
        Ok(arm)
    }

    fn lacks(&self, action: &str) -> Error {
        let shown =
            (0..self.offered.min(ACTIONS_NAMED)).map(|it| format!("`{}`", safe(self.name(it))));
        invalid!(
            "the logs have no action `{}`; they have {}{}. {ACTIONS} may list others",
            safe(action),
            Vec::from_iter(shown).join(", "),
            if self.offered > ACTIONS_NAMED { " and more" } else { "" }
        )
    }

    /// Refuses a policy none of whose actions is known, as a slip of spelling would make it.
    fn actions(&mut self, own: &Values) -> Result<Policy> {
        let arms = own.labels().map(|label| self.number(label)).collect::<Result<Vec<_>>>()?;
        ensure!(arms.iter().any(|&arm| arm < self.offered), self.lacks(own.label(0)));
        Ok(Policy::Actions(own.cells.iter().map(|&it| arms[it as usize] as u32).collect()))
    }

    fn chances<I: Iterator<Item = (usize, f64)>>(
        &self,
        rows: usize,
        of_row: impl Fn(usize) -> I,
        place: impl Fn(usize) -> String,
        context: &Context,
    ) -> Result<Policy> {
        context.check_memory("the policy", 8.0 * (rows * self.names.len()) as f64)?;
        let mut chances = vec![vec![0.0; rows]; self.names.len()];
        #[expect(clippy::needless_range_loop, reason = "the row is the inner index")]
        for row in 0..rows {
            let sum: f64 = of_row(row).map(|(_, chance)| chance).sum();
            ensure!(
                (sum - 1.0).abs() <= ROUNDING,
                invalid!("the chances in {} add up to {}, not 1", place(row), numbers::number(sum))
            );
            for (arm, chance) in of_row(row) {
                chances[arm][row] = f64::min(chances[arm][row] + chance / sum, 1.0);
            }
        }
        Ok(Policy::Chances(chances))
    }
}
