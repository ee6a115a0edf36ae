//! A function of bounded slope.

mod cones;

use cones::{Cones, Search};

use crate::vector::rounding;
use crate::{Epsilon, Error, Interval, Learner, Prediction, check};

/// Learns any function that changes by at most `constant` times the Euclidean distance moved.
///
/// Each observation confines the target to a cone, and the learner answers where the cones leave
/// little room. With a few inputs, a prediction looks only at the observations nearby.
///
/// - **Assumes** that slope, inputs with every coordinate within `input_bound` of 0, and
///   observations within `label_error` of the target.
/// - **Promises** answers within `epsilon`, always, up to rounding in the last digits.
/// - **Bound:** `ceil(side sqrt(d) constant / (epsilon - label_error))^d` in `d` dimensions, where
///   `side` is twice `input_bound`. That many cells tile the cube, and one observation settles a
///   whole cell.
///
/// ```
/// use kwik_core::{Epsilon, Learner, Lipschitz, Prediction};
///
/// let mut learner = Lipschitz::new(1, 2.0, 1.0, Epsilon::new(0.25)?, 0.0)?;
/// assert_eq!(learner.bound(), 16);
/// learner.observe(&[0.0], &3.0)?;
/// assert_eq!(learner.predict(&[0.125])?, Prediction::Known(3.0));
/// assert_eq!(learner.predict(&[0.5])?, Prediction::Unknown);
/// assert!(learner.observe(&[0.5], &9.0).is_err());
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lipschitz {
    dimensions: usize,
    constant: f64,
    input_bound: f64,
    epsilon: f64,
    label_error: f64,
    cones: Cones,
}

impl Lipschitz {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// A number is out of range, or `epsilon` is not above `label_error`.
    pub fn new(
        dimensions: usize,
        constant: f64,
        input_bound: f64,
        epsilon: Epsilon,
        label_error: f64,
    ) -> Result<Self, Error> {
        epsilon.require_above(check::label_error(label_error)?)?;
        let valid = (0.0..=1e30).contains(&constant);
        Ok(Self {
            dimensions: check::dimensions(dimensions)?,
            constant: check::require(valid, "the Lipschitz constant", constant, "from 0 to 1e30")?,
            input_bound: check::scale("the input bound", input_bound)?,
            epsilon: epsilon.get(),
            label_error,
            cones: Cones::default(),
        })
    }

    /// The values possible at `input`, and the answer if they are few enough.
    fn possible(&self, input: &[f64]) -> Result<(Interval, Option<f64>), Error> {
        check::point(input, self.dimensions)?;
        let size = input.iter().fold(0.0, |size, value| value.abs().max(size));
        if size > self.input_bound {
            return Err(Error::InputTooLarge { size, bound: self.input_bound });
        }
        let radius_at = |distance| self.label_error + self.constant * distance;
        let Search { range, least_radius, .. } = self.cones.search(input, radius_at);
        // The nearest cone alone gives the bound, however the labels round.
        let error = least_radius.min(range.width() / 2.0);
        let narrow = error <= self.epsilon * (1.0 + rounding(self.dimensions + 12));
        Ok((range, narrow.then(|| range.midpoint())))
    }

    fn largest_change(&self) -> f64 {
        2.0 * self.input_bound * (self.dimensions as f64).sqrt() * self.constant
    }
}

impl Learner for Lipschitz {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        Ok(self.possible(input)?.1.into())
    }

    fn interval(&self, input: &[f64]) -> Result<Option<Interval>, Error> {
        let (range, _) = self.possible(input)?;
        let magnitude =
            range.lower.abs() + range.upper.abs() + self.label_error + self.largest_change();
        Ok(magnitude.is_finite().then(|| range.widened(rounding(self.dimensions + 8) * magnitude)))
    }

    fn observe(&mut self, input: &[f64], &label: &f64) -> Result<(), Error> {
        check::finite("an observation", label)?;
        let (range, answer) = self.possible(input)?;
        // A target exactly as steep as allowed must not be refused over rounding.
        let magnitude = label.abs() + self.label_error + self.largest_change();
        range.admit(label, self.label_error + rounding(self.dimensions + 8) * magnitude)?;
        if answer.is_none() {
            self.cones.push(input, label);
        }
        Ok(())
    }

    fn bound(&self) -> u64 {
        let cells = (self.largest_change() / (self.epsilon - self.label_error)).ceil() as u64;
        cells.max(1).saturating_pow(self.dimensions as u32)
    }
}
