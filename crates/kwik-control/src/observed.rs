//! An environment as the kernel agent sees it: numbers in, and a reward to maximise out.

use kwik_env::{Instance, Source};
use kwik_kernel::{End, Environment, Episode, Round, Step};
use kwik_mdp::{Bounds, Environment as _};
use kwik_runtime::{Error, Result};
use kwik_task::option_names::REWARD_RANGE;
use kwik_task::{FunctionPolicy, Interface, Labels, View};
use serde::{Deserialize, Serialize};

/// What every copy of the environment is played under.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) interface: Interface,
    /// The steps after which an episode is truncated.
    pub(crate) limit: Option<u64>,
    pub(crate) minimizes: bool,
}

impl Rules {
    /// Turns the user's rewards into the agent's, and back.
    pub(crate) fn sign(&self) -> f64 {
        if self.minimizes { -1.0 } else { 1.0 }
    }
}

/// Some steps for one copy of the environment to take.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Work {
    Explore(Round),
    /// Plays `policy` for up to `steps` steps, in episodes of up to `longest`. It begins one only
    /// while `least` steps are left.
    Judge {
        policy: FunctionPolicy,
        steps: u64,
        longest: u64,
        least: u64,
    },
}

impl Work {
    /// Adds its episodes to `episodes`, even if it fails or is stopped. Those of judging keep only
    /// their rewards, and the observations that were acted on.
    pub(crate) fn play(
        &self,
        env: &mut impl Environment<Error = Error>,
        episodes: &mut Vec<Episode>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let (policy, mut left, longest, least) = match self {
            Self::Explore(round) => return round.play(env, episodes, stop),
            Self::Judge { policy, steps, longest, least } => (policy, *steps, *longest, *least),
        };
        while left >= least.max(1) && !stop() {
            env.reset()?;
            let mut episode = Episode::default();
            while (episode.rewards.len() as u64) < left.min(longest) && !stop() {
                episode.observations.extend(env.observation());
                let step = env.step(policy.act(env.observation(), env.action_mask())?)?;
                episode.rewards.push(step.reward);
                if step.terminated || step.truncated {
                    episode.end = if step.terminated { End::Terminated } else { End::Truncated };
                    break;
                }
            }
            left -= episode.rewards.len() as u64;
            episodes.push(episode);
        }
        Ok(())
    }
}

/// Where one copy's episode stands.
#[derive(Clone)]
pub(crate) struct Lane<'a> {
    rules: &'a Rules,
    rewards: Option<Bounds>,
    pub(crate) view: View,
    steps: u64,
}

impl Lane<'_> {
    pub(crate) fn begin(
        &mut self,
        state: usize,
        labels: &Labels,
        mask: Option<&[bool]>,
    ) -> Result<()> {
        (self.view, self.steps) = (self.rules.interface.view(state, labels, mask)?, 0);
        Ok(())
    }

    pub(crate) fn arrive(
        &mut self,
        step: kwik_mdp::Step,
        labels: &Labels,
        mask: Option<&[bool]>,
    ) -> Result<Step> {
        let (kwik_mdp::Step { next_state, reward, terminated, truncated }, rules) =
            (step, self.rules);
        if let Some(range) = self.rewards.filter(|range| !range.contains(reward)) {
            let evidence = format!("a reward of {reward} is outside the {REWARD_RANGE} {range}");
            return Err(Error::Contradiction(evidence));
        }
        self.steps += 1;
        if !terminated {
            self.view = rules.interface.view(next_state, labels, mask)?;
        } else if let Ok(last) = rules.interface.numbers(next_state, labels) {
            // Where the task ends there may be no state at all, and the one before stands in.
            self.view.numbers = last;
        }
        let truncated = truncated || rules.limit == Some(self.steps);
        Ok(Step { reward: rules.sign() * reward, terminated, truncated })
    }
}

pub(crate) struct Observed<'a> {
    pub(crate) instance: Instance,
    pub(crate) lane: Lane<'a>,
}

impl<'a> Observed<'a> {
    pub(crate) fn open(source: &Source, rules: &'a Rules, seed: u64) -> Result<Self> {
        let lane = Lane {
            rules,
            rewards: source.spec().declared_rewards(),
            view: View::default(),
            steps: 0,
        };
        Ok(Self { instance: source.open_untabled(seed)?, lane })
    }
}

impl Environment for Observed<'_> {
    type Error = Error;

    fn reset(&mut self) -> Result<()> {
        let state = self.instance.reset()?;
        self.lane.begin(state, self.instance.labels(), self.instance.action_mask())
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        let step = self.instance.step(self.lane.view.own_action(action)?)?;
        self.lane.arrive(step, self.instance.labels(), self.instance.action_mask())
    }

    fn observation(&self) -> &[f64] {
        &self.lane.view.numbers
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.lane.view.mask()
    }
}
