//! Playing one episode, under rules that were fixed beforehand and can be sent to a worker.

use kwik_mdp::Environment;
use serde::{Deserialize, Serialize};

use crate::range::{PartialReturn, ReturnRange};

/// When the episodes of one round of a [`Play`](crate::Play) are cut.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules {
    pub(crate) range: ReturnRange,
    /// What is left of the budget. Each copy of the rules counts down its own.
    pub(crate) steps_left: u64,
    /// The most steps in an episode of each policy.
    pub(crate) limits: [u64; 2],
    /// An episode is cut once no more than this is [at stake](PartialReturn::at_stake).
    pub(crate) negligible: f64,
    /// The replications before this one are played on after that, for up to so many steps.
    pub(crate) whole_before: u64,
    pub(crate) finishing_allowance: u64,
    /// No round's rules cut an episode before this step, or with more than this at stake.
    pub(crate) earliest_cut: (u64, f64),
}

/// What one episode earned, and how it stopped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Episode {
    pub(crate) earned: PartialReturn,
    /// The undiscounted return, if the episode was meant to be whole.
    pub(crate) total: Option<f64>,
    /// What it earned before the earliest cut. Only that is alike in all rounds.
    pub(crate) opening: Option<f64>,
    /// The steps taken only to see how it ends.
    pub(crate) finishing_steps: u64,
    pub(crate) is_settled: bool,
    pub(crate) stop: Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stop {
    Terminated,
    Horizon,
    Truncated,
    /// It reached its limit of steps.
    TooLong,
    /// Too little was left at stake.
    Negligible,
    /// The budget ran out, or the caller asked to stop.
    Abandoned,
    /// Its last reward contradicts a declared range.
    Contradicted,
}

impl Episode {
    /// A whole episode that was played elsewhere. Unless it `terminated`, a time limit cut it.
    pub fn of_rewards(range: &ReturnRange, rewards: &[f64], terminated: bool) -> Self {
        let mut episode = Self::new(range, true);
        episode.stop = if terminated { Stop::Terminated } else { Stop::Truncated };
        for (step, &reward) in rewards.iter().enumerate() {
            episode.earn(range, reward, terminated && step + 1 == rewards.len());
            if episode.earned.check_step(range).is_err() {
                return Self { stop: Stop::Contradicted, ..episode };
            }
            if range.objective().steps() == Some(step + 1) {
                break;
            }
        }
        Self { is_settled: episode.earned.is_over, ..episode }
    }

    /// The steps that it took.
    pub fn steps(&self) -> u64 {
        self.earned.steps as u64
    }

    fn new(range: &ReturnRange, is_whole: bool) -> Self {
        Self {
            earned: PartialReturn::new(range),
            total: is_whole.then_some(0.0),
            opening: None,
            finishing_steps: 0,
            is_settled: false,
            stop: Stop::Abandoned,
        }
    }

    fn earn(&mut self, range: &ReturnRange, reward: f64, terminal: bool) {
        self.earned.add(range, reward, terminal);
        self.total = self.total.map(|total| total + reward);
    }
}

impl Rules {
    /// Plays an episode of the policy, which is player 0, or of the baseline. `act` gets the
    /// environment, the step of the episode and the state.
    ///
    /// # Errors
    /// The environment or `act` fails.
    pub fn play<E: Environment + ?Sized>(
        &mut self,
        (player, replication): (usize, u64),
        environment: &mut E,
        mut act: impl FnMut(&mut E, usize, usize) -> Result<usize, E::Error>,
        mut should_stop: impl FnMut() -> bool,
    ) -> Result<Episode, E::Error> {
        let (range, is_whole) = (&self.range, replication < self.whole_before);
        let (is_discounted, horizon) = (range.objective().gamma() < 1.0, range.objective().steps());
        let allowance = if is_whole { self.finishing_allowance } else { 0 };
        let (mut episode, mut state) = (Episode::new(range, is_whole), environment.reset()?);
        while self.steps_left > 0 && !should_stop() {
            let action = act(environment, episode.earned.steps, state)?;
            let step = environment.step(action)?;
            (state, self.steps_left) = (step.next_state, self.steps_left - 1);
            episode.earn(range, step.reward, step.terminated);
            let (earned, steps) = (episode.earned, episode.steps());
            let is_within = |stake: f64| is_discounted && earned.at_stake() <= stake;
            if steps >= self.earliest_cut.0 || is_within(self.earliest_cut.1) {
                episode.opening.get_or_insert(earned.sum);
            }
            episode.is_settled = earned.is_over || is_within(self.negligible);
            episode.stop = if earned.check_step(range).is_err() {
                Stop::Contradicted
            } else if step.terminated {
                Stop::Terminated
            } else if horizon == Some(earned.steps) {
                Stop::Horizon
            } else if step.truncated {
                Stop::Truncated
            } else if steps >= self.limits[player.min(1)] {
                Stop::TooLong
            } else if episode.is_settled && episode.finishing_steps >= allowance {
                Stop::Negligible
            } else {
                episode.finishing_steps += u64::from(episode.is_settled);
                continue;
            };
            break;
        }
        Ok(episode)
    }
}
