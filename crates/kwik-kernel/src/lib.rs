//! An agent for tasks whose states are vectors of numbers, and seldom or never repeat.
//!
//! An [`Agent`] learns a model of the task with one KWIK learner for each number of the state, and
//! one for the reward. It plans by playing in that model. While it explores, a state that the model
//! does not know is worth more than any that it does, as in R-max.
//!
//! Nothing here bounds a policy's value: play [`Agent::best`] on fresh episodes for that.
#![doc = include_str!("../README.md")]

mod agent;
mod candidates;
mod coverage;
mod error;
mod model;
mod network;
mod plan;
mod policy;
mod round;
mod task;
mod transitions;

pub use agent::{Agent, CurvePoint, Saved};
pub use error::Error;
pub use kwik_core;
pub use model::Regressor;
pub use policy::Policy;
pub use round::Round;
pub use task::{End, Environment, Episode, Goal, MOST_ACTIONS, MOST_INPUTS, Step, Task};

type Generator = rand::rngs::Xoshiro256PlusPlus;
