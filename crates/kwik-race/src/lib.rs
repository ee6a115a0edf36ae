#![doc = include_str!("../README.md")]

mod claim;
mod comparison;
mod estimate;
mod goal;
mod race;
mod selection;

pub use estimate::Estimate;
pub use goal::{Error, Goal, Metric};
pub use race::{Race, Standing};
pub use selection::{Candidate, Selection, Verdict};
