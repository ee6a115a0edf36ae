//! A known task, stored as a sparse table.

use std::ops::Range;
use std::sync::OnceLock;

use crate::{Error, Policy, Spec, sum};

/// Set in a stored next state when the transition ends the episode.
pub(crate) const TERMINAL: u32 = 1 << 31;

/// One thing that an action may lead to.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The state reached.
    pub next_state: usize,
    /// The chance of this outcome.
    pub probability: f64,
    /// The reward received.
    pub reward: f64,
    /// Whether the episode ends here, so that the outcome is worth its reward alone.
    pub terminal: bool,
}

impl Outcome {
    /// An outcome after which the episode goes on.
    #[inline]
    pub fn new(next_state: usize, probability: f64, reward: f64) -> Self {
        Self { next_state, probability, reward, terminal: false }
    }

    /// The same outcome, ending the episode or not.
    #[inline]
    #[must_use]
    pub fn with_terminal(self, terminal: bool) -> Self {
        Self { terminal, ..self }
    }
}

/// The pairs whose probabilities were visibly rounded and had to be scaled to sum to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rescaled {
    /// How many pairs were more than 1e-9 away from 1.
    pub pairs: usize,
    /// The state of the pair that was furthest.
    pub state: usize,
    /// Its action.
    pub action: usize,
    /// What its probabilities summed to.
    pub sum: f64,
}

/// A finite Markov decision process with a start distribution.
///
/// It takes 20 bytes an outcome and 12 a pair, and 8 more an outcome once it is simulated.
///
/// ```
/// use kwik_mdp::{Discount, Mdp, Outcome, solve};
///
/// // One state: take 1 and stop, or take 0.3 and play again.
/// let mut table = Mdp::builder([2])?;
/// table.add(0, 0, Outcome::new(0, 1.0, 1.0).with_terminal(true))?;
/// table.add(0, 1, Outcome::new(0, 1.0, 0.3))?;
/// let solution = solve(&table.build()?, Discount::new(0.9)?)?;
/// assert!((solution.value() - 3.0).abs() <= 1e-6);
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mdp {
    pub(crate) spec: Spec,
    /// The first outcome of each pair, then the number of outcomes.
    pub(crate) first_outcome: Vec<u32>,
    pub(crate) target: Vec<u32>,
    pub(crate) probability: Vec<f64>,
    pub(crate) reward: Vec<f64>,
    /// One entry a pair; minus infinity if it is barred.
    pub(crate) mean_reward: Vec<f64>,
    /// One entry a pair, or none if no pair is barred.
    pub(crate) allowed: Vec<bool>,
    /// The most outcomes of any pair.
    pub(crate) widest: usize,
    /// The least and the greatest chance, over pairs, that the episode ends.
    pub(crate) ending: (f64, f64),
    pub(crate) rescaled: Option<Rescaled>,
    pub(crate) thresholds: OnceLock<crate::environment::Thresholds>,
}

impl Mdp {
    /// The states and actions, the range of the table's rewards, and the start distribution.
    #[inline]
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The same table with another start distribution.
    ///
    /// # Errors
    /// As [`Spec::with_start`].
    pub fn with_start(
        self,
        weights: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<Self, Error> {
        Ok(Self { spec: self.spec.with_start(weights)?, thresholds: OnceLock::new(), ..self })
    }

    /// The outcomes of an action, ordered by next state with terminal ones last; none if there
    /// is no such pair, or it is barred.
    pub fn outcomes(&self, state: usize, action: usize) -> impl ExactSizeIterator<Item = Outcome> {
        let rows = self.spec.pair(state, action).map_or(0..0, |pair| self.rows(pair));
        rows.map(|row| self.outcome(row))
    }

    /// Whether the action exists and is not [barred](crate::MdpBuilder::bar).
    pub fn allows(&self, state: usize, action: usize) -> bool {
        self.spec.pair(state, action).is_some_and(|pair| !self.rows(pair).is_empty())
    }

    /// Whether each action of `state` may be taken; `None` if the table bars nothing.
    #[inline]
    pub fn action_mask(&self, state: usize) -> Option<&[bool]> {
        (!self.allowed.is_empty()).then(|| &self.allowed[self.spec.pairs_of(state)])
    }

    /// The number of outcomes in the whole table.
    pub fn outcome_count(&self) -> usize {
        self.target.len()
    }

    /// What [`allow_rounding`](crate::MdpBuilder::allow_rounding) let through, if anything.
    pub fn rescaled(&self) -> Option<Rescaled> {
        self.rescaled
    }

    pub(crate) fn check_action(&self, state: usize, action: usize) -> Result<(), Error> {
        self.spec.pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        if self.allows(state, action) { Ok(()) } else { Err(Error::Barred { state, action }) }
    }

    /// The mean size of a pair's rewards, which scales the rounding in their mean.
    #[inline]
    pub(crate) fn reward_size(&self, pair: usize) -> f64 {
        if self.has_rewards_of_one_sign() {
            return self.mean_reward[pair].abs();
        }
        self.rows(pair)
            .map(|row| sum::weighted(self.probability[row], self.reward[row].abs()))
            .sum()
    }

    #[inline]
    pub(crate) fn has_rewards_of_one_sign(&self) -> bool {
        let range = self.spec.reward_range();
        range.lower() >= 0.0 || range.upper() <= 0.0
    }

    pub(crate) fn largest_reward(&self) -> f64 {
        let range = self.spec.reward_range();
        range.lower().abs().max(range.upper().abs())
    }

    /// A copy for planning, with each mean reward negated. Barred pairs stay barred.
    pub(crate) fn negated(&self) -> Self {
        let negate = |&mean: &f64| if mean.is_finite() { -mean } else { mean };
        Self { mean_reward: self.mean_reward.iter().map(negate).collect(), ..self.clone() }
    }

    /// The Markov chain that following `policy` makes. Episodes end where it has no action.
    pub(crate) fn under(&self, policy: &Policy) -> Result<Self, Error> {
        let states = 0..self.spec.states();
        let mut chain = Self::builder(states.clone().map(|_| 1))?;
        for state in states {
            if self.spec.actions(state) == 0 || policy.choices(0, state).len() == 0 {
                chain.add(state, 0, Outcome::new(state, 1.0, 0.0).with_terminal(true))?;
                continue;
            }
            for (action, share) in policy.choices(0, state) {
                for outcome in self.outcomes(state, action) {
                    let probability = share * outcome.probability;
                    chain.add(state, 0, Outcome { probability, ..outcome })?;
                }
            }
        }
        chain.start(self.start().iter().copied())?;
        chain.build()
    }

    /// The next states of all a state's actions, with [`TERMINAL`] set where the episode ends.
    #[inline]
    pub(crate) fn targets(&self, state: usize) -> &[u32] {
        let Range { start, end } = self.spec.pairs_of(state);
        &self.target[self.first_outcome[start] as usize..self.first_outcome[end] as usize]
    }

    pub(crate) fn start(&self) -> &[(usize, f64)] {
        self.spec.start().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn rows(&self, pair: usize) -> Range<usize> {
        self.first_outcome[pair] as usize..self.first_outcome[pair + 1] as usize
    }

    #[inline]
    pub(crate) fn outcome(&self, row: usize) -> Outcome {
        Outcome {
            next_state: (self.target[row] & !TERMINAL) as usize,
            probability: self.probability[row],
            reward: self.reward[row],
            terminal: self.target[row] & TERMINAL != 0,
        }
    }
}

impl PartialEq for Mdp {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec
            && self.first_outcome == other.first_outcome
            && self.target == other.target
            && self.probability == other.probability
            && self.reward == other.reward
    }
}
