//! What can go wrong.

/// Why a call was refused. Rows and features are counted from zero, in the order given.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two inputs that must be of one length are not.
    #[error("expected {expected} {what}, found {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// How many the other input calls for.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// There is too little of something.
    #[error("too few {what}: found {found}, need at least {needed}")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// The least that will do.
        needed: usize,
        /// How many were given.
        found: usize,
    },
    /// An entry of a matrix is not a number, or so large that a product could overflow.
    #[error("{what} at row {row}, column {column} is {value:e}, not a number within ±1e100")]
    Entry {
        /// What the matrix holds.
        what: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The entry.
        value: f64,
    },
    /// A setting is out of its range.
    #[error("{name} must be {expected}, not {value:?}")]
    Parameter {
        /// The setting.
        name: &'static str,
        /// Its range, in words.
        expected: &'static str,
        /// The value given.
        value: f64,
    },
    /// An index points past the end.
    #[error("there is no {what} {index} among {count}")]
    Index {
        /// What the index points at.
        what: &'static str,
        /// The index given.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// These features never differ between the options of a situation with a choice.
    #[error(
        "features {features:?} are constant within every situation, so choices say nothing of them"
    )]
    Constant {
        /// Their columns.
        features: Vec<usize>,
    },
    /// Within situations, the last of these features is a linear combination of the others.
    #[error("features {features:?} are collinear: drop one, or set a prior")]
    Collinear {
        /// Their columns.
        features: Vec<usize>,
    },
    /// The likelihood keeps rising as these weights grow, so it has no maximum.
    #[error("features {features:?} separate chosen from unchosen options perfectly: set a prior")]
    Separated {
        /// Their columns.
        features: Vec<usize>,
    },
    /// No chain of contests links these names to the rest.
    #[error("names {names:?} were never compared with the rest, even through others")]
    Unconnected {
        /// Their numbers.
        names: Vec<usize>,
    },
    /// Crowding does not vary within situations, follows the features exactly, or alone tells
    /// chosen options from the rest.
    #[error("these choices do not determine the strength of LESS")]
    StrengthUndetermined,
    /// Newton's method stopped short of the maximum.
    #[error("the fit did not converge in {iterations} iterations")]
    NotConverged {
        /// How many it took.
        iterations: usize,
    },
}
