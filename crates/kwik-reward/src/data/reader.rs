//! Reading the rows of a table, an option at a time.

use std::borrow::Cow;

use foldhash::HashMap;
use kwik_report::{numbers, safe};
use kwik_runtime::unread::Unread;
use kwik_runtime::{Context, Input, Result, ensure, invalid};
use kwik_table::{Column, Interner, Row, limits};
use ndarray::Array2;

use super::columns::{Columns, Purpose, Request};
use super::contest::Played;
use super::design::LabelColumn;
use super::response::Response;
use super::shape::Shape;
use super::terms::Variable;
use crate::options::{CATEGORICAL, FEATURES, SITUATION};

/// What was read, with an entry for each option on offer.
#[derive(Default)]
pub(super) struct Records {
    pub(super) file: String,
    pub(super) situations: LabelColumn,
    /// If each row is a situation and has no name, their numbers in place of labels.
    pub(super) numbers: Vec<u64>,
    /// How many rows were added to an earlier contest.
    pub(super) tallied: usize,
    pub(super) options: LabelColumn,
    /// Each variable's value, or the number of its level.
    pub(super) values: Vec<f64>,
    /// For each variable, the levels met. Those of a saved model come first.
    pub(super) levels: Vec<Interner>,
    pub(super) responses: Vec<f64>,
    pub(super) persons: LabelColumn,
    /// By situation, in the order met.
    pub(super) weights: Vec<f64>,
}

pub(super) fn read(
    input: &Input,
    request: Request,
    context: &Context,
) -> Result<(Records, Columns)> {
    let (mut table, columns, unread) = request.open(input, context)?;
    let known = |labels: &[String]| {
        let mut known = Interner::default();
        labels.iter().for_each(|label| _ = known.intern(label));
        known
    };
    let layout = &columns.layout;
    let levels =
        |name: &str| layout.levels.get(name).map(|levels| known(levels)).unwrap_or_default();
    let mut records = Records {
        file: table.file().into(),
        levels: layout.variables().labels().map(levels).collect(),
        ..Records::default()
    };
    records.options.distinct = known(&layout.constants);

    let has_only_names = columns.variables.is_empty()
        && columns.situation.is_empty()
        && columns.weight.is_none()
        && layout.available.is_none();
    let mut reader = Reader {
        contests: (request.purpose == Purpose::Fit && has_only_names).then(HashMap::default),
        columns: &columns,
        records,
        is_saved: request.saved.is_some(),
        names_persons: request.data.person.is_some(),
        unread,
        sizes: Vec::new(),
        rows: 0,
        against_itself: 0,
    };
    let progress = context.progress("rows", None);
    while let Some(row) = table.next_row()? {
        reader.read_row(&row)?;
        let Records { situations, options, persons, levels, .. } = &reader.records;
        let labels = [situations, options, persons].map(|column| &column.distinct);
        context.check_memory(
            "the labels",
            labels.into_iter().chain(levels).map(Interner::memory).sum(),
        )?;
        if reader.rows.is_multiple_of(1024) {
            reader.check_memory(context)?;
            progress.advance(1024);
        }
    }
    let file = table.file();
    ensure!(reader.rows > 0, invalid!("{file} has a header but no rows"));
    if reader.against_itself > 0 {
        let rows = numbers::plural(reader.against_itself, "row");
        ensure!(
            reader.against_itself < reader.rows,
            invalid!("{file}: in every row a name meets itself")
        );
        context.note(format_args!("{file}: leaving out {rows} in which a name meets itself"));
    }
    ensure!(!reader.sizes.is_empty(), invalid!("{file}: no option is available"));
    reader.unread.check()?;
    reader.check_memory(context)?;
    Ok((reader.records, columns))
}

struct Reader<'a> {
    columns: &'a Columns,
    records: Records,
    /// Whether the constants and the levels are a saved model's, so that no other may appear.
    is_saved: bool,
    /// Whether the user named the column of persons, so that it must be whole.
    names_persons: bool,
    unread: Unread,
    /// How many options each situation has so far.
    sizes: Vec<u64>,
    rows: u64,
    /// Rows in which a name met itself.
    against_itself: u64,
    /// If contests are tallied, the first situation with these names, half points and judge.
    contests: Option<HashMap<[u32; 4], u32>>,
}

impl Reader<'_> {
    fn read_row(&mut self, row: &Row) -> Result<()> {
        let columns = self.columns;
        self.rows += 1;
        let is_long = matches!(columns.shape, Shape::Long);
        let label = self.situation_label(row)?;
        if let Some(label) = label.as_ref().filter(|_| !is_long) {
            ensure!(
                self.records.situations.distinct.get(label).is_none(),
                row.line_error(format_args!(
                    "situation `{}` has a row already; if the numbers start again, name both columns, as in {}",
                    safe(label), SITUATION.set_to("person,task")
                ))
            );
        }
        let pair =
            if let Shape::Pairs(contest) = &columns.shape { contest.read(row)? } else { None };
        if pair.is_none() && columns.layout.pairs {
            self.against_itself += 1;
            return Ok(());
        }
        if let Some(played) = &pair
            && self.tally(row, played)?
        {
            return Ok(());
        }
        let response = |slot: usize| match &pair {
            Some((_, wins)) => Ok(wins[slot]),
            None => columns.response.read(row, &columns.shape, slot),
        };
        let next = self.sizes.len();
        for slot in 0..columns.shape.slots() {
            if !self.is_on_offer(row, slot, response)? {
                continue;
            }
            let Records { situations, numbers, .. } = &mut self.records;
            let situation = match &label {
                Some(label) => situations.push(label),
                None => {
                    numbers.resize(next + 1, self.rows);
                    situations.of_row.push(next);
                    next
                }
            };
            self.sizes.resize(self.sizes.len().max(situation + 1), 0);
            self.sizes[situation] += 1;
            self.unread.see(row, Some(situation));
            let (option, column) = match (&columns.shape, &pair, columns.option) {
                (Shape::Wide(alternatives), ..) => (Cow::from(&alternatives[slot].name), None),
                (Shape::Pairs(contest), Some((names, _)), _) => {
                    (Cow::from(&*names[slot]), Some(contest.sides[slot]))
                }
                (.., Some(column)) => (row.label(column)?, Some(column)),
                _ => (self.sizes[situation].to_string().into(), None),
            };
            self.add_option(row, &option, column)?;
            self.read_variables(row, slot, &option)?;
            self.records.responses.push(response(slot)?);
            if let Some(column) = columns.person {
                self.records.persons.push(&self.person(row, column)?);
            }
            if let Some(column) = columns.weight {
                self.read_weight(row, column, situation)?;
            }
        }
        Ok(())
    }

    /// Adds a contest to an earlier one that is like it, and says whether there was one.
    fn tally(&mut self, row: &Row, (names, wins): &Played) -> Result<bool> {
        if self.contests.is_none() || wins[0] + wins[1] != 1.0 {
            return Ok(false);
        }
        let judge = self.columns.person.map(|column| self.person(row, column)).transpose()?;
        let Records { options, persons, responses, tallied, .. } = &mut self.records;
        let judge = judge.map_or(0, |judge| persons.distinct.intern(&judge));
        let [first, second] = names.each_ref().map(|name| options.distinct.intern(name));
        let (key, next) = ([first, second, (2.0 * wins[0]) as usize, judge], self.sizes.len());
        let contests = self.contests.get_or_insert_default();
        let earlier = *contests.entry(key.map(|id| id as u32)).or_insert(next as u32) as usize;
        if earlier == next {
            // With many names or judges, few contests are alike.
            self.contests.take_if(|contests| contests.len() > 4 * *tallied + 50_000);
            return Ok(false);
        }
        responses[2 * earlier..].iter_mut().zip(wins).for_each(|(sum, wins)| *sum += wins);
        *tallied += 1;
        self.unread.see(row, None);
        Ok(true)
    }

    fn person<'a>(&self, row: &Row<'a>, column: Column) -> Result<Cow<'a, str>> {
        Ok(if !self.names_persons && row.is_missing(column) {
            "".into()
        } else {
            row.label(column)?
        })
    }

    /// The other cells of an option that is not may hold anything.
    fn is_on_offer(
        &self,
        row: &Row,
        slot: usize,
        read: impl Fn(usize) -> Result<f64>,
    ) -> Result<bool> {
        let Columns { available, response, .. } = self.columns;
        let Some(column) = available[slot] else { return Ok(true) };
        if row.boolean(column)? {
            return Ok(true);
        }
        let is_chosen =
            |value| if let Response::Ranked(_) = response { value == 1.0 } else { value > 0.0 };
        ensure!(
            !read(slot).is_ok_and(is_chosen),
            row.error(column, "this option was chosen, though it was not available")
        );
        Ok(false)
    }

    /// `None` if the row is a whole situation, and has no name.
    fn situation_label<'a>(&self, row: &Row<'a>) -> Result<Option<Cow<'a, str>>> {
        Ok(Some(match (&self.columns.situation[..], &self.columns.shape) {
            ([], Shape::Long) => "".into(),
            ([], _) => return Ok(None),
            (&[column], _) => row.label(column)?,
            (several, _) => {
                let parts = several.iter().map(|&column| row.label(column));
                parts.collect::<Result<Vec<_>, _>>()?.join(" / ").into()
            }
        }))
    }

    fn add_option(&mut self, row: &Row, label: &str, column: Option<Column>) -> Result<()> {
        let (columns, id) = (self.columns, self.records.options.push(label));
        if columns.has_constants {
            ensure!(
                !self.is_saved || id < columns.layout.constants.len(),
                fault(row, column, format!("the model has no constant for `{}`", safe(label)))
            );
            let features = limits::FEATURES.check((columns.layout.features.len() + id) as u64);
            features.map_err(|error| {
                fault(row, column, format!("with a constant for each name but the first, {error}"))
            })?;
        }
        Ok(())
    }

    fn read_variables(&mut self, row: &Row, slot: usize, option: &str) -> Result<()> {
        let Records { values, levels, .. } = &mut self.records;
        for (variable, levels) in self.columns.variables.iter().zip(levels) {
            let (label, column) = match variable {
                Variable::Numeric(columns) => {
                    values.push(columns[slot].map_or(Ok(0.0), |column| feature(row, column))?);
                    continue;
                }
                Variable::Categorical(columns) => match columns[slot] {
                    Some(column) => (row.label(column)?, Some(column)),
                    None => {
                        values.push(f64::NAN);
                        continue;
                    }
                },
                Variable::OptionName => (option.into(), None),
            };
            ensure!(
                !self.is_saved || levels.get(&label).is_some(),
                fault(
                    row,
                    column,
                    format!("the model has no weight for the level `{}`", safe(&label))
                )
            );
            let level = levels.intern(&label);
            let dummies = limits::FEATURES.check(level as u64);
            dummies.map_err(|error| {
                fault(row, column, format!("with a dummy for each level, {error}"))
            })?;
            values.push(level as f64);
        }
        Ok(())
    }

    fn read_weight(&mut self, row: &Row, column: Column, situation: usize) -> Result<()> {
        let weight = row.number(column)?;
        ensure!(
            (0.0..=1e100).contains(&weight),
            row.error(column, "a sampling weight must be from 0 to 1e100")
        );
        match self.records.weights.get(situation) {
            None => self.records.weights.push(weight),
            Some(&first) => {
                ensure!(weight == first, row.error(column, format_args!("a situation has one sampling weight, and an earlier row gave it {first}")));
            }
        }
        Ok(())
    }

    fn check_memory(&self, context: &Context) -> Result<()> {
        let bytes = 8 * self.records.values.len() + 300 * self.records.responses.len();
        context.check_memory(&format!("a model of {}", self.records.file), bytes as f64)
    }
}

fn fault(row: &Row, column: Option<Column>, message: String) -> kwik_table::Error {
    match column {
        Some(column) => row.error(column, message),
        None => row.line_error(message),
    }
}

/// `values` holds `rows` rows of one length, and at least one row.
pub(crate) fn matrix(rows: usize, values: Vec<f64>) -> Array2<f64> {
    Array2::from_shape_vec((rows, values.len() / rows), values).unwrap_or_default()
}

pub(crate) fn read_numbers(row: &Row, columns: &[Column], values: &mut Vec<f64>) -> Result<()> {
    for &column in columns {
        values.push(number(row, column)?);
    }
    Ok(())
}

/// A number, in a table where a column of words could be declared categorical.
pub(super) fn feature(row: &Row, column: Column) -> Result<f64> {
    number(row, column).map_err(|error| {
        if row.is_missing(column) || row.number(column).is_ok() {
            return error.into();
        }
        invalid!(
            "{error}; if the column is no feature, name those that are with {FEATURES}; a column \
             of words needs {CATEGORICAL}"
        )
    })
}

fn number(row: &Row, column: Column) -> Result<f64, kwik_table::Error> {
    match row.number(column) {
        Ok(value) if value.abs() <= 1e100 => Ok(value),
        Ok(_) => Err(row.error(column, "the number is beyond ±1e100")),
        // pandas and R write dummy variables as True and FALSE.
        Err(error) => row.boolean(column).map(f64::from).map_err(|_| error),
    }
}
