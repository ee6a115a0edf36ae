//! A frozen policy, and the fresh episodes that bound its value from below.

use std::borrow::Cow;

use kwik_bounds::LowerSequence;
use kwik_certify::{
    Error, FreshEpisode, PlayedEpisodes, ReturnBound, Scale, Transition, usual_action,
};
use kwik_refute::Tests;
use kwik_structure::Experience;
use serde::{Deserialize, Serialize};

/// A policy that was frozen, so that the returns of its later episodes are a fair sample.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Trial {
    /// By place, for the `states` that had been met. In any later one it takes its `usual` action.
    policy: Vec<u32>,
    #[serde(skip)]
    states: usize,
    #[serde(skip)]
    usual: u32,
    /// The chance that this policy's bound is ever wrong.
    pub(super) delta: f64,
    /// At most the policy's value at each place.
    completions: Vec<f64>,
    /// The steps after which an episode is cut.
    pub(super) cut: u64,
    pub(super) steps: u64,
    sequence: LowerSequence,
    /// The same episodes with their rest counted at the least possible, in case the counts prove
    /// to be misleading. `None` once they have, when `sequence` is such.
    pub(super) fallback: Option<LowerSequence>,
    /// Tests that the episodes are alike, where no test of the steps covers that.
    #[serde(skip)]
    pub(super) drift: Option<Tests>,
    #[serde(flatten)]
    returns: ReturnBound,
    #[serde(default)]
    pub(super) played: PlayedEpisodes,
    /// In a worker's round, the returns wait here to be sent back.
    #[serde(skip)]
    pub(super) outbox: Option<Vec<FreshEpisode>>,
}

/// A fresh episode under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct FrozenEpisode {
    state: usize,
    taken: u64,
    /// The discounted sum of its rewards, and the weight of the next.
    earned: f64,
    discount: f64,
    /// The sum of its rewards without the discount, unless a saved file lacked it.
    total: Option<f64>,
    /// Its sample for the bound, once it has acted in a state that the policy was frozen without.
    /// That is as if it were cut there, so the bound holds whatever is done in such states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settled: Option<f64>,
    /// Its number among the policy's episodes, where their steps are kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    number: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedTrial {
    #[serde(flatten)]
    trial: Trial,
    /// Apart from the trial, since serde reads no map with numbers for keys through `flatten`.
    drift: Option<Tests>,
    /// The state, the steps taken, the discounted sum of rewards and the next discount.
    episode: Option<(usize, u64, f64, f64)>,
    episode_total: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    episode_settled: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    episode_number: Option<usize>,
}

impl FrozenEpisode {
    pub(super) fn beginning_in(state: usize) -> Self {
        Self {
            state,
            taken: 0,
            earned: 0.0,
            discount: 1.0,
            total: Some(0.0),
            settled: None,
            number: None,
        }
    }

    /// Whether a saved episode could have been played.
    pub(super) fn is_possible(&self, experience: &Experience, scale: &Scale) -> bool {
        let longest = scale.horizon.map_or(experience.steps() + 1, |horizon| horizon as u64);
        experience.spec().actions(self.state) > 0 && self.taken < longest
    }

    /// Its return if the rest earns the least possible.
    pub(super) fn least_return(&self, scale: &Scale) -> f64 {
        self.completed(scale.at_step(self.taken as usize).least_return, scale)
    }

    /// Its return if `rest` is still to come, rounded down.
    fn completed(&self, rest: f64, scale: &Scale) -> f64 {
        let rounding = 4.0 * (self.taken + 1) as f64 * f64::EPSILON * scale.magnitude();
        self.settled
            .unwrap_or((self.earned + self.discount * rest - rounding).max(scale.least_return))
    }
}

impl Trial {
    /// It is to be [prepared](Self::prepare) before it is played.
    pub(super) fn new(policy: Vec<u32>, delta: f64, scale: &Scale) -> Self {
        // Where nothing can be proved, the bound stays as low as it can be.
        let floor = if scale.gives_bounds { scale.least_return } else { f64::MIN };
        Self {
            states: policy.len() / scale.horizon.unwrap_or(1),
            usual: usual_action(policy.iter().copied()),
            policy,
            delta,
            completions: Vec::new(),
            cut: 1,
            steps: 0,
            sequence: LowerSequence::new(floor),
            fallback: Some(LowerSequence::new(floor)),
            drift: None,
            returns: ReturnBound { lower: floor, episodes: 0, mean: 0.0, squares: 0.0 },
            played: PlayedEpisodes::default(),
            outbox: None,
        }
    }

    /// Takes newer completions, unless they rest on what is done in states met since the freezing.
    pub(super) fn prepare(&mut self, completions: Vec<f64>, cut: u64) {
        if completions.len() == self.policy.len() {
            self.completions = completions;
        }
        self.cut = cut;
    }

    /// The policy's action at each place, in all the states met by now.
    pub(super) fn policy(&self, experience: &Experience) -> Cow<'_, [u32]> {
        if !experience.spec().has_unlisted_states() {
            return Cow::Borrowed(&self.policy);
        }
        let widened = self.policy.chunks(self.states).flat_map(|frozen| {
            (0..experience.spec().states()).map(|state| {
                let action = *frozen.get(state).unwrap_or(&self.usual);
                experience.or_first_allowed(state, action as usize) as u32
            })
        });
        widened.collect()
    }

    /// What the episodes show, given the returns of any that are `unfinished` and must count.
    pub(super) fn returns(&self, unfinished: &[f64]) -> ReturnBound {
        let mut sequence = self.sequence.clone();
        unfinished.iter().for_each(|&earned| sequence.observe(earned));
        ReturnBound { lower: self.returns.lower.max(sequence.lower(self.delta)), ..self.returns }
    }

    /// As [`returns`](Self::returns), with nothing taken from the counts.
    pub(super) fn returns_alone(&self, unfinished: &[f64]) -> ReturnBound {
        let Some(mut sequence) = self.fallback.clone() else { return self.returns(unfinished) };
        unfinished.iter().for_each(|&earned| sequence.observe(earned));
        ReturnBound { lower: sequence.lower(self.delta), ..self.returns }
    }

    /// Drops all that rests on the counts. Either sequence is valid by itself, and the fallback
    /// never has the higher samples, so they need no separate shares of delta.
    pub(super) fn distrust_counts(&mut self, scale: &Scale) {
        if let Some(fallback) = self.fallback.take().filter(|_| scale.gives_bounds) {
            (self.sequence, self.returns.lower) = (fallback, scale.least_return);
        }
        for (place, completion) in self.completions.iter_mut().enumerate() {
            *completion = scale.at_step(place / self.states).least_return;
        }
        self.drift.get_or_insert_default();
    }

    /// Keeps the present bound, which later episodes then cannot lower.
    pub(super) fn keep_bound(&mut self, unfinished: &[f64]) {
        self.returns = self.returns(unfinished);
    }

    /// The returns as of the last bound that was kept.
    pub(super) fn kept(&self) -> ReturnBound {
        self.returns
    }

    /// The policy's action, if `episode` has reached `state`.
    #[inline]
    pub(super) fn action(
        &self,
        episode: &FrozenEpisode,
        experience: &Experience,
        state: usize,
    ) -> Option<usize> {
        let action = self.place(episode).map_or(self.usual, |place| self.policy[place]) as usize;
        (episode.state == state).then(|| experience.or_first_allowed(state, action))
    }

    /// Moves an episode on, and counts it if it is over or has left the policy. `truncated` says
    /// that a time limit ends it here.
    #[inline]
    pub(super) fn observe(
        &mut self,
        under_way: &mut Option<FrozenEpisode>,
        transition: &Transition,
        truncated: bool,
        experience: &Experience,
        scale: &Scale,
    ) {
        let Some(episode) = under_way else { return };
        if self.action(episode, experience, transition.state) != Some(transition.action) {
            return self.cut_episode(under_way, scale);
        } else if episode.state >= self.states {
            episode.settled = Some(episode.least_return(scale));
        }
        self.steps = self.steps.saturating_add(1);
        episode.earned += episode.discount * transition.reward;
        episode.total = episode.total.map(|total| total + transition.reward);
        episode.discount *= scale.gamma;
        (episode.state, episode.taken) = (transition.next_state, episode.taken + 1);
        if let Some(steps) = &mut self.played.long_run {
            let number = *episode.number.get_or_insert_with(|| steps.begin());
            steps.add(number, episode.taken, transition);
        }
        if transition.terminal || scale.horizon == Some(episode.taken as usize) {
            self.finish(episode, None, true, scale);
            *under_way = None;
        } else if truncated || episode.taken >= self.cut {
            self.finish(episode, Some(self.completion(episode, scale)), truncated, scale);
            *under_way = None;
        }
    }

    /// Every episode that began is counted, since leaving one out could favour the short ones.
    #[inline]
    pub(super) fn cut_episode(&mut self, under_way: &mut Option<FrozenEpisode>, scale: &Scale) {
        if let Some(episode) = under_way.take() {
            self.finish(&episode, Some(self.completion(&episode, scale)), false, scale);
        }
    }

    pub(super) fn return_if_cut(&self, episode: &FrozenEpisode, scale: &Scale) -> f64 {
        episode.completed(self.completion(episode, scale), scale)
    }

    fn completion(&self, episode: &FrozenEpisode, scale: &Scale) -> f64 {
        let least = || scale.at_step(episode.taken as usize).least_return;
        self.place(episode).map_or_else(least, |place| self.completions[place])
    }

    fn finish(
        &mut self,
        episode: &FrozenEpisode,
        rest: Option<f64>,
        is_whole: bool,
        scale: &Scale,
    ) {
        let completed = episode.completed(rest.unwrap_or(0.0), scale);
        let episode = FreshEpisode {
            completed,
            least: rest.map_or(completed, |_| episode.least_return(scale)),
            discounted: episode.earned,
            cut_discount: rest.map_or(0.0, |_| episode.discount),
            total: episode.total.filter(|_| is_whole),
            steps: episode.taken,
        };
        match &mut self.outbox {
            Some(outbox) => outbox.push(episode),
            None => self.add(&episode, scale),
        }
    }

    pub(super) fn add(&mut self, episode: &FreshEpisode, scale: &Scale) {
        let earned = episode.completed;
        self.played.add(episode);
        if scale.gives_bounds {
            self.sequence.observe(earned);
            self.fallback.iter_mut().for_each(|fallback| fallback.observe(episode.least));
        }
        // Episodes are alike only if they were cut alike.
        let is_regular = episode.total.is_some() || episode.steps >= self.cut;
        if let Some(tests) = self.drift.as_mut().filter(|_| is_regular) {
            let cut =
                if self.played.is_cut_short() || episode.total.is_none() { self.cut } else { 0 };
            tests.observe_number(cut as usize, episode.discounted);
        }
        let ReturnBound { episodes, mean, squares, .. } = &mut self.returns;
        let deviation = earned - *mean;
        *episodes += 1;
        *mean += deviation / *episodes as f64;
        *squares += deviation * (earned - *mean);
    }

    /// `None` in a state that had not been met when the policy was frozen.
    #[inline]
    fn place(&self, episode: &FrozenEpisode) -> Option<usize> {
        let (states, state) = (self.states, episode.state);
        let earlier = if self.policy.len() > states { episode.taken as usize * states } else { 0 };
        (state < states).then_some(earlier + state)
    }

    /// The saved form has room for one episode under way.
    pub(super) fn save(&self, episode: Option<FrozenEpisode>) -> SavedTrial {
        SavedTrial {
            trial: self.clone(),
            drift: self.drift.clone(),
            episode: episode.map(|it| (it.state, it.taken, it.earned, it.discount)),
            episode_total: episode.and_then(|it| it.total),
            episode_settled: episode.and_then(|it| it.settled),
            episode_number: episode.and_then(|it| it.number),
        }
    }

    pub(super) fn restore(
        saved: SavedTrial,
        experience: &Experience,
        scale: &Scale,
    ) -> Result<Self, Error> {
        let (SavedTrial { trial, drift, .. }, blank) =
            (saved, || LowerSequence::new(scale.least_return));
        let Self { ref policy, ref completions, delta, returns, .. } = trial;
        // A file with neither is from before the tests, and its episodes may rest on the counts.
        let fallback = trial.fallback.clone().or_else(|| drift.is_none().then(blank));
        let spec = experience.spec();
        let states = policy.len() / scale.horizon.unwrap_or(1);
        let places = states * scale.horizon.unwrap_or(1);
        let is_action = |(place, &action): (usize, &u32)| {
            (action as usize) < spec.actions(place % states).max(1)
        };
        let sound = policy.len() == places
            && (states == spec.states()
                || spec.has_unlisted_states() && (1..spec.states()).contains(&states))
            && policy.iter().enumerate().all(is_action)
            && completions.len() == places
            && (0.0..1.0).contains(&delta)
            && returns.lower <= scale.most_return
            && returns.episodes < 1 << 39
            && returns.squares >= 0.0;
        Error::unless_sound(sound, "frozen policy")?;
        Ok(Self { states, usual: usual_action(policy.iter().copied()), fallback, drift, ..trial })
    }
}

impl SavedTrial {
    pub(super) fn episode(&self) -> Option<FrozenEpisode> {
        let (state, taken, earned, discount) = self.episode?;
        let (total, settled, number) =
            (self.episode_total, self.episode_settled, self.episode_number);
        Some(FrozenEpisode { state, taken, earned, discount, total, settled, number })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, Objective};

    #[test]
    fn completions_that_rest_on_states_met_since_the_freezing_are_not_taken() {
        let (objective, rewards) =
            (Objective::endless(0.5).unwrap(), Bounds::new(0.0, 1.0).unwrap());
        let scale = Scale::implied(objective, rewards, None, None);
        let mut trial = Trial::new(vec![0], 0.05, &scale);
        for (completions, expected) in [(vec![0.5], 0.5), (vec![1.0], 1.0), (vec![1.5, 2.0], 1.0)] {
            trial.prepare(completions, 10);
            let found = trial.return_if_cut(&FrozenEpisode::beginning_in(0), &scale);
            assert!((found - expected).abs() < 1e-12, "{found}");
        }
    }
}
