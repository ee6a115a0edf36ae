//! `kwik export`.

use std::io::Write;

use kwik_mdp::Outcome;

use crate::env::{Known, TableArgs};
use crate::global::Global;
use crate::output::CsvWriter;
use crate::print;

const EXAMPLES: &str = "\
Examples:
  kwik export riverswim > river.csv            A table to edit into your own
  kwik export gym:Taxi-v4 > taxi.csv           From Gymnasium's env.P
  kwik export gym:FrozenLake-v1 --env-arg is_slippery=false";

/// Print a task's table as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    table: TableArgs,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    state: &'a str,
    action: &'a str,
    next_state: &'a str,
    probability: f64,
    reward: f64,
    terminal: bool,
    start: f64,
}

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let task = args.table.load(global)?;
    if global.json { write_json(&task) } else { write_csv(&task) }
}

fn write_csv(task: &Known) -> anyhow::Result<()> {
    let header = ["state", "action", "next_state", "probability", "reward", "terminal", "start"];
    let mut csv = CsvWriter::stdout(&header)?;
    each_row(task, |row| {
        [row.state, row.action, row.next_state]
            .into_iter()
            .try_for_each(|label| csv.label(label))?;
        csv.number(row.probability)?;
        csv.number(row.reward)?;
        csv.integer(row.terminal.into())?;
        csv.number(row.start)?;
        csv.end_row()
    })?;
    csv.finish()
}

/// Row by row, since the text is several times the size of the table.
fn write_json(task: &Known) -> anyhow::Result<()> {
    let (mut out, mut before) = (print::Stdout, "{\"rows\": [");
    each_row(task, |row| {
        let before = std::mem::replace(&mut before, ",");
        Ok(write!(out, "{before}\n  {}", serde_json::to_string(&row)?)?)
    })?;
    Ok(writeln!(out, "\n]}}")?)
}

fn each_row(
    Known { mdp, labels, .. }: &Known,
    mut write: impl FnMut(Row<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut starts = mdp.spec().start().unwrap_or_default().iter().peekable();
    for index in 0..mdp.spec().states() {
        let state = &labels.state(index);
        let start =
            starts.next_if(|&&(state, _)| state == index).map_or(0.0, |&(_, chance)| chance);
        for choice in 0..mdp.spec().actions(index) {
            let action = &labels.action(index, choice);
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
