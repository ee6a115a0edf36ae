//! End-to-end tests of the `kwik` binary. They are one test program because linking is slow.

// Clippy excuses these inside #[test] functions only, and the helpers need the same licence.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod agent;
mod learners;
mod mdp;
mod rewards;
mod shared;
mod support;
