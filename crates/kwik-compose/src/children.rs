//! Checks and sums that the combinators share.

use kwik_core::{Error, Learner};

fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<f64, Error> {
    holds.then_some(value).ok_or(Error::OutOfRange { name, value, expected })
}

pub(crate) fn require_some(name: &'static str, count: u64) -> Result<(), Error> {
    require(count > 0, name, count as f64, "at least 1").map(drop)
}

pub(crate) fn require_finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), name, value, "a finite number")
}

pub(crate) fn require_non_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    require((0.0..f64::INFINITY).contains(&value), name, value, "finite and at least 0")
}

pub(crate) fn total_bound<'a, L: Learner + 'a>(children: impl IntoIterator<Item = &'a L>) -> u64 {
    children.into_iter().map(L::bound).fold(0, u64::saturating_add)
}
