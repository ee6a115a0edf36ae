//! The candidates, and the options of selecting among them.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use kwik_core::Delta;
use kwik_env::{Env, EnvOptions};
use kwik_mdp::Bounds;
use kwik_race::Metric;
use kwik_replicate::Player;
use kwik_report::safe;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Input, Result, ensure, usage};
use kwik_task::{ObjectiveOptions, option_names as names};
use serde::Deserialize;
use serde_json::Value;

use crate::designs::Simulate;

kwik_runtime::option_names! {
    METRIC = "metric",
    METRIC_RANGE = "metric_range",
    REPLICATIONS = "replications",
    SIMULATE = "simulate",
    TIMEOUT = "timeout",
}

/// The metric of a policy, and that of a simulation which gives one number, unless they are named.
pub(crate) const REWARD: &str = "reward";
pub(crate) const VALUE: &str = "value";

/// The least and the greatest mean allowed.
type Limits = (Option<f64>, Option<f64>);

/// What to choose among, and how to try one out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Candidates {
    /// Policies to play.
    Policies {
        /// Where they play.
        env: Env,
        /// Each with its name.
        policies: Vec<(String, Player)>,
    },
    /// Parameters for a program that answers a line of JSON with a line.
    Command {
        /// A row for each candidate, and a column for each parameter.
        table: Input,
        /// What the shell starts the program with.
        command: String,
    },
    /// Parameters for the caller's own code.
    Function {
        /// They are simulated by their place in this list.
        designs: Vec<Design>,
        /// The simulation.
        simulate: Arc<dyn Simulate>,
    },
}

/// One candidate.
#[derive(Clone, Debug, Deserialize)]
pub struct Design {
    /// What the result calls it.
    pub name: String,
    /// Its parameters, as far as JSON can hold them. A saved selection must have had the same.
    pub parameters: Value,
    /// Whether `best` and `plausible` give its parameters in JSON, as it has no name of its own.
    pub is_unnamed: bool,
}

/// The options of [`select()`](crate::select()).
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SelectOptions {
    /// A difference that does not matter: stop once a candidate is this close to the best.
    /// Without it, a tie is never decided
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::non_negative, allow_hyphen_values = true))]
    pub epsilon: Option<f64>,
    /// The chance of a wrong choice [default: 0.05]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Delta>))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub delta: Option<Delta>,
    /// The output to make best, of several. In an environment, a key of its info [default: the reward]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub metric: Option<String>,
    /// A limit on the mean of a metric, such as 'abandoned<=0.05'; may be repeated
    #[serde(deserialize_with = "kwik_task::pairs")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME<=LIMIT", value_parser = parse_constraint))]
    pub constraint: Vec<(String, Limits)>,
    /// The least and the greatest that a metric can be in one replication. With a range for every
    /// metric that is used, the choice is proved; may be repeated
    #[serde(deserialize_with = "kwik_task::pairs")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=LO,HI", value_parser = parse_range))]
    pub metric_range: Vec<(String, Bounds)>,
    /// The most replications in all, a resumed selection's earlier ones included [default: 100000,
    /// or 1000 for each candidate if that is more]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = flags::count::<NonZeroU64>))]
    pub replications: Option<NonZeroU64>,
    /// Decides the seeds of the replications [default: 0]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub seed: Option<u64>,
    /// Share the replications among this many copies of the simulation; the result is the same
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = flags::count::<NonZeroU64>))]
    pub workers: Option<NonZeroU64>,
    /// How many seconds a replication of `simulate` may take; 0 waits for ever [default: 600]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = flags::seconds))]
    pub timeout: Option<f64>,
    /// Count only this many steps of an episode. With `average`, the steps in a replication, which
    /// are otherwise 2000, or more if the mean does not settle
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = flags::count::<NonZeroU64>))]
    pub episode_limit: Option<NonZeroU64>,
    /// Go on from a saved selection. Its replications count for the candidates that they were made for
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub resume: Option<PathBuf>,
    /// How to start the environment.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub env: EnvOptions,
    /// The least and the greatest reward possible, seen or not
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = kwik_task::parse_bounds))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true, help_heading = flags::ENVIRONMENT))]
    pub reward_range: Option<Bounds>,
    /// What a value measures.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub objective: ObjectiveOptions,
    /// Save every replication as it goes, at the end, on a failure and on Ctrl-C
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::FILES))]
    pub save: Option<PathBuf>,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html", help_heading = flags::FILES))]
    pub report: Option<PathBuf>,
}

impl SelectOptions {
    pub(crate) fn check(&self, candidates: &Candidates) -> Result<()> {
        if matches!(candidates, Candidates::Policies { .. }) {
            ensure!(
                self.timeout.is_none(),
                usage!(
                    "{TIMEOUT} applies to {SIMULATE}; an environment has {}",
                    names::ENV_TIMEOUT
                )
            );
            return Ok(());
        }
        let misplaced = [
            (names::GAMMA, self.objective.gamma.is_some()),
            (names::HORIZON, self.objective.horizon.is_some()),
            (names::AVERAGE, self.objective.average),
            (names::REWARDS, self.objective.rewards.is_some()),
            (names::EPISODE_LIMIT, self.episode_limit.is_some()),
            (names::ENV_ARG, !self.env.env_arg.is_empty()),
        ];
        match misplaced.into_iter().find(|&(_, is_given)| is_given) {
            Some((name, _)) => {
                Err(usage!("{name} applies to policies in an environment, and not to {SIMULATE}"))
            }
            None => Ok(()),
        }
    }

    /// The metrics that decide: the one to make best, or else `usual`, and then each constrained one.
    pub(crate) fn metric_names(&self, usual: &str) -> Vec<String> {
        let mut names = vec![self.metric.as_deref().unwrap_or(usual).to_owned()];
        for (name, _) in &self.constraint {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        names
    }

    pub(crate) fn info_keys(&self) -> Vec<String> {
        self.metric_names(REWARD).into_iter().filter(|name| name != REWARD).collect()
    }

    /// The declared range and the constraints of each of these metrics.
    pub(crate) fn metrics(&self, names: &[String]) -> Result<Vec<Metric>> {
        if let Some((name, _)) = self.metric_range.iter().find(|(name, _)| !names.contains(name)) {
            return Err(usage!(
                "{METRIC_RANGE} names `{}`, which is neither the {METRIC} nor constrained",
                safe(name)
            ));
        }
        let metric = |name: &String| {
            let limits = || self.constraint.iter().filter(|it| it.0 == *name).map(|it| it.1);
            let range = self.metric_range.iter().rfind(|it| it.0 == *name);
            Metric {
                range: range.map(|(_, range)| (range.lower(), range.upper())),
                at_least: limits().filter_map(|it| it.0).reduce(f64::max),
                at_most: limits().filter_map(|it| it.1).reduce(f64::min),
            }
        };
        Ok(names.iter().map(metric).collect())
    }
}

#[cfg(feature = "clap")]
fn parse_constraint(text: &str) -> Result<(String, Limits), &'static str> {
    let read = || {
        let place = text.rfind(['<', '>'])?;
        let (name, limit) =
            (text[..place].trim(), text[place + 1..].trim_start_matches('=').trim());
        let limit = limit.parse().ok().filter(|limit: &f64| limit.is_finite())?;
        let limits =
            if text[place..].starts_with('<') { (None, Some(limit)) } else { (Some(limit), None) };
        (!name.is_empty() && !name.contains(['<', '>'])).then(|| (name.to_owned(), limits))
    };
    read()
        .ok_or("expected NAME<=NUMBER or NAME>=NUMBER, in quotes so that the shell leaves it alone")
}

#[cfg(feature = "clap")]
fn parse_range(text: &str) -> Result<(String, Bounds), String> {
    let (name, range) =
        text.rsplit_once('=').ok_or("expected NAME=LO,HI, such as abandoned=0,1")?;
    Ok((name.trim().into(), kwik_task::parse_bounds(range)?))
}
