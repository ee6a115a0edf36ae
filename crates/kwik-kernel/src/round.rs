//! A stretch of real play under one frozen behaviour, which workers can share.

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::network::Network;
use crate::policy::best_allowed;
use crate::{End, Environment, Episode, Generator};

/// How actions are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Behaviour {
    /// At random, and often held for a while, which reaches farther than a fresh draw each step.
    Random,
    /// Drawn from the softmax of the scores, and now and then at random.
    Exploring,
    /// The best score.
    Greedy,
}

/// What to play before the agent plans again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// No episode is begun after this many steps.
    pub steps: u64,
    /// No step is taken after this many.
    pub(crate) most_steps: u64,
    pub(crate) episode_limit: u64,
    pub(crate) scores: Network,
    pub(crate) behaviour: Behaviour,
    pub(crate) seed: u64,
}

impl Round {
    /// Plays, and adds each episode to `episodes`: an unfinished one too, after an error or a `stop`.
    ///
    /// # Errors
    /// The environment's.
    pub fn play<E: Environment>(
        &self,
        env: &mut E,
        episodes: &mut Vec<Episode>,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), E::Error> {
        let (mut rng, mut played) = (Generator::seed_from_u64(self.seed), 0);
        while played < self.steps && !stop() {
            env.reset()?;
            let mut episode = Episode::default();
            let limit = self.episode_limit.min(self.most_steps.saturating_sub(played)).max(1);
            let result = self.play_episode(env, &mut episode, limit, &mut rng, stop);
            played += episode.actions.len() as u64;
            if !episode.actions.is_empty() {
                episodes.push(episode);
            }
            result?;
        }
        Ok(())
    }

    /// At most `parts` rounds that together take this one's steps, each with a seed of its own.
    /// There are fewer if more would have to cut episodes short.
    pub fn split(&self, parts: usize) -> Vec<Self> {
        let whole_episodes = self.most_steps / self.episode_limit.max(1);
        let parts = (parts as u64).min(whole_episodes).min(self.steps).max(1);
        let mut rng = Generator::seed_from_u64(self.seed);
        let part = |place: u64| Self {
            steps: (self.steps + place) / parts,
            most_steps: (self.most_steps + place) / parts,
            seed: rng.random(),
            ..self.clone()
        };
        (0..parts).map(part).collect()
    }

    fn play_episode<E: Environment>(
        &self,
        env: &mut E,
        episode: &mut Episode,
        limit: u64,
        rng: &mut Generator,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), E::Error> {
        self.note_state(env, episode);
        while episode.end == End::Cut && (episode.actions.len() as u64) < limit && !stop() {
            let action = self.choose(env, episode.actions.last().copied(), rng);
            let step = env.step(action)?;
            episode.actions.push(action);
            episode.rewards.push(step.reward);
            self.note_state(env, episode);
            if step.terminated {
                episode.end = End::Terminated;
            } else if step.truncated {
                episode.end = End::Truncated;
            } else if self.behaviour != Behaviour::Greedy && is_running_away(&episode.rewards) {
                break;
            }
        }
        Ok(())
    }

    fn note_state<E: Environment>(&self, env: &E, episode: &mut Episode) {
        episode.observations.extend_from_slice(env.observation());
        let (earlier, actions) = (episode.actions.len(), self.scores.outputs());
        if let Some(mask) = env.action_mask() {
            episode.masks.resize(earlier * actions, true);
            episode.masks.extend_from_slice(mask);
        } else if !episode.masks.is_empty() {
            episode.masks.resize((earlier + 1) * actions, true);
        }
    }

    fn choose<E: Environment>(&self, env: &E, last: Option<usize>, rng: &mut Generator) -> usize {
        let random = match self.behaviour {
            Behaviour::Random => true,
            Behaviour::Exploring => rng.random_bool(0.1),
            Behaviour::Greedy => false,
        };
        let held = last.filter(|_| self.behaviour == Behaviour::Random && rng.random_bool(0.5));
        let scores = self.scores.evaluate(env.observation());
        let perturbed =
            scores.into_iter().enumerate().map(|(action, score)| match self.behaviour {
                _ if held == Some(action) => f32::INFINITY,
                _ if random => rng.random(),
                Behaviour::Greedy => score,
                _ => score + gumbel(rng),
            });
        best_allowed(perturbed, env.action_mask()).unwrap_or(0)
    }
}

/// Whether each of the last 10 rewards is worse than all of the first 20. A stock or a queue with no
/// limit always has unknown states beyond it, and following them would swamp the data that matters.
fn is_running_away(rewards: &[f64]) -> bool {
    let Some((first, later)) = rewards.split_first_chunk::<20>() else { return false };
    let floor = first.iter().copied().fold(f64::INFINITY, f64::min);
    later.last_chunk::<10>().is_some_and(|last| last.iter().all(|&reward| reward < floor))
}

/// The best of scores with such noise added is a draw from their softmax.
pub(crate) fn gumbel(rng: &mut Generator) -> f32 {
    -(-rng.random::<f32>().max(f32::MIN_POSITIVE).ln()).ln()
}
