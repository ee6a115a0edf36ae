//! Sparse Markov decision processes, standard tasks and planners with true error bounds.
//!
//! Three things are kept apart:
//!
//! | type | what it is |
//! |---|---|
//! | [`Spec`] | What an environment declares: states, actions, reward range and start. |
//! | [`Environment`] | Something that can be sampled, one step at a time. |
//! | [`Mdp`] | A known table. It can be [solved](solve), or sampled through a [`Simulator`]. |
//!
//! A [`Planner`] solves a table, or evaluates a [`Policy`], under any [`Objective`].
//! States are indices from 0, and so are the actions of each state.
//!
//! ```
//! use kwik_mdp::{Discount, solve, tasks};
//!
//! let solution = solve(&tasks::riverswim(), Discount::new(0.95)?)?;
//! assert!(solution.error_bound() <= 1e-6);
//! assert!((solution.value() - 8027.107).abs() < 1e-3);
//! assert_eq!(solution.policy(), [1; 6]);
//! # Ok::<(), kwik_mdp::Error>(())
//! ```

// For kwik-irl, which solves the same equations.
mod builder;
mod environment;
mod error;
mod graph;
#[doc(hidden)]
pub mod linear;
mod mdp;
mod objective;
mod parameters;
mod plan;
mod policy;
mod returns;
mod spec;
mod sum;
pub mod tasks;

pub use builder::{MdpBuilder, SparseRows};
pub use environment::{Copies, Environment, Position, Simulator, Step};
pub use error::Error;
pub use graph::EndComponents;
pub use mdp::{Mdp, Outcome, Rescaled};
pub use objective::{Criterion, Objective};
pub use parameters::{Bounds, Discount};
pub use plan::{Method, Planner, Solution, Stopped, evaluate, solve};
pub use policy::Policy;
pub use returns::return_range;
pub use spec::Spec;

/// The most states that a [`Spec`] may have.
pub const MAX_STATES: usize = 10_000_000;

/// The most outcomes that an [`Mdp`] may have, and the most state-action pairs of a [`Spec`].
pub const MAX_OUTCOMES: usize = 100_000_000;
