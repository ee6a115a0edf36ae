//! The loop that joins an agent to an environment.

use std::num::NonZeroU64;
use std::ops::ControlFlow;

use kwik_certify::{Error, Transition};
use kwik_mdp::{Environment, Spec, Step};
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, ObservedStep, Refuted};
use crate::copies::CopyStep;

/// With no discount and no horizon, an agent that aims at a width restarts after this many steps,
/// or this many for each state.
const UNDISCOUNTED_LIMIT: (u64, u64) = (1000, 10);

/// An agent on its way through an environment. It can stop at any step, be saved, and go on.
///
/// The [crate's first example](crate) shows it in use.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Saved<Agent>")]
pub struct Run {
    pub(crate) agent: Agent,
    episode_limit: Option<NonZeroU64>,
    /// Whether the limit is the run's own, which a frozen policy's episodes may pass.
    limit_is_automatic: bool,
    pub(crate) episodes: u64,
    pub(crate) total_reward: f64,
}

#[derive(Serialize, Deserialize)]
struct Saved<A> {
    agent: A,
    episode_limit: Option<NonZeroU64>,
    #[serde(default)]
    limit_is_automatic: bool,
    /// The current state and the steps of this episode; `None` between episodes.
    episode: Option<(usize, u64)>,
    episodes: u64,
    total_reward: f64,
}

impl Serialize for Run {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self { ref agent, episode_limit, limit_is_automatic, episodes, total_reward } = self;
        let episode = agent.position();
        Saved { agent, episode_limit, limit_is_automatic, episode, episodes, total_reward }
            .serialize(serializer)
    }
}

impl From<Saved<Agent>> for Run {
    fn from(saved: Saved<Agent>) -> Self {
        let Saved { mut agent, episode_limit, limit_is_automatic, episode, episodes, total_reward } =
            saved;
        agent.set_position(episode);
        Self { agent, episode_limit, limit_is_automatic, episodes, total_reward }
    }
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
    /// It had no limit on steps, and [none would be enough](Agent::is_out_of_reach).
    #[serde(rename = "out_of_reach")]
    OutOfReach,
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
    /// Episodes are always cut at the objective's horizon.
    pub fn new(mut agent: Agent) -> Self {
        agent.set_position(None);
        let episode_limit = automatic_limit(&agent);
        Self { agent, episode_limit, limit_is_automatic: true, episodes: 0, total_reward: 0.0 }
    }

    /// Cuts episodes after `steps` steps. A cut is not terminal: the last state keeps its value.
    #[must_use]
    pub fn with_episode_limit(self, steps: NonZeroU64) -> Self {
        Self { episode_limit: Some(steps), limit_is_automatic: false, ..self }
    }

    /// Carries the episode and the totals on with another agent, such as one built from this one's
    /// experience with a smaller epsilon. The episode limit becomes that of [`Run::new`].
    #[must_use]
    pub fn with_agent(self, mut agent: Agent) -> Self {
        let (position, episodes, total_reward) =
            (self.agent.position(), self.episodes, self.total_reward);
        agent.succeed(self.agent);
        let mut run = Self { episodes, total_reward, ..Self::new(agent) };
        run.agent.set_position(position);
        run
    }

    /// See [`Agent::plan_to_stop`].
    pub fn plan_to_stop(&mut self, steps: u64) {
        self.agent.plan_to_stop(steps);
    }

    /// See [`Agent::test_assumptions`].
    pub fn test_assumptions(&mut self) {
        self.agent.test_assumptions();
    }

    /// See [`Agent::refute`].
    pub fn refute(&mut self, refuted: Refuted) {
        self.agent.refute(refuted);
    }

    /// Learns from a step that something else chose. Give every step in order, so that `state` is
    /// a drawn start wherever an episode has ended.
    ///
    /// # Errors
    /// The step contradicts what was declared.
    pub fn recall(&mut self, state: usize, action: usize, step: Step) -> Result<(), Error> {
        if self.agent.position().is_none() {
            self.begin(state)?;
        }
        self.learn((state, self.episode_steps().unwrap_or(0)), action, step).map(drop)
    }

    /// Makes the next step begin a new episode, for an environment that has lost its place.
    pub fn cut_episode(&mut self) {
        self.agent.set_position(None);
    }

    /// Steps until the agent has seen `steps` transitions in all, or is certified. `u64::MAX` is no
    /// limit, and the run then also stops if its epsilon is out of reach.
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
        self.advance_one_copy(environment, steps, |taken| watch(&taken.transition))
    }

    /// As [`advance_copies`](Self::advance_copies), in a plain environment, which is copy 0.
    ///
    /// # Errors
    /// The environment fails, or contradicts what was declared.
    pub fn advance_one_copy<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
        steps: u64,
        mut watch: impl FnMut(&CopyStep) -> ControlFlow<()>,
    ) -> Result<Stopped, RunError<E::Error>> {
        self.prepare_for(environment)?;
        let mut interrupted = false;
        loop {
            if let Some(stopped) = self.stopped(steps, interrupted) {
                return Ok(stopped);
            }
            // After a failure the environment may have lost its place.
            interrupted =
                watch(&self.step(environment).inspect_err(|_| self.cut_episode())?).is_break();
        }
    }

    pub(crate) fn prepare_for<E: Environment + ?Sized>(
        &mut self,
        environment: &E,
    ) -> Result<(), Error> {
        self.add_new_states(environment.spec())?;
        self.check_shape(environment.spec())?;
        self.agent.skip_tests_of_steps(environment.is_table());
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn stopped(&self, steps: u64, interrupted: bool) -> Option<Stopped> {
        if self.agent.is_certified() {
            Some(Stopped::Certified)
        } else if self.steps() >= steps {
            Some(Stopped::Steps)
        } else if steps == u64::MAX && self.agent.is_out_of_reach() {
            Some(Stopped::OutOfReach)
        } else {
            interrupted.then_some(Stopped::Interrupted)
        }
    }

    /// If states are unlisted, takes in those that the environment has numbered since the last call.
    #[inline]
    pub(crate) fn add_new_states(&mut self, found: &Spec) -> Result<(), Error> {
        if found.states() > self.agent.experience().spec().states() {
            self.agent.add_new_states(found)?;
            if self.limit_is_automatic {
                self.episode_limit = automatic_limit(&self.agent);
            }
        }
        Ok(())
    }

    pub(crate) fn check_shape(&self, found: &Spec) -> Result<(), Error> {
        let known = self.agent.experience().spec();
        if known.pairs() != found.pairs() {
            return Err(Error::OtherEnvironment { expected: known.pairs(), found: found.pairs() });
        }
        // Comparing the whole is far quicker, and a caller may advance a step at a time.
        let states = if known == found { 0 } else { known.states().max(found.states()) };
        match (0..states).find(|&state| known.actions(state) != found.actions(state)) {
            Some(state) => Err(Error::OtherActions {
                state,
                expected: known.actions(state),
                found: found.actions(state),
            }),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn step<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
    ) -> Result<CopyStep, RunError<E::Error>> {
        let position = match self.going_on() {
            Some(position) => position,
            None => {
                let state = environment.reset().map_err(RunError::Environment)?;
                self.add_new_states(environment.spec())?;
                self.begin(state)?;
                (state, 0)
            }
        };
        let action = self.choose(position.0, environment.action_mask())?;
        let step = environment.step(action).map_err(RunError::Environment)?;
        self.add_new_states(environment.spec())?;
        Ok(self.learn(position, action, step)?)
    }

    /// The state and the steps of the current episode, unless it is time for another.
    #[inline(always)]
    pub(crate) fn going_on(&self) -> Option<(usize, u64)> {
        let limit = self.episode_limit.map_or(u64::MAX, NonZeroU64::get);
        self.agent.position().filter(|&(_, taken)| {
            (taken < limit || self.limit_is_automatic && self.agent.is_playing())
                && !self.agent.wants_restart()
        })
    }

    #[inline(always)]
    pub(crate) fn begin(&mut self, state: usize) -> Result<(), Error> {
        self.agent.begin_drawn(state)?;
        self.episodes = self.episodes.saturating_add(1);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn choose(&mut self, state: usize, mask: Option<&[bool]>) -> Result<usize, Error> {
        if let Some(mask) = mask {
            self.agent.set_mask(state, mask)?;
        }
        self.agent.act(state)
    }

    #[inline(always)]
    pub(crate) fn learn(
        &mut self,
        (state, taken): (usize, u64),
        action: usize,
        step: Step,
    ) -> Result<CopyStep, Error> {
        let limit = self.episode_limit.map_or(u64::MAX, NonZeroU64::get);
        let (reward, next_state, terminal) = (step.reward, step.next_state, step.terminated);
        let transition = Transition { state, action, reward, next_state, terminal };
        let is_at_limit = !self.limit_is_automatic && taken.saturating_add(1) >= limit;
        self.agent
            .observe(ObservedStep { transition, truncated: step.truncated || is_at_limit })?;
        if is_at_limit && !step.terminated && !step.truncated {
            // The environment goes on, and so may a run that is given a longer limit.
            self.agent.set_position(Some((next_state, taken.saturating_add(1))));
        }
        self.total_reward += reward;
        Ok(CopyStep { copy: 0, step: taken, transition, truncated: step.truncated && !terminal })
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

    /// The steps taken in the episode under way, if there is one.
    pub fn episode_steps(&self) -> Option<u64> {
        self.agent.position().map(|(_, taken)| taken)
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

/// Where an agent that aims at a width has its episodes cut.
fn automatic_limit(agent: &Agent) -> Option<NonZeroU64> {
    let scale = agent.exact_scale();
    let epsilon = agent.settings().epsilon().filter(|_| scale.horizon.is_none())?;
    let states = agent.experience().spec().states() as u64;
    let fading = (4.0 * scale.span() / epsilon.get()).ln() / -scale.gamma.ln();
    NonZeroU64::new(match scale.is_total() {
        true => UNDISCOUNTED_LIMIT.0.max(UNDISCOUNTED_LIMIT.1 * states),
        false => (fading.ceil() as u64).max(1),
    })
}
