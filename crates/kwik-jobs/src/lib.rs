#![doc = include_str!("../README.md")]

#[cfg(feature = "acting")]
pub use kwik_acting as acting;
#[cfg(feature = "acting")]
pub use kwik_control as control;
#[cfg(feature = "learners")]
pub use kwik_learn as learners;
#[cfg(feature = "rewards")]
pub use kwik_reward as rewards;
pub use kwik_runtime::{
    Cells, Context, DecimalMark, Encoding, Error, ExternalError, Frame, Input, JobResult,
    MemoryLimit, Monitor, Output, Page, Progress, Result, Spelling, Summary,
};
#[cfg(feature = "acting")]
pub use kwik_select as select;
#[cfg(feature = "acting")]
pub use kwik_trials as trials;
