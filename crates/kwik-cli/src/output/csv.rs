//! CSV output in which a label stays text and a number stays a number.
//!
//! A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula, so such a label
//! gets a leading apostrophe. The table reader takes it off again.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

use super::Draft;

#[derive(Debug)]
pub(crate) struct CsvWriter {
    writer: csv::Writer<Draft>,
    cell: String,
}

impl CsvWriter {
    pub(super) fn new(draft: Draft, header: &[impl AsRef<str>]) -> anyhow::Result<Self> {
        let mut csv = Self { writer: csv::Writer::from_writer(draft), cell: String::new() };
        header.iter().try_for_each(|name| csv.label(name.as_ref()))?;
        csv.end_row()?;
        Ok(csv)
    }

    pub(crate) fn stdout(header: &[impl AsRef<str>]) -> anyhow::Result<Self> {
        Self::new(Draft::stdout(), header)
    }

    pub(crate) fn label(&mut self, label: &str) -> anyhow::Result<()> {
        self.writer.write_field(&*with_formula_guard(label)).map_err(plain)
    }

    /// The shortest text that reads back as the same number. NaN is left blank.
    pub(crate) fn number(&mut self, value: f64) -> anyhow::Result<()> {
        if value.is_nan() {
            self.blank()
        } else if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
            self.formatted(format_args!("{}", value + 0.0))
        } else {
            self.formatted(format_args!("{value:e}"))
        }
    }

    pub(crate) fn integer(&mut self, value: u64) -> anyhow::Result<()> {
        self.formatted(format_args!("{value}"))
    }

    pub(crate) fn boolean(&mut self, value: bool) -> anyhow::Result<()> {
        self.label(if value { "true" } else { "false" })
    }

    pub(crate) fn blank(&mut self) -> anyhow::Result<()> {
        self.label("")
    }

    pub(crate) fn end_row(&mut self) -> anyhow::Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(plain)
    }

    /// Puts the file in place.
    pub(crate) fn finish(self) -> anyhow::Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
    }

    fn formatted(&mut self, text: std::fmt::Arguments<'_>) -> anyhow::Result<()> {
        self.cell.clear();
        self.cell.write_fmt(text)?;
        self.writer.write_field(&self.cell).map_err(plain)
    }
}

/// `csv::Error` hides an I/O error from the chain of causes, where `exit` looks for a closed pipe.
fn plain(error: csv::Error) -> anyhow::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), cause.to_string()).into(),
        _ => error.into(),
    }
}

/// Looks past apostrophes, so that a label which has its own gets one more and keeps them.
fn starts_formula(label: &str) -> bool {
    // Spreadsheets in East Asian locales take the full-width signs too.
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    label.trim_start_matches('\'').trim_start().starts_with(signs)
}

pub(super) fn with_formula_guard(label: &str) -> Cow<'_, str> {
    let is_formula = starts_formula(label) && !label.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{label}").into() } else { label.into() }
}

/// The label that [`CsvWriter::label`] wrote as `cell`.
pub(crate) fn without_formula_guard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|label| starts_formula(label)).unwrap_or(cell)
}
