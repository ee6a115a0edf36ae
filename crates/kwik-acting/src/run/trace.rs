//! Noticing workers that draw the same random numbers, whose steps would count twice.

use kwik_env::{Instance, Opening};
use kwik_mdp::{Environment, Spec, Step};
use kwik_runtime::{Context, Error, Result, ensure, invalid};
use serde::{Deserialize, Serialize};

/// A worker's path, in brief.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Trace {
    digest: u64,
    shows_chance: bool,
}

/// Whether two of the paths are the same, though chance had many a say in them.
pub(super) fn has_repeat(traces: impl Iterator<Item = Trace>) -> bool {
    let mut seen = foldhash::HashSet::default();
    traces.filter(|trace| trace.shows_chance).any(|trace| !seen.insert(trace))
}

/// A worker's environment. It keeps a trace, and fails once the user asks to stop.
pub(super) struct Traced<'a> {
    digest: u64,
    pub(super) instance: Instance,
    context: &'a Context,
    state: usize,
    is_at_start: bool,
    /// The whole round. It stays empty for a table, whose draws are kwik's own.
    path: Opening,
}

impl<'a> Traced<'a> {
    pub(super) fn new(instance: Instance, context: &'a Context) -> Self {
        Self { digest: 0, instance, context, state: 0, is_at_start: true, path: Opening::new(0) }
    }

    pub(super) fn trace(&self) -> Trace {
        Trace { digest: self.digest, shows_chance: self.path.shows_chance() }
    }

    /// Every process must mix alike, so this is no keyed hasher.
    fn mix(&mut self, word: u64) {
        let digest = self.digest ^ word;
        self.digest = (digest ^ (digest >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }
}

impl Environment for Traced<'_> {
    type Error = Error;

    fn spec(&self) -> &Spec {
        self.instance.spec()
    }

    fn reset(&mut self) -> Result<usize> {
        (self.state, self.is_at_start) = (self.instance.reset()?, true);
        self.mix(self.instance.fingerprints(self.state, 0).0 as u64);
        Ok(self.state)
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        ensure!(!self.context.should_stop(), invalid!("the round was stopped"));
        let step = self.instance.step(action)?;
        let (next_state, _) = self.instance.fingerprints(step.next_state, 0);
        let outcome = [next_state as u64, step.reward.to_bits(), step.terminated.into()];
        if !self.is_table() {
            let (_, pair) = self.instance.fingerprints(self.state, action);
            self.path.push(
                std::mem::take(&mut self.is_at_start),
                pair,
                Step { next_state, ..step },
            );
        }
        outcome.into_iter().for_each(|word| self.mix(word));
        self.state = step.next_state;
        Ok(step)
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.instance.action_mask()
    }

    fn is_table(&self) -> bool {
        self.instance.is_table()
    }
}
