//! Telling features from the index and id columns that travel with them.

use super::{Column, Table};
use crate::error::{Error, Fault, Place};
use crate::limits;
use crate::name::{TALLIES, key};
use crate::reading::Notice;

/// Fewer rows than this may count up by chance.
const TELLING_ROWS: usize = 5;

/// What a column that the caller did not name seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Data.
    Feature,
    /// Row numbers as pandas and R add them, or any column without a name.
    Index,
    /// Named like an identifier: `id`, `trial_id`, `userId`.
    Id,
}

impl Table {
    /// The columns that the caller did not name. Call it before reading rows.
    pub fn others(&self) -> Vec<(Column, Role)> {
        let others = (0..self.header.names.len()).filter(|&index| !self.header.is_expected(index));
        let others: Vec<_> =
            others.map(|index| (Column(index), self.role(Column(index)))).collect();
        for (column, role) in &others {
            self.numeric[column.0].set(*role == Role::Feature);
        }
        others
    }

    /// The other columns that are features. The user is told of those left out, and of any that
    /// is kept though it only counts the rows.
    ///
    /// # Errors
    /// If there are more than [`limits::FEATURES`].
    pub fn features(&self) -> Result<Vec<Column>, Error> {
        let (features, left_out): (Vec<_>, Vec<_>) =
            self.others().into_iter().partition(|&(_, role)| role == Role::Feature);
        let features: Vec<_> = features.into_iter().map(|(column, _)| column).collect();
        let file = self.file();
        limits::FEATURES
            .check(features.len() as u64)
            .map_err(|over| Place::table(file).error(Fault::TooManyFeatures(over)))?;
        for (column, role) in left_out.into_iter().take(limits::FEATURES.max as usize) {
            let what = match role {
                Role::Id => "is named like an id",
                _ if !self.name(column).is_empty() => "is named like a row index",
                _ if self.is_empty(column) => continue,
                _ => "has no name",
            };
            let column = self.describe(column);
            self.note(format!("{file}: {column} {what}, so it is not used as a feature"));
        }
        for &column in features.iter().filter(|&&column| self.counts_rows(column)) {
            self.reading.tell(Notice::Warning(format!(
                "{file}: {} counts the rows but is used as a feature; if it is an index, rename \
                 it `index` or remove it",
                self.describe(column)
            )));
        }
        Ok(features)
    }

    /// Whether the rows in sight all have 0 or 1, yes or no, or true or false in this column.
    pub fn holds_booleans(&self, column: Column) -> bool {
        let mut holds = true;
        self.look_ahead(|record| {
            let cell = record.cell(column.0);
            let number = cell.replace(',', ".").parse::<f64>();
            holds = crate::cells::boolean(cell).is_some() || matches!(number, Ok(0.0 | 1.0));
            holds
        });
        holds
    }

    /// A column that the caller did not name, and that seems to say how often each row happened:
    /// it has one of the [`TALLIES`] for a name, and whole numbers that are not all 1.
    pub fn unclaimed_tally(&self) -> Option<Column> {
        let mut named = TALLIES.iter().filter_map(|name| self.find(name));
        named.find(|&column| {
            let (mut is_whole, mut varies) = (true, false);
            self.look_ahead(|record| {
                let number = record.cell(column.0).replace(',', ".").parse().unwrap_or(f64::NAN);
                is_whole = number >= 0.0 && number.fract() == 0.0;
                varies |= number != 1.0;
                is_whole
            });
            is_whole && varies && !self.header.is_expected(column.0) && !self.counts_rows(column)
        })
    }

    /// This column's cells in the rows in sight, without those that say "no value".
    pub fn cells_in_sight(&self, column: Column) -> Vec<String> {
        let mut cells = Vec::new();
        self.look_ahead(|record| {
            let cell = record.cell(column.0);
            cells.extend((!crate::cells::is_missing(cell)).then(|| cell.to_owned()));
            true
        });
        cells
    }

    /// What the column's name suggests that it is.
    pub fn role(&self, column: Column) -> Role {
        let name = self.name(column);
        let key = key(name);
        let stem = key.trim_end_matches(|character: char| character.is_ascii_digit());
        // R reads a nameless first column as `X` or `...1`, and pandas as `Unnamed: 0`.
        let was_nameless = stem == "unnamed:"
            || (name.starts_with("...") && stem.is_empty())
            || (matches!(name, "X" | "X.1") && column.0 <= 1 && self.counts_rows(column));
        let index_names = ["", "index", "idx", "level0", "rowname", "rownames", "rownumber"];
        if was_nameless || index_names.contains(&key.as_str()) {
            Role::Index
        } else if is_id(name) {
            Role::Id
        } else {
            Role::Feature
        }
    }

    /// Whether the rows in sight go 0, 1, 2 or 1, 2, 3 in this column.
    pub fn counts_rows(&self, column: Column) -> bool {
        let (mut rows, mut previous, mut counts) = (0, None, true);
        self.look_ahead(|record| {
            let value = record.cell(column.0).parse::<u64>().ok();
            counts =
                value.is_some_and(|value| previous.map_or(value <= 1, |last| value == last + 1));
            (rows, previous) = (rows + 1, value);
            counts
        });
        counts && rows >= TELLING_ROWS
    }

    fn is_empty(&self, column: Column) -> bool {
        let mut rows = 0;
        let mut is_empty = true;
        self.look_ahead(|record| {
            is_empty = record.cell(column.0).is_empty();
            rows += 1;
            is_empty && rows < 100
        });
        is_empty
    }
}

fn is_id(name: &str) -> bool {
    let mut words = name.split(|character: char| !character.is_alphanumeric());
    let is_id_word = |word: &str| ["id", "uuid", "guid"].contains(&word.to_lowercase().as_str());
    let camel_stem = name.strip_suffix("Id").or_else(|| name.strip_suffix("ID"));
    words.next().is_some_and(is_id_word)
        || words.next_back().is_some_and(is_id_word)
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}
