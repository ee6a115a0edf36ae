#![doc = include_str!("../README.md")]

mod account;
mod ask;
mod compare;
mod data;
mod estimates;
mod fit;
#[cfg(feature = "irl")]
mod irl;
mod method;
mod options;
mod posterior;
mod predict;
mod ranking;
mod saved;
mod selection;
mod weights;

pub use ask::{AskOptions, AskResult, ask};
pub use compare::{CompareOptions, CompareResult, compare};
pub use estimates::Estimates;
pub use fit::{FitOptions, FitResult, Per, fit};
pub use less_boltzmann::Bandwidth;
pub use options::{DataOptions, ModelName};
pub use posterior::{Belief, Hypothesis, PosteriorOptions, PosteriorResult, posterior};
pub use predict::{PredictOptions, PredictResult, Predicted, Situation, predict};
pub use ranking::Ranked;
pub use saved::RewardModel;
pub use selection::{BoltzmannFit, Selection};
pub use weights::Estimate;

#[cfg(feature = "irl")]
pub use irl::{IrlOptions, IrlResult, irl};
