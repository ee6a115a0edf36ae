#![doc = include_str!("../README.md")]

mod censoring;
mod count_bounds;
mod cross_validation;
mod doubly_robust;
mod episode;
mod error;
mod importance_sampling;
mod improvement;
mod interval;
mod log;
mod model;
mod offline;
mod partition;
mod patience;
mod play;
mod plug_in;
mod propensities;
mod range;
mod result;
mod returns;
mod selection;
mod weighted_bounds;

pub use censoring::{Fate, surplus_endings};
pub use episode::{Episode, Rules};
pub use error::Error;
pub use improvement::Improvement;
pub use kwik_bounds::LongRunMean;
pub use kwik_certify::{Transition, ValueEstimate};
pub use log::Log;
pub use offline::{Findings, Method, Offline, Subject};
pub use play::{Ending, Play, PlayError, Player};
pub use plug_in::Gap;
pub use range::ReturnRange;
pub use result::{Assessment, Evaluation};
pub use selection::{Chosen, SafestOutlook};
