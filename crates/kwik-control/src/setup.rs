//! Where a kernel run begins: its settings, and a new agent or a saved one.

use std::num::NonZeroU64;

use kwik_acting::{AgentKind, Delta, RunOptions, same};
use kwik_env::{Env, Identity, Source};
use kwik_kernel::{Agent, End, Episode, Goal, Task};
use kwik_mdp::{Bounds, Criterion, Objective};
use kwik_report::numbers;
use kwik_runtime::{Context, Located, Result, Saved, ensure, invalid};
use kwik_task::option_names::{
    AGENT, AVERAGE, DELTA, EPISODE_LIMIT, GAMMA, HORIZON, MINIMIZE, RESUME, RETURN_RANGE, SEED,
    STEPS,
};
use serde::{Deserialize, Serialize};

use crate::choice::{Found, Reason, check_options};
use crate::judging::Judged;
use crate::observed::Rules;

/// The `kind` of a saved run.
pub(crate) const KIND: &str = "run-kernel";
/// The budget where observations hold floats, and where they are whole numbers. Those mostly count
/// random arrivals, and noise takes more steps to see through.
const USUAL_STEPS: (u64, u64) = (10_000, 100_000);
/// One part in this many of a budget goes to judging the policy.
const JUDGING_SHARE: u64 = 4;

/// What a run keeps when it is resumed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(crate) environment: Identity,
    pub(crate) reason: Reason,
    pub(crate) seed: u64,
    pub(crate) steps: u64,
    pub(crate) delta: Delta,
    /// `None` unless the user gave one.
    pub(crate) objective: Option<Objective>,
    pub(crate) return_range: Option<Bounds>,
    pub(crate) episode_limit: Option<NonZeroU64>,
    pub(crate) rules: Rules,
}

/// What a run has done so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Those of the probe and of all judging included.
    pub(crate) steps: u64,
    pub(crate) episodes: u64,
    /// As the agent counts it.
    pub(crate) total_reward: f64,
    /// The longest episode that ended or was truncated, and whether any was truncated.
    pub(crate) longest: u64,
    pub(crate) is_truncated: bool,
    /// The fresh episodes of the best policy, unless the agent has learnt more since.
    pub(crate) judged: Option<Judged>,
}

impl Record {
    pub(crate) fn count(&mut self, episodes: &[Episode]) {
        for episode in episodes {
            let steps = episode.rewards.len() as u64;
            self.steps = self.steps.saturating_add(steps);
            self.episodes = self.episodes.saturating_add(1);
            self.total_reward += episode.rewards.iter().sum::<f64>();
            self.longest = self.longest.max(if episode.end == End::Cut { 0 } else { steps });
            self.is_truncated |= episode.end == End::Truncated;
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedRun {
    pub(crate) settings: Settings,
    pub(crate) record: Record,
    pub(crate) agent: kwik_kernel::Saved,
}

/// The environment. A table agent may derive a range of rewards from that of discounted returns,
/// but what this agent's returns will mean is not known yet.
pub(crate) fn load(env: &Env, options: &RunOptions, context: &Context) -> Result<Source> {
    env.source(&options.env, &options.objective, options.reward_range, None, context)
}

pub(crate) struct Setup {
    pub(crate) source: Source,
    pub(crate) settings: Settings,
    pub(crate) record: Record,
    /// That of a resumed run.
    agent: Option<Agent>,
}

impl Setup {
    pub(crate) fn new(source: Source, found: Found, options: &RunOptions) -> Result<Self> {
        let asked = options.env.complete(&options.objective);
        let limits = [source.time_limit(), options.episode_limit].into_iter().flatten();
        let limit = limits.map(u64::from).chain(asked.horizon.map(|it| it.get() as u64)).min();
        let usual = if found.has_floats { USUAL_STEPS.0 } else { USUAL_STEPS.1 };
        let settings = Settings {
            environment: source.identity(),
            reason: found.reason,
            seed: options.seed.unwrap_or(0),
            steps: options.steps.unwrap_or(usual),
            delta: options.certificate.delta.unwrap_or(Delta::USUAL),
            objective: asked.is_given().then(|| asked.for_table()).transpose()?,
            return_range: asked.return_range,
            episode_limit: options.episode_limit,
            rules: Rules { interface: found.interface, limit, minimizes: asked.minimize },
        };
        let record = Record { steps: found.steps, ..Record::default() };
        Ok(Self { source, settings, record, agent: None })
    }

    pub(crate) fn resume(
        env: &Env,
        saved: &Saved,
        options: &RunOptions,
        context: &Context,
    ) -> Result<Self> {
        let SavedRun { mut settings, record, agent } = saved.parse(KIND)?;
        check_options(options)?;
        settings.check_unchanged(options)?;
        let mut options = options.clone();
        settings.environment.complete(&mut options.env);
        let source = load(env, &options, context)?;
        settings.environment.check(&source.identity())?;
        let busy = context.busy("learning the saved steps again");
        let damaged = |error| invalid!("the saved run is damaged: {error}");
        let mut agent = Agent::restore(agent).map_err(damaged).at(RESUME)?;
        drop(busy);
        ensure!(agent.steps() <= record.steps, invalid!("the saved run's steps are damaged"));
        if let Some(steps) = options.steps.filter(|&steps| steps != settings.steps) {
            settings.steps = steps;
            agent.extend_budget(settings.learning_steps(record.steps));
        }
        if settings.steps <= record.steps {
            context.note(format!(
                "the saved run has taken {} already, and {STEPS} counts from its beginning",
                numbers::plural(record.steps, "step")
            ));
        }
        Ok(Self { source, settings, record, agent: Some(agent) })
    }

    /// The saved agent, or else a new one.
    pub(crate) fn take_agent(&mut self, seed: u64) -> Result<Agent> {
        if let Some(agent) = self.agent.take() {
            return Ok(agent);
        }
        let Settings { rules, objective, .. } = &self.settings;
        let goal = match objective {
            Some(it) if it.criterion() == Criterion::Average => Goal::Average,
            Some(it) if it.gamma() < 1.0 => Goal::Discounted(it.gamma()),
            _ => Goal::Return { limit: rules.limit },
        };
        let (inputs, actions) = (rules.interface.inputs.len(), rules.interface.action_values());
        let agent = Agent::new(Task { inputs, actions, goal }, seed);
        let mut agent = agent.map_err(|error| invalid!("{error}")).at(self.source.name())?;
        agent.extend_budget(self.settings.learning_steps(self.record.steps));
        Ok(agent)
    }
}

impl Settings {
    /// How many of the steps that are left go to learning. A small budget gives judging up to half,
    /// if that lets one episode finish.
    fn learning_steps(&self, taken: u64) -> u64 {
        let left = self.steps.saturating_sub(taken);
        left - (left / JUDGING_SHARE).max(self.rules.limit.unwrap_or(0).min(left / 2))
    }

    fn check_unchanged(&self, options: &RunOptions) -> Result<()> {
        let (asked, objective) = (options.env.complete(&options.objective), self.objective);
        let is_average = objective.is_some_and(|it| it.criterion() == Criterion::Average);
        let range = |range: Bounds| format!("{},{}", range.lower(), range.upper());
        ensure!(
            options.agent.is_none_or(|agent| agent == AgentKind::Kernel),
            invalid!("the saved run has {AGENT} kernel, and cannot go on with another")
        );
        same(SEED, Some(self.seed), options.seed)?;
        same(GAMMA, objective.map(|it| it.gamma()), asked.gamma)?;
        same(HORIZON, objective.and_then(|it| it.steps()), asked.horizon.map(usize::from))?;
        same(AVERAGE, is_average.then_some(true), asked.average.then_some(true))?;
        same(MINIMIZE, self.rules.minimizes.then_some(true), asked.minimize.then_some(true))?;
        same(DELTA, Some(self.delta), options.certificate.delta)?;
        same(RETURN_RANGE, self.return_range.map(range), asked.return_range.map(range))?;
        same(EPISODE_LIMIT, self.episode_limit, options.episode_limit)
    }
}
