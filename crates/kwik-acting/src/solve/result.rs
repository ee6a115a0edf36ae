//! What solving a table found.

use std::path::PathBuf;

use kwik_mdp::{Objective, Solution, Stopped};
use kwik_task::{ObjectiveFigures, Task};
use serde::Serialize;

use crate::policy::{Policy, StepValues};

/// What [`solve()`](crate::solve()) found.
#[derive(Clone, Debug, Serialize)]
pub struct SolveResult {
    pub(super) value: f64,
    pub(super) error_bound: f64,
    /// Given where the tolerance is relative, or other states keep `error_bound` above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) start_error_bound: Option<f64>,
    /// The range of the value, where the tolerance was not reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) lower: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) upper: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) worst_start: Option<String>,
    pub(super) solve_seconds: f64,
    pub(super) stopped: Stopped,
    pub(super) iterations: u64,
    #[serde(flatten)]
    pub(super) figures: ObjectiveFigures,
    pub(super) states: usize,
    pub(super) pairs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) optimal_value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) optimal_error_bound: Option<f64>,
    /// Whether the policy was given to evaluate.
    #[serde(skip)]
    pub(super) is_given: bool,
    #[serde(skip)]
    pub(super) objective: Objective,
    #[serde(skip)]
    pub(super) task: Task,
    #[serde(skip)]
    pub(super) solution: Solution,
    #[serde(skip)]
    pub(super) tolerance: f64,
    #[serde(skip)]
    pub(super) is_relative: bool,
    /// The error that the tolerance allows in `value`.
    #[serde(skip)]
    pub(super) allowed: f64,
    #[serde(skip)]
    pub(super) policy_file: Option<PathBuf>,
}

impl SolveResult {
    /// The value at the start: of the best policy, or of the one given to evaluate.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// How far any value can be from the truth.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// That policy, and its value in each state.
    pub fn policy(&self) -> Policy {
        let later = (1..).map_while(|step| self.solution.values_at(step));
        Policy {
            labels: self.task.labels.clone(),
            values: self.solution.values().to_vec(),
            bounds: None,
            cuts: None,
            rule: self.solution.to_policy(),
            horizon: self.objective.steps(),
            later: later
                .map(|values| StepValues { values: values.to_vec(), bounds: None })
                .collect(),
        }
    }
}
