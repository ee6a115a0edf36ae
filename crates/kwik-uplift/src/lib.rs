#![doc = include_str!("../README.md")]

mod bins;
mod evaluate;
mod improve;
mod outcomes;
mod refute;
mod scores;
mod search;
mod tree;
mod trial;

pub use evaluate::{Findings, Uncovered};
pub use improve::{Improvement, Leaf, MOST_LEVELS};
pub use refute::{Guess, Refutation};
pub use tree::{Test, Tree};
pub use trial::{Error, Feature, Policy, Rows, Trial};
