//! From logs and what is declared of them to counts.

use std::collections::BTreeMap;

use kwik_declare::{Declaration, StructureTable};
use kwik_env::{Env, EnvOptions};
use kwik_findings::figures::ask_for_range;
use kwik_logs::{Actions, Declared, LogFile, Logs, Row};
use kwik_rmax::{Experience, Spec, Transition};
use kwik_runtime::{Context, Input, Result, ensure, usage};
use kwik_task::option_names::{
    ACTIONS, CHOOSE, DETERMINISTIC, EPSILON, REWARDS, STATES, VALUE_RANGE,
};
use rayon::prelude::*;

use super::options::{CertifyOptions, Choose};
use crate::certificate::explain;

/// The logs, and their counts.
pub(super) fn read(
    inputs: &[Input],
    options: &CertifyOptions,
    structure: Option<Declaration<'_>>,
    context: &Context,
) -> Result<(Logs, Experience)> {
    let mut declared = match &structure {
        Some(Declaration { sheet: Some(sheet), option, .. }) => {
            Declared::of_structure(sheet.action_lists(), *option)?
        }
        _ => {
            let is_declared = match &options.logs.actions {
                Some(Actions::Shared(list)) => {
                    options.logs.states.is_some() && !list.sorted().is_empty()
                }
                actions => actions.is_some(),
            };
            let (states, actions) = (STATES.set_to("N"), ACTIONS.set_to("A,B"));
            ensure!(
                is_declared || !options.has_range(),
                usage!(
                    "a log cannot show what was never tried, so for bounds declare {states} and \
                     {actions}, or give {ACTIONS} a file of state,action"
                )
            );
            let certificate = &options.certificate;
            let for_bounds = [
                (EPSILON.to_string(), certificate.epsilon.is_some()),
                (VALUE_RANGE.to_string(), certificate.value_range.is_some()),
                (DETERMINISTIC.to_string(), certificate.deterministic),
                (CHOOSE.set_to("safest"), options.choose == Some(Choose::Safest)),
            ];
            if let Some((option, _)) = for_bounds.iter().find(|it| it.1 && !options.has_range()) {
                return Err(usage!(
                    "{option} is about bounds. {}",
                    ask_for_range(options.objective.objective().ok())
                ));
            }
            let objective = match options.improve {
                true => options.objective.undiscounted_unless_given(),
                false => options.objective.clone(),
            };
            Declared::new(&options.logs, options.reward_range, &objective, context)?
        }
    };
    ensure!(
        declared.known_rewards.is_some() || options.objective.rewards.is_none(),
        usage!("a structure has its own rewards, so leave out {REWARDS}")
    );
    declared.names_endings = structure.is_some();
    declared.allows_zero &= options.certificate.value_range.is_none_or(|it| it.contains(0.0));
    let known_rewards = declared.known_rewards.clone();
    let reading = (declared, options.certificate.deterministic);
    let mut logs = Logs::read(inputs, &[], &options.logs, reading, context)?;
    if !options.improve {
        logs.note_harmless_faults(context);
    }
    let mut experience = match structure {
        Some(structure) => {
            let rewards = known_rewards.map(|it| it.by_pair(&logs.labels, context)).transpose()?;
            structure.for_logs(logs.spec.clone(), &mut logs.labels, rewards, context)?
        }
        None => options.certificate.blank_experience(logs.spec.clone()),
    };
    if experience.is_deterministic() {
        check_uncounted_rows(&logs)?;
    }
    count(&logs, &mut experience)?;
    logs.spec = experience.spec().clone();
    Ok((logs, experience))
}

/// The structure that the options declare, if any.
pub(super) fn declaration<'a>(
    options: &'a CertifyOptions,
    context: &Context,
) -> Result<Option<Declaration<'a>>> {
    let (support, deterministic) = (&options.known_support, options.certificate.deterministic);
    let mut declaration =
        Declaration::read(&options.structure, support.is_some(), deterministic, context)?;
    if let Some((declaration, name)) = declaration.as_mut().zip(support.clone()) {
        let task = Env::Named(name.into()).task(
            &Default::default(),
            &EnvOptions::default(),
            &options.logs.start.list(),
            context,
        )?;
        declaration.sheet = Some(StructureTable::support_of(&task));
    }
    Ok(declaration)
}

/// A row that is not counted still shows its reward, and whether the task ended.
fn check_uncounted_rows(logs: &Logs) -> Result<()> {
    let outcome = |row: &Row| ((row.state, row.action), (row.reward, row.terminal));
    let uncounted = logs.files.iter().flat_map(LogFile::uncounted);
    let outcomes: BTreeMap<_, _> = uncounted.map(outcome).collect();
    for (file, row) in logs.files.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row))) {
        let (pair, own) = outcome(row);
        if outcomes.get(&pair).is_some_and(|other| *other != own) {
            let (state, action) = (row.state as usize, row.action as usize);
            let error = explain(kwik_rmax::Error::NotDeterministic { state, action }, &logs.labels);
            return Err(error.at(format!("{}, line {}", file.name, row.line)));
        }
    }
    Ok(())
}

/// Counts the rows in an order of their own, so that not even rounding depends on the files'.
pub(super) fn count(logs: &Logs, experience: &mut Experience) -> Result<()> {
    let spec = &experience.spec().clone();
    let tallied = logs.files.iter().flat_map(LogFile::tallied).filter(|&(_, times)| times > 0);
    let mut keys: Vec<_> = tallied.map(|(row, times)| (key(row, spec), times)).collect();
    keys.par_sort_unstable_by_key(|&(key, _)| key);
    let mut state = 0;
    for alike in keys.chunk_by(|a, b| a.0 == b.0) {
        let (place, reward) = alike[0].0;
        let (pair, outcome) = ((place >> 32) as usize, place as u32);
        while spec.pairs_of(state).end <= pair {
            state += 1;
        }
        let transition = Transition {
            state,
            action: pair - spec.pairs_of(state).start,
            reward: f64::from_bits(reward),
            next_state: (outcome >> 1) as usize,
            terminal: outcome & 1 == 1,
        };
        let times = alike.iter().map(|&(_, times)| times).sum();
        if let Err(error) = experience.record_many(&transition, times) {
            let mut rows =
                logs.files.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row)));
            let found = rows.find(|(_, row)| key(row, spec) == (place, reward));
            let place = found.map(|(log, row)| format!("{}, line {}", log.name, row.line));
            return Err(explain(error, &logs.labels).at(place.unwrap_or_default()));
        }
    }
    if spec.start().is_none() {
        let mut starts = logs.starts().into_iter();
        starts
            .try_for_each(|(state, times)| experience.record_starts(state, times))
            .map_err(|e| explain(e, &logs.labels))?;
    }
    Ok(())
}

/// The pair and the outcome as one number, which sorts several times faster, and the reward.
fn key(row: &Row, spec: &Spec) -> (u64, u64) {
    let pair = spec.pairs_of(row.state as usize).start + row.action as usize;
    let outcome = row.next_state << 1 | u32::from(row.terminal);
    ((pair as u64) << 32 | u64::from(outcome), row.reward.to_bits())
}
