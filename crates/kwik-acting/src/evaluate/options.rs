//! The options of evaluating a policy.

use std::num::NonZeroU64;
use std::path::PathBuf;

use kwik_env::{Env, EnvOptions};
use kwik_logs::LogOptions;
use kwik_replicate::Player;
use kwik_rmax::{Bounds, Delta, Epsilon};
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Input, Result, usage};
#[cfg(feature = "clap")]
use kwik_task::parse_bounds;
use kwik_task::{ObjectiveOptions, option_names as names};
use serde::Deserialize;

/// What a policy is judged on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Evidence {
    /// An environment to play it in.
    Env(Env),
    /// Logs of transitions.
    Logs(Vec<Input>),
}

/// The options of [`evaluate()`](crate::evaluate()).
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EvaluateOptions {
    /// How to start the environment.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub env: EnvOptions,
    /// A policy to compare with, or "logged"
    #[cfg_attr(feature = "clap", arg(long, value_name = "POLICY"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::path::<Player>()))]
    pub baseline: Option<Player>,
    /// The states, the actions and the start, and how to read the logs.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub logs: LogOptions,
    /// What a value measures.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub objective: ObjectiveOptions,
    /// The least and the greatest reward possible, seen or not; bounds need it, and estimates do not
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse_bounds))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub reward_range: Option<Bounds>,
    /// The chance that any bound is wrong [default: 0.05]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Delta>))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub delta: Option<Delta>,
    /// Play until the bounds on the policy, and on any gain, are this close; with no bounds, the
    /// approximate intervals
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Epsilon>))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub epsilon: Option<Epsilon>,
    /// The most steps to play; `episodes` lifts the default [default: 100000; with `epsilon`, until
    /// certified]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = flags::count::<u64>))]
    pub steps: Option<u64>,
    /// Play each policy for this many episodes or, with `average`, long runs
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub episodes: Option<NonZeroU64>,
    /// Share the episodes among this many copies of the environment; the result is the same
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub workers: Option<NonZeroU64>,
    /// Seeds the environment and a random policy [default: 0]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub seed: Option<u64>,
    /// Cut episodes after this many steps; the bounds allow for whatever would have followed
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub episode_limit: Option<NonZeroU64>,
    /// Bound from counts even if the logs have propensities: narrower for long episodes, but it
    /// assumes a Markov state
    #[cfg_attr(feature = "clap", arg(long, help_heading = flags::LOGS))]
    pub markov: bool,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html", help_heading = flags::FILES))]
    pub report: Option<PathBuf>,
}

/// Options that suit the evidence.
pub(super) struct Plan<'a> {
    /// The policy, and then any baseline.
    pub(super) players: Vec<&'a Player>,
    pub(super) options: &'a EvaluateOptions,
    pub(super) delta: Delta,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        policy: &'a Player,
        evidence: &Evidence,
        options: &'a EvaluateOptions,
    ) -> Result<Self> {
        let logs = &options.logs;
        let (misplaced, needs) = match evidence {
            Evidence::Env(_) => (
                vec![
                    (names::STATES, logs.states.is_some()),
                    (names::ACTIONS, logs.actions.is_some()),
                    (names::START, !logs.start.list().is_empty()),
                    (names::FEATURES, !logs.features.is_empty()),
                    (names::COUNT, logs.count.is_some()),
                    (names::COLUMN, !logs.column.is_empty()),
                    (names::LOGGED_POLICY, logs.logged_policy.is_some()),
                    (names::MARKOV, options.markov),
                ],
                "logs, and not to an environment",
            ),
            Evidence::Logs(_) => (
                vec![
                    (names::EPSILON, options.epsilon.is_some()),
                    (names::STEPS, options.steps.is_some()),
                    (names::EPISODES, options.episodes.is_some()),
                    (names::WORKERS, options.workers.is_some()),
                    (names::AVERAGE, options.objective.average),
                    (names::SEED, options.seed.is_some()),
                    (names::EPISODE_LIMIT, options.episode_limit.is_some()),
                    (names::ENV_ARG, !options.env.env_arg.is_empty()),
                ],
                "playing in an environment, and not to logs",
            ),
        };
        if let Some((name, _)) = misplaced.into_iter().find(|&(_, is_given)| is_given) {
            return Err(usage!("{name} applies to {needs}"));
        }
        let players = [policy].into_iter().chain(&options.baseline).collect();
        Ok(Self { players, options, delta: options.delta.unwrap_or(Delta::USUAL) })
    }
}
