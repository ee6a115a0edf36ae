//! A numbered list of labels.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use crate::table::plain_number;

#[derive(Clone, Debug)]
pub(super) enum Names {
    /// Whole numbers, or tuples of them with the last part changing fastest. Each part has its
    /// first number and its count.
    Ranges(Vec<(i64, usize)>),
    /// The labels, and once one is looked up, their indices in the order of the text.
    Listed(Vec<String>, OnceLock<Vec<u32>>),
}

impl Names {
    pub(super) fn numbered(count: usize) -> Self {
        Self::Ranges(vec![(0, count)])
    }

    pub(super) fn listed(labels: Vec<String>) -> Self {
        if labels.iter().enumerate().all(|(index, label)| plain_number(label) == Some(index)) {
            Self::numbered(labels.len())
        } else {
            Self::Listed(labels, OnceLock::new())
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Ranges(parts) => parts.iter().fold(1, |all, part| all.saturating_mul(part.1)),
            Self::Listed(labels, _) => labels.len(),
        }
    }

    pub(super) fn get(&self, mut index: usize) -> Cow<'_, str> {
        match self {
            Self::Listed(labels, _) => labels[index].as_str().into(),
            Self::Ranges(parts) if parts.len() == 1 => {
                (parts[0].0 + index as i64).to_string().into()
            }
            Self::Ranges(parts) => {
                let mut numbers = Vec::new();
                for &(first, count) in parts.iter().rev() {
                    numbers.push((first + (index % count) as i64).to_string());
                    index /= count;
                }
                numbers.reverse();
                format!("({})", numbers.join(", ")).into()
            }
        }
    }

    pub(super) fn find(&self, label: &str) -> Option<usize> {
        match self {
            Self::Listed(labels, sorted) => {
                let sorted = sorted.get_or_init(|| {
                    let mut indices: Vec<u32> = (0..labels.len() as u32).collect();
                    indices.sort_by_key(|&index| &labels[index as usize]);
                    indices
                });
                let place = sorted.binary_search_by_key(&label, |&index| &labels[index as usize]);
                Some(sorted[place.ok()?] as usize)
            }
            Self::Ranges(parts) => {
                let mut numbers = label.trim_matches(['(', ')', '[', ']']).split(',');
                let index = parts.iter().try_fold(0, |index, &(first, count)| {
                    let number = numbers.next()?.trim().parse::<i64>().ok()?;
                    let offset = usize::try_from(number.checked_sub(first)?).ok()?;
                    (offset < count).then(|| index * count + offset)
                });
                index.filter(|_| numbers.next().is_none())
            }
        }
    }
}

/// Numbers by value and then the other labels as text, so that row order never shows.
pub(crate) fn label_order(a: &str, b: &str) -> Ordering {
    sort_key(a).cmp(&sort_key(b))
}

/// Sorts as [`label_order`] does.
pub(super) fn sort_key(label: &str) -> (i64, &str) {
    let number = label.parse::<f64>().ok().filter(|number| number.is_finite());
    // A float's bits sort as integers once those of a negative one are reversed.
    let bits = number.map(|number| number.to_bits().cast_signed());
    (bits.map_or(i64::MAX, |bits| if bits < 0 { bits ^ i64::MAX } else { bits }), label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_first_by_value() {
        let mut labels = ["b", "10", "-1", "nan", "2", "A", "02", "-3.5"];
        labels.sort_by(|a, b| label_order(a, b));
        assert_eq!(labels, ["-3.5", "-1", "02", "2", "10", "A", "b", "nan"]);
    }

    #[test]
    fn every_label_finds_its_own_index() {
        let tuples = Names::Ranges(vec![(-1, 3), (5, 2)]);
        assert_eq!(tuples.get(3), "(0, 6)");
        let listed = Names::listed(["z", "1", "01", "a"].map(String::from).to_vec());
        for names in [tuples, listed, Names::numbered(4)] {
            assert!((0..names.len()).all(|index| names.find(&names.get(index)) == Some(index)));
            assert!(["4", "(0, 7)", "(0, 6, 0)", ""].iter().all(|l| names.find(l).is_none()));
        }
    }
}
