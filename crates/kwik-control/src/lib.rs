#![doc = include_str!("../README.md")]

mod choice;
mod judging;
mod observed;
mod page;
mod result;
mod run;
mod setup;
mod summary;
mod together;
mod workers;

use kwik_acting::{AgentKind, Executor, RunOptions, RunOutputs, RunResult, Start};
use kwik_env::Env;
use kwik_runtime::{Context, JobResult, Page, Result, Saved, Summary};
use serde::Serialize;

use self::choice::Choice;
use self::setup::Setup;

pub use self::result::KernelResult;
pub use self::workers::play;
pub use kwik_task::FunctionPolicy;

/// What [`run()`] found, by the agent that ran.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    /// An agent that keeps a table of states.
    Table(Box<RunResult>),
    /// The agent that generalises.
    Kernel(Box<KernelResult>),
}

/// Learns to act in `env`, with the agent that the options name or else the one that suits it.
/// The rounds of `workers` are played on threads, unless there is an `executor`.
///
/// If the context asks it to stop, it returns what it has.
///
/// # Errors
/// If the options do not fit the agent, the environment fails or contradicts what was declared, or
/// a file cannot be written.
pub fn run(
    env: &Env,
    options: &RunOptions,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<Outcome> {
    let outputs = RunOutputs::claim(options, context)?;
    let table = |start, outputs| {
        let result = kwik_acting::run_from(env, start, outputs, options, executor, context)?;
        Ok(Outcome::Table(result.into()))
    };
    let setup = match options.resume.as_deref().map(|it| Saved::open(it, context)).transpose()? {
        Some(saved) if saved.kind() == setup::KIND => Setup::resume(env, &saved, options, context)?,
        Some(saved) => return table(Start::Saved(saved), outputs),
        None if options.agent == Some(AgentKind::Kernel) || choice::is_open(options) => {
            let source = kwik_acting::load_source(env, options, context)?;
            match choice::choose(&source, options, context)? {
                Choice::Kernel(found) if options.objective.return_range.is_some() => {
                    drop(source);
                    Setup::new(setup::load(env, options, context)?, found, options)?
                }
                Choice::Kernel(found) => Setup::new(source, found, options)?,
                Choice::Table { steps } => {
                    return table(Start::Loaded(source.into(), steps), outputs);
                }
            }
        }
        None => return table(Start::Afresh, outputs),
    };
    Ok(Outcome::Kernel(run::perform(setup, outputs, options, executor, context)?.into()))
}

impl JobResult for Outcome {
    fn summary(&self) -> Summary {
        match self {
            Self::Table(result) => result.summary(),
            Self::Kernel(result) => result.summary(),
        }
    }

    fn page(&self) -> Option<Page> {
        match self {
            Self::Table(result) => result.page(),
            Self::Kernel(result) => result.page(),
        }
    }
}
