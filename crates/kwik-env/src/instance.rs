//! An environment in the course of one run.

use std::sync::Arc;

use kwik_mdp::{Environment, Position, Simulator, Spec, Step};
use kwik_runtime::{Result, invalid};
use kwik_task::Labels;

use super::program::{MetStates, ProgramInstance};

/// An environment to step. A table's `spec` ignores `reward_range`: give agents [`Source::spec`](crate::Source::spec).
pub enum Instance {
    /// A table, simulated here.
    Table(Simulator, Arc<Labels>),
    /// A program that speaks the protocol.
    Program(Box<ProgramInstance>),
}

impl Instance {
    /// What its states and actions are called, with the states that it has met.
    pub fn labels(&self) -> &Arc<Labels> {
        match self {
            Self::Table(_, labels) => labels,
            Self::Program(live) => live.labels(),
        }
    }

    /// The number here of each unlisted state that was met elsewhere.
    ///
    /// # Errors
    /// If one had other actions there, or they pass the limit on memory.
    pub fn take_in(&mut self, met: &MetStates) -> Result<Vec<usize>> {
        match self {
            Self::Table(..) => Ok(Vec::new()),
            Self::Program(live) => live.take_in(met),
        }
    }

    /// Numbers for a state and for one of its pairs that are the same in every process.
    pub fn fingerprints(&self, state: usize, action: usize) -> (usize, usize) {
        match self {
            Self::Table(simulator, _) => (state, simulator.spec().pairs_of(state).start + action),
            Self::Program(live) => {
                (live.numbering.fingerprint(state), live.numbering.pair_fingerprint(state, action))
            }
        }
    }

    /// Has the next reset start afresh from `seed`, and the steps after it report these keys of their
    /// `info`. A replay is of a seed that was used before, and its draws are not tested again.
    pub fn replicate(&mut self, seed: u64, is_replay: bool, info: &[String]) {
        match self {
            Self::Table(simulator, _) => simulator.reseed(seed),
            Self::Program(live) => live.replicate(seed, is_replay, info),
        }
    }

    /// The number that the last step's `info` had under `key`.
    pub fn info(&self, key: &str) -> Option<f64> {
        let Self::Program(live) = self else { return None };
        let value = live.info.as_ref()?.get(key)?;
        value.as_f64().or(value.as_bool().map(f64::from))
    }

    /// Where a simulator is. A program cannot be saved.
    pub fn position(&self) -> Option<Position> {
        match self {
            Self::Table(simulator, _) => Some(simulator.position()),
            Self::Program(_) => None,
        }
    }

    /// As [`Source::finish`](crate::Source::finish), for the middle of a run.
    ///
    /// # Errors
    /// As that does.
    pub fn settle(&mut self) -> Result<()> {
        match self {
            Self::Table(..) => Ok(()),
            Self::Program(live) => live.settle(),
        }
    }

    /// Takes up a saved position.
    ///
    /// # Errors
    /// If it does not fit the table, or this is a program.
    pub fn restore(&mut self, position: Position) -> Result<()> {
        match self {
            Self::Table(simulator, _) => Ok(simulator.restore(position)?),
            Self::Program(_) => Err(invalid!("a live program cannot take up a saved position")),
        }
    }
}

impl Environment for Instance {
    type Error = kwik_runtime::Error;

    fn spec(&self) -> &Spec {
        match self {
            Self::Table(simulator, _) => simulator.spec(),
            Self::Program(live) => live.spec(),
        }
    }

    #[inline]
    fn reset(&mut self) -> Result<usize> {
        match self {
            Self::Table(simulator, _) => Ok(simulator.reset()?),
            Self::Program(live) => live.reset(),
        }
    }

    #[inline]
    fn step(&mut self, action: usize) -> Result<Step> {
        match self {
            Self::Table(simulator, _) => Ok(simulator.step(action)?),
            Self::Program(live) => live.step(action),
        }
    }

    fn is_table(&self) -> bool {
        matches!(self, Self::Table(..))
    }

    #[inline]
    fn action_mask(&self) -> Option<&[bool]> {
        match self {
            Self::Table(simulator, _) => simulator.action_mask(),
            Self::Program(live) => live.action_mask(),
        }
    }
}
