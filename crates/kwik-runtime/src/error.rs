//! Why a job failed.

use std::fmt::Display;
use std::io;

use kwik_report::{OptionName, numbers};
use kwik_table::limits::OverLimit;

const MAX_MEMORY: OptionName = OptionName::new("max_memory");

/// What a job returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller's own code fails with, for [`Error::External`].
pub type ExternalError = Box<dyn std::error::Error + Send + Sync>;

/// Why a job failed.
///
/// The message is whole: it includes every cause, and the value at fault. Pass it through
/// [`Spelling::spell`](kwik_report::Spelling::spell) to have options named as your users type them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Options that are missing, out of range, or do not go together.
    #[error("{0}")]
    Usage(String),
    /// Input that was read but cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// Data that contradicts what was declared, so that no guarantee can be given.
    #[error("{0}")]
    Contradiction(String),
    /// A table that cannot be read for certain.
    #[error(transparent)]
    Table(#[from] kwik_table::Error),
    /// More of something than is ever accepted.
    #[error(transparent)]
    Limit(#[from] OverLimit),
    /// Work that is estimated to need too much memory.
    #[error(
        "{what} would need about {} of memory, and {MAX_MEMORY} allows {}",
        numbers::bytes(*needed), numbers::bytes(*allowed)
    )]
    Memory {
        /// What would take it.
        what: String,
        /// The estimate, in bytes.
        needed: f64,
        /// The limit, in bytes.
        allowed: f64,
    },
    /// A file or a pipe failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The user's own environment or oracle failed. Its error is kept as it was given.
    #[error(transparent)]
    External(ExternalError),
    /// A table or a planner refused its input.
    #[cfg(feature = "kwik-mdp")]
    #[error(transparent)]
    Mdp(#[from] kwik_mdp::Error),
    /// An agent or a certificate refused its input.
    #[cfg(feature = "kwik-rmax")]
    #[error(transparent)]
    Agent(#[from] kwik_rmax::Error),
    /// A learner refused its input.
    #[cfg(feature = "kwik-core")]
    #[error(transparent)]
    Learner(#[from] kwik_core::Error),
    /// A reward model refused its input.
    #[cfg(feature = "less-boltzmann")]
    #[error(transparent)]
    Reward(#[from] less_boltzmann::Error),
    /// A model of demonstrations refused its input.
    #[cfg(feature = "kwik-irl")]
    #[error(transparent)]
    Demonstrations(#[from] kwik_irl::Error),
    /// Another error, with where or when it happened.
    #[error("{place}: {error}")]
    At {
        /// A file, a row or a step, in words.
        place: String,
        /// What went wrong there.
        error: Box<Error>,
    },
}

impl Error {
    /// The error itself, under any [`Error::At`].
    pub fn root(&self) -> &Self {
        match self {
            Self::At { error, .. } => error.root(),
            error => error,
        }
    }

    /// Adds where or when it happened.
    pub fn at(self, place: impl Display) -> Self {
        Self::At { place: place.to_string(), error: Box::new(self) }
    }
}

/// Adds a place to the error of a result.
pub trait Located<T> {
    /// The result, with `place` before its error.
    ///
    /// # Errors
    /// If it was one.
    fn at(self, place: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Located<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().at(place))
    }
}

/// Formats an [`Error::Usage`].
#[macro_export]
macro_rules! usage {
    ($($message:tt)*) => { $crate::Error::Usage(format!($($message)*)) };
}

/// Formats an [`Error::Invalid`].
#[macro_export]
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// Returns `$error` unless `$condition` holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        let holds: bool = $condition;
        if !holds {
            return Err($error.into());
        }
    };
}

/// Declares an [`OptionName`] for each `CONSTANT = "field"`.
#[macro_export]
macro_rules! option_names {
    ($($constant:ident = $field:literal),* $(,)?) => {
        $(
            #[doc = concat!("The option `", $field, "`.")]
            #[allow(unreachable_pub, reason = "some crates share their names")]
            pub const $constant: $crate::OptionName = $crate::OptionName::new($field);
        )*
    };
}
