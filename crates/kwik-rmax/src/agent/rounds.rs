//! An agent's part in rounds: lending itself to a worker, and taking in what workers found.

use kwik_certify::{Error, FreshEpisode, PlayedSteps};
use kwik_structure::{Experience, Steering};

use super::rmax::RMax;
use super::sharing::interval_method;
use super::{Agent, Strategy};
use crate::plan::Plan;

/// A worker's round has room for this many whole episodes of a frozen policy.
const EPISODES_A_ROUND: u64 = 8;
/// It is this many times the longest episode, or until one has ended the steps so far, up to a limit.
const GROWTH: u64 = 3;
const LONGEST_SOUGHT: u64 = 4096;

impl Agent {
    /// The fewest steps that are worth giving each of so many `workers`.
    pub(crate) fn least_round(&self, workers: u64) -> u64 {
        // A round's end cuts episodes, and no test can see a clock in steps that are never reached.
        let whole_episodes = match self.trials.longest_episode {
            _ if !self.has_tested_steps() => 0,
            0 => GROWTH.saturating_mul(self.experience.steps()) / workers,
            longest => GROWTH.saturating_mul(longest),
        };
        // For the average, each worker plays one episode for as long as the round lasts.
        let episodes = if self.settings.is_average() { 0 } else { EPISODES_A_ROUND };
        self.cut_in_play().saturating_mul(episodes).max(whole_episodes.min(LONGEST_SOUGHT))
    }

    /// The steps that can pass before the agent has something to decide.
    pub(crate) fn steps_undisturbed(&self) -> u64 {
        let (steps, until) = (self.experience.steps(), self.trials.play_until);
        self.review_due().min(if until > steps { until } else { u64::MAX }).saturating_sub(steps)
    }

    /// Readies this copy to take `steps` steps for the original, and decide nothing.
    pub(crate) fn become_worker(&mut self, steps: u64) {
        let (now, cut) = (self.experience.steps(), self.cut_in_play());
        // An episode that the round's end would cut short is better not begun.
        self.trials.play_until =
            if cut > 0 { now.saturating_add(steps - cut.min(steps / 2)) } else { 0 };
        (self.review.due, self.trials.last_routine) = (u64::MAX, u64::MAX / 2);
        // The original counts any episode that was under way.
        self.cut_frozen_episodes();
        if let Some(trial) = &mut self.trials.current {
            trial.outbox = Some(Vec::new());
            trial.played.long_run.iter_mut().for_each(|steps| *steps = PlayedSteps::default());
        }
    }

    /// A worker's fresh episodes: their returns in the order in which they began, the steps of
    /// the frozen policy so far, and for the average their rewards.
    pub(crate) fn into_returns(mut self) -> (Vec<FreshEpisode>, u64, Option<PlayedSteps>) {
        self.cut_frozen_episodes();
        let steps = self.steps_played();
        let (returns, rewards) =
            self.trials.current.map(|it| (it.outbox, it.played.long_run)).unzip();
        (returns.flatten().unwrap_or_default(), steps, rewards.flatten())
    }

    pub(crate) fn longest_episode(&self) -> u64 {
        self.trials.longest_episode
    }

    pub(crate) fn steps_played(&self) -> u64 {
        self.trials.current.as_ref().map_or(0, |trial| trial.steps)
    }

    /// Adds one worker's counts, and the returns of the `played` steps among them.
    pub(crate) fn absorb(
        &mut self,
        counts: &Experience,
        returns: &[FreshEpisode],
        played: u64,
        rewards: Option<PlayedSteps>,
        longest_episode: u64,
    ) -> Result<(), Error> {
        self.cut_frozen_episodes();
        self.trials.longest_episode = self.trials.longest_episode.max(longest_episode);
        if let Some(costs) = &mut self.costs {
            costs.merge(counts).inspect_err(|_| self.experience.contradict())?;
            self.experience.merge(&counts.negated())?;
        } else {
            self.experience.merge(counts)?;
        }
        counts
            .starts_seen()
            .for_each(|(state, count)| self.trials.count_starts(&self.experience, state, count));
        if let Some(trial) = &mut self.trials.current {
            returns.iter().for_each(|episode| trial.add(episode, &self.exact_scale));
            trial.steps = trial.steps.saturating_add(played);
            trial.played.long_run.iter_mut().zip(rewards).for_each(|(own, new)| own.append(new));
        }
        Ok(())
    }

    /// Plans afresh for what was absorbed, so that no worker has to.
    pub(crate) fn catch_up(&mut self) -> Result<(), Error> {
        self.rescale()?;
        if let Some(known_after) = self.known_after() {
            self.strategy =
                Strategy::RMax(Box::new(RMax::new(&self.experience, self.scale, known_after)?));
        }
        if let (Strategy::Structured(steering), Some(counts)) =
            (&mut self.strategy, self.experience.structure_counts())
        {
            **steering = Steering::new(counts, interval_method(&self.settings));
        }
        self.update_optimism();
        self.plan = Plan::new(&self.experience, &self.scale);
        self.plan.requeue_all(&self.experience, self.scale.span());
        if let Some((width, epsilon)) = self.review.width.zip(self.settings.epsilon()) {
            self.plan.refine(&self.scale, width.max(epsilon.get()));
        }
        for state in self.experience.states_acted_in().collect::<Vec<_>>() {
            self.replan(state);
        }
        self.review_if_due()
    }

    /// The steps after which a fresh episode is cut, or 0 if none is wanted.
    fn cut_in_play(&self) -> u64 {
        let trial = self
            .trials
            .current
            .as_ref()
            .filter(|_| self.experience.steps() < self.trials.play_until);
        trial.map_or(0, |trial| trial.cut)
    }
}
