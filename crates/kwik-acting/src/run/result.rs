//! What the runs came to, and its JSON form.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kwik_env::Source;
use kwik_report::numbers;
use kwik_rmax::{Certificate, Guarantee, Run, Stopped};
use kwik_runtime::{Result, invalid};
use kwik_task::{Cuts, Labels, Map, ObjectiveFigures};
use serde::{Serialize, Serializer};
use serde_json::json;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::curve::Curve;
use super::setup::Setup;
use crate::certificate::{Certified, Figures};
use crate::policy::Policy;

/// What one of the runs came to.
#[derive(Clone, Debug, Serialize)]
pub(super) struct RunRecord {
    pub(super) seed: u64,
    pub(super) steps: u64,
    pub(super) episodes: u64,
    pub(super) total_reward: f64,
    pub(super) stopped: Stopped,
    #[serde(flatten)]
    pub(super) figures: Figures,
    #[serde(skip)]
    pub(super) curve: Option<Curve>,
    /// Whether the environment cut an episode short.
    #[serde(skip)]
    pub(super) has_truncated: bool,
    /// Kept for the first run only, so that memory does not grow with the runs.
    #[serde(skip)]
    pub(super) whole: Option<Box<(Run, Certificate, Arc<Labels>)>>,
}

/// What [`run()`](crate::run()) found.
#[derive(Clone, Debug)]
pub struct RunResult {
    pub(super) environment: String,
    labels: Arc<Labels>,
    pub(super) map: Option<Map>,
    /// The steps that a resumed run had taken already.
    pub(super) earlier_steps: u64,
    /// Whether the runs were to go on until certified.
    pub(super) is_open_ended: bool,
    /// What R-max's number of tries buys.
    pub(super) guarantee: Option<Guarantee>,
    /// The steps after which the environment or the user cuts an episode short.
    pub(super) time_limit: Option<NonZeroU64>,
    pub(super) cuts: Option<Cuts>,
    pub(super) saved_to: Option<PathBuf>,
    pub(super) outcomes: Vec<RunRecord>,
    pub(super) elapsed: Duration,
    pub(super) first_run: Run,
    first_certificate: Certificate,
}

/// The mean total reward of the runs that count.
pub(super) struct MeanReward {
    pub(super) runs: usize,
    pub(super) mean: f64,
    /// Half of Student's 95% interval, which takes the mean to be about normal.
    pub(super) margin: Option<f64>,
}

impl RunResult {
    pub(super) fn new(
        setup: &Setup,
        source: &Source,
        mut outcomes: Vec<RunRecord>,
        elapsed: Duration,
        saved_to: Option<PathBuf>,
    ) -> Result<Self> {
        let whole = outcomes.first_mut().and_then(|first| first.whole.take());
        let (first_run, first_certificate, labels) =
            *whole.ok_or_else(|| invalid!("no run was made"))?;
        Ok(Self {
            environment: source.name().into(),
            labels,
            map: source.map().cloned(),
            earlier_steps: setup.run.steps(),
            is_open_ended: setup.steps.is_none(),
            guarantee: setup.guarantee,
            saved_to,
            time_limit: source.time_limit().into_iter().chain(setup.episode_limit).min(),
            cuts: source.cuts().cloned(),
            outcomes,
            elapsed,
            first_run,
            first_certificate,
        })
    }

    /// The certificate of the first run.
    pub fn certificate(&self) -> &Certificate {
        &self.first_certificate
    }

    /// The policy of the first run.
    pub fn policy(&self) -> Policy {
        Policy {
            cuts: self.cuts.clone(),
            ..Policy::certified(&self.first_certificate, &self.labels)
        }
    }

    pub(super) fn first(&self) -> Certified<'_> {
        Certified::of_agent(self.first_run.agent(), &self.first_certificate, &self.labels)
    }

    /// What values make of episodes that are cut short, unless the horizon comes first.
    pub(super) fn time_limit_meaning(&self) -> Option<String> {
        let horizon = self.first_certificate.horizon().map_or(u64::MAX, |steps| steps as u64);
        let limit = match self.time_limit.map(NonZeroU64::get) {
            Some(limit) if limit < horizon => format!(" of {}", numbers::plural(limit, "step")),
            None if self.outcomes.iter().any(|run| run.has_truncated) => String::new(),
            _ => return None,
        };
        Some(format!(
            "Values ignore the time limit{limit}: they count what would be earned if an episode \
             went on past it."
        ))
    }

    pub(super) fn count(&self, stopped: Stopped) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.stopped == stopped).count()
    }

    /// Interrupted runs are left out, unless there are no others.
    pub(super) fn mean_reward(&self) -> MeanReward {
        let only_interrupted = self.count(Stopped::Interrupted) == self.outcomes.len();
        let counted = self
            .outcomes
            .iter()
            .filter(|run| only_interrupted || run.stopped != Stopped::Interrupted);
        let totals: Vec<f64> = counted.map(|run| run.total_reward).collect();
        let runs = totals.len() as f64;
        let mean = totals.iter().sum::<f64>() / runs;
        let variance =
            totals.iter().map(|total| (total - mean).powi(2)).sum::<f64>() / (runs - 1.0);
        // The quantile routine is slow and drifts at many degrees of freedom, where t is normal anyway.
        let student = StudentsT::new(0.0, 1.0, (runs - 1.0).min(10_000.0)).ok();
        let margin = student.map(|student| student.inverse_cdf(0.975) * (variance / runs).sqrt());
        MeanReward { runs: totals.len(), mean, margin }
    }
}

impl Serialize for RunResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Report<'a> {
            #[serde(flatten)]
            heading: serde_json::Value,
            #[serde(flatten)]
            objective: ObjectiveFigures,
            runs: &'a [RunRecord],
        }
        let (settings, reward) = (self.first_run.agent().settings(), self.mean_reward());
        let guarantee = self.guarantee.filter(|_| self.certificate().is_markov()).map(|guarantee| {
            json!({ "chance_error": guarantee.chance_error, "value_error": guarantee.value_error })
        });
        let heading = json!({
            "environment": self.environment,
            "agent": if self.guarantee.is_some() { "rmax" } else { "interval" },
            "delta": settings.delta(),
            "epsilon": settings.epsilon(),
            "episode_limit": self.first_run.episode_limit(),
            "time_limit": self.time_limit,
            "cuts": self.cuts,
            "known_after": self.first_run.agent().known_after(),
            "guarantee": guarantee,
            "assumptions": self.first().assumptions() + &self.time_limit_meaning().map_or(String::new(), |text| format!(" {text}")),
            "mean_total_reward": reward.mean,
            "mean_total_reward_interval": reward.margin.map(|margin| [reward.mean - margin, reward.mean + margin]),
            "run_seconds": self.elapsed.as_secs_f64(),
        });
        Report { heading, objective: settings.objective().into(), runs: &self.outcomes }
            .serialize(serializer)
    }
}
