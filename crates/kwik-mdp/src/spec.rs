//! What an environment declares about itself.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Bounds, Error, MAX_OUTCOMES, MAX_STATES, sum};

/// The states, their actions, the reward range and, if known, the start distribution.
///
/// State-action pairs are numbered from 0, state by state, so that a flat array can hold one
/// entry for each. A state may have no actions if only terminal transitions enter it.
///
/// ```
/// use kwik_mdp::{Bounds, Spec};
///
/// let spec = Spec::new([2, 3, 0], Bounds::new(0.0, 1.0)?)?.with_start([(0, 3.0), (1, 1.0)])?;
/// assert_eq!(spec.pair(1, 2), Some(4));
/// assert_eq!(spec.start(), Some(&[(0, 0.75), (1, 0.25)][..]));
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Spec {
    /// The first pair of each state, then the number of pairs.
    first_pair: Vec<u32>,
    reward_range: Bounds,
    start: Option<Vec<(usize, f64)>>,
    unlisted: bool,
    rewards_undeclared: bool,
}

impl Spec {
    /// Declares one state for each item of `actions_per_state`, and no start distribution.
    ///
    /// # Errors
    /// [`Error::Empty`], [`Error::TooManyStates`] or [`Error::TooManyPairs`].
    pub fn new(
        actions_per_state: impl IntoIterator<Item = usize>,
        reward_range: Bounds,
    ) -> Result<Self, Error> {
        let counts = actions_per_state.into_iter();
        let at_least = counts.size_hint().0;
        if at_least > MAX_STATES {
            return Err(Error::TooManyStates(at_least));
        }
        let mut first_pair = Vec::with_capacity(at_least + 1);
        first_pair.push(0);
        let mut pairs = 0_usize;
        for actions in counts {
            pairs = pairs.saturating_add(actions);
            if first_pair.len() > MAX_STATES {
                return Err(Error::TooManyStates(first_pair.len()));
            }
            if pairs > MAX_OUTCOMES {
                return Err(Error::TooManyPairs(pairs));
            }
            first_pair.push(pairs as u32);
        }
        if pairs == 0 {
            return Err(Error::Empty);
        }
        Ok(Self {
            first_pair,
            reward_range,
            start: None,
            unlisted: false,
            rewards_undeclared: false,
        })
    }

    /// Declares the start distribution from `(state, weight)` items, which it normalises.
    /// The weights of a state that is listed twice add up.
    ///
    /// # Errors
    /// If a state does not exist, a weight is negative or not finite, all weights are zero, or a
    /// state with weight has no actions.
    pub fn with_start(
        mut self,
        weights: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<Self, Error> {
        let mut start = Vec::new();
        for (state, weight) in weights {
            self.check_start(state, weight)?;
            start.push((state, weight));
        }
        start.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        start.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += later.1;
            }
            same
        });
        let total = sum::compensated(start.iter().map(|&(_, weight)| weight));
        if !(total > 0.0 && total.is_finite()) {
            return Err(Error::StartSum(total));
        }
        if !sum::is_one(total) {
            start.iter_mut().for_each(|(_, weight)| *weight /= total);
        }
        start.retain(|&(_, weight)| weight > 0.0);
        self.start = Some(start);
        Ok(self)
    }

    /// Declares one more state, with so many `actions`, and returns its number. No other state or
    /// pair changes its number.
    ///
    /// # Errors
    /// [`Error::TooManyStates`] or [`Error::TooManyPairs`].
    pub fn add_state(&mut self, actions: usize) -> Result<usize, Error> {
        let (state, pairs) = (self.states(), self.pairs().saturating_add(actions));
        if state >= MAX_STATES {
            return Err(Error::TooManyStates(state + 1));
        } else if pairs > MAX_OUTCOMES {
            return Err(Error::TooManyPairs(pairs));
        }
        self.first_pair.push(pairs as u32);
        Ok(state)
    }

    fn check_start(&self, state: usize, weight: f64) -> Result<(), Error> {
        self.check_state(state)?;
        if !(weight >= 0.0 && weight.is_finite()) {
            return Err(Error::StartWeight { state, weight });
        }
        if weight > 0.0 && self.actions(state) == 0 {
            return Err(Error::StartWithoutActions(state));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check_state(&self, state: usize) -> Result<(), Error> {
        let states = self.states();
        if state < states { Ok(()) } else { Err(Error::NoSuchState { state, states }) }
    }

    /// Declares another reward range.
    #[must_use]
    pub fn with_reward_range(self, reward_range: Bounds) -> Self {
        Self { reward_range, rewards_undeclared: false, ..self }
    }

    /// Declares no reward range, so that any finite reward is allowed and no value can be bounded.
    #[must_use]
    pub fn without_reward_range(self) -> Self {
        Self { reward_range: Bounds::ZERO, rewards_undeclared: true, ..self }
    }

    /// Whether the [reward range](Self::reward_range) was declared.
    #[inline]
    pub fn declares_rewards(&self) -> bool {
        !self.rewards_undeclared
    }

    /// Widens a range that was not declared until it holds `reward`, if that is finite. Its ends
    /// are powers of two, so it seldom changes, and does not depend on the order of the rewards.
    #[inline]
    pub fn admit_reward(&mut self, reward: f64) {
        let range = self.reward_range;
        if self.rewards_undeclared && !range.contains(reward) && reward.is_finite() {
            let power = 2.0_f64.powi(reward.abs().log2().ceil() as i32).min(f64::MAX);
            let end = power.max(reward.abs()).copysign(reward);
            let wider = Bounds::new(range.lower().min(end), range.upper().max(end));
            self.reward_range = wider.unwrap_or(range);
        }
    }

    /// The same task with every reward negated.
    #[must_use]
    pub fn negated(self) -> Self {
        Self { reward_range: -self.reward_range, ..self }
    }

    /// Declares that there may be more states, which are [added](Self::add_state) as they are met.
    #[must_use]
    pub fn with_unlisted_states(self) -> Self {
        Self { unlisted: true, ..self }
    }

    /// Whether there may be states beyond those numbered so far.
    #[inline]
    pub fn has_unlisted_states(&self) -> bool {
        self.unlisted
    }

    /// The number of states.
    #[inline]
    pub fn states(&self) -> usize {
        self.first_pair.len() - 1
    }

    /// The number of actions of `state`; 0 if there is no such state.
    #[inline]
    pub fn actions(&self, state: usize) -> usize {
        self.pairs_of(state).len()
    }

    /// The number of state-action pairs.
    #[inline]
    pub fn pairs(&self) -> usize {
        self.first_pair[self.states()] as usize
    }

    /// The number of a state-action pair, if it exists.
    #[inline]
    pub fn pair(&self, state: usize, action: usize) -> Option<usize> {
        let pairs = self.pairs_of(state);
        (action < pairs.len()).then(|| pairs.start + action)
    }

    /// The pairs of `state`, in the order of its actions; empty if there is no such state.
    #[inline]
    pub fn pairs_of(&self, state: usize) -> Range<usize> {
        match self.first_pair.get(state..) {
            Some(&[first, end, ..]) => first as usize..end as usize,
            _ => 0..0,
        }
    }

    /// The state that `pair` belongs to.
    #[inline]
    pub fn state_of(&self, pair: usize) -> usize {
        self.first_pair.partition_point(|&first| first as usize <= pair) - 1
    }

    /// The range in which every reward lies. If [none was declared](Self::declares_rewards), it only
    /// holds 0 and the rewards [admitted](Self::admit_reward) so far.
    #[inline]
    pub fn reward_range(&self) -> Bounds {
        self.reward_range
    }

    /// That range, if it was [declared](Self::declares_rewards).
    pub fn declared_rewards(&self) -> Option<Bounds> {
        self.declares_rewards().then_some(self.reward_range)
    }

    /// Every state with each of its actions, in the order of their pairs.
    pub fn each_pair(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.states()).flat_map(|state| (0..self.actions(state)).map(move |it| (state, it)))
    }

    /// The states where an episode may start, in order, each with its probability.
    pub fn start(&self) -> Option<&[(usize, f64)]> {
        self.start.as_deref()
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    actions: Vec<u32>,
    reward_range: Bounds,
    start: Option<Vec<(usize, f64)>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unlisted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    rewards_undeclared: bool,
}

impl From<Spec> for Saved {
    fn from(spec: Spec) -> Self {
        let actions = spec.first_pair.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let Spec { reward_range, start, unlisted, rewards_undeclared, .. } = spec;
        Self { actions, reward_range, start, unlisted, rewards_undeclared }
    }
}

impl TryFrom<Saved> for Spec {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        let spec = Self::new(saved.actions.iter().map(|&n| n as usize), saved.reward_range)?;
        let Saved { unlisted, rewards_undeclared, .. } = saved;
        let spec = Self { unlisted, rewards_undeclared, ..spec };
        match saved.start {
            Some(start) => spec.with_start(start),
            None => Ok(spec),
        }
    }
}
