//! A task's table, as rows.

use std::io::{self, Write};
use std::path::Path;

use kwik_declare::{StructureTable, parents_of_builtin, structure_of_task};
use kwik_env::{Env, EnvOptions};
use kwik_mdp::Outcome;
use kwik_report::OptionName;
use kwik_runtime::{Context, Output, Result, usage};
use kwik_table::Writer;
use kwik_task::option_names::{PARENTS, STRUCTURE};
use kwik_task::{LabelList, Task};
use serde::Deserialize;

/// The options of [`export()`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExportOptions {
    /// How to start the environment.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub env: EnvOptions,
    /// Start in these states, with equal chances [default: the task's start distribution]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", allow_hyphen_values = true))]
    pub start: Option<LabelList>,
    /// Give the task's structure, for `structure`: its dice if it is built in, and otherwise its
    /// possible outcomes
    #[cfg_attr(feature = "clap", arg(long))]
    pub structure: bool,
    /// Give the parents of sysadmin's variables, for `parents`
    #[cfg_attr(feature = "clap", arg(long))]
    pub parents: bool,
}

/// A table to write out. Its text is several times its size, so that is made a row at a time.
#[derive(Clone, Debug)]
pub struct ExportResult {
    task: Task,
    part: Part,
}

#[derive(Clone, Debug)]
enum Part {
    Table,
    Structure(Box<StructureTable>),
    Parents(Vec<(usize, usize)>),
}

#[derive(serde::Serialize)]
struct Row<'a> {
    state: &'a str,
    action: &'a str,
    next_state: &'a str,
    probability: f64,
    /// Infinite for a barred action, which JSON writes as null.
    reward: f64,
    terminal: bool,
    start: f64,
}

/// Fetches `env`'s table.
///
/// # Errors
/// If the environment has no sound table.
pub fn export(env: &Env, options: &ExportOptions, context: &Context) -> Result<ExportResult> {
    let task = env.task(
        &Default::default(),
        &options.env,
        &options.start.clone().unwrap_or_default(),
        context,
    )?;
    let builtin = env.builtin_name().unwrap_or_default();
    let part = match (options.structure, options.parents) {
        (false, false) => Part::Table,
        (true, false) => Part::Structure(structure_of_task(&task, &builtin).into()),
        (false, true) => Part::Parents(
            parents_of_builtin(&task, &builtin)
                .ok_or_else(|| usage!("{PARENTS} knows the parents of sysadmin:N only"))?,
        ),
        (true, true) => return Err(usage!("give {STRUCTURE} or {PARENTS}, not both")),
    };
    Ok(ExportResult { task, part })
}

impl ExportResult {
    /// The table itself.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Writes the table as CSV, which reads back as the same task.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        match &self.part {
            Part::Table => self.write_table(out),
            Part::Structure(sheet) => sheet.write_csv(out),
            Part::Parents(parents) => {
                let mut csv = Writer::new(out, &["variable", "parent"])?;
                for &(variable, parent) in parents {
                    csv.integer(variable as u64)?;
                    csv.integer(parent as u64)?;
                    csv.end_row()?;
                }
                csv.flush()
            }
        }
    }

    /// As [`write_csv`](Self::write_csv), to a file that appears whole or not at all.
    ///
    /// # Errors
    /// If `path` cannot be written, or holds something other than an exported table.
    pub fn save_csv(&self, path: &Path, context: &Context) -> Result<()> {
        let output = Output::claim(OptionName::new("path"), path, context)?;
        output.check_state(None)?;
        output.write(|file| Ok(self.write_csv(file)?))
    }

    fn write_table(&self, out: impl Write) -> io::Result<()> {
        let header =
            ["state", "action", "next_state", "probability", "reward", "terminal", "start"];
        let mut csv = Writer::new(out, &header)?;
        each_row(&self.task, |row| {
            [row.state, row.action, row.next_state]
                .into_iter()
                .try_for_each(|label| csv.label(label))?;
            csv.number(row.probability)?;
            csv.number(row.reward)?;
            csv.integer(row.terminal.into())?;
            csv.number(row.start)?;
            csv.end_row()
        })?;
        csv.flush()
    }

    /// Writes the table as a JSON object, whose `rows` have the keys of the CSV header.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let mut before = "{\"rows\": [";
        let mut write =
            |row: String| write!(out, "{}\n  {row}", std::mem::replace(&mut before, ","));
        match &self.part {
            Part::Table => each_row(&self.task, |row| write(serde_json::to_string(&row)?))?,
            Part::Structure(sheet) => {
                sheet.json_rows().try_for_each(|row| write(serde_json::to_string(&row)?))?;
            }
            Part::Parents(parents) => parents.iter().try_for_each(|(variable, parent)| {
                write(format!(r#"{{"variable":{variable},"parent":{parent}}}"#))
            })?,
        }
        writeln!(out, "\n]}}")
    }
}

fn each_row(
    Task { mdp, labels, barred_by, .. }: &Task,
    mut write: impl FnMut(Row<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut starts = mdp.spec().start().unwrap_or_default().iter().peekable();
    for index in 0..mdp.spec().states() {
        let state = &labels.state(index);
        let start =
            starts.next_if(|&&(state, _)| state == index).map_or(0.0, |&(_, chance)| chance);
        for choice in 0..mdp.spec().actions(index) {
            let action = &labels.action(index, choice);
            if !mdp.allows(index, choice) {
                let (reward, terminal) = (barred_by.unwrap_or(f64::NEG_INFINITY), false);
                write(Row {
                    state,
                    action,
                    next_state: state,
                    probability: 1.0,
                    reward,
                    terminal,
                    start,
                })?;
            }
            for Outcome { next_state, probability, reward, terminal, .. } in
                mdp.outcomes(index, choice)
            {
                let next_state = &labels.state(next_state);
                write(Row { state, action, next_state, probability, reward, terminal, start })?;
            }
        }
    }
    Ok(())
}
