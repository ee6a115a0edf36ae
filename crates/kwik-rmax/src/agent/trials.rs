//! The frozen policies of a run, and when their episodes are played.

use kwik_certify::{Candidate, Error, FreshEvidence, Scale, TestedPolicy};
use kwik_refute::Refutation;
use kwik_structure::Experience;
use serde::{Deserialize, Serialize};

use super::schedule::{final_trial, next_routine};
use super::trial::{FrozenEpisode, SavedTrial, Trial};

/// A certificate for the starts seen is final once the next has at most this chance of being new.
const MOST_MISSING_MASS: f64 = 0.02;

#[derive(Clone, Debug, Default)]
pub(super) struct Trials {
    pub(super) current: Option<Trial>,
    /// Of the policies given up, the one with the highest bound.
    earlier: Option<Trial>,
    /// Episodes that begin before this step follow the current policy.
    pub(super) play_until: u64,
    /// The step of the last routine look at whether to play.
    pub(super) last_routine: u64,
    /// The step at which the run will stop, if that is known.
    pub(super) last_step: Option<u64>,
    /// The most steps after which an episode has ended or met a time limit: 0 if none has.
    pub(super) longest_episode: u64,
    /// How often the environment drew each state as a start. Empty until it has drawn one.
    starts: Vec<u64>,
}

/// A decision to play.
pub(super) struct Play {
    pub(super) candidate: Candidate,
    /// The part of the fresh episodes' `delta` to spend on it; `None` if it is frozen already.
    pub(super) share: Option<f64>,
    pub(super) cut: u64,
    pub(super) steps: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SavedTrials {
    current: Option<SavedTrial>,
    earlier: Option<SavedTrial>,
    play_until: u64,
    last_routine: u64,
    #[serde(default)]
    longest_episode: u64,
    starts: Vec<(usize, u64)>,
}

impl SavedTrials {
    /// The frozen policy's episode in the current slot.
    pub(super) fn episode(&self) -> Option<FrozenEpisode> {
        self.current.as_ref()?.episode()
    }
}

impl Trials {
    /// The step of the next routine look at whether to play. The final trial takes the place of any
    /// that would run into it.
    #[inline]
    pub(super) fn routine_due(&self) -> u64 {
        let usual = next_routine(self.last_routine);
        match self.last_step.and_then(final_trial) {
            Some(first) if self.last_routine >= first => u64::MAX,
            Some(first) if usual > first / 3 * 2 => first,
            _ => usual,
        }
    }

    /// The steps that are left for the final trial, once its time has come.
    pub(super) fn final_steps(&self, steps: u64) -> Option<u64> {
        let last = self.last_step?;
        (steps >= final_trial(last)?).then(|| last.saturating_sub(steps))
    }

    /// Whether an episode that begins at this step is to follow the frozen policy.
    #[inline]
    pub(super) fn is_wanted(&self, steps: u64) -> bool {
        steps < self.play_until
    }

    #[inline]
    pub(super) fn count_starts(&mut self, experience: &Experience, state: usize, count: u64) {
        self.starts.resize(experience.spec().states(), 0);
        self.starts[state] = self.starts[state].saturating_add(count);
    }

    /// `delta` is that of all fresh episodes together. If the policy is new, the episodes of the old
    /// one must have been cut.
    pub(super) fn play(&mut self, play: Play, experience: &Experience, scale: &Scale, delta: f64) {
        let Play { candidate: Candidate { policy, completions, .. }, share, cut, steps } = play;
        if let Some(share) = share
            && let Some(mut old) = self.current.replace(Trial::new(policy, share * delta, scale))
        {
            old.keep_bound(&[]);
            if self.earlier.as_ref().is_none_or(|earlier| old.kept().lower >= earlier.kept().lower)
            {
                self.earlier = Some(old);
            }
        }
        if let Some(trial) = &mut self.current {
            trial.prepare(completions, cut);
            self.play_until = experience.steps().saturating_add(steps);
        }
    }

    /// From now on the frozen policies' bounds rest on their episodes alone.
    pub(super) fn distrust_counts(&mut self, scale: &Scale) {
        for trial in self.current.iter_mut().chain(&mut self.earlier) {
            trial.distrust_counts(scale);
        }
    }

    /// Gives up the frozen policies whose episodes were cut too soon to say much without the counts.
    /// Their episodes must have been cut.
    pub(super) fn drop_short_trials(&mut self) {
        self.earlier.take_if(|trial| trial.played.is_cut_short());
        if self.current.take_if(|trial| trial.played.is_cut_short()).is_some() {
            self.play_until = 0;
        }
    }

    /// For a state that was never taken to be Markov, whose episodes have rested on nothing else.
    pub(super) fn keep_episodes_alone(&mut self) {
        self.current.iter_mut().chain(&mut self.earlier).for_each(|trial| trial.fallback = None);
    }

    /// Evidence that the episodes of the frozen policy are not alike.
    pub(super) fn drift(&self) -> Option<Refutation> {
        self.current.as_ref()?.drift.as_ref()?.refutation()
    }

    /// Unless the caller `trusts_counts`, no bound rests on them.
    pub(super) fn fresh(
        &self,
        experience: &Experience,
        unfinished: &[f64],
        trusts_counts: bool,
    ) -> FreshEvidence<'_> {
        let bound = |trial: &Trial, unfinished| match trusts_counts {
            true => trial.returns(unfinished),
            false => trial.returns_alone(unfinished),
        };
        let earlier = self.earlier.iter().map(|trial| (trial, bound(trial, &[])));
        let current = self.current.iter().map(|trial| (trial, bound(trial, unfinished)));
        let tested = if self.are_representative(experience) {
            (current.chain(earlier))
                .map(|(trial, returns)| TestedPolicy {
                    policy: trial.policy(experience),
                    returns,
                    played: &trial.played,
                })
                .collect()
        } else {
            Vec::new()
        };
        FreshEvidence { tested, starts: &self.starts }
    }

    /// Whether starts have been drawn, and as the declared distribution would have them. Episodes
    /// from other starts say nothing of the declared one.
    pub(super) fn are_representative(&self, experience: &Experience) -> bool {
        let Some(declared) = experience.spec().start().filter(|_| !self.starts.is_empty()) else {
            return !self.starts.is_empty();
        };
        let total: f64 = declared.iter().map(|&(state, _)| self.starts[state] as f64).sum();
        let log_ratio: f64 =
            (declared.iter().map(|&(state, chance)| (self.starts[state] as f64, chance)))
                .filter(|&(count, _)| count > 0.0)
                .map(|(count, chance)| count * (count / (total * chance)).ln())
                .sum();
        // By chance the log of the likelihood ratio is about half the number of starts.
        log_ratio <= declared.len() as f64 + 15.0
    }

    /// Whether the environment is still likely to draw a start that it has not yet, by Good and
    /// Turing's estimate: the share of draws that were the only one of their state.
    pub(super) fn expects_new_starts(&self) -> bool {
        let once = self.starts.iter().filter(|&&count| count == 1).count();
        let draws: f64 = self.starts.iter().map(|&count| count as f64).sum();
        draws > 0.0 && (once + 1) as f64 > MOST_MISSING_MASS * draws
    }

    pub(super) fn save(&self, episode: Option<FrozenEpisode>) -> SavedTrials {
        SavedTrials {
            current: self.current.as_ref().map(|trial| trial.save(episode)),
            earlier: self.earlier.as_ref().map(|trial| trial.save(None)),
            play_until: self.play_until,
            last_routine: self.last_routine,
            longest_episode: self.longest_episode,
            starts: self
                .starts
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, count)| count > 0)
                .collect(),
        }
    }

    pub(super) fn restore(
        saved: SavedTrials,
        experience: &Experience,
        scale: &Scale,
    ) -> Result<Self, Error> {
        let restore =
            |trial: Option<SavedTrial>| trial.map(|it| Trial::restore(it, experience, scale));
        let mut trials = Self {
            current: restore(saved.current).transpose()?,
            earlier: restore(saved.earlier).transpose()?,
            play_until: saved.play_until,
            last_routine: saved.last_routine,
            last_step: None,
            longest_episode: saved.longest_episode,
            starts: Vec::new(),
        };
        Error::unless_sound(trials.current.is_some() || trials.play_until == 0, "frozen policy")?;
        for (state, count) in saved.starts {
            Error::unless_sound(experience.spec().actions(state) > 0, "count of starts")?;
            trials.count_starts(experience, state, count);
        }
        Ok(trials)
    }
}
