//! Noticing a program that draws the same random numbers under two seeds.
//!
//! Two paths are compared at the steps where both took the same state-action pair. Of two different
//! outcomes of a pair, one has a chance of at most a half. So, whatever the first path is, a second
//! with draws of its own agrees with it through `2k` changes of outcome by a chance of at most
//! `2^-k`.
//!
//! A hidden clock changes outcomes too, and alike under every seed. A path that a clock explains
//! is not compared: its fault is a state that is not Markov, which other tests find.

use foldhash::HashMap;
use kwik_mdp::Step;
use serde::{Deserialize, Serialize};

const CHANGES_FOR_A_REPEAT: usize = 80;
const LONGEST: usize = 2048;
/// An opening is compared whenever it has grown by this many steps.
const STRETCH: usize = 256;
const MOST_KEPT: usize = 4;
/// The longest cycle that is tried as a clock, which holds a year of days.
const LONGEST_CYCLE: usize = 366;
/// How many cycles back an earlier try of a pair is sought.
const CYCLES_RECALLED: usize = 64;

/// The first steps that a program took under one seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    seed: u64,
    /// The pair, and a digest of its outcome.
    steps: Vec<(usize, u16)>,
    /// Where episodes began. Only an opening that shows chance is saved, so it needs these no more.
    #[serde(skip)]
    starts: Vec<usize>,
}

impl Opening {
    /// No steps yet.
    pub fn new(seed: u64) -> Self {
        Self { seed, steps: Vec::new(), starts: Vec::new() }
    }

    pub(super) fn has_room(&self) -> bool {
        self.steps.len() < LONGEST
    }

    /// Notes a step, and says whether it is time for a comparison.
    pub(super) fn note(&mut self, is_first: bool, pair: usize, step: Step) -> bool {
        self.push(is_first, pair, step);
        self.steps.len().is_multiple_of(STRETCH)
    }

    /// Adds a step, which may be the first of its episode.
    pub fn push(&mut self, is_first: bool, pair: usize, step: Step) {
        self.starts.extend(is_first.then_some(self.steps.len()));
        // The digest is saved, so this is no keyed hasher.
        let mix = |digest: u64, word: u64| {
            (digest ^ word ^ (word >> 32)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let outcome = [step.next_state as u64, step.reward.to_bits(), step.terminated.into()];
        self.steps.push((pair, (outcome.into_iter().fold(0, mix) >> 48) as u16));
    }

    /// Whether outcomes changed too often for fresh draws to repeat them, and no clock says when:
    /// neither the step of the episode nor a fixed cycle.
    pub fn shows_chance(&self) -> bool {
        let mut last = HashMap::default();
        let mut is_change =
            |&(pair, outcome): &_| last.insert(pair, outcome).is_some_and(|it| it != outcome);
        let changes: Vec<bool> = self.steps.iter().map(&mut is_change).collect();
        if changes.iter().filter(|&&it| it).count() < CHANGES_FOR_A_REPEAT {
            return false;
        }
        let mut seen = HashMap::default();
        let by_step = |place: usize| {
            let begun = self.starts.partition_point(|&start| start <= place);
            let step = place - self.starts[..begun].last().unwrap_or(&0);
            seen.insert((step, self.steps[place].0), self.steps[place].1)
        };
        let by_cycle = |cycle: usize| {
            self.is_explained(&changes, |place| {
                let earlier = self.steps[..=place].iter().rev().step_by(cycle).skip(1);
                earlier.take(CYCLES_RECALLED).find(|it| it.0 == self.steps[place].0).map(|it| it.1)
            })
        };
        !self.is_explained(&changes, by_step) && !(2..=LONGEST_CYCLE).any(by_cycle)
    }

    /// Whether `forecast`, given each place in turn, is never wrong and is silent on few changes.
    fn is_explained(
        &self,
        changes: &[bool],
        mut forecast: impl FnMut(usize) -> Option<u16>,
    ) -> bool {
        let mut unforeseen = 0;
        self.steps.iter().enumerate().all(|(place, step)| match forecast(place) {
            Some(outcome) => outcome == step.1,
            None => {
                unforeseen += usize::from(changes[place]);
                unforeseen < CHANGES_FOR_A_REPEAT
            }
        })
    }

    /// The changes of outcome that the two share. `None` if they ever disagree.
    fn shared_changes(&self, other: &Self) -> Option<usize> {
        let (mut last, mut changes) = (HashMap::default(), 0);
        for (own, theirs) in self.steps.iter().zip(&other.steps).filter(|(a, b)| a.0 == b.0) {
            if own != theirs {
                return None;
            }
            changes += usize::from(last.insert(own.0, own.1).is_some_and(|last| last != own.1));
        }
        Some(changes)
    }
}

/// The first few openings of a program in which chance had a say.
#[derive(Default)]
pub(super) struct Openings {
    kept: Vec<Opening>,
    pub(super) has_repeat: bool,
}

impl Openings {
    pub(super) fn compare(&mut self, opening: &Opening) {
        if !opening.shows_chance() {
            return;
        }
        let is_telling = |other| opening.shared_changes(other) >= Some(CHANGES_FOR_A_REPEAT);
        self.has_repeat |= self.kept.iter().filter(|it| it.seed != opening.seed).any(is_telling);
        match self.kept.iter().position(|it| it.seed == opening.seed) {
            Some(place) => self.kept[place].clone_from(opening),
            None if self.kept.len() < MOST_KEPT => self.kept.push(opening.clone()),
            None => {
                let shortest = self.kept.iter_mut().min_by_key(|it| it.steps.len());
                if let Some(kept) = shortest.filter(|it| it.steps.len() < opening.steps.len()) {
                    kept.clone_from(opening);
                }
            }
        }
    }

    pub(super) fn longest(&self) -> Option<&Opening> {
        self.kept.iter().max_by_key(|it| (it.steps.len(), it.seed))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Three coins, picked by `seed` and tossed by `luck`.
    fn tosses(seed: u64, luck: u64) -> Opening {
        let [mut picks, mut luck] = [!seed, luck].map(Xoshiro256PlusPlus::seed_from_u64);
        let mut opening = Opening::new(seed);
        for _ in 0..LONGEST {
            let coin = picks.random_range(0..3);
            let reward = f64::from(luck.random::<f64>() < 0.2 + 0.3 * coin as f64);
            opening.note(
                true,
                coin,
                Step { next_state: 0, reward, terminated: true, truncated: false },
            );
        }
        opening
    }

    /// One pair, whose `reward` is given the count of all steps and that of the episode's.
    fn is_refused(length: usize, reward: impl Fn(usize, usize) -> bool) -> bool {
        let mut openings = Openings::default();
        for seed in 0..2 {
            let mut opening = Opening::new(seed);
            for time in 0..LONGEST {
                let reward = reward(time, time % length).into();
                let step = Step { next_state: 0, reward, terminated: false, truncated: false };
                if opening.note(time % length == 0, 0, step) {
                    openings.compare(&opening);
                }
            }
        }
        openings.has_repeat
    }

    #[test]
    fn a_clock_is_not_taken_for_repeated_draws() {
        assert!(!is_refused(400, |_, step| step % 19 == 0));
        assert!(!is_refused(LONGEST, |time, _| time % 7 < 2));
        for length in [1, 20, LONGEST] {
            let draw = |time| Xoshiro256PlusPlus::seed_from_u64(time as u64).random_bool(0.05);
            assert!(is_refused(length, |time, _| draw(time)));
        }
    }

    #[test]
    fn the_same_draws_show_through_other_actions_and_fresh_ones_pass() {
        let mut openings = Openings::default();
        (0..300).for_each(|seed| openings.compare(&tosses(seed, seed)));
        assert!(!openings.has_repeat);
        openings.compare(&tosses(300, 0));
        assert!(openings.has_repeat);
    }
}
