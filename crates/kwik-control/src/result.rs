//! What kernel runs came to, and its JSON form.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use kwik_findings::figures::Figures;
use kwik_kernel::CurvePoint;
use kwik_mdp::{Bounds, Criterion, Objective};
use kwik_runtime::{Context, JobResult, Page, Summary};
use kwik_task::objective::quantity;
use kwik_task::{FunctionPolicy, ObjectiveFigures};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::judging::Verdict;
use crate::setup::Settings;
use crate::{page, summary};

/// What one of the runs came to.
#[derive(Clone, Debug)]
pub(crate) struct RunRecord {
    pub(crate) seed: u64,
    pub(crate) steps: u64,
    pub(crate) learning_steps: u64,
    pub(crate) episodes: u64,
    /// This and the scores of `curve` are the agent's, which are minus any costs.
    pub(crate) total_reward: f64,
    pub(crate) curve: Vec<CurvePoint>,
    pub(crate) is_finished: bool,
    pub(crate) planning_gamma: f64,
    pub(crate) objective: Objective,
    pub(crate) verdict: Verdict,
    pub(crate) importance: Vec<f64>,
    pub(crate) visited: Vec<Vec<f64>>,
    pub(crate) policy: FunctionPolicy,
}

impl RunRecord {
    fn json(&self, sign: f64, has_range: bool) -> Value {
        let curve =
            self.curve.iter().map(|it| CurvePoint { score: it.score.map(|it| sign * it), ..*it });
        let mut own = json!({
            "seed": self.seed,
            "steps": self.steps,
            "learning_steps": self.learning_steps,
            "episodes": self.episodes,
            "total_reward": sign * self.total_reward,
            "stopped": if self.is_finished { "steps" } else { "interrupted" },
            "episode_return": self.verdict.episode_return,
            "fresh_episodes": self.verdict.episodes,
            "refuted": self.verdict.refuted,
            "importance": self.importance,
            "curve": Vec::from_iter(curve),
        });
        if self.objective.criterion() == Criterion::Average {
            own["no_bounds"] = "average".into();
        } else if !has_range {
            own["no_bounds"] = "no_reward_range".into();
        }
        joined(own, Figures::from(self.verdict.assessment))
    }
}

/// What [`run()`](crate::run()) found with the kernel agent. With several runs, its methods are
/// about the first.
#[derive(Clone, Debug)]
pub struct KernelResult {
    pub(crate) environment: String,
    pub(crate) settings: Settings,
    pub(crate) reward_range: Option<Bounds>,
    pub(crate) time_limit: Option<NonZeroU64>,
    /// The steps that a resumed run had taken already.
    pub(crate) earlier_steps: u64,
    /// It is never empty.
    pub(crate) runs: Vec<RunRecord>,
    pub(crate) elapsed: Duration,
    pub(crate) saved_to: Option<PathBuf>,
    /// For spelling the options that the JSON names.
    pub(crate) context: Context,
}

impl KernelResult {
    pub(crate) fn has_range(&self) -> bool {
        self.reward_range.or(self.settings.return_range).is_some()
    }

    /// The best policy that the agent found.
    pub fn policy(&self) -> &FunctionPolicy {
        &self.runs[0].policy
    }

    /// What that earns, and what is proved of it. The bound on its better side is infinite.
    pub fn assessment(&self) -> kwik_evaluate::Assessment {
        self.runs[0].verdict.assessment
    }
}

fn joined(mut object: Value, more: impl Serialize) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, json!(more)) {
        fields.extend(more);
    }
    object
}

impl Serialize for KernelResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Settings { rules, delta, reason, episode_limit, .. }, first) =
            (&self.settings, &self.runs[0]);
        let total = self.runs.iter().map(|run| run.total_reward).sum::<f64>();
        let own = json!({
            "environment": self.environment,
            "agent": "kernel",
            "reason": reason,
            "objective": quantity(first.objective),
            "planning_gamma": first.planning_gamma,
            "delta": delta,
            "epsilon": null,
            "episode_limit": episode_limit,
            "time_limit": self.time_limit,
            "inputs": rules.interface.inputs,
            "actions": rules.interface.actions,
            "assumptions": self.context.spell(summary::assumptions(self)),
            "mean_total_reward": rules.sign() * total / self.runs.len() as f64,
            "run_seconds": self.elapsed.as_secs_f64(),
            "runs": Vec::from_iter(self.runs.iter().map(|run| run.json(rules.sign(), self.has_range()))),
        });
        joined(own, ObjectiveFigures::from(first.objective)).serialize(serializer)
    }
}

impl JobResult for KernelResult {
    fn summary(&self) -> Summary {
        summary::build(self)
    }

    fn page(&self) -> Option<Page> {
        Some(page::build(self))
    }
}
