//! One column of a trial, as numbers or as categories.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use kwik_report::{numbers, safe};
use kwik_runtime::{Cells, Context, Located, Result, invalid};
use kwik_table::{Column, Interner, Role, Row, Table, is_number};
use kwik_uplift::Feature;

use crate::rule::Described;
use crate::spellings::Spellings;

/// A column with more different numbers than this is no list of codes.
const MOST_CODES: usize = 20;
/// A column that is named like an identifier is one if it has more values than this.
const MOST_GROUPS: usize = 100;

#[derive(Default)]
pub(crate) struct Values {
    pub(crate) name: String,
    /// `None` while all the cells are blank.
    is_text: Option<bool>,
    is_named_like_an_id: bool,
    /// Numbers, or places in `labels`. NaN is a blank.
    pub(crate) cells: Vec<f64>,
    labels: Interner,
}

/// The cell as a number, with true as 1, false as 0 and a blank as NaN.
pub(crate) fn number(row: &Row<'_>, column: Column) -> Result<f64> {
    let cell = row.text(column);
    if row.is_missing(column) {
        return Ok(f64::NAN);
    }
    match row.number(column) {
        Ok(number) => Ok(number + 0.0),
        Err(error) if is_number(cell) => Err(error.into()),
        Err(_) => truth(cell).map(f64::from).ok_or_else(|| {
            let advice = "this feature holds numbers, and a cell with no value is left blank";
            row.error(column, format!("`{}` is not a number; {advice}", safe(cell))).into()
        }),
    }
}

/// Data frames give these as numbers. Shorter words, such as `N` or `no`, stay categories.
fn truth(cell: &str) -> Option<bool> {
    kwik_table::boolean(cell).filter(|_| cell.len() > 3)
}

/// Whether the values in sight seldom repeat, as with times and amounts.
pub(crate) fn is_scattered(table: &Table, column: Column) -> bool {
    let (cells, mut counts) = (table.cells_in_sight(column), HashMap::<_, usize>::default());
    cells.iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    5 * counts.len() > cells.len() && counts.values().all(|&count| 50 * count <= cells.len())
}

impl Values {
    /// Takes the column's name, and its kind from the rows in sight. Where most are numbers, a stray
    /// word is a fault to report, and does not turn them all into categories.
    pub(crate) fn meet(&mut self, table: &Table, column: Column) {
        let cells = table.cells_in_sight(column);
        let numbers =
            Vec::from_iter(cells.iter().filter(|it| is_number(it) || truth(it).is_some()));
        let is_numeric = numbers.len() == cells.len()
            || 2 * numbers.len() > cells.len() && HashSet::from_iter(&numbers).len() > MOST_CODES;
        self.name = table.name(column).into();
        self.is_named_like_an_id = table.role(column) == Role::Id;
        let is_text = !is_numeric || self.is_named_like_an_id;
        self.is_text = self.is_text.or((!cells.is_empty()).then_some(is_text));
    }

    pub(crate) fn read(&mut self, row: &Row<'_>, column: Column) -> Result<()> {
        let cell = row.text(column);
        if self.is_text.is_none() && !row.is_missing(column) {
            self.is_text = Some(!is_number(cell) && truth(cell).is_none());
        }
        match self.is_text {
            Some(true) if !row.is_missing(column) => self.push(&row.label(column)?),
            _ => self.cells.push(number(row, column)?),
        }
        Ok(())
    }

    pub(crate) fn push(&mut self, label: &str) {
        self.is_text = Some(true);
        self.cells.push(self.labels.intern(label) as f64);
    }

    pub(crate) fn memory(&self) -> f64 {
        12.0 * self.cells.len() as f64 + self.labels.memory()
    }

    /// The row's label, which is empty for a blank.
    pub(crate) fn label(&self, row: usize) -> &str {
        let place = Some(self.cells[row]).filter(|it| !it.is_nan());
        place.and_then(|it| self.labels.label(it as usize)).unwrap_or_default()
    }

    pub(crate) fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.labels()
    }

    pub(crate) fn to_cells(&self) -> Cells {
        let labels = (0..self.cells.len()).map(|row| self.label(row).into());
        match self.is_text {
            Some(true) => Cells::Text(labels.collect()),
            _ => Cells::Numbers(self.cells.clone()),
        }
    }

    /// A rule over an identifier says nothing of anyone new.
    pub(crate) fn refuse_identifier(&self) -> Result<()> {
        let (rows, labels) = (self.cells.len(), self.labels.len());
        let (distinct, advice) = match self.is_text {
            Some(true) if self.is_named_like_an_id && labels > MOST_GROUPS => (labels, ""),
            Some(true) if labels > MOST_CODES.max(rows / 2) => {
                (labels, ", or write it as plain numbers if it holds amounts or dates")
            }
            Some(false) if rows > MOST_GROUPS && self.is_a_numbering() => (rows, ""),
            _ => return Ok(()),
        };
        Err(invalid!(
            "the feature `{}` has {} different values in {}, as an identifier has; leave it \
             out{advice}",
            safe(&self.name),
            numbers::count(distinct as u64),
            numbers::plural(rows as u64, "row")
        ))
    }

    /// Reads each label as the commonest of its spellings.
    pub(crate) fn merge_spellings(&mut self, context: &Context) -> Result<()> {
        if self.is_text != Some(true) {
            return Ok(());
        }
        let (typed, column) = (std::mem::take(&mut self.labels), safe(&self.name));
        let mut counts = vec![0; typed.len()];
        self.cells.iter().filter(|it| !it.is_nan()).for_each(|&it| counts[it as usize] += 1);
        let mut ranked = Vec::from_iter(typed.labels());
        ranked.sort_by_cached_key(|&label| (Reverse(typed.get(label).map(|it| counts[it])), label));
        let (spellings, mut places, mut example) = (Spellings::new(&ranked), Vec::new(), None);
        for label in typed.labels() {
            let usual = spellings.find(label).at(format!("column `{column}`"))?.unwrap_or(label);
            example = example.or((usual != label).then(|| [label, usual].map(safe)));
            places.push(self.labels.intern(usual) as f64);
        }
        self.cells.iter_mut().filter(|it| !it.is_nan()).for_each(|it| *it = places[*it as usize]);
        if let Some([label, usual]) = example {
            context.note(format!(
                "`{column}` is spelled in several ways; `{label}` is read as `{usual}`"
            ));
        }
        Ok(())
    }

    fn is_a_numbering(&self) -> bool {
        let least = self.cells.iter().copied().fold(f64::INFINITY, f64::min);
        let mut is_free = vec![true; self.cells.len()];
        let mut takes = |place: f64| is_free.get_mut(place as usize).is_some_and(std::mem::take);
        self.cells.iter().all(|cell| cell.fract() == 0.0 && takes(cell - least))
    }

    /// A blank among text is a category of its own.
    pub(crate) fn into_feature(mut self) -> (Feature, Described) {
        if self.is_text != Some(true) {
            return (Feature::Numbers(self.cells), Described { name: self.name, categories: None });
        }
        for cell in self.cells.iter_mut().filter(|cell| cell.is_nan()) {
            *cell = self.labels.intern("") as f64;
        }
        let (names, places) = self.labels.sorted_by_key(str::to_owned);
        let codes = self.cells.iter().map(|&cell| places[cell as usize] as u32).collect();
        (Feature::Categories(codes), Described { name: self.name, categories: Some(names) })
    }
}
