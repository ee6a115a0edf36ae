//! Tests through the public API.

mod counting;
mod interval;
