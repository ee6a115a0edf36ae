//! A task from a matrix of transitions.

use kwik_mdp::{Mdp, Outcome};
use kwik_runtime::{Context, Located, Result, ensure, invalid};

use crate::labels::Labels;
use crate::names::Names;
use crate::task::{Task, check_size, finish};

/// Transitions as compressed sparse rows. The row of a pair is `state * actions + action`.
#[derive(Clone, Copy, Debug)]
pub struct SparseTable<'a> {
    /// How many actions each state has.
    pub actions: usize,
    /// Where each row's outcomes begin, and then where the last row's end.
    pub offsets: &'a [usize],
    /// For each outcome, where it leads.
    pub next_states: &'a [usize],
    /// For each outcome, its chance.
    pub probabilities: &'a [f64],
    /// For each outcome, its reward.
    pub rewards: &'a [f64],
    /// For each pair, whether it cannot be taken.
    pub barred: &'a [bool],
    /// For each state, whether entering it ends the episode. Its own rows are not read.
    pub terminal: &'a [bool],
    /// For each state, its weight as a start.
    pub start: &'a [f64],
}

impl SparseTable<'_> {
    /// The task, checked as a file's table is. Messages call it `name`.
    ///
    /// # Errors
    /// If the lengths do not fit together, or the table is not sound.
    pub fn task(&self, name: &str, context: &Context) -> Result<Task> {
        ensure!(self.is_consistent(), invalid!("{name}: the arrays' lengths do not fit together"));
        let (states, outcomes) = (self.terminal.len(), self.next_states.len());
        check_size(states as u64, self.barred.len() as u64, outcomes as u64, context)?;
        let actions = |state: usize| if self.terminal[state] { 0 } else { self.actions };
        let pairs = || (0..states).flat_map(|state| (0..actions(state)).map(move |a| (state, a)));
        let labels = Labels::with_pairs(
            Names::numbered(states),
            Names::numbered(self.actions),
            pairs().map(|(state, action)| (state as u32, action as u32)),
        );
        let explain = |error| labels.explain(&error).at(name);

        let mut table = Mdp::builder((0..states).map(actions)).at(name)?;
        for (state, action) in pairs() {
            let row = state * self.actions + action;
            if self.barred[row] {
                table.bar(state, action).map_err(explain)?;
                continue;
            }
            for index in self.offsets[row]..self.offsets[row + 1] {
                let next_state = self.next_states[index];
                let outcome =
                    Outcome::new(next_state, self.probabilities[index], self.rewards[index])
                        .with_terminal(self.terminal.get(next_state) == Some(&true));
                table.add(state, action, outcome).map_err(explain)?;
            }
        }
        let start = self.start.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0);
        table.start(start).map_err(explain)?;
        let mdp = finish(table, None, &labels, name, context)?;
        Ok(Task::labelled(name.into(), mdp, labels))
    }

    fn is_consistent(&self) -> bool {
        let (pairs, outcomes) = (self.barred.len(), self.next_states.len());
        self.terminal.len().checked_mul(self.actions) == Some(pairs)
            && self.offsets.len() == pairs + 1
            && self.offsets.is_sorted()
            && self.offsets[pairs] <= outcomes
            && [self.probabilities.len(), self.rewards.len()] == [outcomes; 2]
    }
}
