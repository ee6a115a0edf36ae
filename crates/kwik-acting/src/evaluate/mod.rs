//! What a given policy is worth, and whether it is better than another.

mod averaging;
mod caveats;
mod default_objective;
mod differences;
mod errors;
mod from_logs;
mod options;
mod playing;
mod result;
mod show;
mod wording;

use kwik_env::Env;
use kwik_findings::refuted::{self, Assumption};
use kwik_runtime::workers::Executor;
use kwik_runtime::{Context, JobResult, Output, Result};
use kwik_task::option_names::REPORT;

use self::options::Plan;

pub use self::errors::explain;
pub(crate) use self::from_logs::improve;
pub use self::options::{EvaluateOptions, Evidence};
pub use self::result::EvaluateResult;
pub use kwik_replicate::{Chooser, Player};

/// Bounds the value of `policy` and, with a baseline, its gain over that.
///
/// # Errors
/// If the options do not suit the evidence, an input cannot be read or contradicts what is declared,
/// or the environment or a policy fails.
pub fn evaluate(
    policy: &Player,
    evidence: &Evidence,
    options: &EvaluateOptions,
    context: &Context,
) -> Result<EvaluateResult> {
    evaluate_with(policy, evidence, options, None, context)
}

/// As [`evaluate()`], with the episodes played wherever any `executor` sends them. The result is the same.
///
/// # Errors
/// As that, and if the executor fails.
pub fn evaluate_with(
    policy: &Player,
    evidence: &Evidence,
    options: &EvaluateOptions,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<EvaluateResult> {
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let plan = Plan::new(policy, evidence, options)?;
    let result = match evidence {
        Evidence::Env(env) => playing::play(env, &plan, executor, context)?,
        Evidence::Logs(inputs) => from_logs::evaluate(inputs, &plan, context)?,
    };
    // Reading the logs has named their broken episodes.
    refuted::warn(
        result.refuted.iter().filter(|it| it.assumption != Assumption::Complete),
        context,
    );
    result.write_report(report)?;
    Ok(result)
}

/// A worker's side of [`evaluate_with`], which is given that job's own arguments.
///
/// # Errors
/// If the environment is not the job's, or it or a policy fails.
pub fn evaluate_assignment(
    policy: &Player,
    env: &Env,
    options: &EvaluateOptions,
    assignment: &str,
    context: &Context,
) -> Result<String> {
    let plan = Plan::new(policy, &Evidence::Env(env.clone()), options)?;
    playing::play_assignment(env, &plan, assignment, context)
}
