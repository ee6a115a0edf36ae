//! The options of solving a table.

use std::num::NonZeroU64;
use std::path::PathBuf;

use kwik_env::EnvOptions;
use kwik_mdp::{Objective, Planner};
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Input, Result, usage};
use kwik_task::{LabelList, ObjectiveOptions};
use serde::Deserialize;

/// The options of [`solve()`](crate::solve()).
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SolveOptions {
    /// How to start the environment.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub env: EnvOptions,
    /// Start in these states, with equal chances [default: the task's start distribution]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", allow_hyphen_values = true))]
    pub start: Option<LabelList>,
    /// Give the value of the worst start, in place of the mean: the least reward, or the greatest
    /// cost or total until a goal
    #[cfg_attr(feature = "clap", arg(long))]
    pub worst_start: bool,
    /// What a value measures.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub objective: ObjectiveOptions,
    /// Stop once no value can be off by more than this [default: 1e-6]
    #[cfg_attr(feature = "clap", arg(long, value_name = "ERROR"))]
    pub tolerance: Option<f64>,
    /// Take `tolerance` as a share of the value at the start, and hold only that value to it
    #[cfg_attr(feature = "clap", arg(long))]
    pub relative: bool,
    /// Stop after this many iterations, with the error bound reached by then [default: 100000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub iteration_limit: Option<NonZeroU64>,
    /// Value this policy (columns state,action; optionally step and probability) and compare it with
    /// the best
    #[cfg_attr(feature = "clap", arg(long, value_name = "POLICY.csv"))]
    pub evaluate: Option<Input>,
    /// Write each state's action and value as CSV
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::FILES))]
    pub policy: Option<PathBuf>,
}

impl SolveOptions {
    pub(super) fn tolerance(&self) -> f64 {
        self.tolerance.unwrap_or(1e-6)
    }

    pub(super) fn planner(&self, objective: Objective) -> Result<Planner<'static>> {
        let limit = self.iteration_limit.map_or(100_000, NonZeroU64::get);
        let planner = Planner::new(objective)
            .with_iteration_limit(limit)
            .with_relative_tolerance(self.relative)
            .with_worst_start(self.worst_start);
        planner.with_tolerance(self.tolerance()).map_err(|error| usage!("{error}"))
    }
}
