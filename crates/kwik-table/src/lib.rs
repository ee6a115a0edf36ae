#![doc = include_str!("../README.md")]

mod cells;
mod decimal;
mod error;
mod frame;
mod header;
mod interner;
pub mod limits;
mod name;
mod order;
mod reading;
mod records;
mod row_names;
mod search;
mod source;
mod split;
mod table;
mod writer;

pub use cells::{boolean, is_missing, label, usual_width};
pub use decimal::{DecimalMark, is_number};
pub use error::{Error, Fault};
pub use frame::{Cells, Frame};
pub use interner::Interner;
pub use name::{Name, TALLIES};
pub use order::{label_key, label_order};
pub use reading::{Encoding, Notice, Reading, decode};
pub use source::CutOff;
pub use table::{Column, Role, Row, Table};
pub use writer::Writer;

#[cfg(test)]
mod tests;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
