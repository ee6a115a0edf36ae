//! Tests through the public API.
#![cfg(test)]

mod partition;
