//! One call from Python: its keywords, its context, and the thread that its job runs on.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::str::FromStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use kwik_jobs::{Context, Input, JobResult, Result};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{UsageError, exception};
use crate::input::Rows;
use crate::monitor::{Mailbox, Sender, TICK};
use crate::result::BoxedResult;

const MOST_THREADS: usize = 1024;

/// Made by `kwiklearn._call.calling`.
#[pyclass(frozen, module = "kwiklearn._native")]
pub(crate) struct Call {
    name: String,
    command: String,
    keywords: Py<PyDict>,
    /// The tables that the keywords name.
    tables: BTreeMap<String, Input>,
    threads: usize,
    context: Context,
    mailbox: Arc<Mailbox>,
}

#[pymethods]
impl Call {
    /// `command` is the call as a report shows it. The keywords that every job has are taken out.
    #[new]
    fn new(
        name: String,
        command: String,
        keywords: Bound<'_, PyDict>,
        tables: BTreeMap<String, Rows<'_>>,
        show: Py<PyAny>,
    ) -> PyResult<Self> {
        let threads = take(&keywords, "threads")?;
        if let Some(threads) = threads.filter(|threads| !(1..=MOST_THREADS).contains(threads)) {
            let message = format!("`threads={threads}`: expected 1 to {MOST_THREADS}");
            return Err(UsageError::new_err(message));
        }
        let mailbox = Arc::new(Mailbox::new(show));
        let context = Context::new(Sender(mailbox.clone()))
            .with_command(&command)
            .with_threads(threads)
            .with_encoding(take(&keywords, "encoding")?)
            .with_decimal(take(&keywords, "decimal")?)
            .with_max_memory(take(&keywords, "max_memory")?);
        let (keywords, threads) = (keywords.unbind(), threads.unwrap_or(0));
        let tables = tables.into_iter().map(|(key, rows)| Ok((key, rows.input()?)));
        let tables = tables.collect::<PyResult<_>>()?;
        Ok(Self { name, command, keywords, tables, threads, context, mailbox })
    }

    /// Asks the job to return what it has. False if it cannot, or has been asked before.
    fn stop(&self) -> bool {
        !self.mailbox.must_stop.swap(true, Relaxed) && self.mailbox.can_stop.load(Relaxed)
    }
}

impl Call {
    /// The call as a report shows it.
    pub(crate) fn command(&self) -> &str {
        &self.command
    }

    /// The keywords, as a job's options.
    pub(crate) fn options<T: DeserializeOwned>(&self, py: Python<'_>) -> PyResult<T> {
        Input::lending(&self.tables, || read_keywords(&self.name, self.keywords.bind(py)))
    }

    /// Runs `job` on threads of its own. The interpreter is free meanwhile, and need not wait for a
    /// job that cannot stop.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        // Not rayon's global pool, whose threads are missing from a forked process.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        if self.mailbox.must_stop.load(Relaxed) {
            // Ctrl-C came while the arguments were being converted.
            return Err(PyKeyboardInterrupt::new_err(()));
        }
        let ((sender, mut receiver), context) = (mpsc::channel(), self.context.clone());
        pool.spawn(move || _ = sender.send(guarded(|| job(&context))));
        loop {
            let waiting = &mut receiver;
            if let Ok(outcome) = py.detach(move || waiting.recv_timeout(TICK)) {
                return self.conclude(py, outcome);
            }
            if let Err(raised) = self.mailbox.tick(py) {
                self.mailbox.must_stop.store(true, Relaxed);
                self.context.abandon();
                return Err(raised);
            }
        }
    }

    /// As [`Self::run`], for a job whose result goes to Python.
    pub(crate) fn result<T: JobResult + Send + Sync + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> PyResult<BoxedResult> {
        Ok(BoxedResult::new(self.run(py, job)?, self))
    }

    /// Runs `job` on the caller's thread, as it must if it calls the user's own Python code.
    pub(crate) fn run_here<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| self.mailbox.lend_thread(|| guarded(|| job(&self.context))))?;
        self.conclude(py, outcome)
    }

    /// As [`Self::run_here`] if the job `calls_python`, and otherwise as [`Self::run`].
    pub(crate) fn run_either<T: Send + 'static>(
        &self,
        py: Python<'_>,
        calls_python: bool,
        job: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        if calls_python { self.run_here(py, job) } else { self.run(py, job) }
    }

    /// Runs a step too short to be worth releasing the interpreter for.
    pub(crate) fn run_briefly<T>(
        &self,
        py: Python<'_>,
        step: impl FnOnce(&Context) -> Result<T>,
    ) -> PyResult<T> {
        let outcome = guarded(|| step(&self.context))?;
        if self.mailbox.has_messages() {
            self.mailbox.tick(py)?;
        }
        outcome.map_err(exception)
    }

    fn conclude<T>(&self, py: Python<'_>, outcome: PyResult<Result<T>>) -> PyResult<T> {
        self.mailbox.tick(py)?;
        outcome?.map_err(|error| {
            let raised = exception(error);
            let was_stopped = self.mailbox.must_stop.load(Relaxed);
            if !was_stopped || raised.is_instance_of::<PyKeyboardInterrupt>(py) {
                return raised;
            }
            let interrupt = PyKeyboardInterrupt::new_err(());
            interrupt.set_cause(py, Some(raised));
            interrupt
        })
    }
}

/// A panic on a pool's thread would end the user's whole session.
fn guarded<T>(job: impl FnOnce() -> T) -> PyResult<T> {
    panic::catch_unwind(AssertUnwindSafe(job))
        .map_err(|_| PyRuntimeError::new_err("kwik has a bug; standard error says where"))
}

/// Removes a keyword, and parses its value as the command parses the flag's.
fn take<T: FromStr<Err: Display>>(keywords: &Bound<'_, PyDict>, key: &str) -> PyResult<Option<T>> {
    let Some(value) = keywords.get_item(key)? else { return Ok(None) };
    keywords.del_item(key)?;
    match value.str()?.to_cow()?.parse() {
        Ok(parsed) => Ok(Some(parsed)),
        Err(error) => Err(UsageError::new_err(format!("`{key}={}`: {error}", value.repr()?))),
    }
}

/// Reads the options of the function `name`. An error names the keyword at fault.
fn read_keywords<T: DeserializeOwned>(name: &str, keywords: &Bound<'_, PyDict>) -> PyResult<T> {
    let dumps = keywords.py().import("json")?.getattr("dumps")?;
    let mut options = Map::new();
    for (key, given) in keywords {
        let key: String = key.extract()?;
        let refuse = |fault: &str| match given.repr() {
            Ok(shown) => UsageError::new_err(format!("`{key}={:.60}`: {fault}", shown.to_string())),
            Err(error) => error,
        };
        let mut value: Value = serde_json::from_str(&dumps.call1((&given,))?.extract::<String>()?)
            .map_err(|_| refuse("expected finite numbers and valid text"))?;
        // Serde forgets the key of a flattened field, so each keyword is first tried alone.
        let fault = |value: &Value| {
            let alone = Map::from_iter([(key.clone(), value.clone())]);
            T::deserialize(alone).err().map(|error| error.to_string())
        };
        if let Value::String(text) = &value
            && fault(&value).is_some_and(|fault| fault.ends_with("expected a sequence"))
        {
            // As on the command line, one text may stand for a list.
            value = text.split(',').map(str::trim).collect();
        }
        match fault(&value) {
            Some(fault) if fault.starts_with(&format!("unknown field `{key}`")) => {
                let message = format!("{name}() got an unexpected keyword argument '{key}'");
                return Err(PyTypeError::new_err(message));
            }
            Some(fault) if !fault.starts_with("missing field") => {
                return Err(refuse(&in_python_terms(&fault)));
            }
            _ => options.insert(key, value),
        };
    }
    T::deserialize(options).map_err(|error| UsageError::new_err(format!("{name}(): {error}")))
}

fn in_python_terms(message: &str) -> String {
    const TERMS: [(&str, &str); 6] = [
        ("a nonzero u64", "a whole number above 0"),
        ("a nonzero usize", "a whole number above 0"),
        ("expected u64", "expected a whole number"),
        ("expected usize", "expected a whole number"),
        ("expected f64", "expected a number"),
        ("unknown variant", "there is no"),
    ];
    TERMS.iter().fold(message.into(), |message, (rust, python)| message.replace(rust, python))
}
