//! One learner for each part of the inputs.

mod fixed;
mod open;
mod parts;

pub use fixed::InputPartition;
pub use open::OpenPartition;
