//! Following a run's episodes from the environment's side.

use std::cell::Cell;

use kwik_mdp::{Environment, Spec, Step};
use kwik_rmax::{CopyStep, Run};

/// Which step of which episode a transition is. Both count from 0.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) episode: u64,
    pub(super) step: u64,
}

pub(super) struct Clock {
    episodes: Cell<u64>,
    /// The steps of the latest episode.
    steps: Cell<u64>,
    /// The episode of each copy of a vector environment.
    copies: Vec<u64>,
    /// Whether the environment has cut an episode short.
    pub(super) has_truncated: Cell<bool>,
}

impl Clock {
    pub(super) fn new(run: &Run) -> Self {
        let steps = run.episode_steps().unwrap_or(0).into();
        Self {
            episodes: run.episodes().into(),
            steps,
            copies: Vec::new(),
            has_truncated: false.into(),
        }
    }

    /// Follows a step of a vector environment, and gives its place.
    pub(super) fn follow(&mut self, taken: &CopyStep) -> Place {
        self.copies.resize(self.copies.len().max(taken.copy + 1), 0);
        if taken.step == 0 {
            self.copies[taken.copy] = self.episodes.replace(self.episodes.get() + 1);
        }
        self.has_truncated.update(|has| has || taken.truncated);
        Place { episode: self.copies[taken.copy], step: taken.step }
    }

    /// The place of the step just taken.
    pub(super) fn place(&self) -> Place {
        Place {
            episode: self.episodes.get().saturating_sub(1),
            step: self.steps.get().saturating_sub(1),
        }
    }
}

/// An environment that keeps a clock up to date.
pub(super) struct Clocked<'a, E>(pub(super) &'a mut E, pub(super) &'a Clock);

impl<E: Environment> Environment for Clocked<'_, E> {
    type Error = E::Error;

    fn spec(&self) -> &Spec {
        self.0.spec()
    }

    #[inline]
    fn reset(&mut self) -> Result<usize, E::Error> {
        self.1.episodes.update(|episodes| episodes.saturating_add(1));
        self.1.steps.set(0);
        self.0.reset()
    }

    #[inline]
    fn step(&mut self, action: usize) -> Result<Step, E::Error> {
        let step = self.0.step(action)?;
        self.1.steps.update(|steps| steps.saturating_add(1));
        self.1.has_truncated.update(|has| has || step.truncated && !step.terminated);
        Ok(step)
    }

    #[inline]
    fn action_mask(&self) -> Option<&[bool]> {
        self.0.action_mask()
    }

    fn is_table(&self) -> bool {
        self.0.is_table()
    }
}
