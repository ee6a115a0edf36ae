//! The acting jobs, with the executors and policies that Python gives them.

mod agent;
pub(crate) mod env;
mod function_policy;
mod policy;
mod select;
mod table;

use std::sync::Arc;

use kwik_jobs::acting::{self, Chooser, Env, EvaluateOptions, Evidence, Executor, Player};
use kwik_jobs::{Context, ExternalError, control};
use pyo3::prelude::*;

use self::env::Environment;
use self::table::Table;
use crate::call::Call;
use crate::input::Rows;
use crate::result::BoxedResult;

#[pyfunction]
fn run(
    py: Python<'_>,
    call: &Call,
    env: Environment<'_>,
    workers: Option<Workers>,
) -> PyResult<BoxedResult> {
    let (options, env) = (call.options(py)?, env.env()?);
    let calls_python = workers.is_some() || matches!(env, Env::Hosted(_));
    let job = move |context: &Context| control::run(&env, &options, executor(&workers), context);
    Ok(BoxedResult::new(call.run_either(py, calls_python, job)?, call))
}

#[pyfunction]
fn solve(py: Python<'_>, call: &Call, env: Environment<'_>) -> PyResult<BoxedResult> {
    let (env, options) = (env.env()?, call.options(py)?);
    // An environment is only asked for its table, which any thread can do.
    call.result(py, move |context| acting::solve(&env, &options, context))
}

#[pyfunction]
fn export(py: Python<'_>, call: &Call, env: Environment<'_>) -> PyResult<Table> {
    let (env, options) = (env.env()?, call.options(py)?);
    call.run(py, move |context| acting::export(&env, &options, context)).map(Table)
}

#[pyfunction]
fn certify(py: Python<'_>, call: &Call, logs: Vec<Rows<'_>>) -> PyResult<BoxedResult> {
    let logs = logs.into_iter().map(Rows::input).collect::<PyResult<Vec<_>>>()?;
    let options = call.options(py)?;
    call.result(py, move |context| acting::certify(&logs, &options, context))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BRIDGE", acting::BRIDGE)?;
    module.add_function(wrap_pyfunction!(env::state_label, module)?)?;
    module.add_class::<agent::Agent>()?;
    module.add_function(wrap_pyfunction!(play, module)?)?;
    module.add_class::<policy::Policy>()?;
    module.add_class::<function_policy::FunctionPolicy>()?;
    module.add_class::<Table>()?;
    module.add_function(wrap_pyfunction!(certify, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate_assignment, module)?)?;
    module.add_function(wrap_pyfunction!(export, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(select::select, module)?)?;
    module.add_function(wrap_pyfunction!(select::select_assignment, module)?)?;
    module.add_function(wrap_pyfunction!(solve, module)?)
}

/// A `kwiklearn._workers.Workers`.
#[derive(FromPyObject)]
struct Workers(Py<PyAny>);

impl Executor for Workers {
    fn submit(&self, assignments: Vec<String>) -> Result<(), ExternalError> {
        Ok(Python::attach(|py| self.0.call_method1(py, "submit", (assignments,)).map(drop))?)
    }

    fn collect(&self) -> Result<Option<Vec<String>>, ExternalError> {
        Ok(Python::attach(|py| self.0.call_method0(py, "collect")?.extract(py))?)
    }

    fn finished(&self) -> Vec<Option<String>> {
        Python::attach(|py| self.0.call_method0(py, "finished")?.extract(py)).unwrap_or_default()
    }
}

fn executor(workers: &Option<Workers>) -> Option<&dyn Executor> {
    workers.as_ref().map(|it| it as _)
}

#[pyfunction]
fn play(py: Python<'_>, call: &Call, env: Environment<'_>, assignment: &str) -> PyResult<String> {
    let (env, options) = (env.env()?, call.options(py)?);
    call.run_here(py, |context| control::play(&env, &options, assignment, context))
}

/// What `kwiklearn._evaluate` makes of a policy.
#[derive(FromPyObject)]
enum GivenPolicy<'py> {
    Saved(Bound<'py, function_policy::FunctionPolicy>),
    Function(Function),
    Rows(Rows<'py>),
}

/// A Python function from the label of a state to that of an action.
#[derive(Debug, FromPyObject)]
struct Function {
    begin: Py<PyAny>,
    choose: Py<PyAny>,
    name: String,
}

impl GivenPolicy<'_> {
    fn player(self) -> PyResult<Player> {
        Ok(match self {
            Self::Saved(policy) => Player::Saved(policy.get().0.clone().into()),
            Self::Function(function) => Player::Function(Arc::new(function)),
            Self::Rows(rows) => rows.input()?.into(),
        })
    }
}

impl Chooser for Function {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn begin(&self, seed: u64) -> Result<(), ExternalError> {
        Ok(Python::attach(|py| self.begin.call1(py, (seed,)).map(drop))?)
    }

    fn choose(&self, state: &str) -> Result<Option<String>, ExternalError> {
        Ok(Python::attach(|py| self.choose.bind(py).call1((state,))?.extract())?)
    }
}

/// The policy, and any baseline.
type Players<'py> = (GivenPolicy<'py>, Option<GivenPolicy<'py>>);

fn evaluation(
    py: Python<'_>,
    call: &Call,
    players: Players<'_>,
) -> PyResult<(Player, EvaluateOptions)> {
    let (policy, mut options): (_, EvaluateOptions) = (players.0.player()?, call.options(py)?);
    options.baseline = players.1.map(GivenPolicy::player).transpose()?;
    Ok((policy, options))
}

#[pyfunction]
fn evaluate(
    py: Python<'_>,
    call: &Call,
    players: Players<'_>,
    env: Option<Environment<'_>>,
    logs: Vec<Rows<'_>>,
    workers: Option<Workers>,
) -> PyResult<BoxedResult> {
    let (policy, options) = evaluation(py, call, players)?;
    let evidence = match env {
        Some(env) => Evidence::Env(env.env()?),
        None => Evidence::Logs(logs.into_iter().map(Rows::input).collect::<PyResult<_>>()?),
    };
    let calls_python = workers.is_some()
        || matches!(evidence, Evidence::Env(Env::Hosted(_)))
        || options.baseline.iter().chain([&policy]).any(|it| matches!(it, Player::Function(_)));
    let job = move |context: &Context| {
        acting::evaluate_with(&policy, &evidence, &options, executor(&workers), context)
    };
    Ok(BoxedResult::new(call.run_either(py, calls_python, job)?, call))
}

#[pyfunction]
fn evaluate_assignment(
    py: Python<'_>,
    call: &Call,
    players: Players<'_>,
    env: Environment<'_>,
    assignment: &str,
) -> PyResult<String> {
    let ((policy, options), env) = (evaluation(py, call, players)?, env.env()?);
    call.run_here(py, |context| {
        acting::evaluate_assignment(&policy, &env, &options, assignment, context)
    })
}
