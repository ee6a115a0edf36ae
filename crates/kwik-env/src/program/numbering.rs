//! Numbers states as they are met.

use std::ops::Range;
use std::sync::Arc;

use kwik_mdp::{Bounds, Spec};
use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid};
use kwik_task::Labels;
use serde::{Deserialize, Serialize};

use crate::identity::Digest;

/// Where a task ends, if each state has actions of its own. A state's actions are settled when it is
/// first met, and one that only ends an episode need have none.
pub(super) const END: &str = "<end>";

/// States in the order that they were met, as they are saved or sent to a worker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MetStates {
    labels: Vec<String>,
    /// Those of each state, unless all have the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    actions: Vec<Vec<String>>,
}

impl MetStates {
    /// Some of the `states` of `labels`, if those grow as states are met.
    pub fn of(labels: &Labels, states: Range<usize>) -> Option<Self> {
        let states = labels.is_unlisted().then_some(states)?;
        let own = states.clone().filter(|_| labels.has_own_actions());
        Some(Self {
            labels: states.map(|state| labels.state(state).into()).collect(),
            actions: own.map(|state| labels.actions_of(state).map(Into::into).collect()).collect(),
        })
    }

    fn iter(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        let actions = |place| self.actions.get(place).map(Vec::as_slice);
        self.labels.iter().enumerate().map(move |(place, label)| (&label[..], actions(place)))
    }
}

/// The states that have numbers so far.
#[derive(Clone)]
pub(crate) struct Numbering {
    pub(crate) spec: Spec,
    pub(crate) labels: Arc<Labels>,
}

impl Numbering {
    /// The number of a state, which is the next one if it is new.
    pub(super) fn number(&mut self, label: &str, actions: Option<&[String]>) -> Result<usize> {
        if let Some(state) = find(&self.labels, label, actions)? {
            return Ok(state);
        }
        let labels = Arc::make_mut(&mut self.labels);
        let state = labels.add_state(label, actions);
        Ok(self.spec.add_state(labels.actions(state))?)
    }

    /// The number here of each state that was met elsewhere.
    pub(super) fn take_in(&mut self, met: &MetStates) -> Result<Vec<usize>> {
        met.iter().map(|(label, actions)| self.number(label, actions)).collect()
    }

    /// The same task, with the numbers that another process gave.
    pub(crate) fn renumbered(&self, met: &MetStates) -> Result<Self> {
        let mut labels = self.labels.without_states();
        for (label, actions) in met.iter() {
            let is_new = find(&labels, label, actions)?.is_none();
            ensure!(is_new, invalid!("the state `{}` is there twice", safe(label)));
            labels.add_state(label, actions);
        }
        let start = self.spec.start().unwrap_or_default().iter();
        let start = start.map(|&(state, weight)| (self.labels.state(state).into(), weight));
        Self::of(labels, self.spec.declared_rewards(), start.collect())
    }

    /// `start` has the label and the weight of each start, if they are known.
    pub(super) fn of(
        labels: Labels,
        reward_range: Option<Bounds>,
        start: Vec<(String, f64)>,
    ) -> Result<Self> {
        let mut spec = spec_of(&labels, reward_range)?.with_unlisted_states();
        if !start.is_empty() {
            let number = |label: &str| {
                labels.find_state(label).ok_or_else(|| invalid!("no state is `{}`", safe(label)))
            };
            let start = start.iter().map(|(label, weight)| Ok((number(label)?, *weight)));
            spec = spec.with_start(start.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(Self { spec, labels: labels.into() })
    }

    /// A number for the state that is the same in every process.
    pub(crate) fn fingerprint(&self, state: usize) -> usize {
        if !self.labels.is_unlisted() {
            return state;
        }
        let mut digest = Digest::default();
        digest.text(&self.labels.state(state));
        (digest.0 >> 16) as usize
    }

    /// As `fingerprint`, for a pair that exists.
    pub(crate) fn pair_fingerprint(&self, state: usize, action: usize) -> usize {
        match self.labels.is_unlisted() {
            true => self.fingerprint(state).wrapping_add(action),
            false => self.spec.pairs_of(state).start + action,
        }
    }
}

pub(super) fn spec_of(labels: &Labels, reward_range: Option<Bounds>) -> Result<Spec> {
    let counts = (0..labels.states()).map(|state| labels.actions(state));
    let spec = Spec::new(counts, Bounds::new(0.0, 0.0)?)?;
    Ok(match reward_range {
        Some(range) => spec.with_reward_range(range),
        None => spec.without_reward_range(),
    })
}

/// The number of a state that has been met. It checks the `actions` that came with the state.
pub(super) fn find(
    labels: &Labels,
    label: &str,
    actions: Option<&[String]>,
) -> Result<Option<usize>> {
    let state = labels.find_state(label);
    match (state, actions) {
        (None, None) if labels.has_own_actions() => {
            Err(invalid!("state `{}` came without its `actions`", safe(label)))
        }
        (Some(state), Some(actions))
            if !labels.actions_of(state).eq(actions.iter().map(|it| &it[..])) =>
        {
            Err(invalid!(
                "state `{}` has other actions than it had before; they must depend on the state \
                 alone, and keep their order",
                safe(label)
            ))
        }
        _ => Ok(state),
    }
}
