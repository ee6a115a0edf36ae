//! Reward inference from choices that duplicate options do not mislead.
//!
//! Option `i` of a situation has features `f_i` and reward `R(i) = w · f_i`. Two models say how
//! likely it is to be chosen:
//!
//! ```text
//! Boltzmann:  P(i) ∝ exp(R(i))
//! LESS:       P(i) ∝ exp(R(i)) / crowding_i
//! ```
//!
//! Boltzmann is the conditional logit. Under it, listing an option ten times makes it ten times as
//! attractive, which can flip the sign of an inferred weight. LESS (Bobu, Scobee, Fisac, Sastry and
//! Dragan, 2020) divides by how crowded the option's neighbourhood is; [`ChoiceModel`] defines that.
//!
//! | to | use |
//! |---|---|
//! | describe the data | [`Options`], [`Choices`] |
//! | get probabilities or simulate choices | [`ChoiceModel`] |
//! | estimate weights with standard errors | [`Fitter`], [`Fit`] |
//! | let the choices pick the model | [`Fitter::select`] |
//! | rank names from contests between pairs | [`Fitter::rank`] |
//! | weigh candidate rewards | [`Hypotheses`], [`Posterior`] |
//! | pick the next comparison to ask about | [`Interview`] |
//! | name a best option, or not | [`Fit::predict`], [`Posterior::predict`] |
//! | see whether LESS matters | [`Fitter::held_out`], [`Disagreement`], [`ClusterOdds`] |
//!
//! Work is spread over the current rayon pool, and the result does not depend on its size. Vector
//! instructions are chosen at run time, so the last bits may differ between processors.
//!
//! # Example
//!
//! A fast route is taken 30 times and a slow one 10 times, but the fast one is listed nine times.
//!
//! ```
//! use less_boltzmann::{Bandwidth, Choices, Fitter, Model, Options};
//! use ndarray::array;
//!
//! let speed = array![[0.], [1.], [1.], [1.], [1.], [1.], [1.], [1.], [1.], [1.]];
//! let choices = Choices::new(Options::shared(speed)?, &[10, 30, 0, 0, 0, 0, 0, 0, 0, 0])?;
//!
//! let boltzmann = Fitter::new(Model::Boltzmann).fit(&choices)?;
//! let less = Fitter::new(Model::Less(Bandwidth::Auto)).fit(&choices)?;
//! assert!((boltzmann.weights()[0] + 3f64.ln()).abs() < 1e-9); // "speed is bad"
//! assert!((less.weights()[0] - 3f64.ln()).abs() < 1e-9);
//! # Ok::<(), less_boltzmann::Error>(())
//! ```

mod ask;
mod check;
mod choices;
mod cholesky;
mod crowding;
mod error;
mod fit;
mod kde;
mod listing;
mod model;
// For kwik-irl, which maximises its likelihood in the same way.
#[doc(hidden)]
pub mod newton;
mod options;
mod overlearning;
mod posterior;
mod prediction;
mod rows;
mod vector;

pub use ask::{Belief, Favourite, Interview};
pub use choices::Choices;
pub use error::Error;
pub use fit::{Fit, Fitter, HeldOut, Ranking, Ratio, Reason, Selection, StdErrors};
pub use listing::Listing;
pub use model::{Bandwidth, ChoiceModel, Model};
pub use options::Options;
pub use overlearning::{ClusterOdds, Disagreement, Verdict};
pub use posterior::{Hypotheses, Posterior, Shortfall};
pub use prediction::{Estimate, Predictions};
pub use rows::Rows;
