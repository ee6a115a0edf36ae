//! Numbering labels in the order that they are met.

use foldhash::HashMap;

/// Labels that are whole numbers below this are found in an array, far quicker than by hashing.
const ARRAYED: usize = 10_000_000;

#[derive(Default)]
pub(crate) struct Numbering {
    /// An entry is the label's index plus one, or 0.
    by_number: Vec<u32>,
    by_bits: HashMap<(u64, u8), u32>,
    by_text: HashMap<Box<str>, u32>,
}

impl Numbering {
    #[inline]
    pub(crate) fn get(&self, label: &str) -> Option<u32> {
        if let Some(number) = arrayed(label) {
            self.by_number.get(number)?.checked_sub(1)
        } else if let Some(bits) = packed(label) {
            self.by_bits.get(&bits).copied()
        } else {
            self.by_text.get(label).copied()
        }
    }

    /// Adds a label that is not in `labels` yet, and returns its index there.
    pub(crate) fn add(&mut self, label: &str, labels: &mut Vec<String>) -> u32 {
        let index = labels.len() as u32;
        labels.push(label.into());
        if let Some(number) = arrayed(label) {
            self.by_number.resize(self.by_number.len().max(number + 1), 0);
            self.by_number[number] = index + 1;
        } else if let Some(bits) = packed(label) {
            self.by_bits.insert(bits, index);
        } else {
            self.by_text.insert(label.into(), index);
        }
        index
    }

    #[inline]
    pub(crate) fn get_or_add(&mut self, label: &str, labels: &mut Vec<String>) -> u32 {
        self.get(label).unwrap_or_else(|| self.add(label, labels))
    }
}

/// A short label as its bytes and its length, which hash and compare without a loop.
#[inline]
fn packed(label: &str) -> Option<(u64, u8)> {
    let bytes = label.as_bytes();
    // The parts overlap, and between them cover every byte.
    let bits = match bytes.len() {
        length @ 1..=3 => {
            u32::from_le_bytes([bytes[0], bytes[length / 2], bytes[length - 1], 0]).into()
        }
        4..=8 => {
            let [first, last] = [bytes.first_chunk()?, bytes.last_chunk()?];
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
        }
        _ => return None,
    };
    Some((bits, bytes.len() as u8))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_distinct_label_gets_a_number_of_its_own() {
        let spelled = |length: u32, bits: u32| -> String {
            (0..length).map(|place| if bits >> place & 1 == 1 { '1' } else { '0' }).collect()
        };
        let all: Vec<String> = (0..=10)
            .flat_map(|length| (0..1 << length).map(move |bits| spelled(length, bits)))
            .collect();
        let (mut numbering, mut labels) = (Numbering::default(), Vec::new());
        for (index, label) in all.iter().enumerate().chain(all.iter().enumerate()) {
            assert_eq!(numbering.get_or_add(label, &mut labels) as usize, index, "{label}");
        }
        assert_eq!(labels, all);
    }
}
