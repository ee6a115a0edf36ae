//! A table being read, a row at a time.

mod roles;
mod row;
mod settled;

use std::cell::{Cell, OnceCell};
use std::io::Read;

use kwik_report::safe;

pub use self::roles::Role;
pub use self::row::Row;
use self::settled::Settled;
use crate::decimal::DecimalMark;
use crate::error::{Error, Place};
use crate::frame::Frame;
use crate::header::Header;
use crate::name::Name;
use crate::reading::{Notice, Reading, decode};
use crate::records::{Record, Records, Rows};
use crate::source::Source;

/// A column of the table that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column(usize);

/// A table whose header has been found.
pub struct Table {
    file: String,
    header: Header,
    source: Box<dyn Rows>,
    reading: Reading,
    batch: Records,
    /// The first record of the batch that has not been read.
    unread: usize,
    rows: u64,
    /// The decimal mark, once the caller or a number has settled it.
    decimal: Cell<Option<Settled>>,
    /// The columns known to hold numbers. Only those may settle the decimal mark: a label such as
    /// the grid cell `2,5` says nothing about it.
    numeric: Vec<Cell<bool>>,
    /// Whether a label such as `3,0` is a whole number. The first of them settles it for all.
    has_comma_labels: OnceCell<bool>,
}

impl Table {
    /// Reads text that is all there, such as a file. Messages call it `file`.
    ///
    /// # Errors
    /// If it cannot be read, or no line has the required `names`.
    pub fn from_reader(
        file: &str,
        bytes: impl Read + Send + 'static,
        names: &[Name<'_>],
        reading: &Reading,
    ) -> Result<Self, Error> {
        Self::from_source(Source::new(file, decode(bytes, reading.encoding), false), names, reading)
    }

    /// As [`Table::from_reader`], for a pipe: each row is given out as soon as it arrives.
    ///
    /// # Errors
    /// As for [`Table::from_reader`].
    pub fn from_stream(
        file: &str,
        bytes: impl Read + Send + 'static,
        names: &[Name<'_>],
        reading: &Reading,
    ) -> Result<Self, Error> {
        Self::from_source(Source::new(file, decode(bytes, reading.encoding), true), names, reading)
    }

    /// Reads columns in memory. Their numbers have a decimal point.
    ///
    /// # Errors
    /// If it lacks one of the required `names`, or two columns could be the same one.
    pub fn from_frame(frame: &Frame, names: &[Name<'_>], reading: &Reading) -> Result<Self, Error> {
        let header = Header::given(frame.name(), frame.names(), names)?;
        let reading = reading.clone().with_decimal(Some(DecimalMark::Point));
        Self::new(frame.name().into(), header, Box::new(frame.rows()), reading)
    }

    fn from_source(
        mut source: Source,
        names: &[Name<'_>],
        reading: &Reading,
    ) -> Result<Self, Error> {
        let header = Header::find(&mut source, names)?;
        let (file, delimiter) = (source.name().into(), header.delimiter);
        Self::new(file, header, Box::new(source.rows(delimiter)), reading.clone())
    }

    fn new(
        file: String,
        header: Header,
        mut source: Box<dyn Rows>,
        reading: Reading,
    ) -> Result<Self, Error> {
        let mut batch = Records::default();
        source.read(&mut batch)?;
        let numeric = vec![Cell::new(false); header.names.len()];
        let decimal = Cell::new(reading.decimal.map(Settled::by_option));
        Ok(Self {
            file,
            header,
            source,
            reading,
            batch,
            unread: 0,
            rows: 0,
            decimal,
            numeric,
            has_comma_labels: OnceCell::new(),
        })
    }

    /// The file's name, for messages.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The column for a name given when the table was opened, or for any name in the header.
    pub fn find(&self, name: &str) -> Option<Column> {
        self.header.position(name).map(Column)
    }

    /// As [`Table::find`].
    ///
    /// # Errors
    /// If there is no such column. The error lists those there are.
    pub fn column(&self, name: &str) -> Result<Column, Error> {
        self.find(name).ok_or_else(|| self.header.lacks(&[name]))
    }

    /// Every column, in order.
    pub fn columns(&self) -> Vec<Column> {
        (0..self.header.names.len()).map(Column).collect()
    }

    /// The column's name as the file spells it.
    pub fn name(&self, column: Column) -> &str {
        &self.header.names[column.0]
    }

    /// How many rows have been read.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Returns whether there are more records.
    fn next_batch(&mut self) -> Result<bool, Error> {
        self.unread = 0;
        self.source.read(&mut self.batch).inspect_err(|_| self.batch.clear())?;
        Ok(self.batch.len() > 0)
    }

    /// The record last read.
    fn record(&self) -> Record<'_> {
        self.batch.get(self.unread - 1)
    }

    /// Visits the rows that have arrived but are not read yet, while `visit` says to go on.
    fn look_ahead(&self, mut visit: impl FnMut(&Record) -> bool) {
        let mut ahead = (self.unread..self.batch.len()).map(|index| self.batch.get(index));
        ahead.all(|record| self.header.is_filler(&record) || visit(&record));
    }

    /// The place of the record last read.
    fn place(&self) -> Place {
        Place { line: Some((self.source.unit(), self.record().line())), ..Place::table(&self.file) }
    }

    fn note(&self, text: String) {
        self.reading.tell(Notice::Note(text));
    }

    /// "column `reward`", or "column 3" if it has no name.
    fn describe(&self, column: Column) -> String {
        match self.name(column) {
            "" => format!("column {}", column.0 + 1),
            name => format!("column `{}`", safe(name)),
        }
    }
}
