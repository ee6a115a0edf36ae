//! Linear targets, and the distance learner that reduces to one.

mod distance;
mod exact;
mod free;
mod free_noisy;
mod noisy;
mod ridge;
mod span;

pub use distance::Distance;
pub use exact::Linear;
pub use free::FreeLinear;
pub use free_noisy::FreeNoisyLinear;
pub use noisy::{MisspecifiedLinear, NoisyLinear};
pub(crate) use ridge::Ridge;

use crate::{Error, check};

/// The functions `w · x` with `|w| <= weight_bound`, on inputs with `|x| <= input_bound`.
///
/// Norms are Euclidean. For an intercept, give every input a last entry of 1. Loose bounds cost
/// little: they enter the number of abstentions through a logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinearClass {
    dimensions: usize,
    weight_bound: f64,
    input_bound: f64,
}

impl LinearClass {
    /// Checks the assumptions.
    ///
    /// # Errors
    /// `dimensions` is not from 1 to 4096, or a bound is not from 1e-30 to 1e30.
    pub fn new(dimensions: usize, weight_bound: f64, input_bound: f64) -> Result<Self, Error> {
        Ok(Self {
            dimensions: check::dimensions(dimensions)?,
            weight_bound: check::scale("the weight bound", weight_bound)?,
            input_bound: check::scale("the input bound", input_bound)?,
        })
    }

    /// The largest value that a target can take.
    fn largest_value(self) -> f64 {
        self.weight_bound * self.input_bound
    }

    /// An upper bound on `ln det(I + X'X (weight_bound / scale)²)` for `count` inputs `X`.
    fn information(self, count: f64, scale: f64) -> f64 {
        let dimensions = self.dimensions as f64;
        dimensions * (count / dimensions * (self.largest_value() / scale).powi(2)).ln_1p()
    }

    fn check_input(self, input: &[f64]) -> Result<(), Error> {
        check::point_in_ball(input, self.dimensions, self.input_bound)
    }
}
