//! Tables from Python.

use std::path::PathBuf;

use kwik_jobs::{Cells, Frame, Input};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::exception;

/// What `kwiklearn._frames.table` returns.
#[derive(FromPyObject)]
pub(crate) enum Rows<'py> {
    Path(PathBuf),
    #[pyo3(from_item_all)]
    Frame {
        name: String,
        columns: Vec<(String, Column<'py>)>,
    },
}

#[derive(FromPyObject)]
pub(crate) enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Coded { labels: Vec<String>, codes: PyReadonlyArray1<'py, u32> },
}

impl Rows<'_> {
    pub(crate) fn input(self) -> PyResult<Input> {
        let column = |(name, column)| {
            Ok(match column {
                Column::Numbers(cells) => (name, Cells::Numbers(cells.as_slice()?.to_vec())),
                Column::Integers(cells) => (name, Cells::Integers(cells.as_slice()?.to_vec())),
                Column::Coded { labels, codes } => {
                    (name, Cells::Coded { labels, codes: codes.as_slice()?.to_vec() })
                }
            })
        };
        match self {
            Self::Path(path) => Ok(path.into()),
            Self::Frame { name, columns } => {
                let columns = columns.into_iter().map(column).collect::<PyResult<_>>()?;
                Frame::new(&name, columns).map(Input::from).map_err(exception)
            }
        }
    }
}
