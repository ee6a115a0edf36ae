#![doc = include_str!("../README.md")]

mod certificate;
mod confidence;
mod counts;
mod delta_method;
mod error;
mod experience;
mod iteration;
mod scale;
mod settings;
pub mod shares;
mod transition;

pub use certificate::{
    Bracket, Candidate, Certificate, Certifier, Choice, Forecast, FreshEpisode, FreshEvidence,
    OpenPair, Planning, PlayedEpisodes, PlayedSteps, ReturnBound, Starts, StateCertificate,
    TestedPolicy, ValueEstimate, ValuedPolicy, usual_action,
};
pub use confidence::{
    Backup, Ball, ChanceInterval, ConfidenceSets, CountSets, Estimate, SharedDistribution,
};
pub use counts::{Counts, OutcomeCount, OutcomeTally, Tally, check_declared, check_pair};
pub use delta_method::{PairUse, sampling_variance};
pub use error::Error;
pub use experience::{Experience, Recorded, StructureCounts, Unstructured};
pub use iteration::{Effort, RobustIteration, Turn};
pub use scale::{Scale, Side};
pub use settings::Settings;
pub use transition::{PairModel, Transition};
