//! What can go wrong.

/// A bad parameter, a malformed input, or data that a learner's assumptions rule out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is outside its range.
    #[error("{name} must be {expected}, not {value:?}")]
    OutOfRange {
        /// What the number stands for.
        name: &'static str,
        /// The number given.
        value: f64,
        /// The values allowed.
        expected: &'static str,
    },
    /// A coin was given more heads than flips.
    #[error("{heads} heads cannot come from {flips} flips")]
    TooManyHeads {
        /// The heads given.
        heads: u64,
        /// The flips given.
        flips: u64,
    },
    /// More distinct inputs or parts were met than the learner was built for.
    #[error("more distinct inputs than the {limit} declared")]
    TooManyInputs {
        /// How many were declared.
        limit: u64,
    },
    /// No target in the learner's class explains the data.
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
}

/// How the data ruled out every target in a learner's class.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Contradiction {
    /// Every candidate has disagreed with some observation.
    #[error("no hypothesis agrees with all the observations")]
    NoHypothesisLeft,
}
