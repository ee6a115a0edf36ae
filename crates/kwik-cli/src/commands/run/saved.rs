//! What `--save` writes and `--resume` reads.

use std::num::NonZeroU64;
use std::path::Path;

use kwik_mdp::Position;
use kwik_rmax::Run;
use serde::{Deserialize, Serialize};

use crate::env::Identity;
use crate::global::Global;
use crate::output::{self, Output};

const KIND: &str = "run";

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRun<R = Run> {
    pub(super) environment: Identity,
    pub(super) seed: u64,
    pub(super) steps: Option<u64>,
    pub(super) episode_limit: Option<NonZeroU64>,
    /// `None` for a child process, whose position cannot be saved.
    pub(super) position: Option<Position>,
    pub(super) run: R,
}

pub(super) fn load(path: &Path, global: &Global) -> anyhow::Result<SavedRun> {
    output::load(path, KIND, global)
}

pub(super) fn save(output: &Output, saved: &SavedRun<&Run>) -> anyhow::Result<()> {
    output::save(output, KIND, saved)
}
