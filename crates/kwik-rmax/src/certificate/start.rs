//! How states are weighted in a certificate's headline figures.

use super::bracket::Bracket;
use crate::Experience;

/// What a certificate's headline figures average over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Starts {
    /// The start distribution that the environment declared.
    Declared,
    /// This many distinct starts, weighted by how often each was seen. Others may exist.
    Seen(usize),
    /// No start is known, so this many states count equally: those in which an action was tried,
    /// or all that have actions when there is no experience.
    Unknown(usize),
}

pub(super) struct StartWeights {
    starts: Starts,
    pub(super) weights: Vec<(usize, f64)>,
}

impl StartWeights {
    pub(super) fn new(experience: &Experience) -> Self {
        let spec = experience.spec();
        if let Some(declared) = spec.start() {
            return Self { starts: Starts::Declared, weights: declared.to_vec() };
        }
        let mut weights: Vec<_> =
            experience.starts_seen().map(|(state, count)| (state, count as f64)).collect();
        let mut starts = Starts::Seen(weights.len());
        if weights.is_empty() {
            weights.extend(experience.states_acted_in().map(|state| (state, 1.0)));
            if weights.is_empty() {
                let with_actions = (0..spec.states()).filter(|&state| spec.actions(state) > 0);
                weights.extend(with_actions.map(|state| (state, 1.0)));
            }
            starts = Starts::Unknown(weights.len());
        }
        let total: f64 = weights.iter().map(|&(_, weight)| weight).sum();
        weights.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { starts, weights }
    }

    pub(super) fn starts(&self) -> Starts {
        self.starts
    }

    pub(super) fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.weights.iter().map(|&(state, weight)| weight * value(state)).sum()
    }

    /// The means of the lower and the upper values, rounded outward.
    pub(super) fn bounds(&self, bracket: &Bracket) -> (f64, f64) {
        let roundings = 4.0 * self.weights.len() as f64 * f64::EPSILON;
        let slack = |values: &[f64]| roundings * self.mean(|state| values[state].abs());
        (
            self.mean(|state| bracket.lower[state]) - slack(&bracket.lower),
            self.mean(|state| bracket.upper[state]) + slack(&bracket.upper),
        )
    }
}
