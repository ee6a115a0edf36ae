#![doc = include_str!("../README.md")]

mod assumptions;
mod drawing;
mod given;
mod layout;
mod log;
mod question;
mod result;
mod rule;
mod spellings;
mod values;
mod wording;

pub use given::{Given, Prescriber};
pub use question::Question;
pub use result::TrialResult;
pub use rule::Rule;
