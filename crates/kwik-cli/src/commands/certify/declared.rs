//! What the user declares about the environment behind the logs.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use kwik_rmax::{Bounds, Spec};

use super::Args;
use crate::env::{Labels, label_order};
use crate::global::Global;
use crate::table::{self, Name, Numbering, Table};
use crate::{limits, print, usage};

pub(super) struct Declared {
    /// The states met so far, in that order.
    states: Vec<String>,
    numbers: Numbering,
    actions: Actions,
    rewards: Bounds,
}

/// Actions are sorted, so that the order they are typed in decides no tie.
enum Actions {
    Shared {
        actions: Vec<String>,
        numbers: Numbering,
        states: usize,
    },
    /// For each state of the file. Any other state can only end an episode.
    Listed(Vec<Vec<String>>),
}

fn sorted(mut labels: Vec<String>) -> Vec<String> {
    labels.sort_by(|a, b| label_order(a, b));
    labels.dedup();
    labels
}

/// The index of `label` among [`sorted`] labels.
fn search(labels: &[String], label: &str) -> Option<u32> {
    // Comparing labels in order means parsing them, which pays only among many.
    let found = if labels.len() <= 16 {
        labels.iter().position(|other| other == label)
    } else {
        labels.binary_search_by(|other| label_order(other, label)).ok()
    };
    found.map(|index| index as u32)
}

/// Splits at commas, except inside brackets, as in the label `(1,2)`.
fn split(list: &str) -> impl Iterator<Item = String> {
    let mut depth = 0;
    let parts = list.split(move |letter| {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        letter == ',' && depth <= 0
    });
    parts.map(|part| table::label(part.trim()).to_string()).filter(|label| !label.is_empty())
}

impl Declared {
    pub(super) fn new(args: &Args, global: &Global) -> anyhow::Result<Self> {
        let mut declared = Self {
            states: Vec::new(),
            numbers: Numbering::default(),
            actions: Actions::Listed(Vec::new()),
            rewards: args.reward_range,
        };
        let path = Path::new(&args.actions);
        if path.is_file() || path.extension().is_some_and(|extension| extension == "csv") {
            declared.read_pairs(path, global)?;
            if let Some(states) = args.states.filter(|&states| states != declared.states.len()) {
                bail!(
                    "--states is {states}, but {} lists {}; the file must list every state that has actions, and then needs no --states",
                    args.actions,
                    declared.states.len()
                );
            }
            return Ok(declared);
        }
        let (mut numbers, mut actions) = (Numbering::default(), Vec::new());
        for action in sorted(split(&args.actions).collect()) {
            numbers.add(&action, &mut actions);
        }
        let Some(states) = args.states.filter(|_| !actions.is_empty()) else {
            return Err(usage!(
                "declare --states N and --actions A,B, or give --actions a file of state,action"
            ));
        };
        limits::STATES.check(states as u64)?;
        declared.actions = Actions::Shared { actions, numbers, states };
        Ok(declared)
    }

    fn read_pairs(&mut self, path: &Path, global: &Global) -> anyhow::Result<()> {
        let mut table =
            Table::open(path, &[Name::required("state"), Name::required("action")], global)?;
        let (state, action) = (table.column("state")?, table.column("action")?);
        let mut listed: Vec<Vec<String>> = Vec::new();
        while let Some(row) = table.next_row()? {
            let number = self.state(&row.label(state)?, false)? as usize;
            listed.resize_with(self.states.len(), Vec::new);
            listed[number].push(row.label(action)?.into());
        }
        ensure!(!listed.is_empty(), "{} lists no states", table.file());
        self.actions = Actions::Listed(listed.into_iter().map(sorted).collect());
        Ok(())
    }

    /// The numbers of states and of state-action pairs.
    pub(super) fn size(&self) -> (usize, usize) {
        match &self.actions {
            Actions::Shared { actions, states, .. } => {
                (*states, states.saturating_mul(actions.len()))
            }
            Actions::Listed(listed) => (listed.len(), listed.iter().map(Vec::len).sum()),
        }
    }

    fn actions_of(&self, state: usize) -> &[String] {
        match &self.actions {
            Actions::Shared { actions, .. } => actions,
            Actions::Listed(listed) => listed.get(state).map_or(&[], Vec::as_slice),
        }
    }

    /// The number of a state, in which the episode `goes_on` or ends.
    #[inline]
    pub(super) fn state(&mut self, label: &str, goes_on: bool) -> anyhow::Result<u32> {
        let number = self.numbers.get(label).map_or_else(|| self.add_state(label), Ok)?;
        ensure!(
            !goes_on || !self.actions_of(number as usize).is_empty(),
            "the --actions file does not list the state `{}`",
            print::safe(label)
        );
        Ok(number)
    }

    fn add_state(&mut self, label: &str) -> anyhow::Result<u32> {
        let number = self.states.len();
        if let Actions::Shared { states, .. } = self.actions {
            ensure!(
                number < states,
                "with `{}` there are more states than the {states} that --states declares",
                print::safe(label)
            );
        }
        limits::STATES.check(number as u64 + 1)?;
        Ok(self.numbers.add(label, &mut self.states))
    }

    #[inline]
    pub(super) fn action(&self, state: u32, label: &str) -> anyhow::Result<u32> {
        let found = match &self.actions {
            Actions::Shared { numbers, .. } => numbers.get(label),
            Actions::Listed(_) => search(self.actions_of(state as usize), label),
        };
        found.with_context(|| {
            format!(
                "state `{}` has no action `{}`; --actions gives it {} (it takes their names, not \
                 their number)",
                print::safe(&self.states[state as usize]),
                print::safe(label),
                print::safe(&self.actions_of(state as usize).join(",")),
            )
        })
    }

    pub(super) fn reward(&self, reward: f64) -> anyhow::Result<f64> {
        let (lower, upper) = (self.rewards.lower(), self.rewards.upper());
        ensure!(
            self.rewards.contains(reward),
            "the reward {reward} is outside --reward-range {lower},{upper}"
        );
        // Adding zero turns -0 into 0, so that equal rows have equal bits.
        Ok(reward + 0.0)
    }

    /// The declaration, the labels in their canonical order, and each state number's place in it.
    pub(super) fn finish(mut self, start: &[String]) -> anyhow::Result<(Spec, Labels, Vec<u32>)> {
        let met = self.states.len();
        let mut starts = Vec::new();
        for label in sorted(start.iter().flat_map(|list| split(list)).collect()) {
            let number = self.state(&label, true).context("--start")? as usize;
            if number >= met {
                print::warning(format!("the start `{}` is in no log", print::safe(&label)));
            }
            starts.push(number);
        }
        self.name_unseen_states()?;

        let mut by_label: Vec<usize> = (0..self.states.len()).collect();
        by_label.sort_by(|&a, &b| label_order(&self.states[a], &self.states[b]));
        let mut order = vec![0; by_label.len()];
        by_label.iter().enumerate().for_each(|(place, &number)| order[number] = place as u32);
        let states = by_label.iter().map(|&number| self.states[number].clone()).collect();
        let (mut spec, labels) = match &self.actions {
            Actions::Shared { actions, states: count, .. } => {
                let spec = Spec::new(std::iter::repeat_n(actions.len(), *count), self.rewards)?;
                (spec, Labels::shared(states, actions.clone()))
            }
            Actions::Listed(_) => {
                let actions: Vec<_> =
                    by_label.iter().map(|&number| self.actions_of(number).to_vec()).collect();
                (
                    Spec::new(actions.iter().map(Vec::len), self.rewards)?,
                    Labels::per_state(states, actions),
                )
            }
        };
        if !starts.is_empty() {
            spec =
                spec.with_start(starts.into_iter().map(|number| (order[number] as usize, 1.0)))?;
        }
        Ok((spec, labels, order))
    }

    /// Where states are plainly numbered from 0, those missing from the logs have names too.
    fn name_unseen_states(&mut self) -> anyhow::Result<()> {
        let Actions::Shared { states, .. } = self.actions else { return Ok(()) };
        let is_number = |label: &String| table::plain_number(label).is_some_and(|n| n < states);
        if self.numbers.get("0").is_some() && self.states.iter().all(is_number) {
            (0..states).try_for_each(|number| self.state(&number.to_string(), false).map(drop))?;
        }
        Ok(())
    }
}
