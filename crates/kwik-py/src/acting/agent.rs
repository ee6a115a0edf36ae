//! An agent that Python steps.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kwik_jobs::acting::{self, Env, Observation};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use super::env::Environment;
use crate::call::Call;
use crate::error::exception;
use crate::result::BoxedResult;

/// What `kwiklearn.Agent` wraps. Threads that share it take turns.
#[pyclass(frozen, module = "kwiklearn._native")]
pub(crate) struct Agent(Mutex<acting::Agent>);

impl Agent {
    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, acting::Agent> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Agent {
    #[new]
    fn new(py: Python<'_>, call: &Call, env: Environment<'_>) -> PyResult<Self> {
        let (options, env) = (call.options(py)?, env.env()?);
        let agent = call.run_either(py, matches!(env, Env::Hosted(_)), move |context| {
            acting::Agent::new(&env, &options, context)
        });
        Ok(Self(agent?.into()))
    }

    fn has_state(&self, py: Python<'_>, state: &str) -> bool {
        self.lock(py).labels().find_state(state).is_some()
    }

    /// Whether states are numbered as they are met, and whether each has its own actions.
    fn listing(&self, py: Python<'_>) -> (bool, bool) {
        let agent = self.lock(py);
        (agent.labels().is_unlisted(), agent.labels().has_own_actions())
    }

    fn add_state(&self, py: Python<'_>, state: &str, actions: Vec<String>) -> PyResult<()> {
        self.lock(py).add_state(state, &actions).map_err(exception)
    }

    /// How the environment holds observations and actions, as JSON.
    fn forms(&self, py: Python<'_>) -> String {
        serde_json::json!(self.lock(py).labels().forms()).to_string()
    }

    fn begin(&self, py: Python<'_>, state: &str) -> PyResult<()> {
        self.lock(py).begin(state).map_err(exception)
    }

    fn act(&self, py: Python<'_>, state: &str, mask: Option<Vec<bool>>) -> PyResult<String> {
        self.lock(py).act(state, mask.as_deref()).map(String::from).map_err(exception)
    }

    /// `labels` are the state, the action and the next state.
    fn observe(
        &self,
        py: Python<'_>,
        labels: (String, String, String),
        reward: f64,
        terminated: bool,
        truncated: bool,
    ) -> PyResult<()> {
        let (state, action, next_state) = &labels;
        let step = Observation { state, action, reward, next_state, terminated, truncated };
        self.lock(py).observe(&step).map_err(exception)
    }

    fn certificate(&self, py: Python<'_>, call: &Call) -> PyResult<BoxedResult> {
        // The copy would forget what the tests show.
        self.lock(py).test_assumptions();
        let mut agent = self.lock(py).clone();
        call.result(py, move |context| agent.certificate(context))
    }

    fn steps(&self, py: Python<'_>) -> u64 {
        self.lock(py).inner().experience().steps()
    }

    fn is_certified(&self, py: Python<'_>) -> bool {
        self.lock(py).inner().is_certified()
    }

    fn wants_restart(&self, py: Python<'_>) -> bool {
        self.lock(py).inner().wants_restart()
    }

    fn save(&self, py: Python<'_>, call: &Call, path: PathBuf) -> PyResult<()> {
        let agent = self.lock(py).clone();
        call.run_here(py, |context| agent.save(&path, context))
    }

    #[staticmethod]
    fn load(py: Python<'_>, call: &Call, path: PathBuf) -> PyResult<Self> {
        Ok(Self(call.run(py, move |context| acting::Agent::load(&path, context))?.into()))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.lock(py).to_bytes().map_err(exception)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(acting::Agent::from_bytes(bytes).map_err(exception)?.into()))
    }
}
