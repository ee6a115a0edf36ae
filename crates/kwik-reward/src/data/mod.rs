//! Reading tables of choices and of options.
//!
//! `shape` tells how a table is arranged and `columns` finds what to read in it. `reader` reads the
//! rows, with `contest` for pairs. `design` turns their values into features, and `survey` adds
//! what was chosen.

mod columns;
mod contest;
mod design;
mod diagnostics;
mod layout;
mod reader;
mod response;
mod shape;
mod survey;
mod terms;

pub(crate) use columns::{Purpose, watch_answers};
pub(crate) use contest::{Contest, WINNER};
pub(crate) use design::{Names, Offers, read_options};
pub(crate) use layout::Layout;
pub(crate) use reader::{matrix, read_numbers};
pub(crate) use response::count;
pub(crate) use survey::{Survey, read_choices};
