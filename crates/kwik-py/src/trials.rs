//! The job for logs with one decision a row, and its rules, which Python holds as JSON.

use std::path::PathBuf;
use std::sync::Arc;

use kwik_jobs::trials::{Given, Prescriber, Question, Rule};
use kwik_jobs::{Cells, ExternalError, Input};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::Call;
use crate::input::Rows;
use crate::result::BoxedResult;

/// What `kwiklearn._trials` makes of a policy.
#[derive(FromPyObject)]
enum GivenPolicy<'py> {
    Rule { _json: String },
    Function { prescribe: Py<PyAny> },
    Rows(Rows<'py>),
}

#[derive(Debug)]
struct Function(Py<PyAny>);

impl Prescriber for Function {
    fn prescribe(
        &self,
        features: Vec<(String, Cells)>,
        lines: &[u64],
        actions: &[String],
    ) -> Result<Input, ExternalError> {
        Ok(Python::attach(|py| {
            let column = |(name, cells)| match cells {
                Cells::Numbers(cells) => (name, cells.into_pyarray(py)).into_py_any(py),
                Cells::Text(cells) => (name, cells).into_py_any(py),
                _ => Err(PyValueError::new_err("a feature holds neither numbers nor text")),
            };
            let features = features.into_iter().map(column).collect::<PyResult<Vec<_>>>()?;
            let answers =
                self.0.bind(py).call1((features, lines.to_vec().into_pyarray(py), actions));
            answers?.extract::<Rows<'_>>()?.input()
        })?)
    }
}

fn given(policy: GivenPolicy<'_>) -> PyResult<Given> {
    Ok(match policy {
        GivenPolicy::Rule { _json: json } => Given::Rule(parse(&json)?),
        GivenPolicy::Function { prescribe } => Given::Function(Arc::new(Function(prescribe))),
        GivenPolicy::Rows(rows) => rows.input()?.into(),
    })
}

fn parse(json: &str) -> PyResult<Rule> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// With no policy it finds a rule. It returns `None` unless the question, or the `header` of the
/// first log, is about a trial.
#[pyfunction]
fn trial(
    py: Python<'_>,
    call: &Call,
    policies: [Option<GivenPolicy<'_>>; 3],
    header: Rows<'_>,
    logs: &Bound<'_, PyAny>,
) -> PyResult<Option<BoxedResult>> {
    let [policy, baseline, logged] = policies.map(|it| it.map(given).transpose());
    let mut question = match policy? {
        Some(policy) => Question::of_evaluate(policy, &call.options(py)?),
        None => Question::of_certify(&call.options(py)?),
    };
    (question.baseline, question.logged_policy) = (baseline?, logged?);
    let header = header.input()?;
    if !call.run_briefly(py, |context| Ok(question.is_about_a_trial(Some(&header), context)))? {
        return Ok(None);
    }
    let logs = logs.extract::<Vec<Rows<'_>>>()?.into_iter().map(Rows::input);
    let logs = logs.collect::<PyResult<Vec<_>>>()?;
    let policies = [&question.policy, &question.baseline, &question.logged_policy];
    let calls_python = policies.iter().any(|it| matches!(it, Some(Given::Function(_))));
    let result = call.run_either(py, calls_python, move |context| question.answer(&logs, context));
    Ok(Some(BoxedResult::new(result?, call)))
}

#[pyfunction]
fn rule_lines(json: &str) -> PyResult<Vec<String>> {
    Ok(parse(json)?.lines())
}

#[pyfunction]
fn rule_predict(py: Python<'_>, call: &Call, json: &str, rows: Rows<'_>) -> PyResult<Vec<String>> {
    let (rule, rows) = (parse(json)?, rows.input()?);
    call.run(py, move |context| {
        Ok(rule.predict(&rows, context)?.into_iter().map(String::from).collect())
    })
}

#[pyfunction]
fn rule_save(py: Python<'_>, call: &Call, json: &str, path: PathBuf) -> PyResult<()> {
    let rule = parse(json)?;
    call.run_briefly(py, |context| rule.save(&path, context))
}

#[pyfunction]
fn rule_load(py: Python<'_>, call: &Call, path: PathBuf) -> PyResult<String> {
    let rule = call.run_briefly(py, |context| Rule::load(&path, context))?;
    serde_json::to_string(&rule).map_err(|error| PyValueError::new_err(error.to_string()))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(rule_lines, module)?)?;
    module.add_function(wrap_pyfunction!(rule_load, module)?)?;
    module.add_function(wrap_pyfunction!(rule_predict, module)?)?;
    module.add_function(wrap_pyfunction!(rule_save, module)?)?;
    module.add_function(wrap_pyfunction!(trial, module)?)
}
