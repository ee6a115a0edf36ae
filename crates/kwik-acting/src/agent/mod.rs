//! An agent for a loop of the caller's own.

mod result;
mod saved;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use kwik_env::Env;
use kwik_report::safe;
use kwik_rmax::Transition;
use kwik_runtime::{Context, Error, Result, ensure, invalid};
use kwik_task::Labels;

use super::certificate::explain;
use super::run::{RunOptions, new_agent};

pub use self::result::AgentResult;

/// An episode that is left within this many steps may be taken up again, and so many are remembered.
const SHORT_STRETCH: u64 = 4;
const MOST_PAUSED: usize = 1024;

/// The agent of [`run()`](super::run()), one step at a time. States and actions go by their labels.
///
/// A state other than the one that the last step led to is taken to begin an episode, unless it
/// is where another was just left.
#[derive(Clone, Debug)]
pub struct Agent {
    agent: kwik_rmax::Agent,
    labels: Arc<Labels>,
    /// Where the episode stands, if one is under way.
    state: Option<usize>,
    /// The steps since the last jump.
    stretch: u64,
    /// Where episodes were left after a few steps, as when a caller interleaves several.
    paused: VecDeque<usize>,
}

/// One step, as an agent is told of it.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// Where the step began.
    pub state: &'a str,
    /// What was done there, whoever chose it.
    pub action: &'a str,
    /// What it earned.
    pub reward: f64,
    /// Where it led.
    pub next_state: &'a str,
    /// Whether the task is over.
    pub terminated: bool,
    /// Whether the episode was cut short, though the task could go on.
    pub truncated: bool,
}

impl Agent {
    /// An agent for the states, actions and starts that `env` declares. It never steps `env`, and
    /// reads only those options that describe the agent and its certificate.
    ///
    /// # Errors
    /// If the options do not fit, or the environment cannot declare itself.
    pub fn new(env: &Env, options: &RunOptions, context: &Context) -> Result<Self> {
        let (agent, labels) = new_agent(env, options, context)?;
        Ok(Self { agent, labels, state: None, stretch: 0, paused: VecDeque::new() })
    }

    /// Adds an unlisted state with its `actions`, where each state has its own. Other unlisted
    /// states are added as they are met.
    ///
    /// # Errors
    /// If the states are listed or share their actions, this one is known, or there are too many.
    pub fn add_state(&mut self, label: &str, actions: &[String]) -> Result<()> {
        let is_new = self.labels.find_state(label).is_none();
        ensure!(
            is_new && self.labels.is_unlisted() && self.labels.has_own_actions(),
            invalid!("the state `{}` cannot be given actions of its own", safe(label))
        );
        self.agent.add_state(actions.len()).map_err(|error| self.explain(error))?;
        Arc::make_mut(&mut self.labels).add_state(label, Some(actions));
        Ok(())
    }

    /// Says that a reset has drawn `state` from the start distribution. An agent that is told of
    /// every reset can bound the mean over that distribution, and not just its worst start.
    ///
    /// # Errors
    /// If the state is unknown, or episodes cannot start there.
    pub fn begin(&mut self, state: &str) -> Result<()> {
        let state = self.number(state)?;
        self.agent.begin_drawn(state).map_err(|error| self.explain(error))?;
        self.jump_to(state);
        Ok(())
    }

    /// The action to try in `state`, among those that `mask` allows. This explores: the policy to
    /// keep is the certificate's.
    ///
    /// # Errors
    /// If the state is unknown or has no actions, or its mask has changed.
    pub fn act(&mut self, state: &str, mask: Option<&[bool]>) -> Result<Cow<'_, str>> {
        let state = self.number(state)?;
        if let Some(mask) = mask {
            let (given, actions) = (mask.len(), self.labels.actions(state));
            ensure!(
                given == actions,
                invalid!("the mask has {given} entries, for {actions} actions")
            );
            self.agent.set_mask(state, mask).map_err(|error| self.explain(error))?;
        }
        self.arrive(state)?;
        let action = self.agent.act(state).map_err(|error| self.explain(error))?;
        Ok(self.labels.action(state, action))
    }

    /// Learns from a step.
    ///
    /// # Errors
    /// If a label is unknown or the reward is not a finite number, which leaves the agent as it was.
    /// Or if the step contradicts what was declared, after which there is no certificate.
    pub fn observe(&mut self, step: &Observation<'_>) -> Result<()> {
        let state = self.number(step.state)?;
        let action = self.labels.find_action(state, &kwik_table::label(step.action.trim()));
        let action = action.ok_or_else(|| {
            invalid!("state `{}` has no action `{}`", safe(step.state), safe(step.action))
        })?;
        let (reward, terminal) = (step.reward, step.terminated);
        ensure!(reward.is_finite(), invalid!("a reward must be a finite number, not {reward}"));
        let next_state = self.number(step.next_state)?;
        self.arrive(state)?;
        let transition = Transition { state, action, reward, next_state, terminal };
        self.agent
            .observe(kwik_rmax::ObservedStep { transition, truncated: step.truncated })
            .map_err(|error| self.explain(error))?;
        self.stretch = self.stretch.saturating_add(1);
        self.state = (!step.terminated && !step.truncated).then_some(next_state);
        Ok(())
    }

    /// The agent's policy with its bounds. This plans afresh, so it costs far more than a step.
    ///
    /// # Errors
    /// If a step has contradicted what was declared.
    pub fn certificate(&mut self, context: &Context) -> Result<AgentResult> {
        self.test_assumptions();
        let agent = self.agent.clone();
        let certificate = agent.certifier().with_stop(&|| context.should_stop()).certify();
        let certificate = certificate.map_err(|error| self.explain(error))?;
        Ok(AgentResult::new(certificate, agent, &self.labels, context))
    }

    /// Reads the tests of assumptions, and remembers what they refute.
    pub fn test_assumptions(&mut self) {
        self.agent.test_assumptions();
    }

    /// What its states and actions are called.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The agent itself, which numbers the states and actions.
    pub fn inner(&self) -> &kwik_rmax::Agent {
        &self.agent
    }

    fn arrive(&mut self, state: usize) -> Result<()> {
        // A jump to a state that is no declared start is only a sample from there.
        let start = self.agent.experience().spec().start();
        let is_start = || start.is_none_or(|start| start.iter().any(|entry| entry.0 == state));
        if self.state != Some(state) {
            let resumed = self.paused.iter().position(|&paused| paused == state);
            if resumed.and_then(|place| self.paused.remove(place)).is_none() && is_start() {
                self.agent.begin(state).map_err(|error| self.explain(error))?;
            }
            self.jump_to(state);
        }
        Ok(())
    }

    fn jump_to(&mut self, state: usize) {
        self.paused.extend(self.state.filter(|_| self.stretch <= SHORT_STRETCH));
        self.paused.drain(..self.paused.len().saturating_sub(MOST_PAUSED));
        (self.state, self.stretch) = (Some(state), 0);
    }

    /// The number of a state, which is the next one if it is unlisted and new.
    fn number(&mut self, label: &str) -> Result<usize> {
        let known = match self.labels.is_unlisted() {
            true => self.labels.find_state(label),
            false => self.labels.find_state(&kwik_table::label(label.trim())),
        };
        if let Some(state) = known {
            return Ok(state);
        }
        let can_add = self.labels.is_unlisted() && !self.labels.has_own_actions();
        ensure!(can_add, invalid!("there is no state `{}`", safe(label)));
        self.agent.add_state(self.labels.actions(0)).map_err(|error| self.explain(error))?;
        Ok(Arc::make_mut(&mut self.labels).add_state(label, None))
    }

    fn explain(&self, error: kwik_rmax::Error) -> Error {
        explain(error, &self.labels)
    }
}
