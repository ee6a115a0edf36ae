//! The classes that a target can be assumed to be in.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A learner, named for the class of targets that it learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Any function of inputs that repeat.
    #[serde(alias = "memorise")]
    #[cfg_attr(feature = "clap", value(alias = "memorise"))]
    Memorize,
    /// One of a table of hypotheses.
    Enumerate,
    /// A weighted sum of the inputs.
    Linear,
    /// The distance from the inputs to an unknown point.
    Distance,
    /// Any function of limited slope.
    Lipschitz,
    /// The chance that the label is 1, yes or true.
    Coin,
    /// The chance of each label.
    Dice,
    /// The mean of noisy labels.
    Mean,
    /// Any smooth function. With no length scale or weight bound, it tunes itself.
    Kernel,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
