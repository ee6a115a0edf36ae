//! Numbers the labels of a table as they are met, and then puts them in order.

use foldhash::HashMap;

use crate::env::names::{Names, sort_key};
use crate::table::Numbering;

#[derive(Default)]
pub(super) struct Interner {
    labels: Vec<String>,
    numbering: Numbering,
}

impl Interner {
    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    pub(super) fn index(&mut self, label: &str) -> u32 {
        self.numbering.get_or_add(label, &mut self.labels)
    }

    /// Two labels that differ only in letter case, which is more often a slip than meant.
    pub(super) fn lookalikes(&self) -> Option<(&str, &str)> {
        let mut folded = HashMap::default();
        let text = self.labels.iter().filter(|label| label.contains(char::is_alphabetic));
        text.into_iter().find_map(|label| {
            Some((folded.insert(label.to_lowercase(), label.as_str())?, label.as_str()))
        })
    }

    /// The labels in their canonical order, and the place there of each index given out.
    pub(super) fn finish(self) -> (Names, Vec<u32>) {
        let Self { mut labels, .. } = self;
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_cached_key(|&index| sort_key(&labels[index]));
        let mut places = vec![0; order.len()];
        for (place, &index) in (0..).zip(&order) {
            places[index] = place;
        }
        let sorted = order.iter().map(|&index| std::mem::take(&mut labels[index]));
        (Names::listed(sorted.collect()), places)
    }
}
