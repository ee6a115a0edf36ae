#![doc = include_str!("../README.md")]

#[cfg(feature = "pages")]
mod chart;
mod escape;
pub mod numbers;
#[cfg(feature = "pages")]
mod page;
mod spelling;
#[cfg(feature = "summaries")]
mod summary;

#[cfg(feature = "pages")]
pub use chart::{BarChart, Chart, IntervalPlot, LineChart, Region, RegionMap, Series};
pub use escape::{escape_controls, safe};
#[cfg(feature = "pages")]
pub use page::Page;
pub use spelling::{JobName, OptionName, Spelling};
#[cfg(feature = "summaries")]
pub use summary::Summary;

#[cfg(test)]
#[cfg(feature = "pages")]
mod tests;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
