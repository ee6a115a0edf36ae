//! An agent as saved state.

use std::collections::VecDeque;
use std::path::Path;

use kwik_report::OptionName;
use kwik_runtime::{Context, Output, Result, ensure, invalid};
use kwik_task::{Forms, Labels, Names};
use serde::{Deserialize, Serialize};

use super::Agent;

const KIND: &str = "agent";

#[derive(Serialize, Deserialize)]
struct SavedAgent<A = kwik_rmax::Agent> {
    states: Vec<String>,
    /// A list for each state, or one list that they all share.
    actions: Vec<Vec<String>>,
    /// Whether unlisted states each bring their own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    own_actions: bool,
    #[serde(flatten)]
    forms: Forms,
    /// Where the episode stands.
    state: Option<usize>,
    #[serde(default)]
    stretch: u64,
    #[serde(default)]
    paused: VecDeque<usize>,
    agent: A,
}

impl Agent {
    /// Saves the agent, which then goes on exactly as this one would.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: &Path, context: &Context) -> Result<()> {
        kwik_runtime::save(
            &Output::claim(OptionName::new("path"), path, context)?,
            KIND,
            &self.saved(),
        )
    }

    /// Opens what [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// If the file cannot be read, or holds no sound agent.
    pub fn load(path: &Path, context: &Context) -> Result<Self> {
        Self::restore(kwik_runtime::load(path, KIND, context)?)
    }

    /// The agent, for this same release to take up again.
    ///
    /// # Errors
    /// If the agent cannot be written as JSON.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(&self.saved()).map_err(|error| invalid!("{error}"))
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// If they hold no sound agent.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let saved = serde_json::from_slice(bytes);
        Self::restore(saved.map_err(|error| invalid!("the agent is damaged: {error}"))?)
    }

    fn saved(&self) -> SavedAgent<&kwik_rmax::Agent> {
        let (labels, states) = (&self.labels, 0..self.labels.states());
        let list =
            |state| (0..labels.actions(state)).map(|a| labels.action(state, a).into()).collect();
        let mut actions: Vec<Vec<String>> = states.clone().map(list).collect();
        let own_actions = labels.is_unlisted() && labels.has_own_actions();
        if !own_actions && actions.iter().all(|list| *list == actions[0]) {
            actions.truncate(1);
        }
        let states = states.map(|state| labels.state(state).into()).collect();
        SavedAgent {
            states,
            actions,
            own_actions,
            forms: labels.forms().clone(),
            state: self.state,
            stretch: self.stretch,
            paused: self.paused.clone(),
            agent: &self.agent,
        }
    }

    fn restore(saved: SavedAgent) -> Result<Self> {
        let SavedAgent { states, mut actions, own_actions, forms, state, stretch, paused, agent } =
            saved;
        let spec = agent.experience().spec();
        let misfit = || invalid!("the saved agent is damaged: its labels do not fit its counts");
        ensure!(actions.len() == 1 || actions.len() == states.len(), misfit());
        let mut labels = match actions.len() {
            _ if spec.has_unlisted_states() => {
                let shared = actions.first().filter(|_| !own_actions).cloned().map(Names::listed);
                let mut labels = Labels::unlisted(shared);
                for (state, label) in states.iter().enumerate() {
                    ensure!(labels.find_state(label).is_none(), misfit());
                    labels.add_state(label, actions.get(state).map(Vec::as_slice));
                }
                labels
            }
            1 => Labels::shared(states, actions.remove(0)),
            _ => Labels::per_state(states, actions),
        };
        let fits = labels.states() == spec.states()
            && (0..spec.states()).all(|state| labels.actions(state) == spec.actions(state));
        ensure!(fits, misfit());
        labels.set_forms(forms);
        Ok(Self { agent, labels: labels.into(), state, stretch, paused })
    }
}
