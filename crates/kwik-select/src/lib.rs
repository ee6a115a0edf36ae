#![doc = include_str!("../README.md")]

mod designs;
mod ledger;
mod options;
mod policies;
mod premises;
mod racing;
mod result;
mod show;
mod wording;

use kwik_replicate::{Pool, serve};
use kwik_runtime::workers::Executor;
use kwik_runtime::{Context, JobResult, Output, Result};
use kwik_task::option_names::{REPORT, SAVE};

use self::designs::Designs;
use self::ledger::Ledger;
use self::policies::Episodes;
use self::racing::Field;

pub use self::designs::{Outputs, Simulate};
pub use self::options::{Candidates, Design, SelectOptions};
pub use self::result::SelectResult;
pub use kwik_replicate::Player;

/// Selects the best of `candidates`. The workers of any `executor` must answer with
/// [`select_assignment`].
///
/// If the context asks it to stop, it returns what it has.
///
/// # Errors
/// If the options do not suit the candidates, or a replication fails. The others are saved first.
pub fn select(
    candidates: &Candidates,
    options: &SelectOptions,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<SelectResult> {
    options.check(candidates)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let save = Output::claim_if(SAVE, options.save.as_deref(), context)?;
    let ledger = Ledger::open(options, save, context)?;
    let result = match candidates {
        Candidates::Policies { env, policies } => {
            let (arena, keys) =
                (policies::arena(env, policies, options, context)?, options.info_keys());
            arena.share_among(options.workers.filter(|_| executor.is_none()))?;
            let field = Field::of_policies(env, &arena, policies, &ledger, options)?;
            let pool =
                Pool::new(|| Episodes::new(&arena, &keys), options.workers, executor, context)?;
            let result = racing::race(field, pool, ledger, options, context)?;
            arena.source().finish().map(|()| result)?
        }
        _ => {
            let designs = Designs::new(candidates, options, context)?;
            let pool = Pool::new(|| designs.simulator(), options.workers, executor, context)?;
            racing::race(designs.field(options), pool, ledger, options, context)?
        }
    };
    result.write_report(report)?;
    Ok(result)
}

/// A worker's side of [`select`], which is given that job's own arguments.
///
/// # Errors
/// If the environment is not the job's, or a replication fails.
pub fn select_assignment(
    candidates: &Candidates,
    options: &SelectOptions,
    assignment: &str,
    context: &Context,
) -> Result<String> {
    let Candidates::Policies { env, policies } = candidates else {
        return serve(Designs::new(candidates, options, context)?.simulator(), assignment);
    };
    let (arena, keys) = (policies::arena(env, policies, options, context)?, options.info_keys());
    let outcomes = serve(Episodes::new(&arena, &keys), assignment)?;
    arena.source().finish().map(|()| outcomes)
}
