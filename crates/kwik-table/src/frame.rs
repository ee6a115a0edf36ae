//! A table that is already in memory, as columns.

use std::sync::Arc;

use crate::error::{Error, Fault, Place};
use crate::records::{Quoting, Records, Rows};

/// About as many cells as a file's reader holds at once.
const CELLS_A_BATCH: usize = 1 << 16;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cells {
    /// NaN stands for no value.
    Numbers(Vec<f64>),
    /// Whole numbers, or booleans as 0 and 1.
    Integers(Vec<i64>),
    /// Read as the cells of a file are. Empty text stands for no value.
    Text(Vec<String>),
    /// Text that repeats.
    Coded {
        /// Each distinct text.
        labels: Vec<String>,
        /// Each row's place among the labels. One that is past them stands for no value.
        codes: Vec<u32>,
    },
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Integers(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
            Self::Coded { codes, .. } => codes.len(),
        }
    }
}

/// Named columns of one length. A clone shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    name: String,
    columns: Arc<[(String, Cells)]>,
    rows: usize,
}

impl Frame {
    /// `name` stands for the frame in messages, as a file's name would.
    ///
    /// # Errors
    /// If there are no columns, or they differ in length.
    pub fn new(name: &str, columns: Vec<(String, Cells)>) -> Result<Self, Error> {
        let refuse = |fault| Place::table(name).error(fault);
        let expected = columns.first().ok_or_else(|| refuse(Fault::Empty))?.1.len();
        if let Some((name, cells)) = columns.iter().find(|(_, cells)| cells.len() != expected) {
            return Err(refuse(Fault::ColumnLength {
                name: name.clone(),
                rows: cells.len(),
                expected,
            }));
        }
        Ok(Self { name: name.into(), columns: columns.into(), rows: expected })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn rows(&self) -> impl Rows + use<> {
        Cursor { frame: self.clone(), next: 0 }
    }
}

struct Cursor {
    frame: Frame,
    next: usize,
}

impl Rows for Cursor {
    fn read(&mut self, records: &mut Records) -> Result<(), Error> {
        let Frame { columns, rows, .. } = &self.frame;
        let end = (self.next + CELLS_A_BATCH.div_ceil(columns.len())).min(*rows);
        records.clear();
        for row in self.next..end {
            for (_, cells) in columns.iter() {
                match cells {
                    Cells::Numbers(cells) if cells[row].is_nan() => records.push_cell(""),
                    Cells::Numbers(cells) => records.push_formatted(cells[row] + 0.0),
                    Cells::Integers(cells) => records.push_formatted(cells[row]),
                    Cells::Text(cells) => records.push_cell(&cells[row]),
                    Cells::Coded { labels, codes } => {
                        records.push_cell(labels.get(codes[row] as usize).map_or("", |it| it));
                    }
                }
            }
            // As if quoted, so that a lone missing value is no empty line.
            records.close(row as u64, Quoting { first_quoted: true, some_bare: false });
        }
        self.next = end;
        Ok(())
    }

    fn unit(&self) -> &'static str {
        "row"
    }
}
