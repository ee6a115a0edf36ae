//! The agent on tasks whose best policies are known.

#![allow(clippy::unwrap_used)]

mod learning;
mod saving;
mod tasks;
