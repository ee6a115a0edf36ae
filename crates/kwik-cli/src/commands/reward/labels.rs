//! A column of labels.

use std::cmp::Ordering;

use foldhash::HashMap;

/// Each row holds an index into the distinct labels.
#[derive(Default)]
pub(super) struct Labels {
    pub(super) distinct: Vec<String>,
    pub(super) of_row: Vec<usize>,
    index: HashMap<String, usize>,
}

impl Labels {
    pub(super) fn get(&self, row: usize) -> &str {
        &self.distinct[self.of_row[row]]
    }

    pub(super) fn push(&mut self, label: &str) -> usize {
        let repeated = self.of_row.last().copied().filter(|&last| self.distinct[last] == label);
        let id = repeated.or_else(|| self.index.get(label).copied()).unwrap_or_else(|| {
            self.index.insert(label.to_owned(), self.distinct.len());
            self.distinct.push(label.to_owned());
            self.distinct.len() - 1
        });
        self.of_row.push(id);
        id
    }

    /// Renumbers the labels in their own order, so that the order of the rows decides nothing.
    pub(super) fn sorted(self) -> Self {
        self.sorted_by(|a, b| (a.len(), a).cmp(&(b.len(), b)))
    }

    pub(super) fn sorted_by(self, order: impl Fn(&str, &str) -> Ordering) -> Self {
        let mut labels: Vec<(String, usize)> = self.distinct.into_iter().zip(0..).collect();
        labels.sort_unstable_by(|(a, _), (b, _)| order(a, b));
        let mut rank = vec![0; labels.len()];
        labels.iter().enumerate().for_each(|(new, &(_, old))| rank[old] = new);
        Self {
            distinct: labels.into_iter().map(|(label, _)| label).collect(),
            of_row: self.of_row.into_iter().map(|old| rank[old]).collect(),
            index: HashMap::default(),
        }
    }
}
