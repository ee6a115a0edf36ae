//! Linear targets, and the distance learner that reduces to one.

mod class;
mod distance;
mod exact;
mod least_squares;
mod misspecified;
mod noisy;
mod ridge;
mod span;

pub use class::LinearClass;
pub use distance::Distance;
pub use exact::Linear;
pub use misspecified::MisspecifiedLinear;
pub use noisy::NoisyLinear;
