//! A column of labels.

use std::cmp::Ordering;

use crate::table::Numbering;

/// Each row holds an index into the distinct labels.
#[derive(Default)]
pub(super) struct Labels {
    pub(super) distinct: Vec<String>,
    pub(super) of_row: Vec<usize>,
    numbering: Numbering,
}

impl Labels {
    pub(super) fn get(&self, row: usize) -> &str {
        &self.distinct[self.of_row[row]]
    }

    #[inline]
    pub(super) fn push(&mut self, label: &str) -> usize {
        let id = self.numbering.get_or_add(label, &mut self.distinct) as usize;
        self.of_row.push(id);
        id
    }

    /// Renumbers the labels in their own order, so that the order of the rows decides nothing.
    pub(super) fn sorted(self) -> Self {
        self.sorted_by(|a, b| (a.len(), a).cmp(&(b.len(), b)))
    }

    pub(super) fn sorted_by(self, order: impl Fn(&str, &str) -> Ordering) -> Self {
        if self.distinct.is_sorted_by(|a, b| order(a, b).is_le()) {
            return self;
        }
        let mut labels: Vec<(String, usize)> = self.distinct.into_iter().zip(0..).collect();
        labels.sort_unstable_by(|(a, _), (b, _)| order(a, b));
        let mut rank = vec![0; labels.len()];
        labels.iter().enumerate().for_each(|(new, &(_, old))| rank[old] = new);
        Self {
            distinct: labels.into_iter().map(|(label, _)| label).collect(),
            of_row: self.of_row.into_iter().map(|old| rank[old]).collect(),
            numbering: Numbering::default(),
        }
    }
}
