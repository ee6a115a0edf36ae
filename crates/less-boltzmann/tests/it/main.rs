//! The crate through its public interface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test helpers")]

mod asking;
mod awkward_data;
mod duplicates;
mod fitting;
mod models;
mod overlearning;
mod posterior;
mod prediction;
mod ranking;
mod saved;
mod sparse;
mod surveys;
mod threads;
mod world;
