//! Planning exactly in a known table.

mod errors;
mod options;
mod result;
mod summary;

use std::time::Instant;

use kwik_env::Env;
use kwik_mdp::{Error, Mdp, Objective, Planner, Policy, Solution, Stopped};
use kwik_report::numbers;
use kwik_runtime::{Context, Input, Output, Result};
use kwik_task::option_names::POLICY;
use kwik_task::{Goal, Task, read_policy};

use crate::policy::write_policy;

pub use self::options::SolveOptions;
pub use self::result::SolveResult;

/// With a horizon, every step's values are kept unasked if they are no more than this.
const FEW_VALUES: f64 = 1e6;

/// Finds the best policy of `env`'s table, or values a given one.
///
/// # Errors
/// If the environment has no sound table, the options do not fit, the value is infinite or
/// undefined, or a file cannot be read or written.
pub fn solve(env: &Env, options: &SolveOptions, context: &Context) -> Result<SolveResult> {
    let asked = options.env.complete(&options.objective);
    let objective = asked.for_table()?;
    let planner = options.planner(objective)?;
    let out = Output::claim_if(POLICY, options.policy.as_deref(), context)?;
    let mut env_options = options.env.clone();
    env_options.picks_start = options.worst_start;
    let task = env
        .task(&asked, &env_options, &options.start.clone().unwrap_or_default(), context)?
        .posed(&asked, context)?;
    errors::check_horizon(&task, objective)?;
    let planner = planner.with_required_end(task.goal.is_some_and(Goal::is_required));
    let given = options.evaluate.as_ref().map(|input| read_given(input, &task, objective, context));
    let given = given.transpose()?;
    let step_values = objective.steps().unwrap_or(0) as f64 * task.mdp.spec().states() as f64;
    let keeps_steps = out.is_some() || step_values <= FEW_VALUES;
    if keeps_steps {
        context.check_memory("the policy of every step", 28.0 * step_values)?;
    }

    let start = Instant::now();
    let solution = plan(&planner.with_step_values(keeps_steps), &task, given.as_ref(), context)
        .map_err(|error| errors::explain(&error, &task, objective, options.evaluate.as_ref()))?;
    let solve_seconds = start.elapsed().as_secs_f64();
    let optimal = match given.map(|_| plan(&planner, &task, None, context)).transpose() {
        Err(error @ (Error::InfiniteValue { .. } | Error::UndefinedValue { .. })) => {
            let cause = errors::explain(&error, &task, objective, None);
            context.note(format_args!("there is no optimum to compare with: {cause}"));
            None
        }
        optimal => optimal?,
    };
    errors::warn(&solution, &task, options, context);

    let (error_bound, start_error_bound) = (solution.error_bound(), solution.start_error_bound());
    let (value, tolerance) = (solution.value(), options.tolerance());
    let allowed = if options.relative { tolerance * value.abs() } else { tolerance };
    let is_short = solution.stopped() != Stopped::Converged;
    let (least, most) = match task.goal {
        Some(Goal::Chance | Goal::Share) => (0.0, 1.0),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    };
    let result = SolveResult {
        value,
        error_bound,
        start_error_bound: Some(start_error_bound)
            .filter(|&bound| options.relative || (is_short && bound < error_bound)),
        lower: is_short.then(|| (value - start_error_bound).next_down().max(least)),
        upper: is_short.then(|| (value + start_error_bound).next_up().min(most)),
        worst_start: solution.worst_start().map(|state| task.labels.state(state).into()),
        solve_seconds,
        stopped: solution.stopped(),
        iterations: solution.iterations(),
        figures: objective.into(),
        states: task.mdp.spec().states(),
        pairs: task.mdp.spec().pairs(),
        optimal_value: optimal.as_ref().map(Solution::value),
        optimal_error_bound: optimal.as_ref().map(Solution::start_error_bound),
        tolerance,
        allowed,
        is_relative: options.relative,
        policy_file: options.policy.clone(),
        is_given: options.evaluate.is_some(),
        objective,
        task,
        solution,
    };
    if let Some(out) = &out {
        write_policy(out, &result.policy())?;
    }
    Ok(result)
}

fn plan(
    planner: &Planner,
    task: &Task,
    policy: Option<&Policy>,
    context: &Context,
) -> Result<Solution, Error> {
    let progress = context.progress("iterations", None);
    let show = |bound: f64| {
        progress.advance(1);
        progress.message(&format!("error bound {bound:.1e}"));
    };
    let stop = || context.should_stop();
    let planner = planner.with_progress(&show).with_stop(&stop);
    match policy {
        Some(policy) => planner.evaluate(&task.mdp, policy),
        None => planner.solve(&task.mdp),
    }
}

/// If the step makes no difference, gaps that are never reached are filled, so that every state
/// gets a value.
fn read_given(
    input: &Input,
    task: &Task,
    objective: Objective,
    context: &Context,
) -> Result<Policy> {
    let (mdp, policy) = (&*task.mdp, read_policy(input, &task.labels, &task.name, context)?);
    if let Some(steps) = policy.steps() {
        match objective.steps() {
            Some(horizon) if horizon > steps => context.note(format_args!(
                "{input} covers {}; its last step's actions are kept from there on",
                numbers::plural(steps as u64, "step")
            )),
            _ => {}
        }
        return Ok(policy);
    }
    let states = 0..mdp.spec().states();
    let is_gap = |state| mdp.spec().actions(state) > 0 && policy.choices(0, state).len() == 0;
    let gaps = states.clone().filter(|&state| is_gap(state)).count();
    if gaps == 0 || reaches(mdp, &policy, is_gap) {
        return Ok(policy);
    }
    context.note(format_args!(
        "the policy leaves out {} that it never reaches; the first action is taken there",
        numbers::plural(gaps as u64, "state")
    ));
    let first = |state| (0..mdp.spec().actions(state)).find(|&action| mdp.allows(state, action));
    Ok(Policy::stochastic(states.map(|state| {
        let filled = first(state).filter(|_| is_gap(state)).map(|action| (action, 1.0));
        policy.choices(0, state).chain(filled)
    }))?)
}

/// Whether the policy can come from the start to a `wanted` state.
fn reaches(mdp: &Mdp, policy: &Policy, wanted: impl Fn(usize) -> bool) -> bool {
    let mut reached = vec![false; mdp.spec().states()];
    let start = mdp.spec().start().unwrap_or_default();
    let mut waiting: Vec<usize> = start.iter().map(|&(state, _)| state).collect();
    while let Some(state) = waiting.pop() {
        if wanted(state) {
            return true;
        }
        if !std::mem::replace(&mut reached[state], true) {
            let outcomes =
                policy.choices(0, state).flat_map(|(action, _)| mdp.outcomes(state, action));
            waiting.extend(outcomes.filter(|o| !o.terminal).map(|o| o.next_state));
        }
    }
    false
}
