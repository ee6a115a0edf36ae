#![doc = include_str!("../README.md")]

mod builtin;
mod identity;
mod instance;
mod load;
mod options;
mod program;
mod source;
mod table;
mod umb;

pub use identity::Identity;
pub use instance::Instance;
pub use options::{Env, EnvOptions};
pub use program::{BRIDGE, MetStates, Number, Opening, Program, ProgramInstance, Reply, Responder};
pub use source::Source;
pub use table::{outcome_columns, start_weight};

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
