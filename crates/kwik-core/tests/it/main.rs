//! Tests through the public API.
#![cfg(test)]

mod audit;
mod counting;
mod early_coin;
mod finite;
mod interval;
mod kernel;
mod labels;
mod linear;
mod lipschitz;
mod noisy_linear;
mod support;
mod tuned;
