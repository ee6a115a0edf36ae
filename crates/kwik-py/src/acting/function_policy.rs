//! The kernel agent's policy.

use std::path::PathBuf;

use kwik_jobs::control::{self, Outcome};
use kwik_jobs::{Context, Output};
use kwik_report::OptionName;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::error::{InputError, exception};
use crate::result::BoxedResult;

/// What `kwiklearn.FunctionPolicy` wraps. It pickles as its JSON.
#[pyclass(frozen, module = "kwiklearn._native")]
pub(crate) struct FunctionPolicy(pub(super) control::FunctionPolicy);

#[pymethods]
impl FunctionPolicy {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(|error| InputError::new_err(error.to_string()))
    }

    fn __getnewargs__(&self) -> (String,) {
        (serde_json::json!(self.0).to_string(),)
    }

    #[staticmethod]
    fn of(outcome: &BoxedResult) -> PyResult<Self> {
        match outcome.get()? {
            Outcome::Kernel(run) => Ok(Self(run.policy().clone())),
            Outcome::Table(_) => Err(PyTypeError::new_err("the result of another agent")),
        }
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        control::FunctionPolicy::load(&path, &Context::default()).map(Self).map_err(exception)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        let output = Output::claim(OptionName::new("policy"), &path, &Context::default());
        output.and_then(|output| self.0.write(&output)).map_err(exception)
    }

    /// The inputs, the actions and their forms, as JSON.
    fn interface(&self) -> String {
        serde_json::json!(self.0.interface()).to_string()
    }

    fn act(&self, observation: Vec<f64>, mask: Option<Vec<bool>>) -> PyResult<usize> {
        self.0.act(&observation, mask.as_deref()).map_err(exception)
    }

    fn known(&self, observation: Vec<f64>) -> PyResult<bool> {
        self.0.known(&observation).map_err(exception)
    }
}
