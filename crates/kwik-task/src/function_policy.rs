//! A policy that is a function of an observation's numbers, and its file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, Output, Result, ensure, invalid};
use serde::{Deserialize, Serialize};

use crate::labels::{Forms, Labels};
use crate::unlisted::numbers_in;

/// What a function takes from an environment, and what it may give back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interface {
    /// The name of each number of an observation.
    pub inputs: Vec<String>,
    /// The label of each action.
    pub actions: Vec<String>,
    /// How the environment holds the two.
    pub forms: Forms,
}

/// A state, as a function sees it.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// The observation.
    pub numbers: Vec<f64>,
    /// Which of the interface's actions are allowed. It is empty if the environment never says.
    mask: Vec<bool>,
    /// The place of each among the state's own actions.
    places: Vec<Option<usize>>,
}

impl Interface {
    /// Actions that are numbers are put in their order.
    pub fn new(inputs: Vec<String>, mut actions: Vec<String>, forms: Forms) -> Self {
        if let Some(values) = Self::values_of(&actions) {
            let mut both: Vec<_> = values.into_iter().zip(actions).collect();
            both.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
            actions = both.into_iter().map(|(_, label)| label).collect();
        }
        Self { inputs, actions, forms }
    }

    fn values_of(actions: &[String]) -> Option<Vec<Vec<f64>>> {
        let values: Vec<_> =
            actions.iter().map(|label| numbers_in(label)).collect::<Option<_>>()?;
        values.windows(2).all(|pair| pair[0].len() == pair[1].len()).then_some(values)
    }

    /// Each action as numbers: those of its label, or else its place.
    pub fn action_values(&self) -> Vec<Vec<f64>> {
        let places = || (0..self.actions.len()).map(|place| vec![place as f64]).collect();
        Self::values_of(&self.actions).unwrap_or_else(places)
    }

    /// The numbers of a state of `labels`.
    ///
    /// # Errors
    /// If it is anything but a number for each input.
    pub fn numbers(&self, state: usize, labels: &Labels) -> Result<Vec<f64>> {
        let label = labels.state(state);
        numbers_in(&label).filter(|numbers| numbers.len() == self.inputs.len()).ok_or_else(|| {
            let expected = numbers::plural(self.inputs.len() as u64, "number");
            invalid!("the policy is a function of {expected}, and met the state `{}`", safe(&label))
        })
    }

    /// A state of `labels`, in which the environment allows the actions of `mask`.
    ///
    /// # Errors
    /// As [`numbers`](Self::numbers), and if the state allows none of the actions.
    pub fn view(&self, state: usize, labels: &Labels, mask: Option<&[bool]>) -> Result<View> {
        let numbers = self.numbers(state, labels)?;
        let is_allowed = |&own: &usize| mask.is_none_or(|mask| mask[own]);
        let place = |action: &String| labels.find_action(state, action).filter(is_allowed);
        let places: Vec<_> = self.actions.iter().map(place).collect();
        ensure!(
            places.iter().any(Option::is_some),
            invalid!("state `{}` allows none of the policy's actions", safe(&labels.state(state)))
        );
        let is_masked = mask.is_some() || labels.has_own_actions();
        if let Some(lacking) = places.iter().position(Option::is_none).filter(|_| !is_masked) {
            return Err(labels.no_action(state, &self.actions[lacking]));
        }
        let mask = places.iter().filter(|_| is_masked).map(Option::is_some).collect();
        Ok(View { numbers, mask, places })
    }
}

impl View {
    /// Which of the interface's actions are allowed, if the environment ever bars one.
    pub fn mask(&self) -> Option<&[bool]> {
        Some(&self.mask[..]).filter(|mask| !mask.is_empty())
    }

    /// The state's own number for one of the interface's actions.
    ///
    /// # Errors
    /// If it is not allowed there.
    pub fn own_action(&self, action: usize) -> Result<usize> {
        let place = self.places.get(action).copied().flatten();
        place.ok_or_else(|| invalid!("action {action} is not allowed here"))
    }
}

/// The kernel agent's policy, with the names of its inputs and actions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct FunctionPolicy {
    #[serde(flatten)]
    interface: Interface,
    function: kwik_kernel::Policy,
}

#[derive(Deserialize)]
struct Unchecked {
    #[serde(flatten)]
    interface: Interface,
    function: kwik_kernel::Policy,
}

impl TryFrom<Unchecked> for FunctionPolicy {
    type Error = kwik_runtime::Error;

    fn try_from(Unchecked { interface, function }: Unchecked) -> Result<Self> {
        Self::new(interface, function)
    }
}

impl FunctionPolicy {
    /// The `kind` of its file.
    pub const KIND: &str = "policy";

    /// # Errors
    /// If the names are not as many as the function's inputs and actions.
    pub fn new(interface: Interface, function: kwik_kernel::Policy) -> Result<Self> {
        let named = (interface.inputs.len(), interface.actions.len());
        ensure!(
            named == (function.inputs(), function.actions()),
            invalid!("the inputs and actions of the policy do not fit its function")
        );
        Ok(Self { interface, function })
    }

    /// The policy in `input`, or `None` if that is a table.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn read(input: &Input, context: &Context) -> Result<Option<Self>> {
        let is_json = |path| {
            let text = File::open(path).map(|file| kwik_table::decode(file, None).take(64));
            let mut start = Vec::new();
            text.and_then(|mut text| text.read_to_end(&mut start)).is_ok()
                && start.trim_ascii_start().starts_with(b"{")
        };
        match input {
            Input::Path(path) if path.is_file() && is_json(path) => {
                Self::load(path, context).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// # Errors
    /// If the file cannot be read, holds anything else, or is damaged.
    pub fn load(path: &Path, context: &Context) -> Result<Self> {
        context.claim_input(path)?;
        kwik_runtime::load(path, Self::KIND, context)
    }

    /// # Errors
    /// If the file holds other work, or cannot be written.
    pub fn write(&self, output: &Output) -> Result<()> {
        kwik_runtime::save(output, Self::KIND, self)
    }

    /// Its inputs and actions.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// The function itself.
    pub fn function(&self) -> &kwik_kernel::Policy {
        &self.function
    }

    /// The place among the interface's actions of the one to take, out of those that `mask` allows.
    ///
    /// # Errors
    /// If the observation or the mask has another length, a number is not finite, or no action is
    /// allowed.
    pub fn act(&self, observation: &[f64], mask: Option<&[bool]>) -> Result<usize> {
        self.function.act(observation, mask).map_err(|error| invalid!("{error}"))
    }

    /// Whether the agent saw enough like this observation to know what happens there.
    ///
    /// # Errors
    /// As [`act`](Self::act).
    pub fn known(&self, observation: &[f64]) -> Result<bool> {
        self.function.known(observation).map_err(|error| invalid!("{error}"))
    }

    /// As [`act`](Self::act), with a state of `labels` and that state's own actions.
    ///
    /// # Errors
    /// If the state or its actions do not fit the policy.
    pub fn choose(&self, state: usize, labels: &Labels, mask: Option<&[bool]>) -> Result<usize> {
        let view = self.interface.view(state, labels, mask)?;
        view.own_action(self.act(&view.numbers, view.mask())?)
    }
}
