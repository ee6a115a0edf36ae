//! What the agent is told of a task, and what it sees of one.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{check_finite, check_length};

/// The most numbers in an observation. Learning takes time quadratic in them.
pub const MOST_INPUTS: usize = 32;
/// The most actions.
pub const MOST_ACTIONS: usize = 256;

/// The shape of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// The numbers in an observation.
    pub inputs: usize,
    /// Each action as numbers: its forces or amounts, or else its index. The learners find out
    /// whether actions that are near in these have effects that are alike.
    pub actions: Vec<Vec<f64>>,
    /// What to maximise.
    pub goal: Goal,
}

/// What a policy is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The total reward of an episode, or the reward a step if no episode ever ends.
    Return {
        /// The steps after which an episode is cut short.
        limit: Option<u64>,
    },
    /// The total reward, discounted by this much a step.
    Discounted(f64),
    /// The long-run reward a step.
    Average,
}

impl Task {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(1..=MOST_INPUTS).contains(&self.inputs) {
            return Err(Error::Inputs(self.inputs));
        }
        if !(1..=MOST_ACTIONS).contains(&self.actions.len()) {
            return Err(Error::Actions(self.actions.len()));
        }
        for action in &self.actions {
            check_length("numbers in an action", self.actions[0].len(), action.len())?;
            check_finite("an action", action)?;
        }
        match self.goal {
            Goal::Discounted(gamma) if !(0.0..=1.0).contains(&gamma) => Err(Error::Discount(gamma)),
            _ => Ok(()),
        }
    }

    /// The length of a state followed by an action.
    pub(crate) fn pair_length(&self) -> usize {
        self.inputs + self.actions[0].len()
    }

    pub(crate) fn limit(&self) -> Option<u64> {
        if let Goal::Return { limit } = self.goal { limit } else { None }
    }
}

/// What happened after one action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The reward received.
    pub reward: f64,
    /// The task ended: nothing follows this reward.
    pub terminated: bool,
    /// The episode was cut short, as by a time limit, though the task could go on.
    pub truncated: bool,
}

/// A task that is played one step at a time, and observed as numbers.
pub trait Environment {
    /// Why a call failed.
    type Error;

    /// Starts an episode, perhaps in the middle of another.
    ///
    /// # Errors
    /// If the environment cannot go on.
    fn reset(&mut self) -> Result<(), Self::Error>;

    /// Takes the action at this place in [`Task::actions`].
    ///
    /// # Errors
    /// If the environment cannot go on.
    fn step(&mut self, action: usize) -> Result<Step, Self::Error>;

    /// The current state.
    fn observation(&self) -> &[f64];

    /// Whether each action may be taken now. `None`, the default, allows them all.
    fn action_mask(&self) -> Option<&[bool]> {
        None
    }
}

/// How an episode came to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// The task ended.
    Terminated,
    /// The task's time limit was reached.
    Truncated,
    /// The agent stopped playing.
    #[default]
    Cut,
}

/// One episode, as it was played.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// The states, one after another: one more than there are steps.
    pub observations: Vec<f64>,
    /// The action of each step.
    pub actions: Vec<usize>,
    /// The reward of each step.
    pub rewards: Vec<f64>,
    /// Each state's action mask, or nothing if all actions were always allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<bool>,
    /// How it stopped.
    pub end: End,
}

impl Episode {
    pub(crate) fn check(&self, task: &Task) -> Result<(), Error> {
        let (steps, actions) = (self.actions.len(), task.actions.len());
        check_length("rewards", steps, self.rewards.len())?;
        check_length("observed numbers", (steps + 1) * task.inputs, self.observations.len())?;
        if !self.masks.is_empty() {
            check_length("entries of masks", (steps + 1) * actions, self.masks.len())?;
        }
        check_finite("an observation", &self.observations)?;
        check_finite("a reward", &self.rewards)?;
        let stray = self.actions.iter().find(|&&action| action >= actions);
        stray.map_or(Ok(()), |&action| Err(Error::NoSuchAction { action, actions }))
    }
}
