//! Learning a probability from flips.

mod cap;
mod early;
mod fixed;
mod interval;

pub use early::EarlyCoin;
pub use fixed::Coin;
pub use interval::coin_interval;

/// A flip lies in `[0, 1]`, so it is sub-Gaussian with half that width.
const FLIP_NOISE: f64 = 0.5;
