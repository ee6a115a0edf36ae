#![doc = include_str!("../README.md")]

mod agent;
mod copies;
mod guarantee;
mod model;
mod plan;
mod round;
mod run;

pub use kwik_bounds::{EpisodeReturns, Moments};
pub use kwik_certify::{
    Certificate, Certifier, ChanceInterval, Choice, Error, OpenPair, OutcomeCount, PairModel,
    Settings, SharedDistribution, Starts, StateCertificate, Transition, ValueEstimate,
};
pub use kwik_core::{Delta, Epsilon, Prediction};
pub use kwik_mdp::{Bounds, Discount, Environment, Objective, Spec, Step};
pub use kwik_structure::{
    Chance, Experience, Misfit, PairFault, Sample, Source, Structure, StructureBuilder,
    StructureError, Structured,
};

pub use agent::{Agent, ObservedStep, Refuted};
pub use copies::CopyStep;
pub use guarantee::Guarantee;
pub use model::ModelLearner;
pub use round::{Round, RoundResult};
pub use run::{Run, RunError, Stopped};
