//! How accurate a learner must be, and how sure.

use serde::{Deserialize, Serialize};

use crate::{Error, check};

/// The largest error allowed in an answer: finite and above 0.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Epsilon(f64);

impl Epsilon {
    /// Refuses this epsilon unless it meets a learner's `requirement`.
    pub(crate) fn require(self, holds: bool, requirement: &'static str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::Unattainable { epsilon: self.0, requirement }) }
    }

    pub(crate) fn require_above(self, label_error: f64) -> Result<(), Error> {
        self.require(self.0 > label_error, "above the error and rounding of a label")
    }

    /// Checks an error tolerance.
    ///
    /// # Errors
    /// `value` is not finite and above 0.
    pub fn new(value: f64) -> Result<Self, Error> {
        check::positive("epsilon", value).map(Self)
    }

    /// The number itself.
    #[inline]
    pub fn get(self) -> f64 {
        self.0
    }
}

/// The chance allowed that a guarantee fails: above 0 and below 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Delta(f64);

impl Delta {
    /// What kwik's jobs take unless they are told otherwise.
    pub const USUAL: Self = Self(0.05);

    /// Checks a failure probability.
    ///
    /// # Errors
    /// `value` is not above 0 and below 1. Subnormal numbers, below about 2.2e-308, count as 0.
    pub fn new(value: f64) -> Result<Self, Error> {
        let valid = (f64::MIN_POSITIVE..1.0).contains(&value);
        check::require(valid, "delta", value, "above 0 and below 1").map(Self)
    }

    /// The number itself.
    #[inline]
    pub fn get(self) -> f64 {
        self.0
    }

    /// The share of each of `parts` guarantees that must all hold together.
    ///
    /// # Errors
    /// `parts` is 0, or the share is too small to represent.
    pub fn split(self, parts: u64) -> Result<Self, Error> {
        Self::new(self.0 / check::at_least_one("the number of parts", parts)? as f64)
    }

    /// `ln(events / delta)`, which stays finite where the quotient would not.
    pub(crate) fn log_ratio(self, events: f64) -> f64 {
        events.ln() - self.0.ln()
    }
}

macro_rules! number_conversions {
    ($name:ident) => {
        impl TryFrom<f64> for $name {
            type Error = Error;

            fn try_from(value: f64) -> Result<Self, Error> {
                Self::new(value)
            }
        }

        impl From<$name> for f64 {
            fn from(value: $name) -> f64 {
                value.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

number_conversions!(Epsilon);
number_conversions!(Delta);

/// The promise "every answer is within `epsilon`, with probability at least `1 - delta`".
///
/// ```
/// let accuracy = kwik_core::Accuracy::new(0.1, 0.05)?;
/// assert_eq!(accuracy.split(5)?.delta().get(), 0.01);
/// assert!(kwik_core::Accuracy::new(f64::NAN, 0.05).is_err());
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    epsilon: Epsilon,
    delta: Delta,
}

impl Accuracy {
    /// Checks both numbers.
    ///
    /// # Errors
    /// As [`Epsilon::new`] and [`Delta::new`].
    pub fn new(epsilon: f64, delta: f64) -> Result<Self, Error> {
        Ok(Self::from_parts(Epsilon::new(epsilon)?, Delta::new(delta)?))
    }

    /// Joins two numbers that are already checked.
    pub fn from_parts(epsilon: Epsilon, delta: Delta) -> Self {
        Self { epsilon, delta }
    }

    /// The largest error allowed.
    pub fn epsilon(self) -> Epsilon {
        self.epsilon
    }

    /// The chance allowed that some answer is further off.
    pub fn delta(self) -> Delta {
        self.delta
    }

    /// The accuracy for each of `parts` learners that must all be right: `delta` is shared out.
    ///
    /// # Errors
    /// As [`Delta::split`].
    pub fn split(self, parts: u64) -> Result<Self, Error> {
        Ok(Self { delta: self.delta.split(parts)?, ..self })
    }
}
