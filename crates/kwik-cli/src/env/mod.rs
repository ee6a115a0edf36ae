//! The ENV argument: built-in tasks, tables and child processes.

mod args;
mod builtin;
mod identity;
mod known;
mod labels;
mod map;
mod names;
mod policy;
mod program;
mod source;
mod table;

pub(crate) use self::args::{EnvArgs, TableArgs, parse_bounds, parse_gamma};
pub(crate) use self::identity::Identity;
pub(crate) use self::known::Known;
pub(crate) use self::labels::Labels;
pub(crate) use self::map::Map;
pub(crate) use self::names::label_order;
pub(crate) use self::policy::{read_policy, write_policy};
pub(crate) use self::source::{Instance, Source};
