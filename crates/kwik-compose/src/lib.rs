//! Combinators that build KWIK learners from smaller ones.

mod children;
mod partition;
mod parts;

pub use kwik_core::Error;
pub use partition::InputPartition;
