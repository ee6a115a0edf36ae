//! How often each action in each state has led to each outcome.

mod masks;
mod tally;

use std::collections::BTreeMap;

use kwik_mdp::Spec;

use crate::error::Error;
use crate::transition::Transition;

pub use tally::{OutcomeCount, OutcomeTally, Tally};

/// Leaves room to count on without overflow.
pub(crate) const MOST_STEPS: u64 = 1 << 62;

/// How often each action in each state has led to each outcome. An [`Experience`](crate::Experience)
/// records them.
///
/// Beyond a few words a declared pair, memory follows the distinct transitions seen. The order in
/// which transitions are recorded does not matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    pub(crate) spec: Spec,
    pub(crate) deterministic: bool,
    pub(crate) contradicted: bool,
    pub(crate) tallies: Vec<Tally>,
    /// Episodes begun in each state. Declared starts are listed from the outset.
    pub(crate) starts: BTreeMap<usize, u64>,
    pub(crate) seen: Vec<bool>,
    states_seen: usize,
    pairs_tried: usize,
    outcomes_seen: usize,
    pub(crate) steps: u64,

    /// By pair and by state. Both are empty until a mask is given.
    allowed: Vec<bool>,
    has_mask: Vec<bool>,
    /// Kept here so that an agent that goes on from this experience cannot spend it again.
    pub(crate) delta_spent: f64,
}

impl Counts {
    pub(crate) fn new(spec: Spec, deterministic: bool) -> Self {
        Self {
            deterministic,
            contradicted: false,
            tallies: vec![Tally::default(); spec.pairs()],
            starts: spec.start().unwrap_or_default().iter().map(|&(state, _)| (state, 0)).collect(),
            seen: vec![false; spec.states()],
            states_seen: 0,
            pairs_tried: 0,
            outcomes_seen: 0,
            steps: 0,

            allowed: Vec::new(),
            has_mask: Vec::new(),
            delta_spent: 0.0,
            spec,
        }
    }

    /// Counts the start of an episode. Where no start distribution is declared, a certificate's
    /// headline figures cover the starts counted.
    ///
    /// # Errors
    /// The state is unknown, has no actions, or is not among the declared starts. No certificate
    /// is given after that.
    #[inline]
    pub fn record_start(&mut self, state: usize) -> Result<(), Error> {
        self.record_starts(state, 1)
    }

    /// As [`record_start`](Self::record_start), for a start that happened `times` times.
    ///
    /// # Errors
    /// As for one start.
    pub fn record_starts(&mut self, state: usize, times: u64) -> Result<(), Error> {
        self.check_start(state).inspect_err(|_| self.contradicted = true)?;
        let episodes = self.starts.entry(state).or_default();
        *episodes = episodes.saturating_add(times);
        self.see(state);
        Ok(())
    }

    /// What the environment declared.
    #[inline]
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Whether the environment was declared deterministic.
    #[inline]
    pub fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    /// Numbers a state that has just been met, and has so many `actions`. Do so before any action
    /// there has shown its outcome, since the number decides the state's share of `delta`.
    ///
    /// # Errors
    /// The states were not declared unlisted, or there are too many.
    pub fn add_state(&mut self, actions: usize) -> Result<usize, Error> {
        if !self.spec.has_unlisted_states() {
            return Err(Error::FixedStates);
        }
        let state = self.spec.add_state(actions).map_err(Error::Spec)?;
        self.tallies.resize(self.spec.pairs(), Tally::default());
        self.seen.push(false);
        Ok(state)
    }

    /// Whether some pair has had two different results, which rules determinism out.
    pub fn is_noisy(&self) -> bool {
        !self.tallies.iter().all(Tally::is_constant)
    }

    /// The transitions counted.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How often `action` was tried in `state`: 0 for a pair that does not exist.
    pub fn tries(&self, state: usize, action: usize) -> u64 {
        self.spec.pair(state, action).map_or(0, |pair| self.tallies[pair].tries)
    }

    /// What `action` has led to in `state`, in the order of the next states. A pair that does not
    /// exist has led to nothing, and a factored one keeps no record.
    pub fn outcomes(&self, state: usize, action: usize) -> impl Iterator<Item = OutcomeCount> {
        let tally = self.spec.pair(state, action).map(|pair| &self.tallies[pair]);
        tally.into_iter().flat_map(|tally| &tally.outcomes).map(|outcome| OutcomeCount {
            next_state: outcome.next_state as usize,
            terminal: outcome.terminal,
            count: outcome.count,
            mean_reward: outcome.mean_reward(),
        })
    }

    /// The pairs tried at least once.
    #[inline]
    pub fn pairs_tried(&self) -> usize {
        self.pairs_tried
    }

    /// The states seen, be it only at the end of an episode.
    #[inline]
    pub fn states_seen(&self) -> usize {
        self.states_seen
    }

    /// Counts one transition. Returns its pair, and whether its outcome is new.
    #[inline(always)]
    pub(crate) fn add(&mut self, transition: &Transition) -> Result<(usize, bool), Error> {
        self.spec.admit_reward(transition.reward);
        let pair = self.check(transition).inspect_err(|_| self.contradicted = true)?;
        let tally = &mut self.tallies[pair];
        let new_outcome =
            tally.add(transition.next_state as u32, transition.terminal, transition.reward);
        let tries = tally.tries;
        self.steps += 1;
        if new_outcome {
            self.pairs_tried += usize::from(tries == 1);
            self.outcomes_seen += 1;
            self.see(transition.state);
            self.see(transition.next_state);
        }
        Ok((pair, new_outcome))
    }

    pub(crate) fn add_all(
        &mut self,
        state: usize,
        pair: usize,
        outcome: &OutcomeTally,
    ) -> Result<(), Error> {
        if outcome.count > MOST_STEPS.saturating_sub(self.steps) {
            self.contradicted = true;
            return Err(Error::TooManySteps { count: outcome.count });
        }
        self.pairs_tried += usize::from(self.tallies[pair].tries == 0);
        self.outcomes_seen += usize::from(self.tallies[pair].add_all(outcome));
        self.steps += outcome.count;
        self.see(state);
        self.see(outcome.next_state as usize);
        Ok(())
    }

    /// Counts tries of a factored pair, whose next states are not kept.
    pub(crate) fn add_tries(&mut self, state: usize, pair: usize, count: u64) -> Result<(), Error> {
        if count > MOST_STEPS.saturating_sub(self.steps) {
            return Err(Error::TooManySteps { count });
        }
        self.pairs_tried += usize::from(self.tallies[pair].tries == 0 && count > 0);
        self.tallies[pair].tries += count;
        self.steps += count;
        self.see(state);
        Ok(())
    }

    /// The outcomes of each pair, as the [`Spec`] numbers them.
    #[inline]
    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// The states that episodes have gone on in after `state`, with repeats.
    pub fn successors(&self, state: usize) -> impl Iterator<Item = usize> {
        let tallies = &self.tallies[self.spec.pairs_of(state)];
        tallies.iter().flat_map(|tally| &tally.outcomes).filter_map(OutcomeTally::continues_in)
    }

    /// The distinct outcomes seen, over all pairs.
    #[inline]
    pub fn outcomes_seen(&self) -> usize {
        self.outcomes_seen
    }

    /// The states that began an episode, in order, each with how many.
    pub fn starts_seen(&self) -> impl Iterator<Item = (usize, u64)> {
        self.starts.iter().map(|(&state, &count)| (state, count)).filter(|&(_, count)| count > 0)
    }

    /// The states in which an episode can go on.
    pub fn states_with_actions(&self) -> impl Iterator<Item = usize> {
        (0..self.spec.states()).filter(|&state| self.spec.actions(state) > 0)
    }

    /// The states in which some action has been tried.
    pub fn states_acted_in(&self) -> impl Iterator<Item = usize> {
        (0..self.spec.states()).filter(|&state| {
            self.seen[state]
                && self.tallies[self.spec.pairs_of(state)].iter().any(|tally| tally.tries > 0)
        })
    }

    /// The part of the fresh episodes' `delta` that frozen policies have taken.
    pub fn delta_spent(&self) -> f64 {
        self.delta_spent
    }

    /// Takes `share` more of it.
    pub fn spend_delta(&mut self, share: f64) {
        self.delta_spent += share.max(0.0);
    }

    /// Notes that a declaration was contradicted, so that no certificate is given.
    pub fn contradict(&mut self) {
        self.contradicted = true;
    }

    pub(crate) fn check_uncontradicted(&self) -> Result<(), Error> {
        if self.contradicted { Err(Error::Contradicted) } else { Ok(()) }
    }

    /// Refuses a state in which no action can be taken.
    ///
    /// # Errors
    /// The state is unknown or has no actions.
    #[inline]
    pub fn check_can_act(&self, state: usize) -> Result<(), Error> {
        check_state(&self.spec, state)?;
        if self.spec.actions(state) == 0 { Err(Error::DeadEnd { state }) } else { Ok(()) }
    }

    fn check_start(&self, state: usize) -> Result<(), Error> {
        self.check_can_act(state)?;
        let is_allowed = self.spec.start().is_none() || self.starts.contains_key(&state);
        if is_allowed { Ok(()) } else { Err(Error::UndeclaredStart { state }) }
    }

    #[inline(always)]
    pub(crate) fn check(&self, transition: &Transition) -> Result<usize, Error> {
        let pair = check_declared(&self.spec, transition)?;
        let &Transition { state, action, reward, next_state, terminal } = transition;
        if !self.is_allowed(pair) {
            return Err(Error::Barred { state, action });
        }
        if self.deterministic
            && let Some(first) = self.tallies[pair].outcomes.first()
            && (first.key() != (next_state as u32, terminal) || first.first_reward != reward)
        {
            return Err(Error::NotDeterministic { state, action });
        }
        Ok(pair)
    }

    pub(crate) fn see(&mut self, state: usize) {
        self.states_seen += usize::from(!self.seen[state]);
        self.seen[state] = true;
    }
}

#[inline]
pub(crate) fn check_state(spec: &Spec, state: usize) -> Result<(), Error> {
    let states = spec.states();
    if state < states { Ok(()) } else { Err(Error::UnknownState { state, states }) }
}

/// The index of a declared pair.
///
/// # Errors
/// The state or the action is unknown.
#[inline]
pub fn check_pair(spec: &Spec, state: usize, action: usize) -> Result<usize, Error> {
    check_state(spec, state)?;
    spec.pair(state, action).ok_or(Error::UnknownAction { state, action })
}

/// The index of the transition's pair, if `spec` allows the transition.
///
/// # Errors
/// A state or the action is unknown, the episode goes on in a dead end, or the reward is out of range.
#[inline]
pub fn check_declared(spec: &Spec, transition: &Transition) -> Result<usize, Error> {
    let &Transition { state, action, reward, next_state, terminal } = transition;
    let pair = check_pair(spec, state, action)?;
    check_state(spec, next_state)?;
    if !terminal && spec.actions(next_state) == 0 {
        return Err(Error::DeadEnd { state: next_state });
    }
    let range = spec.reward_range();
    if !range.contains(reward) {
        return Err(Error::RewardOutOfRange { reward, lower: range.lower(), upper: range.upper() });
    }
    Ok(pair)
}
