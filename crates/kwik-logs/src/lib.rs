#![doc = include_str!("../README.md")]

mod audit;
mod columns;
mod declared;
mod demonstrations;
mod endings;
mod episodes;
mod file;
mod next_row;
mod numbering;
mod options;
mod order;
mod overlap;
mod prepared;
mod read;
mod repeats;
mod resets;

pub use audit::Audit;
pub use columns::{aliases, ending_column, refuse_tally, sign_of_steps};
pub use declared::Declared;
pub use demonstrations::{Decision, Decisions};
pub use file::{LogFile, Row};
pub use options::{Actions, LogOptions, Starts};
pub use order::is_sorted;
pub use prepared::Prepared;
pub use read::{LeftOut, Logs};
