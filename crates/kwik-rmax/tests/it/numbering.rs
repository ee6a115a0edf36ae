//! A table's simulator that does not list its states, but numbers them as it meets them.
//!
//! The benchmark of the agent's targets includes this file.

use std::sync::Arc;

use kwik_mdp::{Environment, Error, Mdp, Simulator, Spec, Step};

#[derive(Clone)]
pub(crate) struct Numbering {
    pub(crate) spec: Spec,
    pub(crate) simulator: Simulator,
    /// The number of each of the table's states, if it has been met.
    pub(crate) numbers: Vec<Option<usize>>,
}

impl Numbering {
    /// It begins with the table's starts, and declares their chances if there are at most two.
    pub(crate) fn unlisted(task: impl Into<Arc<Mdp>>, seed: u64) -> Result<Self, Error> {
        let simulator = Simulator::new(task, seed);
        let table = simulator.spec();
        let start = table.start().unwrap_or_default();
        let first = if start.len() <= 2 { start } else { &start[..1] };
        let mut spec = Spec::new(first.iter().map(|it| table.actions(it.0)), table.reward_range())?;
        if first.len() == start.len() {
            spec = spec.with_start(start.iter().map(|it| it.1).enumerate())?;
        }
        let mut numbers = vec![None; table.states()];
        first.iter().enumerate().for_each(|(number, it)| numbers[it.0] = Some(number));
        Ok(Self { spec: spec.with_unlisted_states(), simulator, numbers })
    }

    /// It has the table's own states and numbers.
    pub(crate) fn listed(task: impl Into<Arc<Mdp>>, seed: u64) -> Self {
        let simulator = Simulator::new(task, seed);
        let spec = simulator.spec().clone();
        Self { numbers: (0..spec.states()).map(Some).collect(), spec, simulator }
    }

    pub(crate) fn number(&mut self, state: usize) -> Result<usize, Error> {
        match self.numbers[state] {
            Some(number) => Ok(number),
            None => {
                let number = self.spec.add_state(self.simulator.spec().actions(state))?;
                Ok(*self.numbers[state].insert(number))
            }
        }
    }
}

impl Environment for Numbering {
    type Error = Error;

    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn reset(&mut self) -> Result<usize, Error> {
        let state = self.simulator.reset()?;
        self.number(state)
    }

    fn step(&mut self, action: usize) -> Result<Step, Error> {
        let step = self.simulator.step(action)?;
        Ok(Step { next_state: self.number(step.next_state)?, ..step })
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.simulator.action_mask()
    }

    fn is_table(&self) -> bool {
        true
    }
}
