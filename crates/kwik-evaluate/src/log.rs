//! Logged transitions, with their episodes and propensities.

use kwik_bounds::EpisodeReturns;
use kwik_certify::{Transition, check_declared, check_pair};
use kwik_mdp::{Policy, Spec};

use crate::error::Error;
use crate::range::{PartialReturn, ReturnRange};

/// Stands for the next state of a transition that ends the task.
pub(crate) const END: u32 = u32::MAX;

/// What was done and what followed, in episodes or as loose transitions.
#[derive(Clone, Debug)]
pub struct Log {
    spec: Spec,
    pub(crate) has_every_state: bool,
    /// The rows of all the episodes, in order.
    pub(crate) rows: Vec<Row>,
    /// Where each episode begins in `rows`. One with no rows is lost.
    beginnings: Vec<usize>,
    pub(crate) loose: Vec<(Row, u64)>,
    pub(crate) logged_policy: Option<Policy>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) state: u32,
    pub(crate) action: u32,
    pub(crate) next: u32,
    /// Whether `next` is unknown, so that the row serves returns and weights alone.
    pub(crate) is_censored: bool,
    pub(crate) reward: f64,
    /// NaN if it is not known.
    pub(crate) propensity: f64,
}

impl Log {
    /// An empty log. `spec` may leave out states that no transition or policy names.
    pub fn new(spec: Spec) -> Self {
        let (rows, beginnings, loose) = Default::default();
        Self { spec, has_every_state: false, rows, beginnings, loose, logged_policy: None }
    }

    /// Declares that there are no states but those of the spec, which narrows bounds from counts.
    #[must_use]
    pub fn with_every_state(self) -> Self {
        Self { has_every_state: true, ..self }
    }

    /// Adds an episode: its transitions from the start and in order, each with the chance that its
    /// action had, if known. It need not be finished. One with no transitions stands for an episode
    /// whose record is lost, and returns and weights allow for anything in it.
    ///
    /// # Errors
    /// A transition contradicts the spec, or a propensity is not in (0, 1]. Nothing is added.
    pub fn add_episode(
        &mut self,
        steps: impl IntoIterator<Item = (Transition, Option<f64>)>,
    ) -> Result<(), Error> {
        let beginning = self.rows.len();
        for (transition, propensity) in steps {
            let row = self.row(&transition, propensity);
            let row = row.inspect_err(|_| self.rows.truncate(beginning))?;
            self.rows.push(row);
        }
        self.beginnings.push(beginning);
        Ok(())
    }

    /// Says that the last transition added to an episode went on to an unknown state. It adds to
    /// the episode's return, and counts are [thinned](crate::surplus_endings) to do without it.
    pub fn censor_last(&mut self) {
        self.rows.last_mut().into_iter().for_each(|row| row.is_censored = true);
    }

    /// Adds a transition that happened `times` times, in none of the log's episodes.
    ///
    /// # Errors
    /// It contradicts the spec.
    pub fn add_loose(&mut self, transition: &Transition, times: u64) -> Result<(), Error> {
        let row = self.row(transition, None)?;
        self.loose.extend((times > 0).then_some((row, times)));
        Ok(())
    }

    /// Takes the propensities of the episodes added so far from the policy that wrote them.
    ///
    /// # Errors
    /// [`Error::NeverLogged`] if it gives a logged action no chance.
    pub fn with_logged_policy(mut self, policy: Policy) -> Result<Self, Error> {
        for episode in 0..self.episodes() {
            let places = self.places(episode);
            for (step, row) in self.rows[places].iter_mut().enumerate() {
                let (state, action) = (row.state as usize, row.action as usize);
                let choice = policy.choices(step, state).find(|choice| choice.0 == action);
                let chance = choice.map(|choice| choice.1).filter(|&chance| chance > 0.0);
                row.propensity = chance.ok_or(Error::NeverLogged { state, action })?;
            }
        }
        Ok(Self { logged_policy: Some(policy), ..self })
    }

    fn row(&self, transition: &Transition, propensity: Option<f64>) -> Result<Row, Error> {
        check_declared(&self.spec, transition)?;
        if let Some(chance) = propensity.filter(|&chance| !(chance > 0.0 && chance <= 1.0)) {
            return Err(Error::Propensity(chance));
        }
        Ok(Row {
            state: transition.state as u32,
            action: transition.action as u32,
            next: if transition.terminal { END } else { transition.next_state as u32 },
            is_censored: false,
            reward: transition.reward,
            propensity: propensity.unwrap_or(f64::NAN),
        })
    }

    /// The declared states, actions and rewards.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The number of episodes, lost ones included.
    pub fn episodes(&self) -> usize {
        self.beginnings.len()
    }

    /// Whether there are episodes, and each of their transitions has a propensity.
    pub fn has_propensities(&self) -> bool {
        !self.rows.is_empty() && self.rows.iter().all(|row| !row.propensity.is_nan())
    }

    /// The episodes that stop before the task ends or the horizon is reached.
    pub fn unfinished(&self, range: &ReturnRange) -> usize {
        (0..self.episodes()).filter(|&episode| !self.partial_return(episode, range).is_over).count()
    }

    /// The undiscounted returns of the episodes that ended, or that reached `horizon` steps.
    pub fn episode_returns(&self, horizon: Option<usize>) -> EpisodeReturns {
        let (mut returns, horizon) = (EpisodeReturns::default(), horizon.unwrap_or(usize::MAX));
        for rows in (0..self.episodes()).map(|episode| self.episode(episode)) {
            if rows.len() >= horizon || rows.last().is_some_and(|row| row.next == END) {
                returns.add(rows.iter().take(horizon).map(|row| row.reward).sum());
            }
        }
        returns
    }

    /// How often each action was taken, by [`Spec::pair`].
    pub fn tries(&self) -> Vec<u64> {
        let mut tries = vec![0_u64; self.spec.pairs()];
        for (row, times) in self.rows.iter().map(|&row| (row, 1)).chain(self.loose.iter().copied())
        {
            let count = &mut tries[self.pair(&row)];
            *count = count.saturating_add(times);
        }
        tries
    }

    pub(crate) fn pair(&self, row: &Row) -> usize {
        self.spec.pairs_of(row.state as usize).start + row.action as usize
    }

    pub(crate) fn episode(&self, episode: usize) -> &[Row] {
        &self.rows[self.places(episode)]
    }

    fn places(&self, episode: usize) -> std::ops::Range<usize> {
        let end = self.beginnings.get(episode + 1).copied().unwrap_or(self.rows.len());
        self.beginnings[episode]..end
    }

    pub(crate) fn partial_return(&self, episode: usize, range: &ReturnRange) -> PartialReturn {
        let mut partial = PartialReturn::new(range);
        for row in self.episode(episode) {
            if !partial.is_over {
                partial.add(range, row.reward, row.next == END);
            }
        }
        partial
    }

    /// Refuses an empty log, returns outside `range`, and policies with undeclared actions.
    pub(crate) fn check(&self, range: &ReturnRange, policies: &[&Policy]) -> Result<(), Error> {
        if self.rows.is_empty() && self.loose.is_empty() {
            return Err(Error::Empty);
        }
        for policy in policies.iter().copied().chain(&self.logged_policy) {
            for step in 0..policy.steps().unwrap_or(1) {
                for state in 0..policy.states() {
                    for (action, _) in policy.choices(step, state) {
                        check_pair(&self.spec, state, action)?;
                    }
                }
            }
        }
        (0..self.episodes())
            .try_for_each(|episode| self.partial_return(episode, range).check(range))
    }
}
