//! KWIK learners: over a table, a call at a time, combined, and audited.

mod audit;
mod combined;
mod foreign;
mod learner;
mod values;

use kwik_jobs::Context;
use kwik_jobs::learners::{self, Hooks, LearnOptions, OracleFn};
use pyo3::prelude::*;

use crate::call::Call;
use crate::error::exception;
use crate::input::Rows;
use crate::result::BoxedResult;

/// The result, with the error to raise if the labels refute an assumption.
#[pyfunction]
fn learn(
    py: Python<'_>,
    call: &Call,
    data: Rows<'_>,
    oracle: Option<Py<PyAny>>,
) -> PyResult<(BoxedResult, Option<PyErr>)> {
    let (input, options): (_, LearnOptions) = (data.input()?, call.options(py)?);
    let has_function = oracle.is_some();
    let job = move |context: &Context| {
        let (mut oracle, mut withdrawn) = (oracle.as_ref().map(values::oracle), None);
        let mut hooks = Hooks::default();
        hooks.oracle = oracle.as_mut().map(|oracle| oracle as &mut OracleFn<'_>);
        hooks.withdrawn = Some(&mut withdrawn);
        match (learners::learn_with(&input, &options, hooks, context), withdrawn) {
            (Err(error), Some(result)) => Ok((result, Some(error))),
            (result, _) => Ok((result?, None)),
        }
    };
    let (result, error) = call.run_either(py, has_function, job)?;
    Ok((BoxedResult::new(result, call), error.map(exception)))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<combined::Bandit>()?;
    module.add_class::<combined::Combined>()?;
    module.add_class::<learner::Learner>()?;
    module.add_function(wrap_pyfunction!(audit::audit, module)?)?;
    module.add_function(wrap_pyfunction!(learn, module)?)
}
