//! Selecting, with the policies and simulations that Python gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use kwik_jobs::acting::{Env, Player};
use kwik_jobs::select::{self as job, Candidates, Outputs, Simulate};
use kwik_jobs::{Context, ExternalError};
use pyo3::prelude::*;

use super::env::Environment;
use super::{GivenPolicy, Workers, executor};
use crate::call::Call;
use crate::error::UsageError;
use crate::input::Rows;
use crate::result::BoxedResult;

/// What `kwiklearn._select` makes of the candidates.
#[derive(FromPyObject)]
pub(super) enum Given<'py> {
    Policies { env: Environment<'py>, policies: Vec<(String, GivenPolicy<'py>)> },
    Command { command: String, table: Rows<'py> },
    Function { designs: String, simulation: Simulation },
}

#[derive(Debug, FromPyObject)]
pub(super) struct Simulation {
    simulate: Py<PyAny>,
}

#[derive(FromPyObject)]
enum GivenOutputs {
    Number(f64),
    Metrics(BTreeMap<String, f64>),
}

impl Simulate for Simulation {
    fn simulate(&self, candidate: usize, seed: u64) -> Result<Outputs, ExternalError> {
        Ok(match Python::attach(|py| self.simulate.bind(py).call1((candidate, seed))?.extract())? {
            GivenOutputs::Number(number) => Outputs::Number(number),
            GivenOutputs::Metrics(metrics) => Outputs::Metrics(metrics),
        })
    }
}

impl Given<'_> {
    fn candidates(self) -> PyResult<Candidates> {
        Ok(match self {
            Self::Policies { env, policies } => {
                let policies = policies.into_iter().map(|(name, it)| Ok((name, it.player()?)));
                Candidates::Policies {
                    env: env.env()?,
                    policies: policies.collect::<PyResult<_>>()?,
                }
            }
            Self::Command { command, table } => {
                Candidates::Command { table: table.input()?, command }
            }
            Self::Function { designs, simulation } => Candidates::Function {
                designs: serde_json::from_str(&designs)
                    .map_err(|it| UsageError::new_err(it.to_string()))?,
                simulate: Arc::new(simulation),
            },
        })
    }
}

fn calls_python(candidates: &Candidates) -> bool {
    match candidates {
        Candidates::Policies { env, policies } => {
            matches!(env, Env::Hosted(_))
                || policies.iter().any(|it| matches!(it.1, Player::Function(_)))
        }
        other => matches!(other, Candidates::Function { .. }),
    }
}

#[pyfunction]
pub(super) fn select(
    py: Python<'_>,
    call: &Call,
    candidates: Given<'_>,
    workers: Option<Workers>,
) -> PyResult<BoxedResult> {
    let (candidates, options) = (candidates.candidates()?, call.options(py)?);
    let is_here = workers.is_some() || calls_python(&candidates);
    let job =
        move |context: &Context| job::select(&candidates, &options, executor(&workers), context);
    Ok(BoxedResult::new(call.run_either(py, is_here, job)?, call))
}

#[pyfunction]
pub(super) fn select_assignment(
    py: Python<'_>,
    call: &Call,
    candidates: Given<'_>,
    assignment: &str,
) -> PyResult<String> {
    let (candidates, options) = (candidates.candidates()?, call.options(py)?);
    call.run_here(py, |context| job::select_assignment(&candidates, &options, assignment, context))
}
