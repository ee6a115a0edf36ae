//! What the returned policy earns, from episodes that played no part in choosing it.
//!
//! The episodes that count are the longest run, from the first, that fits in the steps left. Given
//! their number they are exchangeable, so their mean has no bias from the one that was dropped,
//! provided that any single episode would have fitted. The bound
//! holds at every number of episodes at once.

use foldhash::HashSet;
use kwik_acting::{Delta, explain_evaluation};
use kwik_bounds::{EpisodeReturns, LongRunMean};
use kwik_env::Source;
use kwik_evaluate::{Assessment, Play, ReturnRange, ValueEstimate};
use kwik_findings::EpisodeReturn;
use kwik_findings::refuted::Refuted;
use kwik_kernel::{End, Episode};
use kwik_mdp::{Criterion, Objective};
use kwik_runtime::{Error, Result, ensure};
use kwik_task::FunctionPolicy;
use serde::{Deserialize, Serialize};

use crate::observed::Work;
use crate::setup::{Record, Settings};

/// An episode that never ends is cut once a discount leaves its next reward this weight.
const NEGLIGIBLE: f64 = 1e-3;
/// One with no limit is given up after this many times the longest that ended while learning.
const OVERRUN: u64 = 20;
/// A long-run mean is shared among copies only if each has this many steps in which to settle.
const SHORTEST_TRAJECTORY: u64 = 2000;
/// The most observations that are kept of each wave.
const VISITS_KEPT: usize = 500;
/// Two workers that play this many different episodes, alike and in one order, share their draws.
const TELLING_EPISODES: usize = 8;

/// A policy, and what it earned on fresh episodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judged {
    pub(crate) policy: FunctionPolicy,
    pub(crate) objective: Objective,
    /// The steps after which an episode is cut.
    longest: u64,
    /// Each worker's episodes in each wave, with the user's rewards.
    parts: Vec<Vec<Trial>>,
    /// Some of the observations that it met, for the report to draw round.
    pub(crate) visited: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Trial {
    rewards: Vec<f64>,
    end: End,
}

/// What the fresh episodes show.
#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    pub(crate) assessment: Assessment,
    /// What the declared ranges alone say of a return.
    pub(crate) range: (f64, f64),
    pub(crate) episode_return: Option<EpisodeReturn>,
    pub(crate) episodes: u64,
    pub(crate) steps: u64,
    pub(crate) refuted: Vec<Refuted>,
}

impl Judged {
    /// Unless the user gave an objective, it is the episode's return or, if no episode has ever
    /// stopped, the reward a step.
    pub(crate) fn new(
        policy: FunctionPolicy,
        settings: &Settings,
        record: &Record,
    ) -> Result<Self> {
        let limit = settings.rules.limit.or(record.is_truncated.then_some(record.longest));
        let objective = match (settings.objective, limit) {
            (Some(given), _) => given,
            (None, Some(limit)) => Objective::horizon(limit as usize, 1.0)?,
            (None, None) if record.longest > 0 => Objective::TOTAL,
            (None, None) => Objective::AVERAGE,
        };
        let fading = (NEGLIGIBLE.ln() / objective.gamma().ln()).ceil().max(1.0) as u64;
        let longest = match limit {
            Some(limit) => limit,
            None if objective.gamma() < 1.0 => fading.max(2 * record.longest),
            None if record.longest > 0 => OVERRUN.saturating_mul(record.longest),
            None => u64::MAX,
        };
        let objective = objective.with_minimize(settings.rules.minimizes);
        Ok(Self {
            policy,
            objective,
            longest: longest.max(1),
            parts: Vec::new(),
            visited: Vec::new(),
        })
    }

    pub(crate) fn steps(&self) -> u64 {
        self.parts.iter().flatten().map(|trial| trial.rewards.len() as u64).sum()
    }

    fn is_average(&self) -> bool {
        self.objective.criterion() == Criterion::Average
    }

    /// The next work for up to `copies` environments. While several play, each begins only the
    /// episodes that it is sure to finish: dropping one from each would favour the short ones.
    pub(crate) fn wave(&self, left: u64, copies: usize) -> Vec<Work> {
        let longest = if self.is_average() { u64::MAX } else { self.longest };
        let whole = if self.is_average() { left / SHORTEST_TRAJECTORY } else { left / longest };
        let parts = whole.min(copies as u64).max(1);
        let least = if parts == 1 || self.is_average() { 1 } else { longest };
        let policy = || self.policy.clone();
        let work =
            |part| Work::Judge { policy: policy(), steps: (left + part) / parts, longest, least };
        (0..parts).map(work).collect()
    }

    /// Takes in a wave's episodes, whose rewards are `sign` times the user's.
    pub(crate) fn add(&mut self, wave: Vec<Vec<Episode>>, sign: f64) -> Result<()> {
        for (place, part) in wave.iter().enumerate() {
            ensure!(
                !wave[..place].iter().any(|other| shares_draws(part, other)),
                Error::Contradiction(
                    "two workers played the very same random episodes, which would be counted \
                     twice; the environment must draw all its random numbers from the seed that \
                     `reset` is given"
                        .into()
                )
            );
        }
        let inputs = self.policy.function().inputs();
        let rows = wave.iter().flatten().flat_map(|it| it.observations.chunks_exact(inputs));
        let stride = rows.clone().count() / VISITS_KEPT + 1;
        self.visited.extend(rows.step_by(stride).map(Vec::from));
        let trial = |Episode { rewards, end, .. }| Trial {
            rewards: rewards.into_iter().map(|reward| sign * reward).collect(),
            end,
        };
        self.parts.extend(wave.into_iter().map(|part| part.into_iter().map(trial).collect()));
        Ok(())
    }

    pub(crate) fn verdict(&self, settings: &Settings, source: &Source) -> Result<Verdict> {
        let mut verdict = Verdict {
            assessment: Assessment::UNKNOWN,
            range: (f64::NEG_INFINITY, f64::INFINITY),
            episode_return: None,
            episodes: 0,
            steps: self.steps(),
            refuted: Vec::new(),
        };
        if self.is_average() {
            verdict.assessment.estimate = self.long_run_mean(settings);
        } else {
            self.judge_episodes(&mut verdict, settings, source)?;
        }
        Ok(verdict)
    }

    fn long_run_mean(&self, settings: &Settings) -> Option<ValueEstimate> {
        let mut mean = LongRunMean::default();
        for (trajectory, part) in self.parts.iter().enumerate() {
            part.iter().flat_map(|trial| &trial.rewards).for_each(|&it| mean.add(trajectory, it));
        }
        let found = mean.estimate(settings.delta.get())?;
        Some(ValueEstimate::new(found.value, found.interval?))
    }

    /// The episodes before the one that the budget or Ctrl-C cut short, and the steps of that one.
    fn counted(&self) -> (Vec<&Trial>, usize) {
        let mut trials: Vec<_> = self.parts.iter().flatten().collect();
        let is_dropped =
            |it: &&Trial| it.end == End::Cut && (it.rewards.len() as u64) < self.longest;
        let place = trials.iter().position(is_dropped).unwrap_or(trials.len());
        let dropped = trials.split_off(place).first().map_or(0, |it| it.rewards.len());
        (trials, dropped)
    }

    fn judge_episodes(
        &self,
        verdict: &mut Verdict,
        settings: &Settings,
        source: &Source,
    ) -> Result<()> {
        let explain = |error| explain_evaluation(error, source.labels());
        let rewards = source.spec().declared_rewards();
        let range =
            ReturnRange::new(self.objective, rewards, settings.return_range).map_err(explain)?;
        // A play gives each of its two bounds half of its delta, and only one is kept.
        let delta = Delta::new(2.0 * settings.delta.get()).unwrap_or(settings.delta);
        let (mut play, mut totals) = (Play::new(range, delta), EpisodeReturns::default());
        let (counted, dropped) = self.counted();
        let (mut are_whole, mut longest) = (true, 0);
        for Trial { rewards, end } in counted {
            // With no objective given, an episode is whatever the environment says that it is.
            let is_over =
                *end == End::Terminated || *end == End::Truncated && settings.objective.is_none();
            play.record(kwik_evaluate::Episode::of_rewards(&range, rewards, is_over))
                .map_err(explain)?;
            totals.add(rewards.iter().sum());
            (are_whole, longest) = (are_whole && *end != End::Cut, longest.max(rewards.len()));
        }
        (verdict.range, verdict.episodes) = ((range.least(), range.most()), play.episodes());
        if let Some(found) = play.refutation() {
            verdict.refuted.push(Refuted::of_played_returns(&found));
            return Ok(());
        } else if play.episodes() == 0 {
            return Ok(());
        }
        let found = &mut verdict.assessment;
        *found = play.evaluation().map_err(explain)?.policy;
        // A bound on this policy's other side would read as one on the best policy.
        match self.objective.minimizes() {
            true => found.lower = f64::NEG_INFINITY,
            false => found.upper = f64::INFINITY,
        }
        // The steps may be too few to show an episode as long as the one that they cut short.
        if verdict.steps < self.longest && dropped > 2 * longest {
            found.estimate = None;
        } else if are_whole {
            let value =
                found.estimate.filter(|_| self.objective.gamma() == 1.0 && play.unfinished() == 0);
            verdict.episode_return = EpisodeReturn::agreeing(
                &totals,
                value,
                (rewards, Some(self.longest as usize)),
                settings.delta,
            );
        }
        Ok(())
    }
}

fn shares_draws(one: &[Episode], other: &[Episode]) -> bool {
    let bits = |episode: &Episode| -> Vec<u64> {
        episode.observations.iter().chain(&episode.rewards).map(|it| it.to_bits()).collect()
    };
    let alike = one.iter().zip(other).take_while(|(one, other)| one == other);
    alike.map(|(episode, _)| bits(episode)).collect::<HashSet<_>>().len() >= TELLING_EPISODES
}

#[cfg(test)]
mod tests {
    use kwik_kernel::{Agent, Environment, Goal, Step, Task};
    use kwik_task::{Forms, Interface};
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// A fair coin says whether an episode has 1 step or 10. Each step costs 1.
    struct ShortOrLong(Xoshiro256PlusPlus, [f64; 1]);

    impl Environment for ShortOrLong {
        type Error = Error;

        fn reset(&mut self) -> Result<()> {
            self.1 = [if self.0.random() { 1.0 } else { 10.0 }];
            Ok(())
        }

        fn step(&mut self, _: usize) -> Result<Step> {
            self.1[0] -= 1.0;
            Ok(Step { reward: -1.0, terminated: self.1[0] == 0.0, truncated: false })
        }

        fn observation(&self) -> &[f64] {
            &self.1
        }
    }

    #[test]
    fn dropping_the_last_episode_favours_neither_short_ones_nor_long_with_any_workers() {
        let task = Task { inputs: 1, actions: vec![vec![0.0]], goal: Goal::Average };
        let interface = Interface::new(vec!["left".into()], vec!["go".into()], Forms::default());
        let policy = FunctionPolicy::new(interface, Agent::new(task, 0).unwrap().best()).unwrap();
        let mut env = ShortOrLong(Xoshiro256PlusPlus::seed_from_u64(0), [0.0]);
        for copies in [1, 4] {
            let mut mean_length = || {
                let (policy, objective) = (policy.clone(), Objective::TOTAL);
                let mut judged = Judged {
                    policy,
                    objective,
                    longest: 10,
                    parts: Vec::new(),
                    visited: Vec::new(),
                };
                while judged.steps() < 25 {
                    let play = |work: &Work| {
                        let mut episodes = Vec::new();
                        work.play(&mut env, &mut episodes, &|| false).map(|()| episodes).unwrap()
                    };
                    let wave = judged.wave(25 - judged.steps(), copies).iter().map(play).collect();
                    judged.add(wave, 1.0).unwrap();
                }
                let (counted, dropped) = judged.counted();
                (25 - dropped) as f64 / counted.len() as f64
            };
            // The standard error is 0.05.
            let mean = (0..2500).map(|_| mean_length()).sum::<f64>() / 2500.0;
            assert!((mean - 5.5).abs() < 0.15, "{mean} with {copies}");
        }
    }
}
