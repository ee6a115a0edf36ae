//! Environments from Python.

use std::ffi::OsString;
use std::sync::Arc;

use kwik_jobs::ExternalError;
use kwik_jobs::acting::{Env, Reply, Responder, Step, label_of};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::table::Table;
use crate::error::UsageError;
use crate::input::Rows;

/// What `kwiklearn._environments.calling_in` gives.
#[derive(FromPyObject)]
pub(crate) enum Environment<'py> {
    Table(Bound<'py, Table>),
    Hosted(Hosted),
    Named(OsString),
    Rows(Rows<'py>),
}

/// A Python object that speaks the environment protocol. It is stepped on the caller's thread, as a
/// simulator with a window or a connection may need.
#[derive(Debug, FromPyObject)]
pub(crate) struct Hosted {
    respond: Py<PyAny>,
    name: String,
    /// Where a `kwiklearn.Simulator` stands, as the bridge's `Stepper` keeps it. Empty for others.
    #[pyo3(default)]
    cursor: Option<Py<PyList>>,
}

/// The label of an unlisted state, which comes as JSON.
#[pyfunction]
pub(crate) fn state_label(state: &str) -> PyResult<String> {
    let state = serde_json::from_str(state).map_err(|it| UsageError::new_err(it.to_string()))?;
    Ok(label_of(&state))
}

/// Calls the user's function itself. Any Python around it would take longer than a small step does.
fn step_simulator(cursor: &Bound<'_, PyList>, action: usize) -> PyResult<Reply> {
    let [state, actions, step, rng, known, reply] =
        [0, 1, 2, 3, 4, 5].map(|it| cursor.get_item(it));
    let chosen = actions?.get_item(action)?;
    let result = step?.call1((state?, &chosen, rng?))?;
    if let Ok((next, reward, terminated)) = result.extract::<(Bound<'_, PyAny>, f64, bool)>()
        && reward.is_finite()
        && let Ok(Some(entry)) = known?.cast::<PyDict>()?.get_item(&next)
    {
        let (next_state, actions): (usize, Bound<'_, PyAny>) = entry.extract()?;
        cursor.set_item(0, next)?;
        cursor.set_item(1, actions)?;
        return Ok(Reply::Step(Step { next_state, reward, terminated, truncated: false }));
    }
    Ok(Reply::Line(reply?.call1((chosen, result))?.extract()?))
}

impl Environment<'_> {
    pub(crate) fn env(self) -> PyResult<Env> {
        Ok(match self {
            Self::Table(table) => Env::Task(table.get().task().clone()),
            Self::Hosted(hosted) => Env::Hosted(Arc::new(hosted)),
            Self::Named(name) => Env::Named(name),
            Self::Rows(rows) => Env::Rows(rows.input()?),
        })
    }
}

impl Responder for Hosted {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn respond(&self, request: &str) -> Result<String, ExternalError> {
        Ok(Python::attach(|py| self.respond.bind(py).call1((request,))?.extract())?)
    }

    fn step(&self, action: usize) -> Result<Option<Reply>, ExternalError> {
        let Some(cursor) = &self.cursor else { return Ok(None) };
        let step = |py: Python<'_>| {
            let cursor = cursor.bind(py);
            (!cursor.is_empty()).then(|| step_simulator(cursor, action)).transpose()
        };
        Ok(Python::attach(step)?)
    }
}
