#![doc = include_str!("../README.md")]

mod claim;
mod goal;
mod race;
mod selection;

pub use goal::{Error, Goal, Metric};
pub use race::{Race, Standing};
pub use selection::{Candidate, Estimate, Selection, Verdict};
