//! What a given policy is worth, and whether it is better than another.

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

use kwik_runtime::{Context, JobResult, Output, Result};
use kwik_task::option_names::REPORT;

use self::options::Plan;
use crate::audit;

pub use self::errors::explain;
pub(crate) use self::from_logs::improve;
pub use self::options::{Chooser, EvaluateOptions, Evidence, Player};
pub use self::result::EvaluateResult;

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
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let plan = Plan::new(policy, evidence, options)?;
    let result = match evidence {
        Evidence::Env(env) => playing::play(env, &plan, context)?,
        Evidence::Logs(inputs) => from_logs::evaluate(inputs, &plan, context)?,
    };
    // Reading the logs has named their broken episodes.
    audit::warn(result.refuted.iter().filter(|it| it.assumption != "complete"), context);
    if let Some(output) = &report
        && let Some(page) = result.page()
    {
        output.write_page(&page)?;
    }
    Ok(result)
}
