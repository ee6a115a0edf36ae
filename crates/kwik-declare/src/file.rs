//! Reads and writes a structure file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use kwik_env::{outcome_columns, start_weight};
use kwik_report::safe;
use kwik_rmax::{Chance, Transition};
use kwik_runtime::{Context, Input, Located, Result, ensure, invalid};
use kwik_table::{Column, Interner, Name, Role, Row, Table, Writer, label_order};
use kwik_task::{DieLabels, check_size};
use serde::Serialize;

use crate::table::{Entry, StructureTable};

const HEADER: [&str; 9] =
    ["state", "action", "next_state", "reward", "terminal", "start", "probability", "die", "face"];

/// The name of the one die of a file that has faces and no `die` column.
const ONLY_DIE: &str = "die";
/// A row takes about this many times the memory that it would in a known table.
const ROW_SIZE: u64 = 5;

struct Columns {
    state: Column,
    action: Column,
    next_state: Column,
    reward: Column,
    terminal: Option<Column>,
    start: Option<Column>,
    probability: Option<Column>,
    die: Option<Column>,
    face: Option<Column>,
}

/// Dice and their faces, numbered as they were met.
#[derive(Default)]
struct Dice {
    names: Interner,
    faces: Vec<Interner>,
}

impl StructureTable {
    pub(crate) fn read(input: &Input, context: &Context) -> Result<Self> {
        let (mut table, columns) = open(input, context)?;
        let mut sheet = Self { name: table.file().into(), ..Self::default() };
        let (mut dice, mut start) = (Dice::default(), BTreeMap::new());
        while let Some(row) = table.next_row()? {
            let terminal = columns.terminal.map_or(Ok(false), |column| row.flag(column))?;
            let goes_nowhere = terminal && row.text(columns.next_state).is_empty();
            let next_state = if goes_nowhere { columns.state } else { columns.next_state };
            let outcome = Transition {
                state: sheet.states.intern(&row.label(columns.state)?),
                action: sheet.actions.intern(&row.label(columns.action)?),
                reward: row.number(columns.reward)?,
                next_state: sheet.states.intern(&row.label(next_state)?),
                terminal,
            };
            if let Some(column) = columns.start.filter(|&column| !row.is_missing(column)) {
                let weight = start_weight(row, column, start.get(&outcome.state).copied())?;
                start.insert(outcome.state, weight);
            }
            sheet.rows.push(Entry {
                outcome,
                chance: dice.chance(row, &columns)?,
                line: row.line(),
            });
            if sheet.rows.len().is_multiple_of(4096) {
                let (states, rows) = (sheet.states.len() as u64, sheet.rows.len() as u64);
                check_size(states, states, ROW_SIZE * rows, context)
                    .at(format_args!("{} is too large", sheet.name))?;
            }
        }
        ensure!(!sheet.rows.is_empty(), invalid!("{} has a header but no rows", sheet.name));
        sheet.start = start.into_iter().filter(|&(_, weight)| weight > 0.0).collect();
        ensure!(
            columns.start.is_none() || !sheet.start.is_empty(),
            invalid!("{}: column `start` needs a weight above 0 for some state", sheet.name)
        );
        dice.put_in_order(&mut sheet);
        Ok(sheet)
    }
}

fn open(input: &Input, context: &Context) -> Result<(Table, Columns)> {
    let dice = [
        Name::optional("die").or(&["dice"]).may_be_left_off(),
        Name::optional("face").may_be_left_off(),
    ];
    let table = input.open(&[&outcome_columns(false)[..], &dice].concat(), context)?;
    for (column, _) in table.others().into_iter().filter(|other| matches!(other.1, Role::Feature)) {
        context.note(format_args!(
            "{}: ignoring column `{}`",
            table.file(),
            safe(table.name(column))
        ));
    }
    let columns = Columns {
        state: table.column("state")?,
        action: table.column("action")?,
        next_state: table.column("next_state")?,
        reward: table.column("reward")?,
        terminal: table.find("terminal"),
        start: table.find("start"),
        probability: table.find("probability"),
        die: table.find("die"),
        face: table.find("face"),
    };
    Ok((table, columns))
}

impl Dice {
    fn chance(&mut self, row: Row<'_>, columns: &Columns) -> Result<Chance> {
        let filled = |column: Option<Column>| column.filter(|&column| !row.is_missing(column));
        // A face may well be called `none`, so only beside a named die is that a label.
        let die = filled(columns.die);
        let named = columns.face.filter(|&face| die.is_some() && !row.text(face).is_empty());
        let problem = match (filled(columns.probability), die, named.or(filled(columns.face))) {
            (None, None, None) => return Ok(Chance::Own),
            (Some(column), None, None) => return Ok(Chance::Known(row.number(column)?)),
            (None, _, Some(face)) if die.is_some() || columns.die.is_none() => {
                let die =
                    self.names.intern(&die.map_or(Ok(ONLY_DIE.into()), |die| row.label(die))?);
                self.faces.resize_with(self.names.len(), Interner::default);
                return Ok(Chance::Face { die, face: self.faces[die].intern(&row.label(face)?) });
            }
            (Some(_), ..) => "a row has a `probability`, or a `die` and a `face`, but not both",
            (None, ..) => "a row that has one of `die` and `face` needs the other",
        };
        Err(row.line_error(problem).into())
    }

    /// Sorts the labels, so that the order of the rows does not matter.
    fn put_in_order(self, sheet: &mut StructureTable) {
        let (names, die_places) = self.names.sorted();
        sheet.dice = names.into_iter().map(|name| DieLabels { name, faces: Vec::new() }).collect();
        let mut face_places = Vec::new();
        for (faces, &place) in self.faces.iter().zip(&die_places) {
            let mut sorted: Vec<(usize, &str)> = faces.labels().enumerate().collect();
            let size = |label: &str| label.parse().unwrap_or(f64::INFINITY);
            sorted.sort_by(|a, b| size(a.1).total_cmp(&size(b.1)).then(label_order(a.1, b.1)));
            let mut places = vec![0; sorted.len()];
            sorted.iter().enumerate().for_each(|(place, &(met, _))| places[met] = place);
            sheet.dice[place].faces = sorted.into_iter().map(|(_, label)| label.into()).collect();
            face_places.push(places);
        }
        for row in &mut sheet.rows {
            if let Chance::Face { die, face } = row.chance {
                row.chance = Chance::Face { die: die_places[die], face: face_places[die][face] };
            }
        }
    }
}

#[derive(Serialize)]
struct StructureRow<'a> {
    state: &'a str,
    action: &'a str,
    next_state: &'a str,
    reward: f64,
    terminal: bool,
    start: f64,
    probability: Option<f64>,
    die: Option<&'a str>,
    face: Option<&'a str>,
}

impl StructureTable {
    /// Its rows, each with the keys of the CSV header.
    pub fn json_rows(&self) -> impl Iterator<Item = impl Serialize> {
        self.labelled_rows()
    }

    fn labelled_rows(&self) -> impl Iterator<Item = StructureRow<'_>> {
        self.rows.iter().map(|&Entry { outcome, chance, .. }| {
            let start = self.start.binary_search_by_key(&outcome.state, |start| start.0);
            let (probability, face) = match chance {
                Chance::Known(probability) => (Some(probability), None),
                Chance::Face { die, face } => (None, Some((&self.dice[die], face))),
                _ => (None, None),
            };
            StructureRow {
                state: self.state(outcome.state),
                action: self.action(outcome.action),
                next_state: self.state(outcome.next_state),
                reward: outcome.reward + 0.0,
                terminal: outcome.terminal,
                start: start.map_or(0.0, |place| self.start[place].1),
                probability,
                die: face.map(|(die, _)| die.name.as_str()),
                face: face.map(|(die, face)| die.faces[face].as_str()),
            }
        })
    }

    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = Writer::new(out, &HEADER)?;
        for row in self.labelled_rows() {
            [row.state, row.action, row.next_state].into_iter().try_for_each(|it| csv.label(it))?;
            csv.number(row.reward)?;
            csv.integer(row.terminal.into())?;
            csv.number(row.start)?;
            match row.probability {
                Some(probability) => csv.number(probability)?,
                None => csv.blank()?,
            }
            [row.die, row.face].into_iter().try_for_each(|it| csv.label(it.unwrap_or_default()))?;
            csv.end_row()?;
        }
        csv.flush()
    }
}
