//! `kwiklearn._native`: kwik-jobs, as the Python package calls it.
//!
//! A job here takes a `Call` and its tables, reads its options from the call, and returns a
//! `BoxedResult`. Names, types and documentation are the package's, in `python/kwiklearn`.

mod acting;
mod call;
mod error;
mod input;
mod learners;
mod monitor;
mod result;
mod rewards;
mod trials;

use std::ffi::OsString;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

/// Runs the `kwik` command, and returns its exit status. It takes over the process's signals.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| kwik_cli::main(arguments))
}

#[pymodule]
#[pyo3(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // The first array runs Python code, where Ctrl-C would become a panic in the middle of a job.
    drop(PyArray1::<f64>::zeros(module.py(), 0, false).readonly());
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    acting::register(module)?;
    learners::register(module)?;
    rewards::register(module)?;
    trials::register(module)?;
    module.add_class::<call::Call>()?;
    module.add_class::<result::BoxedResult>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(result::write_report, module)?)?;
    Ok(())
}
