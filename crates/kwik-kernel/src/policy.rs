//! A policy that is a function of the observation.

use serde::{Deserialize, Serialize};

use crate::coverage::Coverage;
use crate::error::{check_finite, check_length};
use crate::network::Network;
use crate::{Error, MOST_ACTIONS, MOST_INPUTS};

/// Scores each action with a small network, and takes the best that is allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Policy {
    scores: Network,
    seen: Coverage,
}

#[derive(Deserialize)]
struct Parts {
    scores: Network,
    seen: Coverage,
}

impl TryFrom<Parts> for Policy {
    type Error = Error;

    fn try_from(Parts { scores, seen }: Parts) -> Result<Self, Error> {
        let (inputs, actions) = (scores.scaling().inputs(), scores.outputs());
        let in_limits =
            (1..=MOST_INPUTS).contains(&inputs) && (1..=MOST_ACTIONS).contains(&actions);
        if !(in_limits && scores.has_shape(inputs, actions)) {
            return Err(Error::Damaged("network"));
        }
        if !seen.has_inputs(inputs) {
            return Err(Error::Damaged("known region"));
        }
        Ok(Self { scores, seen })
    }
}

impl Policy {
    pub(crate) fn new(scores: Network, seen: Coverage) -> Self {
        Self { scores, seen }
    }

    /// The numbers in an observation.
    pub fn inputs(&self) -> usize {
        self.scores.scaling().inputs()
    }

    /// How many actions it chooses among.
    pub fn actions(&self) -> usize {
        self.scores.outputs()
    }

    /// The action for `observation`, among those that `mask` allows.
    ///
    /// # Errors
    /// A list has the wrong length, a number is not finite, or no action is allowed.
    pub fn act(&self, observation: &[f64], mask: Option<&[bool]>) -> Result<usize, Error> {
        self.check(observation)?;
        if let Some(mask) = mask {
            check_length("entries in the action mask", self.actions(), mask.len())?;
        }
        best_allowed(self.scores.evaluate(observation), mask).ok_or(Error::NoActionAllowed)
    }

    /// Whether the agent saw states like `observation`, in the inputs that matter. Elsewhere
    /// [`act`](Self::act) extrapolates.
    ///
    /// # Errors
    /// `observation` has the wrong length, or a number that is not finite.
    pub fn known(&self, observation: &[f64]) -> Result<bool, Error> {
        self.check(observation).map(|()| self.seen.contains(observation))
    }

    /// For each input, how often the action at a landmark changes if that input is taken from
    /// another landmark.
    pub fn importance(&self) -> Vec<f64> {
        let landmarks: Vec<_> = self.landmarks().collect();
        let action = |state: &[f64]| best_allowed(self.scores.evaluate(state), None);
        let share_changed = |axis: usize| {
            let others = landmarks.iter().cycle().skip(landmarks.len() / 2);
            let changed = landmarks.iter().zip(others).filter(|(state, other)| {
                let mut mixed = state.to_vec();
                mixed[axis] = other[axis];
                action(&mixed) != action(state)
            });
            changed.count() as f64 / landmarks.len().max(1) as f64
        };
        (0..self.inputs()).map(share_changed).collect()
    }

    /// Up to 512 real observations, around which lies the [known](Self::known) region.
    pub fn landmarks(&self) -> impl Iterator<Item = &[f64]> {
        self.seen.landmarks()
    }

    fn check(&self, observation: &[f64]) -> Result<(), Error> {
        check_length("numbers in the observation", self.inputs(), observation.len())?;
        check_finite("an observation", observation)
    }
}

/// The first action with the highest score, among those allowed.
pub(crate) fn best_allowed(
    scores: impl IntoIterator<Item = f32>,
    mask: Option<&[bool]>,
) -> Option<usize> {
    let is_allowed = |action: usize| mask.is_none_or(|mask| mask.get(action) != Some(&false));
    let allowed = scores.into_iter().enumerate().filter(|&(action, _)| is_allowed(action));
    allowed.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(action, _)| action)
}
