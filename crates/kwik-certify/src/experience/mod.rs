//! Recording transitions: in the pairs' own counts, and in those of any declared structure.

mod saved;
mod structure;

use std::ops::{Deref, DerefMut};

use kwik_mdp::Spec;

use crate::confidence::{ConfidenceSets, CountSets};
use crate::counts::{Counts, MOST_STEPS, OutcomeTally, check_pair, check_state};
use crate::error::Error;
use crate::transition::Transition;

pub use structure::{StructureCounts, Unstructured};

/// All that has been seen of an environment: its [`Counts`], whose methods it has, and those of a
/// structure of the kind `S`, if one was declared.
#[derive(Clone, Debug, PartialEq)]
pub struct Experience<S = Unstructured> {
    counts: Counts,
    structure: Option<Box<S>>,
}

/// What recording a transition changed.
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    /// The transition's pair.
    pub pair: usize,
    /// How often that has now been tried.
    pub tries: u64,
    /// Whether it had not had this outcome before.
    pub new_outcome: bool,
}

impl<S> Deref for Experience<S> {
    type Target = Counts;

    #[inline]
    fn deref(&self) -> &Counts {
        &self.counts
    }
}

impl<S> DerefMut for Experience<S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Counts {
        &mut self.counts
    }
}

impl<S: StructureCounts> Experience<S> {
    /// No experience yet of the environment that `spec` declares.
    pub fn new(spec: Spec) -> Self {
        Self { counts: Counts::new(spec, false), structure: None }
    }

    /// No experience yet of an environment in which each pair has one outcome and one reward, so
    /// that one try settles it. A second outcome is then an error.
    pub fn deterministic(spec: Spec) -> Self {
        Self { counts: Counts::new(spec, true), structure: None }
    }

    /// No experience yet of an environment that has `structure`. The reward range becomes the
    /// structure's, and a transition that it rules out is an error.
    ///
    /// # Errors
    /// The structure does not fit `spec`, or the states are unlisted.
    pub fn structured(spec: Spec, structure: S::Structure) -> Result<Self, S::Error> {
        if spec.has_unlisted_states() {
            return Err(Error::FixedStates.into());
        }
        let structure = Box::new(S::new(structure, &spec)?);
        let spec = spec.with_reward_range(structure.reward_range());
        Ok(Self { counts: Counts::new(spec, false), structure: Some(structure) })
    }

    /// The declared structure, if any.
    #[inline]
    pub fn structure(&self) -> Option<&S::Structure> {
        self.structure_counts().map(S::structure)
    }

    /// What has been counted for that structure.
    #[inline]
    pub fn structure_counts(&self) -> Option<&S> {
        self.structure.as_deref()
    }

    /// The same, for samples that come without a transition.
    pub fn structure_counts_mut(&mut self) -> Option<&mut S> {
        self.structure.as_deref_mut()
    }

    /// Counts a transition. Record each exactly once, and do not pick them by their outcomes.
    ///
    /// # Errors
    /// The transition contradicts what was declared. No certificate is given after that.
    #[inline(always)]
    pub fn record(&mut self, transition: &Transition) -> Result<Recorded, Error> {
        let (pair, new_outcome) = match self.structure {
            None => self.counts.add(transition)?,
            Some(_) => match self.count_in_structure(transition, 1)? {
                Some(declared) => self.counts.add(&declared)?,
                None => (self.spec.pairs_of(transition.state).start + transition.action, false),
            },
        };
        Ok(Recorded { pair, tries: self.tallies[pair].tries, new_outcome })
    }

    /// Counts a transition that happened `count` times.
    ///
    /// # Errors
    /// As for [`record`](Self::record), or the steps would pass 2^62.
    pub fn record_many(&mut self, transition: &Transition, count: u64) -> Result<(), Error> {
        if count == 0 {
            return Ok(());
        }
        let Some(transition) = &self.count_in_structure(transition, count)? else { return Ok(()) };
        self.spec.admit_reward(transition.reward);
        let pair = self.check(transition).inspect_err(|_| self.contradict())?;
        let outcome = OutcomeTally {
            next_state: transition.next_state as u32,
            terminal: transition.terminal,
            count,
            first_reward: transition.reward,
            difference_sum: 0.0,
            difference_squares: 0.0,
        };
        self.add_all(transition.state, pair, &outcome)
    }

    /// Adds the counts of `other`, which must have been gathered with other random numbers. Unlisted
    /// states must have the same numbers in both, and `other` may lack the last of them.
    ///
    /// # Errors
    /// `other` was declared differently. Or it contradicts what was declared, alone or together
    /// with these counts, and no certificate is given after that.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        if !is_grown_from(&self.spec, &other.spec)
            || self.deterministic != other.deterministic
            || self.structure() != other.structure()
        {
            return Err(Error::OtherDeclarations);
        }
        self.add_counts(other, |state| state).inspect_err(|_| self.contradict())
    }

    /// The same counts of unlisted states, where each has its number in `numbers`, and is one of
    /// the states of `spec`.
    ///
    /// # Errors
    /// The states are listed, or one has no number or other actions in `spec`.
    pub fn renumbered(&self, numbers: &[usize], spec: &Spec) -> Result<Self, Error> {
        let fits = |state: usize| {
            let number = numbers.get(state).filter(|&&number| number < spec.states());
            number.is_some_and(|&number| spec.actions(number) == self.spec.actions(state))
        };
        if !(self.spec.has_unlisted_states() && (0..self.spec.states()).all(fits)) {
            return Err(Error::OtherDeclarations);
        }
        let counts = Counts::new(spec.clone(), self.deterministic);
        let mut renumbered = Self { counts, structure: None };
        renumbered.add_counts(self, |state| numbers[state])?;
        Ok(renumbered)
    }

    /// No experience yet, under the same declarations.
    ///
    /// # Errors
    /// The structure refuses the declarations that it once took.
    pub fn emptied(&self) -> Result<Self, Error> {
        match self.structure() {
            Some(structure) => Self::structured(self.spec.clone(), structure.clone())
                .map_err(|_| Error::OtherDeclarations),
            None => {
                let counts = Counts::new(self.spec.clone(), self.deterministic);
                Ok(Self { counts, structure: None })
            }
        }
    }

    /// The same experience with every reward negated, which turns costs into rewards.
    #[must_use]
    pub fn negated(&self) -> Self {
        let Self { mut counts, mut structure } = self.clone();
        counts.spec = counts.spec.negated();
        for outcome in counts.tallies.iter_mut().flat_map(|tally| &mut tally.outcomes) {
            outcome.first_reward = -outcome.first_reward;
            outcome.difference_sum = -outcome.difference_sum;
        }
        structure.iter_mut().for_each(|structure| structure.negate());
        Self { counts, structure }
    }

    /// Sets that all hold at all times with probability `1 - delta`. `steps` is the horizon, or 1
    /// if there is none.
    ///
    /// # Errors
    /// The experience contradicts what was declared, or its structure is incomplete.
    pub fn confidence_sets(
        &self,
        steps: usize,
        delta: f64,
    ) -> Result<Box<dyn ConfidenceSets>, Error> {
        self.check_uncontradicted()?;
        match &self.structure {
            Some(structure) => structure.sets(self, delta),
            None => Ok(Box::new(CountSets::new(self, steps, delta))),
        }
    }

    /// `number` gives what a state of `other` is numbered here.
    fn add_counts(&mut self, other: &Self, number: impl Fn(usize) -> usize) -> Result<(), Error> {
        other.check_uncontradicted()?;
        admit_rewards(&mut self.spec, &other.spec);
        self.delta_spent = self.delta_spent.max(other.delta_spent);
        other.masks().try_for_each(|(state, mask)| self.set_mask(number(state), mask).map(drop))?;
        for (state, count) in other.starts_seen() {
            let episodes = self.starts.entry(number(state)).or_default();
            *episodes = episodes.saturating_add(count);
            self.see(number(state));
        }
        for theirs in other.states_acted_in() {
            let state = number(theirs);
            for (action, pair) in other.spec.pairs_of(theirs).enumerate() {
                for outcome in &other.tallies[pair].outcomes {
                    let &OutcomeTally { terminal, first_reward: reward, .. } = outcome;
                    let next_state = number(outcome.next_state as usize);
                    let pair =
                        self.check(&Transition { state, action, reward, next_state, terminal })?;
                    self.add_all(
                        state,
                        pair,
                        &OutcomeTally { next_state: next_state as u32, ..*outcome },
                    )?;
                }
            }
        }
        for (state, action, tries) in other.bare_tries() {
            self.counts.add_tries(state, other.spec.pairs_of(state).start + action, tries)?;
        }
        (self.structure.as_mut().zip(other.structure_counts()))
            .map_or(Ok(()), |(own, other)| own.merge(other))
    }

    /// Counts the transition in the structure, if there is one. Returns what is left to count for
    /// its pair: the transition with its reward as declared, or nothing if pairs keep no outcomes.
    fn count_in_structure(
        &mut self,
        seen: &Transition,
        count: u64,
    ) -> Result<Option<Transition>, Error> {
        let mut attempt = || {
            let pair = check_pair(&self.spec, seen.state, seen.action)?;
            check_state(&self.spec, seen.next_state)?;
            if !self.is_allowed(pair) {
                return Err(Error::Barred { state: seen.state, action: seen.action });
            } else if count > MOST_STEPS.saturating_sub(self.steps) {
                return Err(Error::TooManySteps { count });
            }
            let Some(structure) = &mut self.structure else { return Ok(Some(*seen)) };
            let reward = structure.add(pair, seen, count)?;
            if structure.keeps_outcomes() {
                return Ok(Some(Transition { reward, ..*seen }));
            }
            self.add_tries(seen.state, pair, count)?;
            self.see(seen.next_state);
            Ok(None)
        };
        attempt().inspect_err(|_| self.contradict())
    }

    fn keeps_outcomes(&self) -> bool {
        self.structure_counts().is_none_or(S::keeps_outcomes)
    }

    /// The state, the action and the tries of each tried pair, if pairs keep no outcomes.
    fn bare_tries(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        let states = 0..if self.keeps_outcomes() { 0 } else { self.spec.states() };
        let pairs = states.flat_map(|state| (0..self.spec.actions(state)).map(move |a| (state, a)));
        pairs
            .map(|(state, action)| (state, action, self.tries(state, action)))
            .filter(|it| it.2 > 0)
    }
}

fn admit_rewards(spec: &mut Spec, other: &Spec) {
    spec.admit_reward(other.reward_range().lower());
    spec.admit_reward(other.reward_range().upper());
}

/// Whether the two declare the same, apart from rewards seen and states that only `grown` has met.
fn is_grown_from(grown: &Spec, earlier: &Spec) -> bool {
    let (mut grown, mut earlier) = (grown.clone(), earlier.clone());
    admit_rewards(&mut grown, &earlier);
    admit_rewards(&mut earlier, &grown);
    let mut met = (earlier.states()..grown.states()).filter(|_| grown.has_unlisted_states());
    met.all(|state| earlier.add_state(grown.actions(state)).is_ok()) && earlier == grown
}
