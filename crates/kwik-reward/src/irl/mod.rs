//! The reward behind demonstrations in a sequential task.

mod behaviour;
mod dynamics;
mod explain;
mod features;
mod log;
mod options;
mod result;

pub use options::IrlOptions;
pub use result::IrlResult;

use std::collections::BTreeSet;
use std::time::Instant;

use kwik_irl::{Demonstrator, Fitter, Model, StdErrors};
use kwik_runtime::{Context, Input, Output, Result};
use kwik_task::{LabelList, Task};

use crate::account::Account;
use crate::estimates::Estimates;
use crate::options::{ModelName, OUTPUT, PRIOR, REPORT, check_delta, check_positive};
use crate::selection::{BoltzmannFit, LEAST_GAP, Selection};
use crate::weights;
use behaviour::Behaviour;
use explain::explain;
use features::Features;
use options::POLICY;

/// Estimates the weights of the reward that a demonstrator pursues.
///
/// `demonstrations` has `state` and `action`. `features` has `state`, optionally `action`, and then
/// numbers. With `next_state` in place of both, a feature is earned on arriving.
///
/// # Errors
/// If an option is out of range, a table cannot be read or does not match the task, or the
/// demonstrations do not identify the weights.
pub fn irl(
    demonstrations: &Input,
    features: &Input,
    options: &IrlOptions,
    context: &Context,
) -> Result<IrlResult> {
    let (objective, fitter) = (options.objective()?, fitter(options)?);
    let output = Output::claim_if(OUTPUT, options.output.as_deref(), context)?;
    let policy = Output::claim_if(POLICY, options.policy.as_deref(), context)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let log = log::read(demonstrations, options, context)?;
    let features = Features::read(features, &options.features, context)?;
    let task = match &options.env {
        Some(env) => {
            env.task(&Default::default(), &options.env_options, &LabelList::default(), context)?
        }
        None => dynamics::estimate(&log, &features, context)?,
    };
    check_memory(&task, features.names.len(), options.horizon, context)?;
    let places = log::place_in(&log, &task)?;
    let visited: BTreeSet<usize> = places.iter().map(|&(state, _)| state).collect();
    let live = features::live_states(&task, visited.iter().copied());

    let (start, busy) = (Instant::now(), context.busy("fitting"));
    let by_pair = features.by_pair(&task, &live)?;
    let fit_under = |model| -> Result<_> {
        let demonstrator = Demonstrator::new(&task.mdp, by_pair.clone(), objective, model)?;
        let seen = log::counted(&log, &places, &demonstrator)?;
        let fit = fitter.with_stop(&|| context.should_stop()).fit(&seen);
        let fit = fit.map_err(|error| explain(error, &features, &log.name))?;
        let totals = (seen.total() as u64, seen.null_log_likelihood());
        Ok((demonstrator, fit, totals))
    };
    let mut model =
        if options.model == ModelName::Boltzmann { options.model } else { ModelName::Less };
    let (mut demonstrator, mut fit, (choices, null_log_likelihood)) =
        fit_under(if model == ModelName::Less { Model::Less } else { Model::Boltzmann })?;
    let fit_seconds = start.elapsed().as_secs_f64();
    let mut named = weights::named(&features.names, fit.estimates(), options.delta)?;
    let copies = demonstrator
        .copies()
        .iter()
        .zip(&live)
        .filter(|&(_, &live)| live)
        .map(|(copies, _)| copies)
        .sum();
    let (mut boltzmann, mut selection) = (None, None);
    if model == ModelName::Less
        && copies > 0
        && let Ok((other, rival, _)) = fit_under(Model::Boltzmann)
    {
        let weights = weights::named(&features.names, rival.estimates(), options.delta)?;
        let (gain, is_auto) =
            (fit.log_likelihood() - rival.log_likelihood(), options.model == ModelName::Auto);
        if is_auto && gain < -LEAST_GAP {
            (model, demonstrator, fit, named) = (ModelName::Boltzmann, other, rival, weights);
        } else {
            boltzmann = Some(BoltzmannFit::new((&weights, rival.log_likelihood()), &named));
        }
        selection = is_auto.then(|| select(model, gain));
    }
    drop(busy);

    let (rewards, horizon) = (demonstrator.rewards(fit.weights())?, options.horizon);
    let behaviour = Behaviour { task, live, rewards, policy: fit.policy().clone(), horizon };
    output.map(|output| behaviour.write_rewards(&output)).transpose()?;
    policy.map(|output| behaviour.write_policy(&output)).transpose()?;
    let finding = weights::finding(
        &format!("{} with {}", model.in_prose(), options.outlook(objective)),
        &named,
        options.delta,
    );
    let finding = Selection::introduce(selection.as_ref(), finding);
    let estimates = Estimates {
        aic: 2.0 * (named.len() as f64 - fit.log_likelihood()),
        bandwidth: (model == ModelName::Less).then_some(0.0),
        boltzmann,
        choices,
        delta: options.delta,
        features: features.names,
        fit_seconds,
        log_likelihood: fit.log_likelihood(),
        model,
        null_log_likelihood,
        selection,
        situations: visited.len(),
        std_errors: if options.robust { "robust" } else { "classical" },
        strength: None,
        weights: named.iter().cloned().collect(),
    };
    let mut account = Account::new(format!("The reward behind {}", log.name), finding);
    if let Some(rival) = &estimates.boltzmann {
        rival.tell(&mut account, (&named, estimates.log_likelihood), Some(context));
    }
    let gamma = objective.gamma();
    let mut result = IrlResult { estimates, copies, gamma, horizon, behaviour, account };
    result.tell(&named, options);
    result.account.write(report)?;
    Ok(result)
}

fn select(model: ModelName, gain: f64) -> Selection {
    if gain.abs() <= LEAST_GAP {
        return Selection::new(
            model,
            "default",
            "the task repeats actions, and Boltzmann fits no better",
            gain,
        );
    }
    let cause = format!(
        "it fits the task's repeated actions better, by {:.2} in log-likelihood",
        gain.abs()
    );
    Selection::new(model, "fit", &cause, gain)
}

fn fitter(options: &IrlOptions) -> Result<Fitter<'static>> {
    check_delta(options.delta)?;
    let fitter = Fitter::new().with_std_errors(if options.robust {
        StdErrors::Robust
    } else {
        StdErrors::Classical
    });
    let Some(deviation) = options.prior else { return Ok(fitter) };
    check_positive(PRIOR, deviation)?;
    Ok(fitter.with_prior(deviation)?)
}

/// A fit holds several copies of the features and their slopes, and a few policies for each step.
fn check_memory(
    task: &Task,
    features: usize,
    horizon: Option<usize>,
    context: &Context,
) -> Result<()> {
    let cells = (task.mdp.spec().pairs() + task.mdp.spec().states()) as f64;
    let a_cell = 48.0 * features as f64 + 24.0 * horizon.unwrap_or(1) as f64 + 300.0;
    context.check_memory("the fit", cells * a_cell + 48.0 * task.mdp.outcome_count() as f64)
}
