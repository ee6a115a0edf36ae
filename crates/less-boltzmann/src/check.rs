//! Checks shared by constructors and deserialisers.

use crate::Error;

/// Keeps every reward, square and sum of them finite.
pub(crate) const LARGEST: f64 = 1e100;

pub(crate) fn length(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Length { what, expected, found }) }
}

pub(crate) fn at_least(what: &'static str, needed: usize, found: usize) -> Result<(), Error> {
    if found >= needed { Ok(()) } else { Err(Error::TooFew { what, needed, found }) }
}

pub(crate) fn index(what: &'static str, index: usize, count: usize) -> Result<(), Error> {
    if index < count { Ok(()) } else { Err(Error::Index { what, index, count }) }
}

fn parameter(
    ok: bool,
    name: &'static str,
    expected: &'static str,
    value: f64,
) -> Result<f64, Error> {
    if ok { Ok(value) } else { Err(Error::Parameter { name, expected, value }) }
}

pub(crate) fn moderate(name: &'static str, value: f64) -> Result<f64, Error> {
    parameter(value.abs() <= LARGEST, name, "a number within ±1e100", value)
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let ok = (1.0 / LARGEST..=LARGEST).contains(&value);
    parameter(ok, name, "positive (between 1e-100 and 1e100)", value)
}

pub(crate) fn zero_or_positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let ok = value == 0.0 || positive(name, value).is_ok();
    parameter(ok, name, "0 or positive (between 1e-100 and 1e100)", value)
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    parameter(value.is_finite() && value >= 0.0, name, "finite and not negative", value)
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    parameter(value.is_finite(), name, "finite", value)
}

pub(crate) fn delta(value: f64) -> Result<f64, Error> {
    parameter(value > 0.0 && value < 1.0, "delta", "strictly between 0 and 1", value)
}
