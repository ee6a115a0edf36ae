//! The children of a partition: found by key, listed in order of arrival.

use std::collections::HashMap;
use std::hash::Hash;

use foldhash::fast::FixedState;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(super) struct Parts<K, L> {
    entries: Vec<(K, L)>,
    #[serde(skip)]
    positions: HashMap<K, usize, FixedState>,
}

impl<K, L> Parts<K, L> {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), positions: HashMap::default() }
    }

    pub(super) fn len(&self) -> u64 {
        self.entries.len() as u64
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &L)> {
        self.entries.iter().map(|(key, child)| (key, child))
    }
}

impl<K: Clone + Eq + Hash, L> Parts<K, L> {
    pub(super) fn get(&self, key: &K) -> Option<&L> {
        self.positions.get(key).map(|&position| &self.entries[position].1)
    }

    pub(super) fn get_mut(&mut self, key: &K) -> Option<&mut L> {
        self.positions.get(key).map(|&position| &mut self.entries[position].1)
    }

    /// Adds the child of a key that has none.
    pub(super) fn push(&mut self, key: K, child: L) {
        self.positions.insert(key.clone(), self.entries.len());
        self.entries.push((key, child));
    }
}
