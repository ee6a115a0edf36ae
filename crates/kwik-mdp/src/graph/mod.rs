//! Questions that depend only on which transitions are possible.

mod components;

pub use components::EndComponents;
pub(crate) use components::{Components, for_each_component};

use std::ops::Range;
use std::sync::OnceLock;

/// Stands for a missing index.
pub(crate) const NONE: u32 = u32::MAX;

/// Numbered lists of indices, end to end.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lists {
    /// Where each list starts, then the number of items.
    pub(crate) first: Vec<u32>,
    pub(crate) items: Vec<u32>,
}

impl Lists {
    pub(crate) fn with_capacity(lists: usize, items: usize) -> Self {
        let mut first = Vec::with_capacity(lists + 1);
        first.push(0);
        Self { first, items: Vec::with_capacity(items) }
    }

    /// Sorts `(list, item)` pairs into `count` lists, keeping their order within each.
    pub(crate) fn group(count: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut first = vec![0_u32; count + 2];
        pairs.clone().for_each(|(list, _)| first[list + 2] += 1);
        for list in 0..count {
            first[list + 2] += first[list + 1];
        }
        // Each list's start is kept one place late, and moves to its end as the list fills.
        let mut items = vec![0; first[count + 1] as usize];
        pairs.for_each(|(list, item)| {
            items[first[list + 1] as usize] = item as u32;
            first[list + 1] += 1;
        });
        first.pop();
        Self { first, items }
    }

    /// Ends a list with the items pushed since the last one ended.
    #[inline]
    pub(crate) fn close(&mut self) {
        self.first.push(self.items.len() as u32);
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.first.len() - 1
    }

    #[inline]
    pub(crate) fn span(&self, list: usize) -> Range<usize> {
        self.first[list] as usize..self.first[list + 1] as usize
    }

    #[inline]
    pub(crate) fn get(&self, list: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.items[self.span(list)].iter().map(|&item| item as usize)
    }
}

/// States, each with some rows (its actions), each with the *other* states that it can lead to.
#[derive(Debug, Clone)]
pub(crate) struct Graph {
    /// The first row of each state, then the number of rows.
    pub(crate) first_row: Vec<u32>,
    /// The state of each row.
    pub(crate) owner: Vec<u32>,
    pub(crate) successors: Lists,
    rows_into: OnceLock<Lists>,
}

impl Graph {
    pub(crate) fn with_capacity(rows: usize, entries: usize) -> Self {
        Self {
            first_row: vec![0],
            owner: Vec::with_capacity(rows),
            successors: Lists::with_capacity(rows, entries),
            rows_into: OnceLock::new(),
        }
    }

    /// Empties it, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.first_row.truncate(1);
        self.owner.clear();
        self.successors.first.truncate(1);
        self.successors.items.clear();
        self.rows_into.take();
    }

    /// Ends a row with the successors pushed since the last one ended.
    #[inline]
    pub(crate) fn close_row(&mut self) {
        self.successors.close();
        self.owner.push(self.states() as u32);
    }

    #[inline]
    pub(crate) fn close_state(&mut self) {
        self.first_row.push(self.rows() as u32);
    }

    #[inline]
    pub(crate) fn states(&self) -> usize {
        self.first_row.len() - 1
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.owner.len()
    }

    #[inline]
    pub(crate) fn rows_of(&self, state: usize) -> Range<usize> {
        self.first_row[state] as usize..self.first_row[state + 1] as usize
    }

    #[inline]
    pub(crate) fn state_of(&self, row: usize) -> usize {
        self.owner[row] as usize
    }

    /// The rows that can lead to each state.
    pub(crate) fn rows_into(&self) -> &Lists {
        self.rows_into.get_or_init(|| {
            let Lists { first, items } = &self.successors;
            let mut row = 0;
            let edges = items.iter().zip(0..).map(move |(&next, entry)| {
                while first[row + 1] <= entry {
                    row += 1;
                }
                (next as usize, row)
            });
            Lists::group(self.states(), edges)
        })
    }

    /// The successors of each state by its `usable` rows.
    pub(crate) fn between_states(&self, usable: impl Fn(usize) -> bool) -> Lists {
        let mut lists = Lists::with_capacity(self.states(), self.successors.items.len());
        for state in 0..self.states() {
            for row in self.rows_of(state).filter(|&row| usable(row)) {
                lists.items.extend(&self.successors.items[self.successors.span(row)]);
            }
            lists.close();
        }
        lists
    }

    /// Marks the `goals` and every state from which `usable` rows can lead to one, skipping those
    /// already marked. Returns the states newly marked, nearest first.
    pub(crate) fn search_backward(
        &self,
        goals: impl IntoIterator<Item = usize>,
        usable: impl Fn(usize) -> bool,
        marked: &mut [bool],
    ) -> Vec<usize> {
        let mut mark = |state: usize| !std::mem::replace(&mut marked[state], true);
        let mut found: Vec<usize> = goals.into_iter().filter(|&state| mark(state)).collect();
        let mut next = 0;
        while let Some(&state) = found.get(next) {
            next += 1;
            for row in self.rows_into().get(state) {
                if usable(row) && mark(self.state_of(row)) {
                    found.push(self.state_of(row));
                }
            }
        }
        found
    }

    /// Whether `usable` rows can lead from each state to one of the `goals`.
    pub(crate) fn can_reach(
        &self,
        goals: impl IntoIterator<Item = usize>,
        usable: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.states()];
        self.search_backward(goals, usable, &mut marked);
        marked
    }

    /// The nearest `wanted` state that can be reached from `from`.
    pub(crate) fn nearest(&self, from: usize, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let mut seen = vec![false; self.states()];
        let mut queue = std::collections::VecDeque::from([from]);
        while let Some(state) = queue.pop_front() {
            if wanted(state) {
                return Some(state);
            }
            let next = self.rows_of(state).flat_map(|row| self.successors.get(row));
            queue.extend(next.filter(|&next| !std::mem::replace(&mut seen[next], true)));
        }
        None
    }

    /// Takes out of `kept` every row that can lead to a state with no kept row, until none can.
    pub(crate) fn keep_closed(&self, kept: &mut [bool]) {
        if !kept.contains(&true) {
            return;
        }
        let count = |state| self.rows_of(state).filter(|&row| kept[row]).count();
        let mut left: Vec<usize> = (0..self.states()).map(count).collect();
        let mut lost: Vec<usize> = (0..self.states()).filter(|&state| left[state] == 0).collect();
        while let Some(state) = lost.pop() {
            for row in self.rows_into().get(state) {
                if std::mem::take(&mut kept[row]) {
                    let owner = self.state_of(row);
                    left[owner] -= 1;
                    if left[owner] == 0 {
                        lost.push(owner);
                    }
                }
            }
        }
    }
}
