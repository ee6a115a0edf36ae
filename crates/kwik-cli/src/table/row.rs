//! One row, and its cells as labels, numbers, counts and booleans.

use std::borrow::Cow;
use std::fmt::Display;

use anyhow::anyhow;

use super::decimal::{self, DecimalMark, Reading};
use super::records::Record;
use super::{Column, Table, cells};
use crate::print;

/// Above this, not every whole number is an `f64`.
const LARGEST_COUNT: f64 = (1_u64 << 53) as f64;

/// A file's decimal mark, and what showed it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Settled {
    pub(super) mark: DecimalMark,
    /// The line of the number that showed it, unless `--decimal` did.
    line: Option<u64>,
    /// Whether the user knows that the other mark is being read as a thousands separator.
    told: bool,
}

impl Settled {
    pub(super) fn by_flag(mark: DecimalMark) -> Self {
        Self { mark, line: None, told: true }
    }

    fn by_line(mark: DecimalMark, line: u64) -> Self {
        Self { mark, line: Some(line), told: false }
    }

    fn reason(self) -> String {
        match self.line {
            Some(line) => format!("line {line} has a decimal {}", self.mark.name()),
            None => format!("--decimal is {}", self.mark.name()),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    table: &'a Table,
    record: Record<'a>,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn new(table: &'a Table) -> Self {
        Self { table, record: table.record() }
    }

    /// The line of the file on which the row starts.
    pub(crate) fn line(&self) -> u64 {
        self.record.line()
    }

    /// The cell as it is written, less padding and quotes.
    #[inline]
    pub(crate) fn text(&self, column: Column) -> &'a str {
        self.record.cell(column.0)
    }

    /// Whether the cell is empty, or says NA, NaN or the like.
    pub(crate) fn is_missing(&self, column: Column) -> bool {
        cells::is_missing(self.text(column))
    }

    /// A name or number that identifies something. It is never empty.
    #[inline(always)]
    pub(crate) fn label(&self, column: Column) -> anyhow::Result<Cow<'a, str>> {
        match self.text(column) {
            "" => Err(self.expected(column, "a label")),
            cell => Ok(cells::label(cell)),
        }
    }

    /// True or false, yes or no, 1 or 0.
    pub(crate) fn boolean(&self, column: Column) -> anyhow::Result<bool> {
        let cell = self.text(column);
        let spelled_as_number = || match self.number(column) {
            Ok(0.0) => Some(false),
            Ok(1.0) => Some(true),
            _ => None,
        };
        let value = cells::boolean(cell).or_else(spelled_as_number);
        value.ok_or_else(|| self.expected(column, "true or false, yes or no, or 1 or 0"))
    }

    /// As [`Row::boolean`], and false where there is no value.
    #[inline]
    pub(crate) fn flag(&self, column: Column) -> anyhow::Result<bool> {
        match cells::boolean(self.text(column)) {
            Some(value) => Ok(value),
            None if self.is_missing(column) => Ok(false),
            None => self.boolean(column),
        }
    }

    /// A whole number from 0 up. Yes and true are 1; no and false are 0.
    pub(crate) fn count(&self, column: Column) -> anyhow::Result<u64> {
        let cell = self.text(column);
        if let Some(value) = cells::boolean(cell) {
            return Ok(value.into());
        }
        let value = if decimal::is_number(cell) { self.number(column)? } else { f64::NAN };
        if (0.0..=LARGEST_COUNT).contains(&value) && value.fract() == 0.0 {
            return Ok(value as u64);
        }
        Err(self.expected(column, "a count (0, 1, 2 and so on), yes or no, or true or false"))
    }

    /// A finite number.
    #[inline]
    pub(crate) fn number(&self, column: Column) -> anyhow::Result<f64> {
        self.record.parsed_number(column.0).map_or_else(|| self.parse_number(column), Ok)
    }

    #[inline]
    fn parse_number(&self, column: Column) -> anyhow::Result<f64> {
        self.table.numeric[column.0].set(true);
        let cell = self.text(column);
        let plain = self.table.decimal.get().and_then(|settled| settled.mark.parse_plain(cell));
        plain.map_or_else(|| self.careful_number(column, decimal::read(cell)), Ok)
    }

    #[inline(never)]
    fn careful_number(&self, column: Column, reading: Reading) -> anyhow::Result<f64> {
        let table = self.table;
        let cell = || print::safe(self.text(column));
        match (reading, table.decimal.get()) {
            (Reading::NotANumber, _) => Err(self.expected(column, "a finite number")),
            (Reading::Either(value), _) => Ok(value),
            (Reading::Only(mark, value), None) => {
                table.decimal.set(Some(Settled::by_line(mark, self.line())));
                Ok(value)
            }
            (Reading::Only(mark, value), Some(settled)) if mark == settled.mark => Ok(value),
            (Reading::Only(mark, _), Some(settled)) => Err(self.error(
                column,
                format_args!(
                    "`{}` is a number only with a decimal {}, but {}; use one mark throughout",
                    cell(),
                    mark.name(),
                    settled.reason()
                ),
            )),
            (Reading::Ambiguous { point, comma }, settled) => {
                let Some(mut settled) = settled.or_else(|| self.find_decimal_mark(column)) else {
                    let remedy = "say which with --decimal point or --decimal comma";
                    let doubt = format!("`{}` could be {point} or {comma}; {remedy}", cell());
                    return Err(self.error(column, doubt));
                };
                let value = if settled.mark == DecimalMark::Point { point } else { comma };
                if !settled.told && value.abs() == point.abs().max(comma.abs()) {
                    settled.told = true;
                    let reason = settled.reason();
                    let note = format!("reading `{}` as {value}, since {reason}", cell());
                    print::note(self.error(column, note));
                }
                table.decimal.set(Some(settled));
                Ok(value)
            }
        }
    }

    /// Looks for what settles a number such as 1.234: the delimiter, or a plainer number nearby.
    fn find_decimal_mark(&self, column: Column) -> Option<Settled> {
        let table = self.table;
        let evidence = |record: &Record| {
            let mut numeric = record.cells().zip(&table.numeric).filter(|(_, is)| is.get());
            numeric.find_map(|(cell, _)| match decimal::read(cell) {
                Reading::Only(mark, _) => Some(Settled::by_line(mark, record.line())),
                _ => None,
            })
        };
        let mut found = evidence(&self.record);
        table.look_ahead(|record| {
            found = found.or_else(|| evidence(record));
            found.is_none()
        });
        // Where commas separate the cells, a point is a decimal point unless shown otherwise.
        let is_plain = table.header.delimiter == b',' && self.text(column).contains('.');
        found.or_else(|| is_plain.then(|| Settled::by_line(DecimalMark::Point, self.line())))
    }

    /// An error about one cell, with the file, line and column.
    pub(crate) fn error(&self, column: Column, message: impl Display) -> anyhow::Error {
        let table = self.table;
        anyhow!("{}, line {}, {}: {message}", table.file(), self.line(), table.describe(column))
    }

    /// An error about the whole row, with the file and line.
    pub(crate) fn line_error(&self, message: impl Display) -> anyhow::Error {
        self.table.line_error(message)
    }

    #[cold]
    fn expected(&self, column: Column, wanted: &str) -> anyhow::Error {
        match self.text(column) {
            "" => self.error(column, format_args!("expected {wanted}, but the cell is empty")),
            cell => {
                self.error(column, format_args!("expected {wanted}, not `{}`", print::safe(cell)))
            }
        }
    }
}
