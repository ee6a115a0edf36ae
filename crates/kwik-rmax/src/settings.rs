//! What a value means, and how sure and how tight a certificate should be.

use kwik_core::{Delta, Epsilon};
use kwik_mdp::{Bounds, Discount};
use serde::{Deserialize, Serialize};

/// The settings that agents and certificates share.
///
/// | setting | meaning | default |
/// |---|---|---|
/// | `gamma` | The discount that values are measured with. | |
/// | `delta` | The chance that any certificate of the whole run is wrong. | |
/// | `epsilon` | The width of certificate to aim for. | none: earn reward |
/// | `value_range` | Where every policy's value lies, in every state. | from the reward range |
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    gamma: Discount,
    delta: Delta,
    epsilon: Option<Epsilon>,
    value_range: Option<Bounds>,
}

impl Settings {
    /// Settings with no width to aim for and no declared value range.
    pub fn new(gamma: Discount, delta: Delta) -> Self {
        Self { gamma, delta, epsilon: None, value_range: None }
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

    /// The discount.
    pub fn gamma(&self) -> Discount {
        self.gamma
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
