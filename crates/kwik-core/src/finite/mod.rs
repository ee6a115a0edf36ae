//! Learners for finitely many inputs or finitely many hypotheses.

mod enumeration;
mod memorize;
mod misspecified;
mod survivors;

pub use enumeration::Enumeration;
pub use memorize::Memorize;
pub use misspecified::MisspecifiedEnumeration;
