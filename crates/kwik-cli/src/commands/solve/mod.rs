//! `kwik solve`.

mod summary;

use std::path::PathBuf;
use std::time::Instant;

use kwik_mdp::{Discount, Planner, Solution, Stopped};

use crate::env::{self, Known, TableArgs};
use crate::global::Global;
use crate::output::Output;
use crate::{print, usage};

const EXAMPLES: &str = "\
Examples:
  kwik solve riverswim
  kwik solve table.csv --gamma 0.99 --policy best.csv
  kwik solve gym:FrozenLake-v1 --env-arg map_name=8x8
  kwik solve gym:Taxi-v4 --evaluate taxi.csv    What is a policy really worth?";

/// Plan exactly in a known table
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    table: TableArgs,

    /// Discount factor, from 0 up to but not including 1
    #[arg(long, default_value = "0.95", value_parser = env::parse_gamma)]
    gamma: Discount,

    /// Stop once no value can be off by more than this
    #[arg(long, value_name = "ERROR", default_value = "1e-6")]
    tolerance: f64,

    /// Stop after this many iterations, with the error bound reached by then
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    iteration_limit: u64,

    /// Value this policy (columns state,action) and compare it with the best
    #[arg(long, value_name = "POLICY.csv")]
    evaluate: Option<PathBuf>,

    /// Write each state's action and value as CSV
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

/// What `--json` prints.
#[derive(serde::Serialize)]
struct Summary {
    value: f64,
    error_bound: f64,
    solve_seconds: f64,
    stopped: Stopped,
    iterations: u64,
    gamma: Discount,
    states: usize,
    pairs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    optimal_value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    optimal_error_bound: Option<f64>,
}

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let planner = Planner::new(args.gamma).with_iteration_limit(args.iteration_limit);
    let planner = planner.with_tolerance(args.tolerance).map_err(|error| usage!("{error}"))?;
    let out = Output::claim_if("--policy", args.policy.as_deref())?;
    let task = args.table.load(global)?;
    let given = args.evaluate.as_deref().map(|path| env::read_policy(path, &task, global));
    let given = given.transpose()?.map(|policy| complete(&task, &policy));

    let start = Instant::now();
    let solution = plan(&planner, &task, given.as_deref())?;
    let solve_seconds = start.elapsed().as_secs_f64();
    let optimal = given.map(|_| plan(&planner, &task, None)).transpose()?;
    warn_unless_converged(&solution, args);
    if let Some(out) = &out {
        env::write_policy(out, &task.labels, solution.policy(), solution.values(), None)?;
    }

    let summary = Summary {
        value: solution.value(),
        error_bound: solution.error_bound(),
        solve_seconds,
        stopped: solution.stopped(),
        iterations: solution.iterations(),
        gamma: args.gamma,
        states: task.mdp.spec().states(),
        pairs: task.mdp.spec().pairs(),
        optimal_value: optimal.as_ref().map(Solution::value),
        optimal_error_bound: optimal.as_ref().map(Solution::error_bound),
    };
    if global.json {
        return print::json(&summary);
    }
    summary::print(&summary, &task, &solution, args);
    Ok(())
}

/// Fills the gaps of a policy, which are all in states that it never reaches.
fn complete(task: &Known, policy: &[Option<usize>]) -> Vec<usize> {
    let is_gap = |&state: &usize| policy[state].is_none() && task.labels.actions(state) > 0;
    if let gaps @ 1.. = (0..policy.len()).filter(is_gap).count() {
        print::note(format_args!(
            "the policy leaves out {} that it never reaches; the first action is taken there",
            print::plural(gaps as u64, "state")
        ));
    }
    policy.iter().map(|action| action.unwrap_or(0)).collect()
}

fn plan(planner: &Planner, task: &Known, policy: Option<&[usize]>) -> anyhow::Result<Solution> {
    let progress = print::Progress::new("iterations", None);
    let show = |bound: f64| {
        progress.advance(1);
        progress.message(format!("error bound {bound:.1e}"));
    };
    Ok(match policy {
        Some(policy) => planner.evaluate_with_progress(&task.mdp, policy, show)?,
        None => planner.solve_with_progress(&task.mdp, show)?,
    })
}

fn warn_unless_converged(solution: &Solution, args: &Args) {
    let cause = match solution.stopped() {
        Stopped::Converged => return,
        Stopped::IterationLimit => "the iteration limit was reached; raise --iteration-limit",
        _ => "values this large cannot be more exact in double precision at this gamma",
    };
    let (bound, tolerance) = (print::upper(solution.error_bound()), args.tolerance);
    print::warning(format_args!(
        "the error bound {bound} holds, but is above the tolerance {tolerance:e}: {cause}"
    ));
}
