//! Tests through the public API.
#![allow(clippy::unwrap_used, reason = "a failed test should panic")]

mod brute;
mod hard;
mod long_run;
mod methods;
mod objective;
mod planner;
mod reference;
mod returns;
mod simulator;
mod tables;
mod tasks;
