//! What can go wrong.

use crate::{MOST_ACTIONS, MOST_INPUTS};

/// A task that the agent cannot take, or data that does not fit the task.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An observation has no numbers, or too many.
    #[error("the kernel agent takes observations of 1 to {MOST_INPUTS} numbers, not {0}")]
    Inputs(usize),
    /// There are no actions, or too many.
    #[error("the kernel agent takes 1 to {MOST_ACTIONS} actions, not {0}")]
    Actions(usize),
    /// The discount is not from 0 to 1.
    #[error("the discount must be from 0 to 1, not {0:?}")]
    Discount(f64),
    /// A list has the wrong length.
    #[error("expected {expected} {what}, not {found}")]
    WrongLength {
        /// What the list holds.
        what: &'static str,
        /// The length that the task calls for.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A number is NaN, infinite or too large to square.
    #[error("{what} must be from -1e30 to 1e30, not {value:?}")]
    NotFinite {
        /// What the number is part of.
        what: &'static str,
        /// The number given.
        value: f64,
    },
    /// An episode took an action that the task does not have.
    #[error("there is no action {action}: the task has {actions}")]
    NoSuchAction {
        /// The action taken.
        action: usize,
        /// How many there are.
        actions: usize,
    },
    /// A mask bars every action.
    #[error("the action mask allows no action")]
    NoActionAllowed,
    /// The parts of a saved agent or policy disagree.
    #[error("its {0} does not fit the rest")]
    Damaged(&'static str),
    /// A learner refused a transition.
    #[error(transparent)]
    Learner(#[from] kwik_core::Error),
}

pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::WrongLength { what, expected, found }) }
}

pub(crate) fn check_finite(what: &'static str, values: &[f64]) -> Result<(), Error> {
    let bad = values.iter().find(|value| !(-1e30..=1e30).contains(*value));
    bad.map_or(Ok(()), |&value| Err(Error::NotFinite { what, value }))
}
