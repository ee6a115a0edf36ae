//! A model's binary files, checked so that no index in them is out of range.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use kwik_runtime::{Result, ensure, invalid};

use super::archive::{self, SPARE_BYTES, Wanted};
use super::column::{Column, Layout};
use super::index::Index;

pub(super) const INITIAL: &str = "state-is-initial.bin";
const CHOICES: &str = "state-to-choices.bin";
const BRANCHES: &str = "choice-to-branches.bin";
const TARGETS: &str = "branch-to-target.bin";
const PROBABILITIES: &str = "branch-to-probability.bin";
const ACTIONS: &str = "actions/choices/values.bin";
const NAME_ENDS: &str = "actions/choices/string-mapping.bin";
const NAMES: &str = "actions/choices/strings.bin";

/// Room for each state, choice and branch in files that are passed over, such as valuations.
const UNREAD_BYTES: u64 = 256;
const NAME_BYTES: u64 = 1 << 24;

pub(super) struct Model {
    pub(super) states: usize,
    choices: Spans,
    branches: Spans,
    pub(super) targets: Vec<u32>,
    pub(super) probabilities: Vec<f64>,
    /// The name of each action, if they have names.
    pub(super) action_names: Vec<String>,
    actions: Vec<u8>,
    /// The labels and rewards that were asked for.
    others: BTreeMap<String, Column>,
}

/// For each item, a run of the items of another kind. Without a file, each has just its own.
struct Spans(Vec<u32>);

/// The size of a file with a bit for each state.
pub(super) fn bit_bytes(states: u64) -> u64 {
    states.div_ceil(64) * 8
}

impl Spans {
    fn new(
        Column { indices: ends, .. }: Column,
        name: &str,
        items: u64,
        total: u64,
    ) -> Result<Self> {
        let is_sound = match ends[..] {
            [] => items == total,
            _ => ends[0] == 0 && u64::from(ends[items as usize]) == total && ends.is_sorted(),
        };
        ensure!(
            is_sound,
            invalid!("the archive is damaged: {name} is missing or does not fit the model")
        );
        Ok(Self(ends))
    }

    #[inline]
    fn get(&self, index: usize) -> Range<usize> {
        match self.0.get(index..index + 2) {
            Some(&[start, end]) => start as usize..end as usize,
            _ => index..index + 1,
        }
    }
}

impl Model {
    /// Reads the transitions, and the files that are `wanted` besides. As the specification
    /// says, a file of values that is left out holds zeros.
    pub(super) fn read(path: &Path, index: &Index, mut wanted: Wanted) -> Result<Self> {
        let system = &index.transition_system;
        let (states, choices, branches) = (system.states, system.choices, system.branches);
        let actions = system.actions.min(NAME_BYTES);
        let own = [
            (INITIAL, Layout::Bytes.of(bit_bytes(states))),
            (CHOICES, Layout::Indices.of(states + 1)),
            (BRANCHES, Layout::Indices.of(choices + 1)),
            (TARGETS, Layout::Indices.of(branches)),
            (PROBABILITIES, Layout::Numbers(system.probability()?).of(branches)),
            (ACTIONS, Layout::Bytes.of(4 * choices)),
            (NAME_ENDS, Layout::Indices.of(actions + 1)),
            (NAMES, Layout::Bytes.up_to(NAME_BYTES)),
        ];
        wanted.extend(own.map(|(name, shape)| (name.into(), shape)));
        let spare = SPARE_BYTES + UNREAD_BYTES * (states + choices + branches);
        let mut files = archive::read_files(path, &wanted, spare)?;
        ensure!(
            files.contains_key(PROBABILITIES),
            invalid!("the archive is damaged: it has no {PROBABILITIES}")
        );

        let has_names = files.contains_key(NAMES);
        let mut take = |name| files.remove(name).unwrap_or_default();
        let mut action_names = Vec::new();
        if has_names {
            let text = take(NAMES).bytes;
            let spans = Spans::new(take(NAME_ENDS), NAME_ENDS, actions, text.len() as u64)?;
            let name = |action| String::from_utf8_lossy(&text[spans.get(action)]).trim().into();
            action_names = (0..actions as usize).map(name).collect();
        }
        let mut targets = take(TARGETS).indices;
        targets.resize(branches as usize, 0);
        if let Some(target) = targets.iter().max().filter(|&&last| u64::from(last) >= states) {
            return Err(invalid!(
                "the archive is damaged: a branch leads to state {target} of {states}"
            ));
        }
        Ok(Self {
            states: states as usize,
            choices: Spans::new(take(CHOICES), CHOICES, states, choices)?,
            branches: Spans::new(take(BRANCHES), BRANCHES, choices, branches)?,
            targets,
            probabilities: take(PROBABILITIES).numbers,
            action_names,
            actions: take(ACTIONS).bytes,
            others: files,
        })
    }

    #[inline]
    pub(super) fn choices(&self, state: usize) -> Range<usize> {
        self.choices.get(state)
    }

    #[inline]
    pub(super) fn branches(&self, choice: usize) -> Range<usize> {
        self.branches.get(choice)
    }

    /// The number of a choice's action, which need not have a name.
    #[inline]
    pub(super) fn action(&self, choice: usize) -> usize {
        self.actions.as_chunks::<4>().0.get(choice).map_or(0, |&it| u32::from_le_bytes(it) as usize)
    }

    /// The numbers in one of the other files; none if it was left out.
    pub(super) fn numbers(&self, name: &str) -> &[f64] {
        self.others.get(name).map_or(&[], |file| &file.numbers)
    }

    /// The bit of each state in one of the other files.
    pub(super) fn bits(&self, name: &str) -> impl Iterator<Item = bool> {
        let file = self.others.get(name).map_or(&[][..], |file| &file.bytes);
        (0..self.states)
            .map(|state| file.get(state / 8).is_some_and(|byte| byte >> (state % 8) & 1 == 1))
    }
}
