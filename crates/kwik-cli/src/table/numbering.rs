//! Numbering labels in the order that they are met.

use foldhash::HashMap;

/// Labels that are whole numbers below this are found in an array, far quicker than by hashing.
const ARRAYED: usize = 10_000_000;

#[derive(Default)]
pub(crate) struct Numbering {
    /// An entry is the label's index plus one, or 0.
    by_number: Vec<u32>,
    by_text: HashMap<Box<str>, u32>,
}

impl Numbering {
    #[inline]
    pub(crate) fn get(&self, label: &str) -> Option<u32> {
        match arrayed(label) {
            Some(number) => self.by_number.get(number)?.checked_sub(1),
            None => self.by_text.get(label).copied(),
        }
    }

    /// Adds a label that is not in `labels` yet, and returns its index there.
    pub(crate) fn add(&mut self, label: &str, labels: &mut Vec<String>) -> u32 {
        let index = labels.len() as u32;
        labels.push(label.into());
        match arrayed(label) {
            Some(number) => {
                self.by_number.resize(self.by_number.len().max(number + 1), 0);
                self.by_number[number] = index + 1;
            }
            None => _ = self.by_text.insert(label.into(), index),
        }
        index
    }

    #[inline]
    pub(crate) fn get_or_add(&mut self, label: &str, labels: &mut Vec<String>) -> u32 {
        self.get(label).unwrap_or_else(|| self.add(label, labels))
    }
}

#[inline]
fn arrayed(label: &str) -> Option<usize> {
    plain_number(label).filter(|&number| number < ARRAYED)
}

/// A whole number written in the one usual way: no sign and no leading zero.
#[inline]
pub(crate) fn plain_number(label: &str) -> Option<usize> {
    matches!(label.as_bytes(), [b'0'] | [b'1'..=b'9', ..]).then(|| label.parse().ok())?
}
