//! What was chosen.

use crate::{Error, Options, check};

/// Options, and how often each was chosen.
#[derive(Debug, Clone)]
pub struct Choices {
    options: Options,
    /// By position, as is `persons`.
    counts: Vec<u32>,
    persons: Option<Vec<usize>>,
    total: u64,
}

impl Choices {
    /// `chosen` holds one count a row of `options`. Each choice counts as an independent draw.
    ///
    /// # Errors
    /// If there is not one count a row, or all are zero.
    pub fn new(options: Options, chosen: &[u32]) -> Result<Self, Error> {
        check::length("counts of choices", options.rows(), chosen.len())?;
        let total = total(chosen);
        check::at_least("chosen options", 1, usize::from(total > 0))?;
        Ok(Self { counts: options.by_position(chosen), options, persons: None, total })
    }

    /// Says who made the choices of each row, for [`StdErrors::ByPerson`](crate::StdErrors) and so
    /// that [`Fitter::held_out`](crate::Fitter::held_out) holds out whole persons.
    ///
    /// # Errors
    /// If there is not one id a row.
    pub fn with_persons(self, persons: &[usize]) -> Result<Self, Error> {
        check::length("person ids", self.options.rows(), persons.len())?;
        Ok(Self { persons: Some(self.options.by_position(persons)), ..self })
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// How many choices were made in all.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// How many persons made a choice; 0 if none were given.
    pub fn persons(&self) -> usize {
        self.choosers().len()
    }

    /// Situations that look like slips in the data, each as its id and its number of choices: those
    /// with no choice, which every inference skips, and those with several where most have one.
    pub fn unusual_situations(&self) -> Vec<(usize, u64)> {
        let totals: Vec<u64> = self.options.spans().map(|span| total(&self.counts[span])).collect();
        let one_is_usual = 2 * totals.iter().filter(|&&total| total == 1).count()
            >= totals.iter().filter(|&&total| total > 0).count();
        let unusual = |&(_, total): &(usize, u64)| total == 0 || (total > 1 && one_is_usual);
        self.options.situations().iter().copied().zip(totals).filter(unusual).collect()
    }

    pub(crate) fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The ids of the persons who made a choice, ascending.
    fn choosers(&self) -> Vec<usize> {
        let rows = self.persons.iter().flatten().zip(&self.counts);
        let mut ids: Vec<usize> =
            rows.filter(|&(_, &count)| count > 0).map(|(&id, _)| id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// At each chosen position, its person as a number below [`Self::persons`].
    pub(crate) fn person_numbers(&self) -> Option<Vec<usize>> {
        let choosers = self.choosers();
        let number = |id| choosers.binary_search(id).unwrap_or(0);
        Some(self.persons.as_ref()?.iter().map(number).collect())
    }
}

#[inline]
pub(crate) fn total(counts: &[u32]) -> u64 {
    counts.iter().map(|&count| u64::from(count)).sum()
}
