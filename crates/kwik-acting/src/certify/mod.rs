//! A policy and its certificate from logged transitions.

mod options;
mod pick;
mod read;
mod result;
mod withdrawal;

use kwik_declare::with_implied_returns;
use kwik_evaluate::ReturnRange;
use kwik_report::numbers;
use kwik_runtime::{Context, Input, JobResult, Output, Result, ensure, invalid, usage};
use kwik_task::option_names::{
    ACTIONS, BASELINE, CHOOSE, DEPTH, IMPROVE, LOGGED_POLICY, POLICY, REPORT,
};

use self::pick::Picker;
use self::read::{declaration, read};
use self::withdrawal::{Withdrawal, misfits, without_structure};
use crate::audit::Verdict;
use crate::evaluate;
use crate::policy::write_policy;

pub use self::options::{CertifyOptions, Choose};
pub use self::result::CertifyResult;

/// Finds a policy and its certificate from logs, with no simulator.
///
/// A log has the columns `state`, `action`, `reward`, `next_state` and optionally `terminal`. If the
/// logs refute what the certificate assumes, it is [withdrawn](CertifyResult::is_withdrawn).
///
/// # Errors
/// If a log cannot be read, repeats another or contradicts the declaration, or a file cannot be
/// written.
pub fn certify(
    inputs: &[Input],
    options: &CertifyOptions,
    context: &Context,
) -> Result<CertifyResult> {
    let policy = Output::claim_if(POLICY, options.certificate.policy.as_deref(), context)?;
    let report = Output::claim_if(REPORT, options.certificate.report.as_deref(), context)?;
    options.objective.objective()?;
    let settings = options.certificate.settings(&options.objective)?;
    ensure!(
        !options.improve || options.choose.is_none(),
        usage!("{IMPROVE} chooses its own policy, so leave out {CHOOSE}")
    );
    ensure!(
        options.improve || options.logs.logged_policy.is_none(),
        usage!("{LOGGED_POLICY} is of use only with {IMPROVE}")
    );
    ensure!(
        options.baseline.is_none() && options.depth.is_none(),
        usage!("{BASELINE} and {DEPTH} need the job for trials")
    );
    let structure = declaration(options, context)?;
    let is_structured = structure.is_some();
    ensure!(is_structured || !inputs.is_empty(), invalid!("the logs hold no transitions"));
    let (logs, mut experience) = read(inputs, options, structure, context)?;
    if let Some(declared) = settings.return_range().filter(|_| !options.improve) {
        ReturnRange::new(settings.objective(), logs.spec.reward_range(), Some(declared))
            .and_then(|range| logs.check_returns(&range))
            .map_err(|error| evaluate::explain(error, &logs.labels))?;
    }
    let busy = context.busy("planning");
    // Where each pair has one outcome, any other has been refused, and lost rows do no harm.
    let verdict = match experience.is_deterministic() && !options.improve {
        true => Verdict::untested(&logs),
        false => Verdict::new(&logs, options.improve),
    };
    let misfits = misfits(&experience, &logs.labels);
    if !misfits.is_empty() {
        experience = without_structure(&logs)?;
    }
    let settings = with_implied_returns(settings, &experience);
    let picker = Picker {
        logs: &logs,
        verdict: &verdict,
        experience: &experience,
        settings: &settings,
        options,
        context,
    };
    let (certificate, pick) = picker.pick().map_err(|error| match misfits.first() {
        Some(misfit) if context.check_wanted().is_ok() => {
            error.at(format!("the structure does not fit ({}), and without it", misfit.evidence))
        }
        _ => error,
    })?;
    let mut refuted = Vec::from_iter(verdict.against_counts().cloned());
    let withdrawal =
        (!refuted.is_empty()).then(|| Withdrawal::new(&picker, &mut refuted)).transpose()?;
    refuted.extend(misfits.into_iter().chain(verdict.mended));
    drop(busy);
    let unnamed = experience.spec().states() - logs.labels.states();
    let (logs, labels) = (logs.inputs, logs.labels.into());
    let mut result = CertifyResult {
        certificate,
        pick,
        refuted,
        withdrawal,
        experience,
        settings,
        labels,
        logs,
    };
    result.share_refutations();
    kwik_findings::refuted::warn(
        result.improvement().map_or(&result.refuted, |it| &it.refuted),
        context,
    );

    if policy.is_some() && !result.has_policy() {
        context.note(format!("no policy was proved better, so {POLICY} is not written"));
    } else if let Some(output) = &policy {
        write_policy(output, &result.policy())?;
        if unnamed > 0 {
            context.note(format!(
                "the policy has no rows for {} that no log names; an {ACTIONS} file names them all",
                numbers::plural(unnamed as u64, "state")
            ));
        }
    }
    result.write_report(report)?;
    Ok(result)
}
