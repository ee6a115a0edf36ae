//! Reads past draws of the dice.

use foldhash::HashSet;
use kwik_report::safe;
use kwik_rmax::{Experience, Structured};
use kwik_runtime::{Context, Error, Input, Result, ensure, invalid};
use kwik_table::{Column, Fault, Interner, Name, Role, Row, TALLIES, Table};
use kwik_task::DieLabels;
use kwik_task::option_names::STRUCTURE;

/// The names among [`TALLIES`] that mean nothing else, even where a face has several rows.
const PLAIN_NAMES: [&str; 5] = ["count", "counts", "n", "freq", "frequency"];

/// Where a row's die is named.
#[derive(Clone, Copy)]
enum Die {
    InColumn(Column),
    Always(usize),
}

/// A table has `die` and `face`, or a column of faces under the name of each die that it covers.
pub(crate) fn record(
    input: &Input,
    dice: &[DieLabels],
    experience: &mut Experience,
    context: &Context,
) -> Result<()> {
    ensure!(!dice.is_empty(), invalid!("{input} has rolls, but the {STRUCTURE} has no dice"));
    let mut table = open(input, dice, context)?;
    let columns = columns(&table, dice)?;
    let mut tally = Tally::find(&table, |column| columns.iter().any(|it| it.1 == column))?;
    let numbered = |labels: &mut dyn Iterator<Item = &String>| {
        let mut numbers = Interner::default();
        labels.for_each(|label| _ = numbers.intern(label));
        numbers
    };
    let names = numbered(&mut dice.iter().map(|die| &die.name));
    let faces: Vec<_> = dice.iter().map(|die| numbered(&mut die.faces.iter())).collect();
    while let Some(row) = table.next_row()? {
        let (count, mut rolled) = (tally.count(row)?, Vec::new());
        for &(die, column) in &columns {
            let die = match die {
                // Dice in columns of their own may have been rolled unequally often.
                Die::Always(_) if columns.len() > 1 && row.text(column).is_empty() => continue,
                Die::Always(die) => die,
                Die::InColumn(die) => find(row, die, &names, "the structure has no die")?,
            };
            let problem = format_args!("die `{}` has no face", safe(&dice[die].name));
            let face = find(row, column, &faces[die], problem)?;
            experience.record_rolls(die, face, count).map_err(|error| row.line_error(error))?;
            rolled.push((die, face));
        }
        tally.note(rolled);
    }
    ensure!(table.rows() > 0, invalid!("{} has a header but no rows", table.file()));
    tally.check(&table)
}

fn open(input: &Input, dice: &[DieLabels], context: &Context) -> Result<Table> {
    // `Var1` is what R's `table` calls values that have no name.
    let holders: Vec<_> = dice.iter().map(|die| die.name.as_str()).chain(["Var1"]).collect();
    let others = TALLIES.into_iter().chain(["die"]).filter(|name| !holders.contains(name));
    let names: Vec<_> = others
        .map(Name::optional)
        .chain([Name::required("face").or(&holders).never_a_value()])
        .collect();
    input.open(&names, context).map_err(|error| match &error {
        Error::Table(cause) if matches!(cause.fault(), Fault::MissingColumns { .. }) => {
            invalid!("{error}. Rolls need {}", needs(dice))
        }
        _ => error,
    })
}

fn needs(dice: &[DieLabels]) -> String {
    let name = safe(&dice[0].name);
    format!("the columns `die` and `face`, or a column with a die's name, such as `{name}`")
}

/// The columns of faces, each with its die.
fn columns(table: &Table, dice: &[DieLabels]) -> Result<Vec<(Die, Column)>> {
    let own =
        |(number, die): (usize, &DieLabels)| Some((Die::Always(number), table.find(&die.name)?));
    let is_named_for_die =
        |column| dice.iter().any(|die| die.name != "face" && table.find(&die.name) == Some(column));
    let face = table.find("face").filter(|&face| !is_named_for_die(face));
    let columns: Vec<_> = match (table.find("die"), face) {
        (Some(die), Some(face)) => vec![(Die::InColumn(die), face)],
        (None, Some(face)) if dice.len() == 1 => vec![(Die::Always(0), face)],
        _ => dice.iter().enumerate().filter_map(own).collect(),
    };
    ensure!(!columns.is_empty(), invalid!("{} needs {}", table.file(), needs(dice)));
    Ok(columns)
}

fn find(
    row: Row<'_>,
    column: Column,
    among: &Interner,
    problem: impl std::fmt::Display,
) -> Result<usize> {
    let label = row.label(column)?;
    Ok(among
        .get(&label)
        .ok_or_else(|| row.error(column, format_args!("{problem} `{}`", safe(&label))))?)
}

/// Tells whether each row is one draw, or a face with its number of draws. Either mistake gives
/// wrong chances, so a table that could be both is refused.
struct Tally {
    column: Option<Column>,
    /// Other columns that have held only numbers from 0 up.
    suspects: Vec<Suspect>,
    /// Each row's dice and faces, until one comes again.
    distinct: Option<HashSet<Vec<(usize, usize)>>>,
}

struct Suspect {
    column: Column,
    last: Option<f64>,
    /// Whether it has gone up by 1 a row, as a day or a trial's number does.
    is_serial: bool,
}

impl Tally {
    fn find(table: &Table, holds_faces: impl Fn(Column) -> bool) -> Result<Self> {
        let mut named = TALLIES.iter().filter_map(|name| table.find(name));
        let column = named.find(|&column| !holds_faces(column));
        if let Some(column) = column
            && table.find("count") != Some(column)
            && table.counts_rows(column)
        {
            return Err(ambiguous(table, column));
        }
        let others = table.others().into_iter();
        let suspects = others
            .filter(|&(other, role)| {
                column.is_none() && role == Role::Feature && !holds_faces(other)
            })
            .map(|(column, _)| Suspect { column, last: None, is_serial: true });
        Ok(Self { column, suspects: suspects.collect(), distinct: Some(HashSet::default()) })
    }

    /// How many draws the row stands for.
    fn count(&mut self, row: Row<'_>) -> Result<u64> {
        self.suspects.retain_mut(|suspect| {
            let text = row.text(suspect.column).trim_end_matches('%').replace(',', ".");
            let Ok(number @ 0.0..) = text.parse::<f64>() else { return false };
            suspect.is_serial &= suspect.last.replace(number).is_none_or(|it| number == it + 1.0);
            true
        });
        Ok(self.column.map_or(Ok(1), |column| row.count(column))?)
    }

    /// Takes in the dice and faces of a row.
    fn note(&mut self, rolled: Vec<(usize, usize)>) {
        if self.distinct.as_mut().is_some_and(|seen| !seen.insert(rolled)) {
            self.distinct = None;
            self.suspects.clear();
        }
    }

    /// Once all rows are read, refuses those that fit the other reading better.
    fn check(&self, table: &Table) -> Result<()> {
        let is_plain = |column| PLAIN_NAMES.iter().any(|name| table.find(name) == Some(column));
        let named = self.column.filter(|&column| self.distinct.is_none() && !is_plain(column));
        let unnamed = self.suspects.iter().find(|it| !it.is_serial).map(|it| it.column);
        named.or(unnamed).map_or(Ok(()), |column| Err(ambiguous(table, column)))
    }
}

fn ambiguous(table: &Table, column: Column) -> kwik_runtime::Error {
    invalid!(
        "{}: it is unclear whether the column `{}` says how often each face came up; if so, give \
         those numbers in a column `count`, and if each row is one draw, leave that column out",
        table.file(),
        safe(table.name(column))
    )
}
