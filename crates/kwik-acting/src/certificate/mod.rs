//! What `run` and `certify` share: the options of a certificate, and the ways to show one.

mod advice;
mod certified;
mod errors;
mod figures;
mod options;
mod show;
mod structure;
mod wording;

pub(crate) use certified::{Certified, Origin};
pub(crate) use errors::explain;
pub(crate) use figures::Figures;
pub use options::CertificateOptions;
