//! A policy as it is given, and as it acts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kwik_env::{Instance, Source};
use kwik_mdp::{Environment, Policy};
use kwik_report::safe;
use kwik_runtime::{Context, Error, ExternalError, Input, Located, Result, invalid, usage};
use kwik_task::option_names::LOG;
use kwik_task::{FunctionPolicy, NamedPolicy, read_policy};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use serde::Deserialize;

/// A policy in the caller's own code. Without workers, it is called on the thread that called the job.
pub trait Chooser: fmt::Debug + Send + Sync {
    /// What to call it in the result.
    fn name(&self) -> String;

    /// A replication begins. Any random draws in it should follow from `seed`.
    ///
    /// # Errors
    /// As for [`choose`](Self::choose).
    fn begin(&self, _seed: u64) -> Result<(), ExternalError> {
        Ok(())
    }

    /// The label of the action to take in the state with this label. `None` if the environment is in
    /// the caller's code too, and has been handed an action that has no label.
    ///
    /// # Errors
    /// If it fails. The job returns the error as [`Error::External`].
    fn choose(&self, state: &str) -> Result<Option<String>, ExternalError>;
}

/// A policy to evaluate. It deserialises as an [`Input`] does, and the path `logged` is
/// [`Player::Logged`].
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Input")]
#[non_exhaustive]
pub enum Player {
    /// Whatever wrote the logs.
    Logged,
    /// A table of `state` and `action`, and optionally `probability` and `step`. In an environment,
    /// unless a file has that name, also `uniform` or `always:ACTION`.
    Table(Input),
    /// Code that is asked for each action. It can be played, but not judged from logs.
    Function(Arc<dyn Chooser>),
    /// The kernel agent's policy, which also can only be played.
    Saved(Box<FunctionPolicy>),
}

impl From<Input> for Player {
    fn from(input: Input) -> Self {
        match input {
            Input::Path(path) if path.as_os_str() == Path::new("logged").as_os_str() => {
                Self::Logged
            }
            input => Self::Table(input),
        }
    }
}

impl From<PathBuf> for Player {
    fn from(path: PathBuf) -> Self {
        Input::from(path).into()
    }
}

impl Player {
    /// What a result calls it.
    pub fn name(&self) -> String {
        match self {
            Self::Logged => "logged".into(),
            Self::Table(input) => input.to_string(),
            Self::Function(function) => function.name(),
            Self::Saved(_) => "the kernel agent's policy".into(),
        }
    }
}

pub(crate) enum Actor {
    Table(Policy),
    /// A table for states that are not listed, and so have no numbers in advance.
    Named(NamedPolicy),
    /// A saved function of a state's numbers.
    Saved(Box<FunctionPolicy>),
    Function(Arc<dyn Chooser>),
    /// Draws among the actions that are allowed, or always takes the one with this label.
    Uniform(Option<String>),
}

impl Actor {
    /// The actor, or else its table, which can be read only once the environment is loaded.
    pub(crate) fn ready(player: &Player, context: &Context) -> Result<Result<Self, Input>> {
        if let Player::Table(Input::Path(path)) = player
            && let Some(word) = path.to_str().filter(|_| !path.is_file())
            && let only = word.strip_prefix("always:").map(|it| kwik_table::label(it.trim()).into())
            && (word == "uniform" || only.is_some())
        {
            return Ok(Ok(Self::Uniform(only)));
        }
        Ok(match player {
            Player::Logged => {
                return Err(usage!(
                    "the policy `logged` is whatever wrote a log, so it needs {LOG} in place of an environment"
                ));
            }
            Player::Table(input) => FunctionPolicy::read(input, context)?
                .map(|it| Self::Saved(it.into()))
                .ok_or_else(|| input.clone()),
            Player::Saved(policy) => Ok(Self::Saved(policy.clone())),
            Player::Function(function) => Ok(Self::Function(function.clone())),
        })
    }

    pub(crate) fn of_table(input: &Input, source: &Source, context: &Context) -> Result<Self> {
        if source.spec().has_unlisted_states() {
            return NamedPolicy::read(input, context).map(Self::Named);
        }
        read_policy(input, source.labels(), source.name(), context).map(Self::Table)
    }

    /// The action at `step` of an episode. Messages call the policy `name`.
    pub(crate) fn act(
        &self,
        name: &str,
        (step, state): (usize, usize),
        instance: &Instance,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<usize> {
        let (labels, mask) = (instance.labels(), instance.action_mask());
        let shown = || safe(&labels.state(state)).into_owned();
        let action = match self {
            Self::Table(policy) => draw(policy.choices(step, state), rng),
            Self::Named(policy) => draw(policy.choices(step, state, labels, mask)?, rng),
            Self::Uniform(Some(action)) => labels.find_action(state, action),
            Self::Uniform(None) => (0..labels.actions(state))
                .filter(|&action| mask.is_none_or(|mask| mask[action]))
                .choose(rng),
            Self::Saved(policy) => Some(policy.choose(state, labels, mask).at(name)?),
            Self::Function(function) => {
                let chosen = function.choose(&labels.state(state)).map_err(Error::External)?;
                let Some(action) = chosen else { return Ok(0) };
                let found = labels.find_action(state, &kwik_table::label(&action));
                Some(found.ok_or_else(|| {
                    invalid!(
                        "{name} chose `{}`, which is no action of state `{}`",
                        safe(&action),
                        shown()
                    )
                })?)
            }
        };
        match action {
            None => {
                Err(invalid!("{name} gives no action for state `{}`, which it reaches", shown()))
            }
            Some(action) if mask.is_some_and(|mask| mask.get(action) == Some(&false)) => {
                Err(invalid!(
                    "the policy takes what the environment does not allow: {}",
                    labels.describe(state, action)
                ))
            }
            Some(action) => Ok(action),
        }
    }
}

/// Always takes one random number, so that policies which share a seed stay in step.
fn draw(
    choices: impl IntoIterator<Item = (usize, f64)>,
    rng: &mut Xoshiro256PlusPlus,
) -> Option<usize> {
    let (mut left, mut chosen) = (rng.random::<f64>(), None);
    for (action, chance) in choices {
        if left >= 0.0 {
            (left, chosen) = (left - chance, Some(action));
        }
    }
    chosen
}
