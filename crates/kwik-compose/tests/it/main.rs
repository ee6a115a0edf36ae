//! Tests through the public API.

mod partition;
