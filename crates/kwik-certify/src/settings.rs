//! What a value means, and how sure and how tight a certificate should be.

use kwik_core::{Delta, Epsilon};
use kwik_mdp::{Bounds, Criterion, Discount, Objective, Spec};
use serde::{Deserialize, Serialize};

/// The settings that agents and certificates share.
///
/// | setting | meaning | default |
/// |---|---|---|
/// | `objective` | How rewards add up to a value, and whether more is better. | |
/// | `delta` | The chance that any certificate of the whole run is wrong. | |
/// | `epsilon` | The width of certificate to aim for. | none: earn reward |
/// | `value_range` | Where every policy's value lies, in every state. | from the reward range |
/// | `return_range` | What any episode can earn from any point on, discounted. | from the reward range |
/// | `markov` | Whether the state sums up all of the past that matters. | true |
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Settings {
    objective: Objective,
    delta: Delta,
    epsilon: Option<Epsilon>,
    value_range: Option<Bounds>,
    return_range: Option<Bounds>,
    markov: bool,
}

impl Settings {
    /// No width to aim for, and no declared range. `objective` may be a plain [`Discount`].
    pub fn new(objective: impl Into<Objective>, delta: Delta) -> Self {
        Self {
            objective: objective.into(),
            delta,
            epsilon: None,
            value_range: None,
            return_range: None,
            markov: true,
        }
    }

    /// Aims for a certificate whose `upper - lower` is at most `epsilon`.
    #[must_use]
    pub fn with_epsilon(self, epsilon: Epsilon) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Declares where values lie, which saves samples. It must hold for every policy, not only the
    /// best, and in every state.
    #[must_use]
    pub fn with_value_range(self, value_range: Bounds) -> Self {
        Self { value_range: Some(value_range), ..self }
    }

    /// Declares what any episode can earn from any point on, discounted. That is stronger than a
    /// value range, which is about means, and it saves more samples.
    #[must_use]
    pub fn with_return_range(self, return_range: Bounds) -> Self {
        Self { return_range: Some(return_range), ..self }
    }

    /// Declares whether the state is Markov. If it is not, as when it is cut from continuous
    /// observations, counts prove nothing, and only fresh episodes bound the policy's value.
    #[must_use]
    pub fn with_markov(self, markov: bool) -> Self {
        Self { markov, ..self }
    }

    /// The declared return range, if any.
    pub fn return_range(&self) -> Option<Bounds> {
        self.return_range
    }

    /// Whether the state is taken to be Markov.
    pub fn is_markov(&self) -> bool {
        self.markov
    }

    /// Whether samples from `spec` can bound a value. They cannot without a range of rewards, and
    /// never bound the average. A certificate then has only a policy and estimates.
    pub fn gives_bounds(&self, spec: &Spec) -> bool {
        spec.declares_rewards() && !self.is_average()
    }

    /// Whether the objective is the long-run reward a step.
    pub fn is_average(&self) -> bool {
        self.objective.criterion() == Criterion::Average
    }

    /// The same question about negated rewards, if this one is about costs.
    #[must_use]
    pub fn maximizing(self) -> Self {
        if !self.objective.minimizes() {
            return self;
        }
        Self {
            objective: self.objective.with_minimize(false),
            value_range: self.value_range.map(|range| -range),
            return_range: self.return_range.map(|range| -range),
            ..self
        }
    }

    /// Whether the two differ in nothing but epsilon.
    pub fn asks_the_same_as(self, other: Self) -> bool {
        Self { epsilon: other.epsilon, ..self } == other
    }

    /// The objective.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The chance that any certificate of the whole run is wrong.
    pub fn delta(&self) -> Delta {
        self.delta
    }

    /// The width aimed for, if any.
    pub fn epsilon(&self) -> Option<Epsilon> {
        self.epsilon
    }

    /// The declared value range, if any.
    pub fn value_range(&self) -> Option<Bounds> {
        self.value_range
    }
}

/// What is at its default is left out, so discounted reward is saved as format 1 has it.
#[derive(Serialize, Deserialize)]
struct Saved {
    gamma: f64,
    delta: Delta,
    epsilon: Option<Epsilon>,
    value_range: Option<Bounds>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    objective: Option<Objective>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    return_range: Option<Bounds>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    not_markov: bool,
}

impl From<Settings> for Saved {
    fn from(settings: Settings) -> Self {
        let Settings { objective, delta, epsilon, value_range, return_range, markov } = settings;
        let is_plain =
            matches!(objective.criterion(), Criterion::Discounted(_)) && !objective.minimizes();
        let (gamma, objective) = (objective.gamma(), (!is_plain).then_some(objective));
        Self { gamma, delta, epsilon, value_range, objective, return_range, not_markov: !markov }
    }
}

impl TryFrom<Saved> for Settings {
    type Error = kwik_mdp::Error;

    fn try_from(saved: Saved) -> Result<Self, Self::Error> {
        let Saved { gamma, delta, epsilon, value_range, objective, return_range, not_markov } =
            saved;
        let objective = objective.map_or_else(|| Discount::new(gamma).map(Into::into), Ok)?;
        Ok(Self { objective, delta, epsilon, value_range, return_range, markov: !not_markov })
    }
}
