//! The agents and certificates, through the public API.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod agents;
mod assumptions;
mod certificates;
mod estimates;
mod fresh;
mod hidden;
mod interleaving;
mod model;
mod numbering;
mod objectives;
mod saving;
mod structure;
mod support;
mod targets;
mod trial;
mod undeclared;
mod unlisted;
