#![doc = include_str!("../README.md")]

#[cfg(feature = "child")]
pub mod child;
mod claims;
mod cleanup;
mod context;
mod error;
mod files;
#[cfg(feature = "clap")]
pub mod flags;
mod memory;
#[cfg(feature = "reports")]
mod result;
pub mod unread;
pub mod workers;

pub use claims::SAVE;
pub use context::Context;
pub use context::{Monitor, Progress};
pub use error::{Error, ExternalError, Located, Result};
pub use files::{CsvWriter, Draft, Input, Output, Saved, load, save};
pub use kwik_report::{OptionName, Spelling};
#[cfg(feature = "reports")]
pub use kwik_report::{Page, Summary};
pub use kwik_table::{Cells, DecimalMark, Encoding, Frame};
pub use memory::MemoryLimit;
#[cfg(feature = "reports")]
pub use result::JobResult;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
