//! Range checks, each written so that NaN fails it.

use crate::Error;

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<f64, Error> {
    if holds { Ok(value) } else { Err(Error::OutOfRange { name, value, expected }) }
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), name, value, "a finite number")
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
}

pub(crate) fn at_least_one(name: &'static str, count: u64) -> Result<u64, Error> {
    require(count >= 1, name, count as f64, "at least 1").map(|_| count)
}
