//! What `save` writes and `resume` reads.

use std::num::NonZeroU64;

use kwik_env::{Identity, MetStates, Opening};
use kwik_mdp::Position;
use kwik_rmax::Run;
use kwik_runtime::{Output, Result, Saved};
use kwik_task::DieLabels;
use serde::{Deserialize, Serialize};

use super::log::LogLength;

const KIND: &str = "run";

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRun<R = Run> {
    pub(super) environment: Identity,
    pub(super) seed: u64,
    pub(super) steps: Option<u64>,
    pub(super) episode_limit: Option<NonZeroU64>,
    /// `None` for a child process, whose position cannot be saved.
    pub(super) position: Option<Position>,
    /// The log of a run that was still going.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) log: Option<LogLength>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) dice: Vec<DieLabels>,
    /// A program's first steps, which a resumed run must not repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) opening: Option<Opening>,
    /// The labels of unlisted states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) states: Option<MetStates>,
    pub(super) run: R,
}

pub(super) fn parse(file: &Saved) -> Result<SavedRun> {
    file.parse(KIND)
}

pub(super) fn save(output: &Output, saved: &SavedRun<&Run>) -> Result<()> {
    kwik_runtime::save(output, KIND, saved)
}
