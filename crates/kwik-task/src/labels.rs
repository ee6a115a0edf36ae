//! What users call the states and actions that the libraries number.

use std::borrow::Cow;
use std::ops::Range;

use kwik_mdp::{Error, Spec};
use kwik_report::{numbers, safe};
use kwik_runtime::{Result, invalid};
use kwik_table::{Interner, label_key};

use crate::names::Names;
use crate::option_names::ACTION_BINS;

/// The labels of states and actions. States count from 0, and so do the actions of each state.
///
/// Its methods may panic on an index that is out of range.
#[derive(Clone, Debug)]
pub struct Labels {
    states: Names,
    actions: Names,
    /// Absent when every state has every action.
    offered: Option<Offered>,
    dice: Vec<DieLabels>,
    forms: Forms,
    is_unlisted: bool,
}

/// How an environment holds its observations and actions, of which labels keep only the contents.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Forms {
    /// The keys and indices that lead to each part of an observation, in the order of its label.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key_paths: Vec<Vec<serde_json::Value>>,
    /// Whether a label keeps the nesting of its state. Otherwise it lists the parts flat.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nested: bool,
    /// The NumPy type and the shape of an action, if it is an array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_array: Option<(String, Vec<usize>)>,
    /// How many values each number of such an action has, if the user chose that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_bins: Option<std::num::NonZeroU64>,
    /// The dimensions of the first part of a batch of observations, if it gives batches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_rank: Option<usize>,
}

/// What a structure's die and its faces are called.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct DieLabels {
    /// The die's name.
    pub name: String,
    /// Its faces, in their order.
    pub faces: Vec<String>,
}

/// The actions of all states in one list.
#[derive(Clone, Debug)]
struct Offered {
    first: Vec<u32>,
    actions: Vec<u32>,
}

impl Labels {
    /// Every state has every action.
    pub fn shared(states: Vec<String>, actions: Vec<String>) -> Self {
        Self::everywhere(Names::listed(states), Names::listed(actions))
    }

    /// Each state has the actions in its own list.
    pub fn per_state(states: Vec<String>, actions: Vec<Vec<String>>) -> Self {
        Self::with_lists(Names::listed(states), &actions)
    }

    /// Every state has every action.
    pub fn everywhere(states: Names, actions: Names) -> Self {
        let (dice, forms) = Default::default();
        Self { states, actions, offered: None, dice, forms, is_unlisted: false }
    }

    /// No states yet. Each that is [added](Self::add_state) has the `shared` actions, or its own.
    pub fn unlisted(shared: Option<Names>) -> Self {
        let none = || Names::Listed(Interner::default());
        let offered = shared.is_none().then(|| Offered { first: vec![0], actions: Vec::new() });
        Self { offered, is_unlisted: true, ..Self::everywhere(none(), shared.unwrap_or_else(none)) }
    }

    /// Unlisted labels as they were before any state was added.
    #[must_use]
    pub fn without_states(&self) -> Self {
        let shared = self.offered.is_none().then(|| self.actions.clone());
        Self { forms: self.forms.clone(), ..Self::unlisted(shared) }
    }

    /// Numbers a new state of [unlisted](Self::unlisted) labels, with its actions unless those are
    /// shared.
    pub fn add_state(&mut self, label: &str, actions: Option<&[String]>) -> usize {
        if let Some(offered) = &mut self.offered {
            let numbers = actions.into_iter().flatten().map(|it| self.actions.add(it) as u32);
            offered.actions.extend(numbers);
            offered.first.push(offered.actions.len() as u32);
        }
        self.states.add(label)
    }

    /// Whether states are added as they are met.
    pub fn is_unlisted(&self) -> bool {
        self.is_unlisted
    }

    /// Whether each state has a list of actions of its own.
    pub fn has_own_actions(&self) -> bool {
        self.offered.is_some()
    }

    /// Roughly the bytes that the labels need, with the copies made to save and to show them.
    pub fn memory(&self) -> f64 {
        let of = |names: &Names| match names {
            Names::Ranges(_) => 0.0,
            Names::Listed(labels) => labels.memory(),
        };
        of(&self.states) + of(&self.actions)
    }

    /// Each state has the actions in its own list.
    pub fn with_lists(states: Names, lists: &[Vec<String>]) -> Self {
        let mut all: Vec<&String> = lists.iter().flatten().collect();
        all.sort_unstable();
        all.dedup();
        let index = |action| all.partition_point(|&other| other < action) as u32;
        let pairs =
            (0..).zip(lists).flat_map(|(state, list)| list.iter().map(move |a| (state, index(a))));
        Self::with_pairs(states, Names::listed(all.iter().copied().cloned().collect()), pairs)
    }

    /// Each state and action is called by its index.
    pub fn numbered(spec: &Spec) -> Self {
        let states = 0..spec.states();
        let most = states.clone().map(|state| spec.actions(state)).max().unwrap_or(0);
        let pairs = states.flat_map(|s| (0..spec.actions(s) as u32).map(move |a| (s as u32, a)));
        Self::with_pairs(Names::numbered(spec.states()), Names::numbered(most), pairs)
    }

    /// `pairs` index `states` and `actions`, and come state by state.
    pub fn with_pairs(
        states: Names,
        actions: Names,
        pairs: impl Iterator<Item = (u32, u32)>,
    ) -> Self {
        let mut offered = Offered { first: Vec::new(), actions: Vec::new() };
        for (state, action) in pairs {
            while offered.first.len() <= state as usize {
                offered.first.push(offered.actions.len() as u32);
            }
            offered.actions.push(action);
        }
        offered.first.resize(states.len() + 1, offered.actions.len() as u32);
        Self { offered: Some(offered), ..Self::everywhere(states, actions) }
    }

    /// Sets what a structure's dice are called.
    pub fn name_dice(&mut self, dice: Vec<DieLabels>) {
        self.dice = dice;
    }

    /// What a structure's dice are called.
    pub fn dice(&self) -> &[DieLabels] {
        &self.dice
    }

    /// Sets the [`forms`](Self::forms).
    pub fn set_forms(&mut self, forms: Forms) {
        self.forms = forms;
    }

    /// How the environment holds observations and actions, as far as it has said.
    pub fn forms(&self) -> &Forms {
        &self.forms
    }

    /// How many states have labels.
    pub fn states(&self) -> usize {
        self.states.len()
    }

    /// How many actions `state` has.
    pub fn actions(&self, state: usize) -> usize {
        self.offered.as_ref().map_or(self.actions.len(), |offered| offered.places(state).len())
    }

    /// The label of `state`.
    pub fn state(&self, state: usize) -> Cow<'_, str> {
        self.states.get(state)
    }

    /// The label of one of `state`'s actions.
    pub fn action(&self, state: usize, action: usize) -> Cow<'_, str> {
        self.actions.get(self.offered(state).map_or(action, |list| list[action] as usize))
    }

    /// The states in the order to show them. Unlisted ones are sorted, by their numbers if they
    /// have any, as the order in which they were met means nothing.
    pub fn in_order(&self) -> Vec<usize> {
        let mut states = Vec::from_iter(0..self.states());
        let rank = |part: &str| label_key(part.trim_matches(['(', ')', ' '])).0;
        let key = |&state: &usize| {
            let label = self.state(state);
            (Vec::from_iter(label.split(',').map(rank)), label)
        };
        if self.is_unlisted {
            states.sort_by_cached_key(key);
        }
        states
    }

    /// The labels of `state`'s actions.
    pub fn actions_of(&self, state: usize) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.actions(state)).map(move |action| self.action(state, action))
    }

    /// The label of each action that any state has.
    pub fn all_actions(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.actions.len()).map(|action| self.actions.get(action))
    }

    /// The error for an action that `state` lacks.
    pub fn no_action(&self, state: usize, label: &str) -> kwik_runtime::Error {
        let remedy = match &self.forms.action_array {
            Some(_) => format!("; give the {ACTION_BINS} that the policy was learnt with"),
            None => String::new(),
        };
        invalid!("state `{}` has no action `{}`{remedy}", safe(&self.state(state)), safe(label))
    }

    /// The state with this label.
    pub fn find_state(&self, label: &str) -> Option<usize> {
        self.states.find(label)
    }

    /// The action of `state` with this label.
    pub fn find_action(&self, state: usize, label: &str) -> Option<usize> {
        let named = self.actions.find(label)?;
        let place = |list: &[u32]| list.iter().position(|&other| other as usize == named);
        self.offered(state).map_or(Some(named), place)
    }

    /// The states in a list such as `a,b` or `(0, 1),(2, 3)`: a label may itself hold commas.
    pub(crate) fn find_states(&self, list: &str) -> Result<Vec<usize>> {
        let (mut states, mut from) = (Vec::new(), 0);
        for end in list.match_indices(',').map(|(end, _)| end).chain([list.len()]) {
            if let Some(state) = self.find_state(&kwik_table::label(list[from..end].trim())) {
                states.push(state);
                from = end + 1;
            }
        }
        match list.get(from..) {
            Some(rest) => Err(invalid!("there is no state `{}`", safe(rest))),
            None => Ok(states),
        }
    }

    /// The indices that `state`'s actions have among all action labels.
    pub fn offered(&self, state: usize) -> Option<&[u32]> {
        self.offered.as_ref().map(|offered| &offered.actions[offered.places(state)])
    }

    /// "state `a`, action `b`", for messages.
    pub fn describe(&self, state: usize, action: usize) -> String {
        let action = self.action(state, action);
        format!("state `{}`, action `{}`", safe(&self.state(state)), safe(&action))
    }

    /// An error about a table, with labels in place of indices.
    pub fn explain(&self, error: &Error) -> kwik_runtime::Error {
        let name = |state| safe(&self.state(state)).into_owned();
        match *error {
            Error::ProbabilitySum { state, action, sum } => invalid!(
                "{}: the probabilities sum to {}, not 1",
                self.describe(state, action),
                numbers::significant(sum, 10)
            ),
            Error::Probability { state, action, probability } => {
                invalid!("{}: {probability} is not a probability", self.describe(state, action))
            }
            Error::DeadEnd { state, action, next_state } => invalid!(
                "{} leads to `{}`, which has no rows of its own; correct the name, add its rows, \
                 or mark the transition as `terminal`",
                self.describe(state, action),
                name(next_state)
            ),
            Error::StartWithoutActions(state) => {
                invalid!("state `{}` has no actions, so an episode cannot start there", name(state))
            }
            Error::Barred { state, action } => {
                invalid!("{} is barred", self.describe(state, action))
            }
            Error::AllBarred(state) => {
                invalid!("every action of state `{}` is barred", name(state))
            }
            _ => error.clone().into(),
        }
    }
}

impl Offered {
    fn places(&self, state: usize) -> Range<usize> {
        self.first[state] as usize..self.first[state + 1] as usize
    }
}
