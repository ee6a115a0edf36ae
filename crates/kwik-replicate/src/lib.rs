#![doc = include_str!("../README.md")]

mod actor;
mod arena;
mod pilot;
mod pool;
mod replication;

pub use actor::{Chooser, Player};
pub use arena::{Arena, Stage};
pub use pool::{Pool, serve};
pub use replication::{Replication, Simulator};
