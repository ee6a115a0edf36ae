//! What every combinator asks of its children.

use kwik_core::{Error, Learner};

pub(crate) fn require_some(name: &'static str, count: u64) -> Result<(), Error> {
    match count {
        0 => Err(Error::OutOfRange { name, value: 0.0, expected: "at least 1" }),
        _ => Ok(()),
    }
}

pub(crate) fn total_bound<'a, L: Learner + 'a>(children: impl IntoIterator<Item = &'a L>) -> u64 {
    children.into_iter().map(L::bound).fold(0, u64::saturating_add)
}
