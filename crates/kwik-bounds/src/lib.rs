#![doc = include_str!("../README.md")]

mod bernstein;
mod betting;
mod categorical;
mod histogram;
mod kl_bound;
mod long_run;
mod portfolio;
mod sample;

pub use bernstein::bernstein_radius;
pub use betting::LowerSequence;
pub use categorical::{missing_mass, outcome_chance};
pub use kl_bound::{Atom, KlBound};
pub use long_run::{LongRunEstimate, LongRunMean};
pub use portfolio::portfolio_lower;
pub use sample::{EpisodeReturns, Moments};
