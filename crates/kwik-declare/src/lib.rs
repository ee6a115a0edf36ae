#![doc = include_str!("../README.md")]

mod declare;
mod errors;
mod file;
mod options;
mod parents;
mod rolls;
mod table;

pub use declare::{Declaration, with_implied_returns};
pub use errors::{explain_ruled_out, misfits};
pub use options::StructureOptions;
pub use table::{StructureTable, parents_of_builtin, structure_of_task};
