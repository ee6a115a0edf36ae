//! Why there is no answer, or less of one than was asked for.

use kwik_mdp::{Error, Objective, Solution, Stopped};
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, ensure, invalid, usage};
use kwik_task::option_names::{AVERAGE, GAMMA, HORIZON, ITERATION_LIMIT, RELATIVE, RETURN_RANGE};
use kwik_task::{Goal, Task};

use super::options::SolveOptions;

/// Every step of a horizon is computed, so past these an answer could take hours.
const MOST_STEPS: u64 = 100_000_000;
const MOST_STEPS_TIMES_ROWS: u64 = 1_000_000_000_000;

pub(super) fn check_horizon(task: &Task, objective: Objective) -> kwik_runtime::Result<()> {
    let steps = objective.steps().unwrap_or(0) as u64;
    let most = MOST_STEPS.min(MOST_STEPS_TIMES_ROWS / task.mdp.outcome_count().max(1) as u64);
    ensure!(
        steps <= most,
        invalid!(
            "{HORIZON} {steps} passes the limit of {} for this table; for the long run, give \
             {AVERAGE} or {} instead",
            numbers::plural(most, "step"),
            GAMMA.set_to(1)
        )
    );
    Ok(())
}

/// The planner's error with the user's labels, and what to do. `given` is the policy evaluated.
pub(super) fn explain(
    error: &Error,
    task: &Task,
    objective: Objective,
    given: Option<&Input>,
) -> kwik_runtime::Error {
    let name = |state| safe(&task.labels.state(state)).into_owned();
    let noun = match task.goal {
        Some(Goal::Steps) => "number of steps",
        _ if objective.minimizes() => "cost",
        _ => "reward",
    };
    let file = given.map_or("the policy".into(), Input::to_string);
    let ways_out = format!("{HORIZON}, {AVERAGE} or a {GAMMA} below 1 gives a finite value");
    match *error {
        Error::InfiniteValue { state, value } => {
            let who = match (given, value * objective.sign() > 0.0) {
                (Some(_), _) => "the policy",
                (None, true) => "some policy",
                (None, false) => "every policy",
            };
            let (state, sign) = (name(state), if value > 0.0 { "" } else { "minus " });
            if task.goal.is_some_and(Goal::is_required) && value > 0.0 {
                return invalid!(
                    "the expected {noun} until the goal is infinite: from state `{state}`, {who} \
                     can go on for ever without reaching it"
                );
            }
            invalid!(
                "the total {noun} is not finite: from state `{state}`, {who} goes on for ever, and \
                 its total tends to {sign}infinity; {ways_out}"
            )
        }
        Error::UndefinedValue { state } => invalid!(
            "the total {noun} is undefined: from state `{}`, gains and losses can go on for ever \
             and cancel on average; {ways_out}",
            name(state)
        ),
        Error::PolicyGap { state } => {
            invalid!("{file} gives no action for state `{}`, which it reaches", name(state))
        }
        Error::StepsWithoutHorizon => {
            usage!("{file} depends on the step, so it needs {}", HORIZON.set_to("H"))
        }
        Error::Barred { .. } => task.labels.explain(error).at(file),
        _ => task.labels.explain(error),
    }
}

pub(super) fn warn(solution: &Solution, task: &Task, options: &SolveOptions, context: &Context) {
    let values = || solution.values().iter().copied().enumerate();
    let name = |state| safe(&task.labels.state(state)).into_owned();
    let mut unbounded = values().filter(|(_, value)| !value.is_finite());
    if let Some((state, _)) = unbounded.next() {
        context.note(format_args!(
            "there is no finite value in {} that the policy never reaches, such as `{}`",
            numbers::plural(1 + unbounded.count() as u64, "state"),
            name(state)
        ));
    }
    let bound = solution.error_bound();
    if let Some(range) = options.objective.return_range.filter(|_| !options.objective.average)
        && let Some((state, value)) = values().find(|&(state, value)| {
            task.labels.actions(state) > 0
                && (value + bound < range.lower() || value - bound > range.upper())
        })
    {
        context.warning(format_args!(
            "state `{}` is worth {}, so the {RETURN_RANGE} {range} is wrong; solving does not use it",
            name(state),
            numbers::number(value)
        ));
    }
    let cause = match solution.stopped() {
        Stopped::Converged => return,
        Stopped::IterationLimit => {
            &format!("the iteration limit was reached; raise {ITERATION_LIMIT}")
        }
        _ if !options.relative && bound < 1e-6 * solution.value().abs() => &format!(
            "double precision allows no more for values this large; {RELATIVE} asks for a share of \
             the value"
        ),
        _ => "values this large, or episodes this long, allow no more in double precision",
    };
    let bound = numbers::upper(if options.relative { solution.start_error_bound() } else { bound });
    context.warning(format_args!(
        "the error bound {bound} holds, but is above the tolerance: {cause}"
    ));
}
