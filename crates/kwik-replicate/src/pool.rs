//! Sharing replications among threads, or among the workers of an executor.

use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use kwik_env::Identity;
use kwik_runtime::workers::{Executor, from_json, to_json};
use kwik_runtime::{Context, Error, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::WORKERS;
use serde::{Deserialize, Serialize};

use crate::replication::{Replication, Simulator};

const MOST_WORKERS: u64 = 1024;
/// An executor is handed this many assignments a worker at a time, so that few workers stand idle.
const ASSIGNMENTS_EACH: usize = 4;
/// An assignment grows until it takes about this long. Its work is lost if it fails.
const ASSIGNMENT_TIME: Duration = Duration::from_millis(500);

/// Workers, each with a simulator of its own.
pub struct Pool<'a, S> {
    /// One for each thread. With an executor, the one that the workers' must match.
    simulators: Vec<S>,
    executor: Option<&'a dyn Executor>,
    workers: usize,
    assignment_size: usize,
    context: &'a Context,
}

#[derive(Serialize, Deserialize)]
struct Assignment<O> {
    environment: Option<Identity>,
    order: O,
    replications: Vec<Replication>,
}

type Take<'a, T> = &'a mut dyn FnMut(usize, T) -> Result<ControlFlow<()>>;

impl<'a, S: Simulator> Pool<'a, S> {
    /// With an `executor`, its workers must answer with [`serve`]. Otherwise the workers are threads,
    /// or with none the caller's own thread does the work.
    ///
    /// # Errors
    /// If there are too many workers.
    pub fn new(
        make: impl Fn() -> S,
        workers: Option<NonZeroU64>,
        executor: Option<&'a dyn Executor>,
        context: &'a Context,
    ) -> Result<Self> {
        let workers = workers.map_or(1, NonZeroU64::get);
        ensure!(workers <= MOST_WORKERS, usage!("{WORKERS} is at most {MOST_WORKERS}"));
        let simulators =
            (0..if executor.is_some() { 1 } else { workers }).map(|_| make()).collect();
        Ok(Self { simulators, executor, workers: workers as usize, assignment_size: 1, context })
    }

    /// Hands `take` each outcome with its place in `replications`, in any order, until it breaks or
    /// the user stops. Whatever was finished is handed over before a failure is returned.
    ///
    /// # Errors
    /// If a replication, the executor or `take` fails.
    pub fn run(
        &mut self,
        order: &S::Order,
        replications: &[Replication],
        mut take: impl FnMut(usize, S::Outcome) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if let Some(executor) = self.executor {
            return self.hand_out(executor, order, replications, &mut take);
        }
        if self.workers > 1 {
            return self.on_threads(order, replications, &mut take);
        }
        let mut order = order.clone();
        for (place, &at) in
            replications.iter().enumerate().take_while(|_| !self.context.should_stop())
        {
            let Some(outcome) = self.simulators[0].replicate(&mut order, at)? else { break };
            if take(place, outcome)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// As [`run`](Self::run), with the outcomes in their order. Those after a gap are left out, since
    /// keeping whatever is finished would favour what is quick to simulate.
    ///
    /// # Errors
    /// As that does, unless `take` broke before the failure.
    pub fn run_in_order(
        &mut self,
        order: &S::Order,
        replications: &[Replication],
        mut take: impl FnMut(S::Outcome) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut early, mut next, mut flow) =
            (std::collections::BTreeMap::new(), 0, ControlFlow::Continue(()));
        let ran = self.run(order, replications, |place, outcome| {
            early.insert(place, outcome);
            while let Some(outcome) = early.remove(&next).filter(|_| flow.is_continue()) {
                (flow, next) = (take(outcome)?, next + 1);
            }
            Ok(flow)
        });
        if flow.is_break() { Ok(()) } else { ran }
    }

    fn on_threads(
        &mut self,
        order: &S::Order,
        replications: &[Replication],
        take: Take<'_, S::Outcome>,
    ) -> Result<()> {
        let (next, context, (sender, receiver)) =
            (&AtomicUsize::new(0), self.context, mpsc::channel());
        let halt = || next.store(replications.len(), Relaxed);
        thread::scope(|scope| {
            for simulator in self.simulators.iter_mut().take(replications.len()) {
                let (sender, mut order) = (sender.clone(), order.clone());
                let work = move || {
                    let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                    for place in
                        places.take_while(|&it| it < replications.len() && !context.should_stop())
                    {
                        let outcome = simulator
                            .replicate(&mut order, replications[place])
                            .inspect_err(|_| halt());
                        _ = sender.send((place, outcome));
                    }
                };
                thread::Builder::new()
                    .spawn_scoped(scope, work)
                    .inspect_err(|_| halt())
                    .at("cannot start a worker")?;
            }
            drop(sender);
            let mut failures = Vec::new();
            for (place, outcome) in receiver {
                let taken = outcome
                    .and_then(|it| it.map_or(Ok(ControlFlow::Break(())), |it| take(place, it)));
                if !matches!(taken, Ok(ControlFlow::Continue(()))) {
                    halt();
                }
                failures.extend(taken.err().map(|error| (place, error)));
            }
            // The first in the list, so that the message is the same with any number of threads.
            failures
                .into_iter()
                .min_by_key(|failure| failure.0)
                .map_or(Ok(()), |failure| Err(failure.1))
        })
    }

    fn hand_out(
        &mut self,
        executor: &dyn Executor,
        order: &S::Order,
        replications: &[Replication],
        take: Take<'_, S::Outcome>,
    ) -> Result<()> {
        let (environment, mut first) = (self.simulators[0].identity(), 0);
        while first < replications.len() && !self.context.should_stop() {
            let size =
                self.assignment_size.min((replications.len() - first).div_ceil(self.workers));
            let parts = replications[first..].chunks(size).take(ASSIGNMENTS_EACH * self.workers);
            let assignments = parts.map(|part| {
                let (environment, replications) = (environment.clone(), part.to_vec());
                to_json(&Assignment { environment, order, replications })
            });
            let assignments = assignments.collect::<Result<Vec<_>>>()?;
            let (began, mut is_taken) = (Instant::now(), vec![false; assignments.len()]);
            executor.submit(assignments).map_err(Error::External)?;
            while is_taken.contains(&false) {
                let (failure, must_stop) = (executor.collect().err(), self.context.should_stop());
                for (part, (result, is_taken)) in
                    executor.finished().iter().zip(&mut is_taken).enumerate()
                {
                    let Some(result) = result.as_ref().filter(|_| !*is_taken) else { continue };
                    *is_taken = true;
                    for (place, outcome) in
                        (first + part * size..).zip(from_json::<Vec<_>>(result)?)
                    {
                        if take(place, outcome)?.is_break() {
                            return Ok(());
                        }
                    }
                }
                if must_stop || failure.is_some() {
                    return failure.map_or(Ok(()), |error| Err(Error::External(error)));
                }
            }
            first += size * is_taken.len();
            let each = began.elapsed().as_secs_f64() / is_taken.len().div_ceil(self.workers) as f64;
            let growth = (ASSIGNMENT_TIME.as_secs_f64() / each).clamp(1.0, 64.0);
            self.assignment_size = self.assignment_size.max((size as f64 * growth) as usize);
        }
        Ok(())
    }
}

/// A worker's side of a [`Pool`] with an executor: makes an assignment's replications.
///
/// # Errors
/// If the worker's kwik or environment is not the job's, or a replication fails.
pub fn serve<S: Simulator>(mut simulator: S, assignment: &str) -> Result<String> {
    let Assignment::<S::Order> { environment, mut order, replications } = from_json(assignment)?;
    environment.zip(simulator.identity()).map_or(Ok(()), |(job, own)| job.check_worker(&own))?;
    let outcomes = replications.into_iter().map(|at| {
        simulator.replicate(&mut order, at)?.ok_or_else(|| invalid!("a worker was interrupted"))
    });
    to_json(&outcomes.collect::<Result<Vec<_>>>()?)
}
