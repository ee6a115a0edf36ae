//! The result of `kwik solve`, for a person.

use kwik_mdp::Solution;

use super::{Args, Summary};
use crate::env::{Known, Map};
use crate::{print, say};

/// The largest policy that is listed, and the longest side of a map that is drawn.
const LISTED_STATES: usize = 20;
const DRAWN_SIDE: usize = 32;

pub(super) fn print(summary: &Summary, task: &Known, solution: &Solution, args: &Args) {
    let size = format!(
        "{} ({}, {})",
        print::safe(&task.name),
        print::plural(summary.states as u64, "state"),
        print::plural(summary.pairs as u64, "state-action pair"),
    );
    let value = with_error(summary.value, summary.error_bound, args.tolerance);
    let mut fields = vec![("task", size), ("gamma", summary.gamma.to_string())];
    match summary.optimal_value.zip(summary.optimal_error_bound) {
        Some((best, bound)) => {
            fields.push(("policy's value", value));
            fields.push(("optimal value", with_error(best, bound, args.tolerance)));
        }
        None => fields.push(("optimal value", value)),
    }
    fields.push(("time", print::seconds(summary.solve_seconds)));
    fields.extend(args.policy.iter().map(|path| ("policy file", path.display().to_string())));
    print::fields(fields);
    say!("");
    match &task.map {
        Some(map) if map.rows.max(map.columns) <= DRAWN_SIDE => draw(map, task, solution),
        _ if summary.states <= LISTED_STATES => list(task, solution),
        _ if args.policy.is_none() => say!("--policy FILE writes each state's action and value."),
        _ => {}
    }
    print::paragraph(
        "A value is the expected discounted total reward, here from the start distribution. The \
         bound includes rounding, and takes the table as exact.",
    );
}

fn draw(map: &Map, task: &Known, solution: &Solution) {
    for row in 0..map.rows {
        let cells =
            (row * map.columns..(row + 1) * map.columns).map(|state| match map.mark(state) {
                mark if "GH".contains(mark) || task.labels.actions(state) == 0 => {
                    format!(" {mark}")
                }
                '.' => format!(" {}", map.arrow(state, solution.policy()[state])),
                mark => format!("{mark}{}", map.arrow(state, solution.policy()[state])),
            });
        say!("{}", cells.collect::<Vec<_>>().join(" "));
    }
    say!("");
}

fn list(Known { labels, .. }: &Known, solution: &Solution) {
    let rows = (0..labels.states()).filter(|&state| labels.actions(state) > 0).map(|state| {
        let action = labels.action(state, solution.policy()[state]);
        vec![labels.state(state).into(), action.into(), print::number(solution.values()[state])]
    });
    print::table(&["state", "action", "value"], rows);
    say!("");
}

/// Rounds the value, and widens the error to cover that.
fn with_error(value: f64, bound: f64, tolerance: f64) -> String {
    let decimals = (2.0 - bound.max(tolerance).log10().floor()).clamp(0.0, 300.0) as usize;
    let shown = format!("{value:.decimals$}");
    let moved = shown.parse().map_or(0.0, |shown: f64| (shown - value).abs());
    let error = bound + moved + f64::EPSILON * value.abs();
    // Two digits round down by under 5%.
    format!("{shown} ± {:.1e}", error * 1.05)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_printed_interval_holds_the_true_one() {
        for (value, bound) in [(1.234_567_894_9, 1e-13), (-8_027.107_004_3, 1.04e-7), (5e9, 33.3)] {
            let text = with_error(value, bound, 1e-6);
            let (middle, error) = text.split_once(" ± ").unwrap();
            let (middle, error): (f64, f64) = (middle.parse().unwrap(), error.parse().unwrap());
            assert!(middle - error <= value - bound && value + bound <= middle + error, "{text}");
            assert!(error < 1.2 * bound + 1e-8, "{text}");
        }
    }
}
