//! The labels of one list of numbers, such as those of the states.

use std::borrow::Cow;

use kwik_table::Interner;

/// The labels of the numbers from 0.
#[derive(Clone, Debug)]
pub enum Names {
    /// Whole numbers, or tuples of them with the last part changing fastest. Each part has its
    /// first number and its count.
    Ranges(Vec<(i64, usize)>),
    /// Any others.
    Listed(Interner),
}

#[expect(clippy::len_without_is_empty, reason = "a task has states and actions")]
impl Names {
    /// Each number is its own label.
    pub fn numbered(count: usize) -> Self {
        Self::Ranges(vec![(0, count)])
    }

    /// Labels in their order. They must be distinct.
    pub fn listed(labels: Vec<String>) -> Self {
        if labels.iter().enumerate().all(|(index, label)| plain_number(label) == Some(index)) {
            Self::numbered(labels.len())
        } else {
            let mut interner = Interner::default();
            labels.iter().for_each(|label| _ = interner.intern(label));
            Self::Listed(interner)
        }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Ranges(parts) => parts.iter().fold(1, |all, part| all.saturating_mul(part.1)),
            Self::Listed(labels) => labels.len(),
        }
    }

    pub(crate) fn add(&mut self, label: &str) -> usize {
        if let Self::Listed(labels) = self {
            return labels.intern(label);
        }
        let mut labels = Interner::default();
        (0..self.len()).for_each(|index| _ = labels.intern(&self.get(index)));
        *self = Self::Listed(labels);
        self.add(label)
    }

    /// The label of a number.
    pub fn get(&self, mut index: usize) -> Cow<'_, str> {
        match self {
            Self::Listed(labels) => labels.label(index).unwrap_or_default().into(),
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

    /// The number of a label.
    pub fn find(&self, label: &str) -> Option<usize> {
        match self {
            Self::Listed(labels) => labels.get(label),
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

/// A whole number written in the one usual way: no sign and no leading zero.
pub fn plain_number(label: &str) -> Option<usize> {
    matches!(label.as_bytes(), [b'0'] | [b'1'..=b'9', ..]).then(|| label.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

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
