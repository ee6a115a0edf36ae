//! The result of solving, for a person: the policy as a map or a list, and values with the digits
//! that their error bound supports.

use kwik_mdp::{Criterion, Policy, Solution, Stopped};
use kwik_report::{Summary, numbers, safe};
use kwik_runtime::JobResult;
use kwik_task::objective::quantity;
use kwik_task::option_names::{HORIZON, POLICY};
use kwik_task::{Goal, Map, Task};

use super::result::SolveResult;
use crate::schedule;

/// The largest policy that is listed, and the longest side of a map that is drawn.
const LISTED_STATES: usize = 20;
const DRAWN_SIDE: usize = 32;

impl JobResult for SolveResult {
    fn summary(&self) -> Summary {
        let Self { task, solution, .. } = self;
        let size = format!(
            "{} ({}, {})",
            safe(&task.name),
            numbers::plural(self.states as u64, "state"),
            numbers::plural(self.pairs as u64, "state-action pair"),
        );
        let value = match self.range() {
            Some((least, most)) => format!("from {least} to {most}"),
            None => with_error(self.value, solution.start_error_bound(), self.allowed),
        };
        let mut fields = vec![("task", size)];
        if self.objective.criterion() != Criterion::Average {
            fields.push(("gamma", self.objective.gamma().to_string()));
        }
        fields.extend(
            self.objective.steps().map(|steps| ("horizon", numbers::plural(steps as u64, "step"))),
        );
        match self.optimal_value.zip(self.optimal_error_bound) {
            Some((best, bound)) => {
                fields.push(("policy's value", value));
                fields.push(("optimal value", with_error(best, bound, self.allowed)));
            }
            None if self.is_given => fields.push(("policy's value", value)),
            None if self.is_chain() => fields.push(("value", value)),
            None => fields.push(("optimal value", value)),
        }
        fields.extend(self.worst_start.iter().map(|state| ("worst start", safe(state).into())));
        if self.is_relative && self.error_bound > self.allowed {
            fields.push(("other states", format!("within {}", numbers::upper(self.error_bound))));
        }
        fields.push(("time", numbers::seconds(self.solve_seconds)));
        fields.extend(
            self.policy_file.iter().map(|path| ("policy file", path.display().to_string())),
        );
        let mut summary = Summary::new();
        summary.paragraph(self.headline()).gap().fields(fields).gap();
        let (policy, steps) = (solution.to_policy(), self.objective.steps());
        match &task.map {
            Some(map) if map.rows.max(map.columns) <= DRAWN_SIDE => {
                draw_steps(&mut summary, map, task, &policy, steps)
            }
            _ if self.states <= LISTED_STATES => list(&mut summary, task, solution, &policy, steps),
            _ if self.policy_file.is_none() => {
                summary.line(format!(
                    "{} writes each state's action and value.",
                    POLICY.set_to("FILE")
                ));
            }
            _ => {}
        }
        summary.paragraph(format!(
            "A value is {}, here from {}.{} The bound includes rounding, and takes the table as exact.",
            self.meaning(),
            match (&self.worst_start, self.is_more_worse()) {
                (None, _) => "the start distribution",
                (Some(_), true) => "the start where it is greatest",
                (Some(_), false) => "the start where it is least",
            },
            if self.objective.minimizes() { " Less is better." } else { "" },
        ));
        if let Some(sentence) = self.time_limit() {
            summary.gap().paragraph(sentence);
        }
        summary
    }
}

impl SolveResult {
    /// The ends of the value's range, if they are further apart than was asked.
    fn range(&self) -> Option<(String, String)> {
        let ends =
            self.lower.zip(self.upper).filter(|_| self.solution.start_error_bound() > self.allowed);
        ends.map(|(lower, upper)| numbers::bounds(lower, upper))
    }

    /// Whether it is a question about a goal in a model with no choices.
    fn is_chain(&self) -> bool {
        let spec = self.task.mdp.spec();
        self.task.goal.is_some() && (0..self.states).all(|state| spec.actions(state) <= 1)
    }

    fn is_more_worse(&self) -> bool {
        self.objective.minimizes() || self.task.goal.is_some_and(Goal::is_required)
    }

    /// Whether the tolerance was missed, what the policy earns, and under which objective.
    fn headline(&self) -> String {
        let (objective, bound) = (self.objective, self.solution.start_error_bound());
        let (is_short, range) = (self.stopped != Stopped::Converged, self.range());
        let who = match self.task.goal {
            _ if self.is_given => "This policy",
            _ if self.is_chain() => "The chain",
            _ if is_short => "The policy found",
            Some(Goal::Steps) if objective.minimizes() => "The quickest policy",
            Some(Goal::Steps) => "The slowest policy",
            _ => "The best policy",
        };
        let missed = format!(
            "The {}tolerance of {:e} was not reached{}. ",
            if self.is_relative { "relative " } else { "" },
            self.tolerance,
            if range.is_some() { "" } else { " in every state" },
        );
        let missed = if is_short { &missed } else { "" };
        let value = match range {
            _ if !bound.is_finite() => return format!("{missed}The value could not be bounded."),
            Some((least, most)) => format!("between {least} and {most}"),
            None => supported(self.value, bound, self.allowed),
        };
        let gamma = objective.gamma();
        let steps = objective.steps().map(|steps| numbers::plural(steps as u64, "step"));
        let verb = if objective.minimizes() { "costs" } else { "earns" };
        let claim = match (self.task.goal, steps) {
            (Some(Goal::Share), _) => {
                format!("spends a share of {value} of its steps at the goal, in the long run")
            }
            (Some(Goal::Chance), steps) if gamma == 1.0 => {
                let within = steps.map_or(String::new(), |steps| format!(" within {steps}"));
                format!("reaches the goal{within} with a chance of {value}")
            }
            (Some(Goal::Steps), None) => {
                format!("takes {value} steps on average to reach the goal")
            }
            (Some(Goal::Steps), Some(steps)) => {
                format!("takes {value} steps on average, if it is stopped after {steps}")
            }
            _ if objective.criterion() == Criterion::Average => {
                format!("{verb} {value} a step in the long run")
            }
            (_, Some(steps)) => format!("{verb} {value} in {steps}"),
            (Some(Goal::Reward), None) => format!("{verb} {value} until the goal"),
            _ if gamma == 1.0 => format!("{verb} {value} in an episode"),
            _ => format!("{verb} {value}"),
        };
        let discount =
            if gamma < 1.0 { format!(", discounted by {gamma} a step") } else { String::new() };
        let start = if self.worst_start.is_some() { ", from the worst start" } else { "" };
        format!("{missed}{who} {claim}{discount}{start}.")
    }

    fn meaning(&self) -> String {
        let objective = self.objective;
        if self.task.goal == Some(Goal::Share) {
            return "the long-run share of steps at the goal".into();
        }
        let is_plain = objective.gamma() == 1.0 && objective.criterion() != Criterion::Average;
        match (self.task.goal.filter(|_| is_plain), objective.steps()) {
            (Some(Goal::Chance), None) => "the chance of reaching the goal".into(),
            (Some(Goal::Chance), Some(steps)) => {
                format!(
                    "the chance of reaching the goal within {}",
                    numbers::plural(steps as u64, "step")
                )
            }
            (Some(Goal::Steps), None) => "the expected number of steps to the goal".into(),
            (Some(Goal::Reward), None) => "the expected total until the goal is reached".into(),
            _ => format!("the expected {}", quantity(objective)),
        }
    }

    /// What the value makes of the environment's time limit, unless it keeps within it.
    fn time_limit(&self) -> Option<String> {
        let limit = self.task.time_limit?.get();
        self.objective.steps().is_none_or(|steps| steps as u64 > limit).then(|| {
            format!(
                "The environment cuts an episode short after {}, but this value ignores that time \
                 limit and counts later rewards too. {} gives the value within it.",
                numbers::plural(limit, "step"),
                HORIZON.set_to(limit)
            )
        })
    }
}

/// With a horizon, draws the first step and some spread over those at which the policy changes.
fn draw_steps(
    summary: &mut Summary,
    map: &Map,
    task: &Task,
    policy: &Policy,
    horizon: Option<usize>,
) {
    let Some(steps) = horizon else { return draw(summary, map, task, policy, 0) };
    let changed = schedule::all_changes(policy, steps);
    for step in schedule::drawn(&changed) {
        summary.line(match changed.len() {
            1 => "At every step:".into(),
            _ => format!("At step {step}, with {} left:", numbers::count((steps - step) as u64)),
        });
        draw(summary, map, task, policy, step);
    }
    if changed.len() > schedule::DRAWN_STEPS {
        let count = numbers::count(changed.len() as u64 - 1);
        summary
            .line(format!(
                "The policy changes {count} times; {} has every step.",
                POLICY.set_to("FILE")
            ))
            .gap();
    }
}

/// A random choice is drawn as its likeliest action.
fn draw(summary: &mut Summary, map: &Map, task: &Task, policy: &Policy, step: usize) {
    let arrow =
        |state| policy.likeliest(step, state).map_or('?', |action| map.arrow(state, action));
    for row in 0..map.rows {
        let cells =
            (row * map.columns..(row + 1) * map.columns).map(|state| match map.mark(state) {
                mark if "GH".contains(mark) || task.labels.actions(state) == 0 => {
                    format!(" {mark}")
                }
                '.' => format!(" {}", arrow(state)),
                mark => format!("{mark}{}", arrow(state)),
            });
        summary.line(cells.collect::<Vec<_>>().join(" "));
    }
    summary.gap();
}

fn list(
    summary: &mut Summary,
    Task { labels, .. }: &Task,
    solution: &Solution,
    policy: &Policy,
    horizon: Option<usize>,
) {
    let shown = |value: f64| match solution.error_bound() {
        bound if solution.stopped() != Stopped::Converged && bound > 0.01 * value.abs() => {
            let (least, most) = numbers::interval(value - bound, value + bound);
            format!("{least} to {most}")
        }
        bound if value.is_finite() && bound > 1e-6 * value.abs() => supported(value, bound, bound),
        _ => numbers::number(value),
    };
    let rows = (0..labels.states()).filter(|&state| labels.actions(state) > 0).map(|state| {
        vec![
            labels.state(state).into(),
            schedule::actions(policy, labels, state, horizon),
            shown(solution.values()[state]),
        ]
    });
    summary.table(&["state", "action", "value"], rows);
    summary.gap();
}

/// `value`, rounded at the first digit of its error bound. Digits far finer than the `tolerance`
/// were not asked for, unless the value is that small itself.
fn supported(value: f64, bound: f64, tolerance: f64) -> String {
    let asked = if value.abs() > bound { tolerance.min(1e-5 * value.abs()) } else { tolerance };
    let place = bound.max(asked).log10().floor().clamp(-300.0, 300.0) as i32;
    let unit = 10_f64.powi(place);
    // Adding zero turns -0 into 0.
    let rounded = (value / unit).round() * unit + 0.0;
    let lead = rounded.abs().log10().floor() as i32;
    if rounded == 0.0 {
        "0".into()
    } else if (-4..15).contains(&lead) {
        format!("{rounded:.*}", (-place).max(0) as usize)
    } else {
        format!("{rounded:.*e}", (lead - place).max(0) as usize)
    }
}

/// Rounds the value, and widens the error to cover that.
fn with_error(value: f64, bound: f64, tolerance: f64) -> String {
    let shown = supported(value, bound, tolerance);
    let moved = shown.parse().map_or(0.0, |shown: f64| (shown - value).abs());
    let error = bound + moved + f64::EPSILON * value.abs();
    // Two digits round down by under 5%.
    format!("{shown} ± {:.1e}", error * 1.05)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stops_at_its_errors_first_digit_and_the_printed_interval_holds_the_true_one() {
        for (value, bound, expected) in [
            (1.234_567_894_9, 1e-13, "1.234568"),
            (-8_027.107_004_3, 0.04, "-8027.11"),
            (5_000_000_123.0, 33.3, "5000000120"),
            (2.345_678_9e-9, 1e-22, "2.34568e-9"),
            (-1e-9, 1e-7, "0"),
        ] {
            let text = with_error(value, bound, 1e-6);
            let (middle, error) = text.split_once(" ± ").unwrap();
            assert_eq!(middle, expected);
            let (middle, error): (f64, f64) = (middle.parse().unwrap(), error.parse().unwrap());
            assert!(middle - error <= value - bound && value + bound <= middle + error, "{text}");
            assert!(error < 1.7 * bound + 6e-7, "{text}");
        }
    }
}
