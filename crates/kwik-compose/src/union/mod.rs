//! Learning a target that is in one of several classes.

mod exact;
mod expert;
mod noisy;
mod roster;

pub use exact::Union;
pub use expert::Expert;
pub use noisy::NoisyUnion;
