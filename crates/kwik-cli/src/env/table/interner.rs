//! Numbers the labels of a table as they are met, and then puts them in order.

use foldhash::HashMap;

use crate::env::names::{Names, plain_number, sort_key};
use crate::limits;

#[derive(Default)]
pub(super) struct Interner {
    labels: Vec<String>,
    /// Most large tables number their states, and an array is far quicker than hashing.
    /// An entry is the index plus one, or 0.
    by_number: Vec<u32>,
    by_text: HashMap<Box<str>, u32>,
}

impl Interner {
    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn index(&mut self, label: &str) -> u32 {
        let next = self.labels.len() as u32;
        let index = match plain_number(label).filter(|&n| n as u64 <= limits::STATES.max) {
            Some(number) => {
                if number >= self.by_number.len() {
                    self.by_number.resize(number + 1, 0);
                }
                if self.by_number[number] == 0 {
                    self.by_number[number] = next + 1;
                }
                self.by_number[number] - 1
            }
            None => match self.by_text.get(label) {
                Some(&index) => index,
                None => *self.by_text.entry(label.into()).or_insert(next),
            },
        };
        if index == next {
            self.labels.push(label.into());
        }
        index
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
