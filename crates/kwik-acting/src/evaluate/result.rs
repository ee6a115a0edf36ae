//! What an evaluation found, what it was made from, and its JSON.

use std::num::NonZeroU64;

use kwik_env::Source;
use kwik_evaluate::{Assessment, Ending, Evaluation, Method, ReturnRange};
use kwik_findings::EpisodeReturn;
use kwik_findings::figures::Figures;
use kwik_findings::refuted::Refuted;
use kwik_mdp::Objective;
use kwik_rmax::{Bounds, Delta, Epsilon};
use kwik_task::ObjectiveFigures;
use kwik_task::objective::quantity;
use serde::{Serialize, Serializer};

use super::differences::{Difference, Differences};
use super::options::EvaluateOptions;

/// What [`evaluate()`](crate::evaluate()) found.
#[derive(Clone, Debug)]
pub struct EvaluateResult {
    pub(super) evaluation: Evaluation,
    pub(crate) refuted: Vec<Refuted>,
    /// Whether a bound is missing because what it rested on was refuted.
    pub(super) is_withdrawn: bool,
    /// Of the policy and of the baseline, where they were played or wrote the logs.
    pub(super) episode_returns: [Option<EpisodeReturn>; 2],
    pub(super) range: ReturnRange,
    /// The ranges of rewards and of returns.
    pub(super) declared: (Option<Bounds>, Option<Bounds>),
    pub(super) delta: Delta,
    /// Of the policy, and of any baseline.
    pub(super) names: Vec<String>,
    pub(super) steps: u64,
    pub(super) episodes: u64,
    pub(super) unfinished: u64,
    pub(super) differences: Option<Differences>,
    pub(super) account: Account,
}

impl EvaluateResult {
    /// The bounds and the estimates. Those that rested on a refuted assumption are left out.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// What the policy was judged by.
    pub fn objective(&self) -> Objective {
        let objective = self.range.objective();
        self.long_runs()
            .map_or(objective, |_| Objective::AVERAGE.with_minimize(objective.minimizes()))
    }

    pub(super) fn long_runs(&self) -> Option<LongRuns> {
        self.played()?.long_runs
    }

    pub(super) fn played(&self) -> Option<&Played> {
        if let Account::Played(played) = &self.account { Some(played) } else { None }
    }

    pub(super) fn withdraw(&mut self) {
        (self.evaluation, self.episode_returns) = (self.evaluation.withdrawn(), [None, None]);
        self.is_withdrawn = true;
    }

    /// About how many more episodes, or transitions if there are none, would settle an "unknown".
    pub(super) fn more_needed(&self) -> Option<f64> {
        let have = if self.episodes > 0 { self.episodes } else { self.steps };
        let factor = self.evaluation.data_needed().filter(|_| !self.is_held_open())?;
        Some(((factor - 1.0) * have as f64).ceil().max(1.0))
    }

    /// Whether unfinished episodes or untried actions leave more open than more data would close.
    fn is_held_open(&self) -> bool {
        let episodes = self.all_episodes().max(1) as f64;
        let rest = self.range.objective().gamma().powf(self.steps as f64 / episodes);
        let open =
            self.unfinished as f64 / episodes * rest * (self.range.most() - self.range.least());
        let by_counts_alone = self.logged().is_some_and(|it| it.methods == [Method::Counts]);
        (self.evaluation.gain.and_then(|it| it.value()).is_some_and(|gain| open > gain.abs() / 2.0)
            && !by_counts_alone)
            || self.logged().is_some_and(|it| it.uncovered.iter().any(|gap| gap.visits > 0.1))
    }

    /// Played ones are counted for each policy.
    pub(super) fn all_episodes(&self) -> u64 {
        self.episodes * if self.logged().is_some() { 1 } else { self.names.len() as u64 }
    }

    /// The logged episodes whose rows do not fit together.
    pub(crate) fn broken(&self) -> usize {
        self.logged().map_or(0, |logged| logged.broken)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Account {
    Played(Played),
    Logged(Logged),
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Played {
    pub(super) environment: String,
    pub(super) seed: u64,
    pub(super) stopped: Ending,
    #[serde(skip)]
    pub(super) epsilon: Option<Epsilon>,
    #[serde(skip)]
    pub(super) time_limit: Option<NonZeroU64>,
    /// If a pilot chose the horizon, the episodes that were still going there.
    #[serde(skip)]
    pub(super) outlasting: Option<u64>,
    #[serde(flatten)]
    pub(super) long_runs: Option<LongRuns>,
}

impl Played {
    pub(super) fn new(source: &Source, options: &EvaluateOptions, stopped: Ending) -> Self {
        Self {
            environment: source.name().into(),
            seed: options.seed.unwrap_or(0),
            stopped,
            epsilon: options.epsilon,
            time_limit: source.time_limit(),
            outlasting: None,
            long_runs: None,
        }
    }
}

/// The runs behind a long-run average.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct LongRuns {
    /// The steps left out at the start of each.
    pub(super) warm_up: u64,
    /// How often a time limit cut them.
    pub(super) restarts: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Logged {
    #[serde(skip)]
    pub(super) files: usize,
    /// The policy's first.
    #[serde(skip)]
    pub(super) methods: Vec<Method>,
    pub(super) broken: usize,
    pub(super) effective_episodes: Option<f64>,
    /// The most visited places where the policy leaves what the logs cover.
    pub(super) uncovered: Vec<Uncovered>,
    pub(super) converged: bool,
    #[serde(skip)]
    pub(super) start: Start,
    #[serde(skip)]
    pub(super) has_propensities: bool,
    /// With no episodes and no number of states, nothing bounds the logged policy.
    #[serde(skip)]
    pub(super) has_every_state: bool,
    #[serde(skip)]
    pub(super) may_be_markov: bool,
    #[serde(skip)]
    pub(super) policy_changes: bool,
    /// The policy was chosen on half of the logs, and acts as the logged one in this many states.
    #[serde(skip)]
    pub(super) states_left_alone: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start {
    Episodes,
    Declared,
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Uncovered {
    pub(super) state: String,
    /// `None` if the policy names no action there.
    pub(super) action: Option<String>,
    /// An estimate, for one episode.
    pub(super) visits: f64,
}

#[derive(Serialize)]
struct Worth<'a> {
    #[serde(flatten)]
    figures: Figures,
    episode_return: &'a Option<EpisodeReturn>,
}

#[derive(Serialize)]
struct Comparison<'a> {
    baseline: Worth<'a>,
    gain: Figures,
    better: Option<bool>,
    more_episodes: Option<f64>,
    differences: Option<&'a [Difference]>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    worth: Worth<'a>,
    #[serde(flatten)]
    comparison: Option<Comparison<'a>>,
    refuted: &'a [Refuted],
    #[serde(skip_serializing_if = "Option::is_none")]
    no_bounds: Option<&'static str>,
    method: Method,
    steps: u64,
    episodes: u64,
    unfinished: u64,
    #[serde(flatten)]
    played: Option<&'a Played>,
    #[serde(flatten)]
    logged: Option<&'a Logged>,
    #[serde(flatten)]
    figures: ObjectiveFigures,
    objective: String,
    delta: Delta,
    assumptions: String,
}

impl Serialize for EvaluateResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let evaluation = &self.evaluation;
        let comparison = |(baseline, gain): (Assessment, Assessment)| Comparison {
            baseline: Worth { figures: baseline.into(), episode_return: &self.episode_returns[1] },
            gain: gain.into(),
            better: evaluation.better(),
            more_episodes: self.more_needed().filter(|_| self.episodes > 0),
            differences: self.differences.as_ref().map(|it| it.rows.as_slice()),
        };
        Json {
            worth: Worth {
                figures: evaluation.policy.into(),
                episode_return: &self.episode_returns[0],
            },
            comparison: evaluation.baseline.zip(evaluation.gain).map(comparison),
            refuted: &self.refuted,
            no_bounds: (!self.range.is_declared())
                .then(|| self.long_runs().map_or("no_reward_range", |_| "average")),
            method: self.logged().map_or(Method::Returns, |logged| logged.methods[0]),
            steps: self.steps,
            episodes: self.episodes,
            unfinished: self.unfinished,
            played: self.played(),
            logged: self.logged(),
            figures: self.objective().into(),
            objective: quantity(self.objective()),
            delta: self.delta,
            assumptions: self.assumptions(),
        }
        .serialize(serializer)
    }
}
