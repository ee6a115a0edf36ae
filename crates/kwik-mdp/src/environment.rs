//! Anything that can be sampled, and the simulator of a known table.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{Error, Mdp, Spec};

/// What happened after one action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The state reached.
    pub next_state: usize,
    /// The reward received.
    pub reward: f64,
    /// The task ended: nothing follows this reward.
    pub terminated: bool,
    /// The episode was cut short, as by a time limit: `next_state` keeps its value.
    pub truncated: bool,
}

/// A task with numbered states and actions that is played one step at a time.
///
/// Call [`reset`](Self::reset) before the first step, and after a step that is terminated or
/// truncated. It may also be called in the middle of an episode.
pub trait Environment {
    /// Why a call failed.
    type Error;

    /// What the environment declares. It never changes, except that one which numbers its states as
    /// it meets them [adds](Spec::add_state) each before it returns it.
    fn spec(&self) -> &Spec;

    /// Starts an episode and returns its first state.
    ///
    /// # Errors
    /// If the environment cannot go on.
    fn reset(&mut self) -> Result<usize, Self::Error>;

    /// Takes one of the current state's actions.
    ///
    /// # Errors
    /// If there is no such action, no episode is under way, or the environment cannot go on.
    fn step(&mut self, action: usize) -> Result<Step, Self::Error>;

    /// Whether each action of the current state may be taken, like Gymnasium's `action_mask`.
    /// `None`, the default, allows them all.
    ///
    /// The mask must depend on the state alone, and allow at least one action.
    fn action_mask(&self) -> Option<&[bool]> {
        None
    }

    /// Whether it draws its steps from a table. It is then Markov and stationary by construction,
    /// and a run spends no time on testing that.
    fn is_table(&self) -> bool {
        false
    }
}

/// Copies of one task that step together, each with random numbers of its own.
pub trait Copies: Environment {
    /// How many there are.
    fn copies(&self) -> usize;

    /// Where a copy is, if it has an episode under way.
    fn state_of(&self, copy: usize) -> Option<usize>;

    /// As [`action_mask`](Environment::action_mask), for one copy.
    fn mask_of(&self, copy: usize) -> Option<&[bool]>;

    /// Ends the episodes of some copies, and begins new ones in those that need not wait for a step.
    ///
    /// # Errors
    /// If the environment cannot go on.
    fn reset_copies(&mut self, copies: &[usize]) -> Result<(), Self::Error>;

    /// Takes an action in each copy. One that is given none loses its episode.
    ///
    /// # Errors
    /// As [`step`](Environment::step).
    fn step_copies(&mut self, actions: &[Option<usize>]) -> Result<Vec<Option<Step>>, Self::Error>;
}

/// An [`Environment`] that samples from an [`Mdp`]. It never truncates an episode.
///
/// A seed gives the same steps on every platform. Simulators may share one table.
///
/// ```
/// use kwik_mdp::{Environment, Simulator, tasks};
///
/// let mut river = Simulator::new(tasks::riverswim(), 7);
/// river.reset()?;
/// let saved = river.position();
/// let step = river.step(1)?;
/// river.restore(saved)?;
/// assert_eq!(river.step(1)?, step);
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Simulator {
    mdp: Arc<Mdp>,
    position: Position,
}

/// Where a [`Simulator`] is: its random generator and its current state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    generator: Xoshiro256PlusPlus,
    state: Option<usize>,
}

impl Position {
    /// The current state, or `None` between episodes.
    pub fn state(&self) -> Option<usize> {
        self.state
    }
}

impl Simulator {
    /// A simulator that waits for its first [`reset`](Environment::reset).
    pub fn new(mdp: impl Into<Arc<Mdp>>, seed: u64) -> Self {
        let generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { mdp: mdp.into(), position: Position { generator, state: None } }
    }

    /// Draws from here on as a new one with this seed would.
    pub fn reseed(&mut self, seed: u64) {
        self.position.generator = Xoshiro256PlusPlus::seed_from_u64(seed);
    }

    /// The table that is sampled.
    pub fn mdp(&self) -> &Mdp {
        &self.mdp
    }

    /// All that is needed to go on from here later.
    pub fn position(&self) -> Position {
        self.position.clone()
    }

    /// Goes on from a position taken on the same table.
    ///
    /// # Errors
    /// If no simulator of this table could be at that position.
    pub fn restore(&mut self, position: Position) -> Result<(), Error> {
        if let Some(state) = position.state {
            self.mdp.spec.check_state(state)?;
            self.mdp.spec.pair(state, 0).ok_or(Error::NoSuchAction { state, action: 0 })?;
        }
        // Only the all-zero generator is left unchanged by a draw.
        let mut advanced = position.generator.clone();
        advanced.next_u64();
        if advanced == position.generator {
            return Err(Error::Generator);
        }
        self.position = position;
        Ok(())
    }
}

impl Environment for Simulator {
    type Error = Error;

    #[inline]
    fn spec(&self) -> &Spec {
        &self.mdp.spec
    }

    #[inline]
    fn reset(&mut self) -> Result<usize, Error> {
        let drawn = draw(&Thresholds::of(&self.mdp).start, &mut self.position.generator);
        let (state, _) = self.mdp.start()[drawn];
        self.position.state = Some(state);
        Ok(state)
    }

    #[inline]
    fn step(&mut self, action: usize) -> Result<Step, Error> {
        let mdp = &*self.mdp;
        let Some(state) = self.position.state else { return Err(Error::NoEpisode) };
        let pair = mdp.spec.pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        let rows = mdp.rows(pair);
        if rows.is_empty() {
            return Err(Error::Barred { state, action });
        }
        let thresholds = &Thresholds::of(mdp).outcomes[rows.clone()];
        let outcome = mdp.outcome(rows.start + draw(thresholds, &mut self.position.generator));
        self.position.state = (!outcome.terminal).then_some(outcome.next_state);
        Ok(Step {
            next_state: outcome.next_state,
            reward: outcome.reward,
            terminated: outcome.terminal,
            truncated: false,
        })
    }

    #[inline]
    fn action_mask(&self) -> Option<&[bool]> {
        self.mdp.action_mask(self.position.state?)
    }

    fn is_table(&self) -> bool {
        true
    }
}

/// Running sums of probability, scaled to the range of a random word.
#[derive(Debug, Clone)]
pub(crate) struct Thresholds {
    start: Vec<u64>,
    outcomes: Vec<u64>,
}

impl Thresholds {
    #[inline]
    fn of(mdp: &Mdp) -> &Self {
        mdp.thresholds.get_or_init(|| {
            let mut outcomes = Vec::with_capacity(mdp.outcome_count());
            for pair in 0..mdp.spec.pairs() {
                outcomes.extend(running_sums(mdp.probability[mdp.rows(pair)].iter().copied()));
            }
            Self { start: running_sums(mdp.start().iter().map(|&(_, p)| p)).collect(), outcomes }
        })
    }
}

fn running_sums(probabilities: impl Iterator<Item = f64>) -> impl Iterator<Item = u64> {
    probabilities.scan(0_u64, |sum, probability| {
        *sum = sum.saturating_add((probability * u64::MAX as f64) as u64);
        Some(*sum)
    })
}

/// The last choice takes whatever rounding left over.
#[inline]
fn draw(thresholds: &[u64], generator: &mut Xoshiro256PlusPlus) -> usize {
    let word = generator.next_u64();
    thresholds[..thresholds.len() - 1].partition_point(|&threshold| threshold <= word)
}
