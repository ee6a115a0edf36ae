//! Sharing work among threads, processes or machines.

use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Context, Error, ExternalError, Located, Result, ensure, invalid};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Workers in other processes or on other machines.
pub trait Executor: Sync {
    /// Has each assignment handed to the job's `play`, on any worker. One whose worker is lost must
    /// be handed over again as it is.
    ///
    /// # Errors
    /// If the work cannot be handed out.
    fn submit(&self, assignments: Vec<String>) -> Result<(), ExternalError>;

    /// What `play` returned for each assignment last submitted, in their order. `None` if they
    /// are not all done after a moment's wait.
    ///
    /// # Errors
    /// If an assignment failed.
    fn collect(&self) -> Result<Option<Vec<String>>, ExternalError>;

    /// The same for those that have succeeded so far, with `None` for the others.
    fn finished(&self) -> Vec<Option<String>>;
}

/// The result of each assignment, or of none if the user asks to stop.
///
/// # Errors
/// If the executor or an assignment fails.
pub fn hand_out<T: DeserializeOwned>(
    executor: &dyn Executor,
    assignments: impl Iterator<Item = impl Serialize>,
    context: &Context,
) -> Result<Vec<T>> {
    let assignments: Vec<_> = assignments.map(|it| to_json(&it)).collect::<Result<_>>()?;
    let count = assignments.len();
    executor.submit(assignments).map_err(Error::External)?;
    while !context.should_stop() {
        if let Some(results) = executor.collect().map_err(Error::External)? {
            let found = results.len();
            ensure!(found == count, invalid!("{found} of {count} workers' results came back"));
            return results.iter().map(|result| from_json(result)).collect();
        }
    }
    Ok(Vec::new())
}

/// Does `work` for each item, on a thread each. They mostly wait, so a pool would not serve.
///
/// # Errors
/// The first in the items' order, or if a thread cannot be started.
pub fn on_threads<I: Send, T: Send>(
    items: impl Iterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let start = |item| thread::Builder::new().spawn_scoped(scope, || work(item));
        let threads: Vec<_> = items.map(start).collect();
        let finish = |thread: std::io::Result<thread::ScopedJoinHandle<'_, _>>| {
            let thread = thread.at("cannot start a worker")?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(finish).collect()
    })
}

/// An assignment or a result, as it is sent: with the version of kwik.
///
/// # Errors
/// If JSON cannot hold it.
pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(&(VERSION, value))
        .map_err(|error| invalid!("cannot send a round: {error}"))
}

/// Reads what [`to_json`] wrote.
///
/// # Errors
/// If it is from another version, or of another shape.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let (version, value): (String, T) = serde_json::from_str(json).map_err(|error| {
        invalid!("cannot read a round; do the run and its workers have the same kwik? {error}")
    })?;
    ensure!(version == VERSION, invalid!("a round came from kwik {version} to kwik {VERSION}"));
    Ok(value)
}
