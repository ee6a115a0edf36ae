//! Tests through the public API.

mod tasks;
