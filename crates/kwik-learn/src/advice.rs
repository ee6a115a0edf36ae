//! The epsilon that would have answered half, for a run that answered nothing.
//!
//! A larger epsilon takes fewer labels, so the intervals of this run do not show it. Each candidate
//! is tried on the same rows.

use kwik_core::{Epsilon, Error, Learner};
use kwik_runtime::Context;
use serde::Serialize;

use super::kind::Kind;
use super::model::Model;
use super::settings::{Promise, Settings};
use super::value::{GroupedInput, Value};

const MOST_ROWS: usize = 20_000;
const SAMPLED_ROWS: usize = 32;
/// The candidates in each power of ten.
const STEPS: [&str; 10] = ["1", "1.2", "1.5", "2", "2.5", "3", "4", "5", "6", "8"];
/// About twelve powers of ten.
const FURTHEST_STEP: i32 = 128;

/// An epsilon at which the learner answers at least half of the rows.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct EpsilonAdvice {
    /// A round number, and about the least.
    pub epsilon: f64,
    /// The rows that it was tried on, from the first.
    pub rows: u64,
}

/// The rows of a run that has answered none.
pub(super) struct Unanswered {
    rows: Vec<(GroupedInput, Option<Value>)>,
}

impl Unanswered {
    /// Nothing, if epsilon does not decide what is answered.
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let is_idle = settings.promise() == Promise::Exact || settings.has(&[Kind::Memorize]);
        (!is_idle).then_some(Self { rows: Vec::new() })
    }

    pub(super) fn push(&mut self, input: &GroupedInput, label: Option<&Value>) {
        if self.rows.len() < MOST_ROWS {
            self.rows.push((input.clone(), label.cloned()));
        }
    }

    /// `resumed` is what the learner knew beforehand, and `taught` is the learner now.
    pub(super) fn advice(
        &self,
        settings: &Settings,
        resumed: &[(GroupedInput, Value)],
        taught: &Model,
        context: &Context,
    ) -> Option<EpsilonAdvice> {
        let has_labels = !resumed.is_empty() || self.rows.iter().any(|row| row.1.is_some());
        if self.rows.is_empty() || !has_labels {
            return None;
        }
        let suffices =
            |step| self.answers_half(candidate(step), settings, resumed, context).unwrap_or(false);
        let too_small = self.radius_reached(settings, taught).max(settings.epsilon.get());
        let mut low = 10 * (too_small.log10().floor() as i32 - 1);
        while candidate(low + 1) <= too_small {
            low += 1;
        }
        let strides = (0..=FURTHEST_STEP.ilog2()).map(|power| 1 << power);
        let stride = strides.into_iter().find(|stride| suffices(low + stride))?;
        let (mut low, mut high) = (low + stride / 2, low + stride);
        while high - low > 1 {
            let middle = low.midpoint(high);
            if suffices(middle) { high = middle } else { low = middle }
        }
        Some(EpsilonAdvice { epsilon: candidate(high), rows: self.rows.len() as u64 })
    }

    /// Kernels are slow to try, and fewer labels will not do much better than all of them did.
    fn radius_reached(&self, settings: &Settings, taught: &Model) -> f64 {
        let sample = self.rows.iter().step_by(self.rows.len().div_ceil(SAMPLED_ROWS));
        let radii = (sample.filter(|_| settings.only(&[Kind::Kernel])))
            .filter_map(|(input, _)| Some(taught.interval(input).ok()??.width() / 2.0));
        0.9 * radii.filter(|radius| radius.is_finite()).reduce(f64::min).unwrap_or(0.0)
    }

    fn answers_half(
        &self,
        epsilon: f64,
        settings: &Settings,
        resumed: &[(GroupedInput, Value)],
        context: &Context,
    ) -> Result<bool, Error> {
        let epsilon = Epsilon::new(epsilon)?;
        let mut model = Model::new(&Settings { epsilon, ..settings.clone() })?;
        resumed.iter().try_for_each(|(input, label)| model.observe(input, label))?;
        let mut unknown = 0;
        for (input, label) in &self.rows {
            if !model.predict(input)?.is_known() {
                unknown += 1;
                label.iter().try_for_each(|label| model.observe(input, label))?;
            }
            if 2 * unknown > self.rows.len() || context.should_stop() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Parsed, so that it is the very number that a user would type.
fn candidate(step: i32) -> f64 {
    let text = format!("{}e{}", STEPS[step.rem_euclid(10) as usize], step.div_euclid(10));
    text.parse().unwrap_or(f64::INFINITY)
}
