//! The fresh episodes of frozen policies, which bound and estimate a value far better than counts do.

use std::borrow::Cow;

use kwik_bounds::{EpisodeReturns, LongRunMean, Moments};
use serde::{Deserialize, Serialize};

use super::value::ValueEstimate;
use crate::transition::Transition;

/// A long-run mean is taken from at most this many episodes, which limits its memory.
const MOST_TRAJECTORIES: usize = 4096;
/// A warm-up that takes this share of the longest episode may well go on beyond it.
const MOST_WARM_UP: f64 = 0.4;
/// Leaving out the episodes that the agent cut would favour short ones, so few may be.
const MOST_ABANDONED: f64 = 0.02;

/// What a frozen policy's episodes earned, for estimates. No bound reads this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlayedEpisodes {
    /// Each episode's discounted sum of rewards, as far as it went.
    pub(super) discounted: Moments,
    /// The sum of the discounts at which episodes were cut.
    cut_discounts: f64,
    /// The plain sums of the episodes that ran until the task, the horizon or a time limit ended them.
    whole: EpisodeReturns,
    /// The most steps of any of those, and whether a time limit cut one.
    longest: u64,
    has_time_limit: bool,
    /// The reward of each step, if the objective is the average.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long_run: Option<PlayedSteps>,
}

/// The rewards of a frozen policy's episodes, step by step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlayedSteps {
    rewards: LongRunMean,
    episodes: usize,
    longest: u64,
    has_ended: bool,
}

impl PlayedSteps {
    /// Numbers an episode that begins.
    pub fn begin(&mut self) -> usize {
        self.episodes = self.episodes.saturating_add(1);
        self.episodes - 1
    }

    /// Counts the step that makes `taken` in an `episode`.
    #[inline]
    pub fn add(&mut self, episode: usize, taken: u64, transition: &Transition) {
        (self.longest, self.has_ended) =
            (self.longest.max(taken), self.has_ended || transition.terminal);
        if episode < MOST_TRAJECTORIES {
            self.rewards.add(episode, transition.reward);
        }
    }

    /// Takes in a worker's episodes.
    pub fn append(&mut self, other: Self) {
        if self.episodes < MOST_TRAJECTORIES {
            self.rewards.append(other.rewards);
        }
        self.episodes = self.episodes.saturating_add(other.episodes);
        self.longest = self.longest.max(other.longest);
        self.has_ended |= other.has_ended;
    }

    /// The long-run reward a step, unless episodes end, or were cut before they had settled.
    pub(super) fn estimate(&self, delta: f64) -> Option<ValueEstimate> {
        let found = self.rewards.estimate(delta)?;
        let has_settled = (found.warm_up as f64) < MOST_WARM_UP * self.longest as f64;
        (has_settled && !self.has_ended).then_some(ValueEstimate::new(found.value, found.interval?))
    }
}

/// One episode of a frozen policy.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FreshEpisode {
    /// For the bound: its return, with any rest counted at a lower bound.
    pub completed: f64,
    /// The same with any rest counted at the least possible, which assumes no Markov state.
    pub least: f64,
    /// Its discounted sum of rewards, as far as it went.
    pub discounted: f64,
    /// The weight of the rewards that it missed by being cut: 0 if it ended.
    pub cut_discount: f64,
    /// Its undiscounted sum, unless the agent cut it.
    pub total: Option<f64>,
    /// Its length.
    pub steps: u64,
}

impl PlayedEpisodes {
    /// Counts an episode that is over.
    pub fn add(&mut self, episode: &FreshEpisode) {
        self.discounted.add(episode.discounted);
        self.cut_discounts += episode.cut_discount;
        if let Some(total) = episode.total {
            self.whole.add(total);
            self.longest = self.longest.max(episode.steps);
            self.has_time_limit |= episode.cut_discount > 0.0;
        }
    }

    /// Whether cutting left so much of the episodes unseen that they make a poor estimate.
    pub fn is_cut_short(&self) -> bool {
        self.at_stake() > MOST_ABANDONED && self.whole_episodes().is_none()
    }

    /// The steps after which a time limit has been seen to end episodes.
    pub(super) fn time_limit(&self) -> Option<usize> {
        self.has_time_limit.then_some(self.longest as usize)
    }

    /// The mean weight of what the episodes missed by being cut.
    pub(super) fn at_stake(&self) -> f64 {
        self.cut_discounts / self.discounted.count().max(1) as f64
    }

    /// The undiscounted returns, if nearly all the episodes were whole.
    pub(super) fn whole_episodes(&self) -> Option<&EpisodeReturns> {
        let (whole, all) = (self.whole.moments().count() as f64, self.discounted.count() as f64);
        (whole > 0.0 && all - whole <= 1.0 + MOST_ABANDONED * all).then_some(&self.whole)
    }
}

/// What the fresh episodes of a frozen policy have shown of its value from the start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReturnBound {
    /// The lower bound.
    pub lower: f64,
    /// The episodes that it rests on.
    pub episodes: u64,
    /// The mean of their completed returns.
    pub mean: f64,
    /// The sum of the squared deviations from the mean.
    pub squares: f64,
}

/// A frozen policy, by place, with what its episodes showed.
pub struct TestedPolicy<'a> {
    /// An action for each place.
    pub policy: Cow<'a, [u32]>,
    /// The bound that its episodes give.
    pub returns: ReturnBound,
    /// What they earned.
    pub played: &'a PlayedEpisodes,
}

/// What an agent knows beyond its counts. Costs are negated here, so that more is better.
#[derive(Default)]
pub struct FreshEvidence<'a> {
    /// The latest comes first.
    pub tested: Vec<TestedPolicy<'a>>,
    /// How often the environment drew each state as a start.
    pub starts: &'a [u64],
}

impl FreshEvidence<'_> {
    /// The episodes of `policy`, if it was frozen.
    pub(super) fn played(&self, policy: &[u32]) -> Option<&PlayedEpisodes> {
        let own = self.tested.iter().filter(|tested| tested.policy == policy);
        own.map(|tested| tested.played)
            .max_by_key(|played| (!played.is_cut_short(), played.discounted.count()))
    }
}
