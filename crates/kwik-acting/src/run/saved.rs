//! What `save` writes and `resume` reads.

use std::num::NonZeroU64;

use kwik_env::{Identity, MetStates, Opening, Source};
use kwik_mdp::{Position, Step};
use kwik_rmax::Run;
use kwik_runtime::{Context, Output, Result};
use kwik_task::option_names::SAVE;
use kwik_task::{DieLabels, Labels};
use serde::{Deserialize, Serialize};

use super::log::LogLength;
use super::options::RunOptions;
use super::setup::Setup;

pub(super) const KIND: &str = "run";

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

impl<'a> SavedRun<&'a Run> {
    pub(super) fn new(run: &'a Run, setup: &Setup, source: &Source, labels: &Labels) -> Self {
        Self {
            environment: source.identity(),
            seed: setup.seed,
            steps: setup.steps,
            episode_limit: setup.episode_limit,
            position: None,
            log: None,
            dice: labels.dice().to_vec(),
            opening: source.program().and_then(|program| program.opening()),
            // The state that a failure came in may have a number that the agent was not told of.
            states: MetStates::of(labels, 0..run.agent().experience().spec().states()),
            run,
        }
    }
}

/// Saves a run that has learnt from `steps` alone, if the options ask for a save. It is for an
/// environment that fails before the run begins. Each step has its state and action in `labels`.
///
/// # Errors
/// If the steps contradict what was declared, or the file cannot be written.
pub fn save_steps(
    source: &Source,
    (steps, labels): (&[(usize, usize, Step)], &Labels),
    options: &RunOptions,
    context: &Context,
) -> Result<()> {
    let Some(output) = Output::claim_if(SAVE, options.save.as_deref(), context)? else {
        return Ok(());
    };
    let mut source = source.clone();
    source.renumber(MetStates::of(labels, 0..labels.states()).as_ref())?;
    let mut setup = Setup::new(options, &source, None, context)?;
    steps.iter().try_for_each(|&(state, action, step)| setup.run.recall(state, action, step))?;
    kwik_runtime::save(&output, KIND, &SavedRun::new(&setup.run, &setup, &source, labels))
}
