//! What was chosen.

use std::ops::Range;

use crate::model::{normalise_logs, scores};
use crate::{Error, Options, check};

/// Options, and how often each was chosen.
#[derive(Debug, Clone)]
pub struct Choices {
    options: Options,
    /// By position, as are the next three.
    counts: Vec<f64>,
    /// Each count times its sampling weight, if there are any.
    weighted: Option<Vec<f64>>,
    persons: Option<Persons>,
    /// In rankings, whether a stage begins there.
    stages: Option<Vec<bool>>,
    total: u64,
}

/// Those who made a choice, numbered in the order of their ids.
#[derive(Debug, Clone)]
struct Persons {
    numbers: Vec<usize>,
    count: usize,
}

impl Choices {
    /// `chosen` holds one count a row of `options`. Each choice counts as an independent draw.
    ///
    /// # Errors
    /// If there is not one count a row, or all are zero.
    pub fn new(options: Options, chosen: &[u32]) -> Result<Self, Error> {
        let counts: Vec<f64> = chosen.iter().map(|&count| count.into()).collect();
        Self::fractional(options, &counts)
    }

    /// As [`new`](Self::new), where a choice may be split among rows: a tie gives each of two a half.
    ///
    /// # Errors
    /// As [`new`](Self::new), and if a count is not from 0 to `u32::MAX`.
    pub fn fractional(options: Options, chosen: &[f64]) -> Result<Self, Error> {
        check::length("counts of choices", options.rows(), chosen.len())?;
        if let Some(&value) = chosen.iter().find(|count| !(0.0..=u32::MAX.into()).contains(*count))
        {
            return Err(Error::Parameter {
                name: "a count",
                expected: "from 0 to 2^32 - 1",
                value,
            });
        }
        let total = total(chosen).round() as u64;
        check::at_least("chosen options", 1, usize::from(total > 0))?;
        let counts = options.by_position(chosen);
        Ok(Self { counts, options, weighted: None, persons: None, stages: None, total })
    }

    /// Gives the choices of each row a sampling weight. The weights are scaled to a mean of 1 over
    /// the choices.
    ///
    /// The likelihood is then no longer a probability. So classical standard errors do not hold,
    /// nor does the promise of [`Posterior`](crate::Posterior).
    ///
    /// # Errors
    /// If there is not one weight a row, one is negative, or no choice has any.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self, Error> {
        check::length("sampling weights", self.options.rows(), weights.len())?;
        let mut weighted = self.options.by_position(weights);
        for (weight, count) in weighted.iter_mut().zip(&self.counts) {
            *weight = count * check::zero_or_positive("a sampling weight", *weight)?;
        }
        let sum = total(&weighted);
        check::at_least("choices with a positive weight", 1, usize::from(sum > 0.0))?;
        let scale = total(&self.counts) / sum;
        weighted.iter_mut().for_each(|count| *count *= scale);
        Ok(Self { weighted: Some(weighted), ..self })
    }

    /// Says who made the choices of each row, for [`StdErrors::ByPerson`](crate::StdErrors) and so
    /// that [`Fitter::held_out`](crate::Fitter::held_out) holds out whole persons.
    ///
    /// # Errors
    /// If there is not one id a row.
    pub fn with_persons(self, persons: &[usize]) -> Result<Self, Error> {
        check::length("person ids", self.options.rows(), persons.len())?;
        let ids = self.options.by_position(persons);
        let mut chosen: Vec<(usize, usize)> =
            ids.into_iter().zip(0..).filter(|&(_, position)| self.counts[position] > 0.0).collect();
        chosen.sort_unstable_by_key(|&(id, _)| id);
        let mut persons = Persons { numbers: vec![0; self.counts.len()], count: 0 };
        for rows in chosen.chunk_by(|a, b| a.0 == b.0) {
            rows.iter().for_each(|&(_, position)| persons.numbers[position] = persons.count);
            persons.count += 1;
        }
        Ok(Self { persons: Some(persons), ..self })
    }

    /// Makes rankings of the situations, whose rows must then come from the best to the worst.
    ///
    /// A stage begins at each row that `begins` marks. Its choices were made among its own rows and
    /// all later ones. A row's crowding is that of the whole situation, so the work stays linear.
    ///
    /// # Errors
    /// If there is not one mark a row.
    pub fn with_stages(self, begins: &[bool]) -> Result<Self, Error> {
        check::length("marks of stages", self.options.rows(), begins.len())?;
        Ok(Self { stages: Some(self.options.by_position(begins)), ..self })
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
        self.persons.as_ref().map_or(0, |persons| persons.count)
    }

    /// Situations that look like slips in the data, each as its id and its number of choices: those
    /// with no choice, which every inference skips, and those with several where most have one.
    pub fn unusual_situations(&self) -> Vec<(usize, u64)> {
        let totals: Vec<u64> =
            self.options.spans().map(|span| self.made(span).round() as u64).collect();
        let one_is_usual = 2 * totals.iter().filter(|&&total| total == 1).count()
            >= totals.iter().filter(|&&total| total > 0).count();
        let unusual = |&(_, total): &(usize, u64)| total == 0 || (total > 1 && one_is_usual);
        self.options.situations().iter().copied().zip(totals).filter(unusual).collect()
    }

    /// The log-likelihood if every row of a situation is equally likely.
    pub fn null_log_likelihood(&self) -> f64 {
        let of_situation = |span: Range<usize>| -> f64 {
            let of_stage = |stage: Range<usize>| {
                ((span.end - stage.start) as f64).ln() * total(&self.counts()[stage])
            };
            self.stages(span.clone()).map(of_stage).sum()
        };
        -self.options.spans().map(of_situation).sum::<f64>()
    }

    pub(crate) fn has_stages(&self) -> bool {
        self.stages.is_some()
    }

    /// The stages of a situation, from the last to the first. A plain choice has one.
    #[inline]
    pub(crate) fn stages(&self, mut left: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let begun =
                self.stages.as_ref().and_then(|begins| left.clone().rfind(|&at| begins[at]));
            let stage = begun.unwrap_or(left.start)..left.end;
            left.end = stage.start;
            (!stage.is_empty()).then_some(stage)
        })
    }

    /// Turns the penalty at each position into its log probability at its stage.
    pub(crate) fn log_probabilities(&self, weights: &[f64], penalties: Vec<f64>) -> Vec<f64> {
        let mut logs = scores(&self.options, weights, penalties);
        for span in self.options.spans() {
            let mut later = None;
            for stage in self.stages(span) {
                let own = normalise_logs(&mut logs[stage.clone()]);
                let all = later.map_or(own, |later| normalise_logs(&mut [own, later]));
                logs[stage].iter_mut().for_each(|log| *log += own - all);
                later = Some(all);
            }
        }
        logs
    }

    pub(crate) fn log_likelihood(&self, weights: &[f64], penalties: Vec<f64>) -> f64 {
        let logs = self.log_probabilities(weights, penalties);
        logs.iter().zip(self.counts()).map(|(log, count)| log * count).sum()
    }

    /// How many choices were made at these positions, whatever their weights.
    pub(crate) fn made(&self, positions: Range<usize>) -> f64 {
        total(&self.counts[positions])
    }

    /// What each position's log probability is multiplied by in the likelihood.
    pub(crate) fn counts(&self) -> &[f64] {
        self.weighted.as_ref().unwrap_or(&self.counts)
    }

    /// Among how many independent draws a position's count is divided.
    pub(crate) fn draws(&self, position: usize) -> f64 {
        self.counts[position].ceil()
    }

    /// At each chosen position, its person as a number below [`Self::persons`].
    pub(crate) fn person_numbers(&self) -> Option<&[usize]> {
        Some(&self.persons.as_ref()?.numbers)
    }
}

#[inline]
pub(crate) fn total(counts: &[f64]) -> f64 {
    counts.iter().sum()
}
