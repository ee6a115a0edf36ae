//! The one reader behind every table that kwik takes.
//!
//! It reads files as spreadsheets, pandas and R write them, a row at a time, so it also answers
//! promptly in a pipe. What it cannot read for certain is an error with the file, line and column.

mod cells;
mod decimal;
mod feed;
mod header;
mod lexer;
mod name;
mod numbering;
mod records;
mod roles;
mod row;
mod search;
mod source;

use std::cell::Cell;
use std::fmt::Display;
use std::path::Path;

use anyhow::anyhow;

pub(crate) use self::cells::{is_missing, label};
pub(crate) use self::decimal::DecimalMark;
use self::feed::{Batch, Feed};
use self::header::Header;
pub(crate) use self::name::Name;
pub(crate) use self::numbering::{Numbering, plain_number};
use self::records::Record;
pub(crate) use self::roles::Role;
pub(crate) use self::row::Row;
use self::source::Source;
pub(crate) use self::source::decode;
use crate::global::Global;
use crate::{limits, print};

/// A column of the table that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Column(usize);

pub(crate) struct Table {
    file: String,
    header: Header,
    feed: Feed,
    batch: Batch,
    /// The first record of the batch that has not been read.
    unread: usize,
    rows: u64,
    /// The decimal mark, once `--decimal` or a number has settled it.
    decimal: Cell<Option<row::Settled>>,
    /// The columns known to hold numbers. Only those may settle the decimal mark: a label such as
    /// the grid cell `2,5` says nothing about it.
    numeric: Vec<Cell<bool>>,
}

impl Table {
    /// Opens a file, or standard input for `-`, and finds the header that has the required names.
    pub(crate) fn open(path: &Path, names: &[Name<'_>], global: &Global) -> anyhow::Result<Self> {
        Self::new(Source::open(path, global.encoding)?, names, global.decimal)
    }

    fn new(
        mut source: Source,
        names: &[Name<'_>],
        decimal: Option<DecimalMark>,
    ) -> anyhow::Result<Self> {
        let header = Header::find(&mut source, names)?;
        let file = source.name().to_owned();
        let (feed, batch) = Feed::new(source, header.delimiter);
        Ok(Self {
            numeric: vec![Cell::new(false); header.names.len()],
            decimal: Cell::new(decimal.map(row::Settled::by_flag)),
            unread: 0,
            rows: 0,
            file,
            header,
            feed,
            batch,
        })
    }

    /// The file's name, for messages.
    pub(crate) fn file(&self) -> &str {
        &self.file
    }

    /// The column for a name given to [`Table::open`], or for any name in the header.
    pub(crate) fn find(&self, name: &str) -> Option<Column> {
        self.header.position(name).map(Column)
    }

    /// As [`Table::find`], with an error that lists the columns there are.
    pub(crate) fn column(&self, name: &str) -> anyhow::Result<Column> {
        self.find(name).ok_or_else(|| self.header.lacks(self.file(), &[name]))
    }

    /// The column's name as the file spells it.
    pub(crate) fn name(&self, column: Column) -> &str {
        &self.header.names[column.0]
    }

    /// How many rows have been read.
    pub(crate) fn rows(&self) -> u64 {
        self.rows
    }

    /// The next row with data in it. Empty rows, comments and repeats of the header are skipped.
    #[inline(always)]
    pub(crate) fn next_row(&mut self) -> anyhow::Result<Option<Row<'_>>> {
        // A row is made in the caller, since returning one through memory stalls every read of it.
        Ok(self.advance()?.then(|| Row::new(self)))
    }

    /// Returns whether there is another row.
    fn advance(&mut self) -> anyhow::Result<bool> {
        while self.unread < self.batch.records.len() || self.next_batch()? {
            let record = self.batch.records.get(self.unread);
            self.unread += 1;
            if self.header.is_filler(&record) {
                if self.header.is_repeated_by(&record) {
                    print::note(self.line_error("skipping a repeat of the header"));
                }
                continue;
            }
            self.rows += 1;
            if self.rows > limits::ROWS.max {
                return Err(self.line_error(format_args!("the file is over {}", limits::ROWS)));
            }
            self.header.check(&record, self.rows).map_err(|fault| self.line_error(fault))?;
            return Ok(true);
        }
        Ok(false)
    }

    /// Returns whether there are more records.
    fn next_batch(&mut self) -> anyhow::Result<bool> {
        if self.batch.ending.is_none() {
            let columns = (0..self.numeric.len()).filter(|&column| self.numeric[column].get());
            let numeric = self.decimal.get().map(|settled| (settled.mark, columns.collect()));
            self.feed.advance(&mut self.batch, numeric)?;
            self.unread = 0;
        }
        match &mut self.batch.ending {
            Some(ending) => std::mem::replace(ending, Ok(())).map(|()| false),
            None => Ok(true),
        }
    }

    /// The record last read.
    #[inline(always)]
    fn record(&self) -> Record<'_> {
        self.batch.records.get(self.unread - 1)
    }

    /// Visits the rows that have arrived but are not read yet, while `visit` says to go on.
    fn look_ahead(&self, mut visit: impl FnMut(&Record) -> bool) {
        let records = &self.batch.records;
        let mut ahead = (self.unread..records.len()).map(|index| records.get(index));
        ahead.all(|record| self.header.is_filler(&record) || visit(&record));
    }

    fn line_error(&self, message: impl Display) -> anyhow::Error {
        anyhow!("{}, line {}: {message}", self.file(), self.record().line())
    }

    /// "column `reward`", or "column 3" if it has no name.
    fn describe(&self, column: Column) -> String {
        match self.name(column) {
            "" => format!("column {}", column.0 + 1),
            name => format!("column `{}`", print::safe(name)),
        }
    }
}

#[cfg(test)]
mod tests;
