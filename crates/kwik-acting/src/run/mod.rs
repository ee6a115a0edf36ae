//! Learning to act in an unknown environment.

mod curve;
mod drive;
mod log;
mod options;
mod page;
mod result;
mod rounds;
mod saved;
mod seed;
mod setup;
mod summary;
mod trace;

use std::sync::Arc;
use std::time::Instant;

use kwik_env::{Env, Source};
use kwik_report::{Page, Summary};
use kwik_runtime::workers::Executor;
use kwik_runtime::{Context, JobResult, Output, Result, Saved};
use kwik_task::Labels;
use kwik_task::option_names::{LOG, POLICY, REPORT, SAVE};
use rayon::prelude::*;

use self::drive::Driver;
use self::rounds::Workers;
use self::setup::{Setup, open_source};
use crate::policy::write_policy;

pub use self::options::{AgentKind, RunOptions};
pub use self::result::RunResult;
pub use self::rounds::{Assignment, play, share_among_workers};
pub use self::saved::save_steps;
pub use self::seed::worker_seed;
pub use self::setup::same;

/// The files that a run will write, whichever agent it takes.
#[non_exhaustive]
pub struct RunOutputs {
    /// The policy that it returns.
    pub policy: Option<Output>,
    /// Its transitions.
    pub log: Option<Output>,
    /// All that resuming needs.
    pub save: Option<Output>,
    /// The page.
    pub report: Option<Output>,
}

impl RunOutputs {
    /// Checks the options, and claims their paths before anything is read or played.
    ///
    /// # Errors
    /// If the options do not fit, or a path cannot be written.
    pub fn claim(options: &RunOptions, context: &Context) -> Result<Self> {
        options.check()?;
        Ok(Self {
            policy: Output::claim_if(POLICY, options.certificate.policy.as_deref(), context)?,
            log: Output::claim_if(LOG, options.log.as_deref(), context)?,
            save: Output::claim_if(SAVE, options.save.as_deref(), context)?,
            report: Output::claim_if(REPORT, options.certificate.report.as_deref(), context)?,
        })
    }
}

/// What a caller who chooses among agents has read already.
#[non_exhaustive]
pub enum Start {
    /// Nothing.
    Afresh,
    /// The file of [`RunOptions::resume`].
    Saved(Saved),
    /// The environment of a run with no structure, and the steps of the budget that it has taken.
    Loaded(Box<Source>, u64),
}

/// Learns to act in `env` with a table of its states, and certifies the policy.
///
/// If the context asks it to stop, it returns what it has, and the certificate holds.
///
/// # Errors
/// If the options do not fit, the environment fails or contradicts what was declared, or a file
/// cannot be written.
pub fn run(env: &Env, options: &RunOptions, context: &Context) -> Result<RunResult> {
    run_from(env, Start::Afresh, RunOutputs::claim(options, context)?, options, None, context)
}

/// The agent that a run would begin with, and its labels.
pub(super) fn new_agent(
    env: &Env,
    options: &RunOptions,
    context: &Context,
) -> Result<(kwik_rmax::Agent, Arc<Labels>)> {
    options.check()?;
    let (source, structured) = open_source(env, options, None, context)?;
    context.check_memory("the agent", memory(&source, options))?;
    let setup = Setup::new(options, &source, structured, context)?;
    Ok((setup.run.agent().clone(), source.labels().clone()))
}

/// The environment of a run with no structure.
///
/// # Errors
/// As [`Env::source`].
pub fn load_source(env: &Env, options: &RunOptions, context: &Context) -> Result<Source> {
    let implied = setup::implied_rewards(options, None);
    env.source(&options.env, &options.objective, options.reward_range, implied, context)
}

/// As [`run()`], from what has been read already. Any `executor` gets the rounds of
/// [`RunOptions::workers`], and the result is the same as on threads.
///
/// # Errors
/// As that does, and if the executor fails.
pub fn run_from(
    env: &Env,
    start: Start,
    RunOutputs { policy, log, save, report }: RunOutputs,
    options: &RunOptions,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<RunResult> {
    let (saved, loaded) = match start {
        Start::Afresh => {
            (options.resume.as_deref().map(|path| Saved::open(path, context)).transpose()?, None)
        }
        Start::Saved(saved) => (Some(saved), None),
        Start::Loaded(source, steps) => (None, Some((*source, steps))),
    };
    let saved = saved.map(|file| file.parse(saved::KIND)).transpose()?;
    let ((source, structured), taken) = match loaded {
        Some((source, steps)) => ((source, None), steps),
        None => (open_source(env, options, saved.as_ref(), context)?, 0),
    };
    context.check_memory("the runs", memory(&source, options))?;
    let mut setup = match saved {
        Some(saved) => Setup::resume(options, &source, saved, context)?,
        None => Setup::new(options, &source, structured, context)?,
    };
    setup.steps = setup.steps.map(|steps| steps.saturating_sub(taken));
    setup.warn_if_futile(context);
    // A run on a table must act alike wherever it is to stop, so that it resumes as if unbroken.
    // An average has no estimate but from play, so it is played for all the same.
    let is_average = setup.run.agent().settings().is_average();
    if let Some(steps) = setup.steps.filter(|_| source.mdp().is_none() || is_average) {
        setup.run.plan_to_stop(steps);
    }

    let (began, runs) = (Instant::now(), options.runs());
    let left =
        setup.steps.map(|steps| steps.saturating_sub(setup.run.steps()).saturating_mul(runs));
    let driver = Driver {
        setup: &setup,
        source: &source,
        log: log.as_ref(),
        save: save.as_ref(),
        workers: Workers::new(options, executor, &source, context)?,
        keeps_curve: options.keeps_history(),
        context,
        progress: context.progress("steps", left),
        failed: u64::MAX.into(),
    };
    context.can_stop();
    let outcomes: Vec<_> = if source.is_parallel() && options.workers.is_none() {
        (0..runs).into_par_iter().filter_map(|index| driver.drive(index)).collect()
    } else {
        (0..runs).map_while(|index| driver.drive(index)).collect()
    };
    drop(driver);
    // The first failure in seed order, so that the message is the same at any thread count.
    let mut outcomes: Vec<_> = outcomes.into_iter().collect::<Result<_>>()?;
    outcomes.iter_mut().for_each(|outcome| outcome.steps += taken);
    source.finish()?;
    let result = RunResult::new(&setup, &source, outcomes, began.elapsed(), options.save.clone())?;
    result.first().warn_of_refutations(context);

    if let Some(output) = &policy {
        write_policy(output, &result.policy())?;
    }
    result.write_report(report)?;
    Ok(result)
}

impl JobResult for RunResult {
    fn summary(&self) -> Summary {
        summary::build(self)
    }

    fn page(&self) -> Option<Page> {
        Some(page::build(self))
    }
}

/// Roughly the bytes that the agents at work and the outcomes of all runs need.
fn memory(source: &Source, options: &RunOptions) -> f64 {
    let (spec, runs) = (source.spec(), options.runs());
    let outcomes = source.mdp().map_or(spec.pairs(), |mdp| mdp.outcome_count());
    // A worker has its round, a copy to play, and its counts.
    let workers = options.workers.map(|workers| 3 * workers.get());
    let at_once = workers.unwrap_or(runs.min(rayon::current_num_threads() as u64)) + 2;
    // With a horizon, plans and certificates have an entry for each step and state.
    let places =
        spec.states().saturating_mul(options.objective.horizon.map_or(1, |steps| steps.get()));
    let each = if options.keeps_history() { 16_000.0 } else { 1500.0 };
    at_once as f64 / 2.0 * kwik_task::model_memory(places, spec.pairs(), outcomes)
        + each * runs as f64
}
