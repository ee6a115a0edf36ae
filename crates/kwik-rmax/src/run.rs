//! The loop that joins an agent to an environment.

use std::num::NonZeroU64;
use std::ops::ControlFlow;

use kwik_mdp::Environment;
use serde::{Deserialize, Serialize};

use crate::{Agent, Error, Transition};

/// An agent on its way through an environment. It can stop at any step, be saved, and go on.
///
/// The [crate's first example](crate) shows it in use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    agent: Agent,
    episode_limit: Option<NonZeroU64>,
    /// The current state and the steps of this episode; `None` between episodes.
    episode: Option<(usize, u64)>,
    episodes: u64,
    total_reward: f64,
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stopped {
    /// It has taken the steps asked for.
    Steps,
    /// Its certificate is within epsilon.
    Certified,
    /// The caller asked it to stop.
    Interrupted,
}

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
pub enum RunError<E> {
    /// The environment failed. What the agent learned before that stands.
    #[error(transparent)]
    Environment(E),
    /// The environment contradicted what was declared.
    #[error(transparent)]
    Agent(#[from] Error),
}

impl Run {
    /// A run that has not begun.
    ///
    /// If the agent aims at a width, episodes are cut where discounting leaves less than a quarter
    /// of epsilon at stake. The certificate is for the start, so the agent has to keep returning.
    pub fn new(agent: Agent) -> Self {
        let scale = agent.scale();
        let episode_limit = agent.settings().epsilon().and_then(|epsilon| {
            let horizon = (4.0 * scale.span() / epsilon.get()).ln() / -scale.gamma.ln();
            NonZeroU64::new((horizon.ceil() as u64).max(1))
        });
        Self { agent, episode_limit, episode: None, episodes: 0, total_reward: 0.0 }
    }

    /// Cuts episodes after `steps` steps. A cut is not terminal: the last state keeps its value.
    #[must_use]
    pub fn with_episode_limit(self, steps: NonZeroU64) -> Self {
        Self { episode_limit: Some(steps), ..self }
    }

    /// Carries the episode and the totals on with another agent, such as one built from this one's
    /// experience with a smaller epsilon. The episode limit becomes that of [`Run::new`].
    #[must_use]
    pub fn with_agent(self, agent: Agent) -> Self {
        let Self { episode, episodes, total_reward, .. } = self;
        Self { episode, episodes, total_reward, ..Self::new(agent) }
    }

    /// Makes the next step begin a new episode, for an environment that has lost its place.
    pub fn cut_episode(&mut self) {
        self.episode = None;
    }

    /// Steps until the agent has seen `steps` transitions in all, or is certified.
    ///
    /// # Errors
    /// The environment fails, or contradicts what was declared.
    pub fn advance<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
        steps: u64,
    ) -> Result<Stopped, RunError<E::Error>> {
        self.advance_with(environment, steps, |_| ControlFlow::Continue(()))
    }

    /// As [`advance`](Self::advance), showing each transition to `watch`, which may interrupt.
    ///
    /// # Errors
    /// The environment fails, or contradicts what was declared.
    pub fn advance_with<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
        steps: u64,
        mut watch: impl FnMut(&Transition) -> ControlFlow<()>,
    ) -> Result<Stopped, RunError<E::Error>> {
        let (expected, found) =
            (self.agent.experience().spec().pairs(), environment.spec().pairs());
        if expected != found {
            return Err(Error::OtherEnvironment { expected, found }.into());
        }
        let mut interrupted = false;
        loop {
            if self.agent.is_certified() {
                return Ok(Stopped::Certified);
            } else if self.steps() >= steps {
                return Ok(Stopped::Steps);
            } else if interrupted {
                return Ok(Stopped::Interrupted);
            }
            interrupted = watch(&self.step(environment)?).is_break();
        }
    }

    #[inline]
    fn step<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
    ) -> Result<Transition, RunError<E::Error>> {
        // Taken, so that after a failure the next step begins afresh.
        let limit = self.episode_limit.map_or(u64::MAX, NonZeroU64::get);
        let (state, taken) = match self.episode.take().filter(|&(_, taken)| taken < limit) {
            Some(episode) => episode,
            None => {
                let state = environment.reset().map_err(RunError::Environment)?;
                self.agent.begin(state)?;
                self.episodes = self.episodes.saturating_add(1);
                (state, 0)
            }
        };
        let action = self.agent.act(state)?;
        let step = environment.step(action).map_err(RunError::Environment)?;
        let (reward, next_state, terminal) = (step.reward, step.next_state, step.terminated);
        let transition = Transition { state, action, reward, next_state, terminal };
        self.agent.observe(&transition)?;
        self.total_reward += reward;
        self.episode = (!step.terminated && !step.truncated).then_some((next_state, taken + 1));
        Ok(transition)
    }

    /// The agent.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The transitions that the agent has seen.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.agent.experience().steps()
    }

    /// The episodes begun.
    pub fn episodes(&self) -> u64 {
        self.episodes
    }

    /// The steps after which an episode is cut, if any.
    pub fn episode_limit(&self) -> Option<NonZeroU64> {
        self.episode_limit
    }

    /// The sum of all rewards, not discounted.
    pub fn total_reward(&self) -> f64 {
        self.total_reward
    }
}
