//! Splitting a log into blocks at random, so that some can be held out.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::Binomial;

use crate::censoring::{Fate, surplus_endings};
use crate::error::Error;
use crate::log::{END, Log, Row};
use crate::offline::Offline;
use crate::range::ReturnRange;

pub(crate) const BLOCKS: u8 = 20;
/// Fixed, so that one log gives one answer.
const SEED: u64 = 0x6b77_696b;

/// The blocks that a model or a test reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part(u32);

impl Part {
    pub(crate) const ALL: Self = Self(u32::MAX);

    pub(crate) fn of(blocks: Range<u8>) -> Self {
        Self(blocks.map(|block| 1 << block).sum())
    }

    pub(crate) fn rest(self) -> Self {
        Self(!self.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    fn holds(self, block: u8) -> bool {
        self.0 >> block & 1 == 1
    }
}

/// A transition that happened `times` times in one block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) state: u32,
    pub(crate) pair: u32,
    pub(crate) next: u32,
    pub(crate) reward: f64,
    pub(crate) times: u64,
    block: u8,
}

/// A log in which each episode, and each loose transition, belongs to a block. The blocks depend on
/// the number of episodes alone, so it does not matter what the log was sorted by.
pub(crate) struct Partition<'a> {
    pub(crate) log: &'a Log,
    pub(crate) range: ReturnRange,
    episode_blocks: Vec<u8>,
    /// By pair, next state and reward.
    entries: Vec<Entry>,
    stop: &'a (dyn Fn() -> bool + Sync),
    was_stopped: AtomicBool,
}

impl<'a> Partition<'a> {
    pub(crate) fn new(offline: &Offline<'a>) -> Self {
        Self::for_bounds_on(offline, Part::ALL)
    }

    /// The endings of `part` are thinned by themselves, so that bounds on its counts hold.
    pub(crate) fn for_bounds_on(
        &Offline { log, range, stop, .. }: &Offline<'a>,
        part: Part,
    ) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED);
        // Seven is coprime to the blocks, and spreads a few episodes over all the parts.
        let mut episode_blocks: Vec<u8> =
            (0..log.episodes()).map(|episode| (episode * 7 % usize::from(BLOCKS)) as u8).collect();
        episode_blocks.shuffle(&mut rng);
        let mut entries = Vec::new();
        let mut add = |row: &Row, times: u64, block: u8| {
            let (&Row { state, next, reward, .. }, pair) = (row, log.pair(row) as u32);
            entries.push(Entry { state, pair, next, reward, times, block });
        };
        let mut counts_ending = vec![true; log.episodes()];
        for part in [part, part.rest()] {
            let own =
                Vec::from_iter((0..log.episodes()).filter(|&it| part.holds(episode_blocks[it])));
            let step =
                |it: &Row| ((it.state, it.action), Fate::new(it.next == END, it.is_censored));
            let surplus = surplus_endings(own.len(), |it| log.episode(own[it]).iter().map(step));
            surplus.into_iter().for_each(|it| counts_ending[own[it]] = false);
        }
        for (episode, &block) in episode_blocks.iter().enumerate() {
            let counts =
                |row: &&Row| !row.is_censored && (row.next != END || counts_ending[episode]);
            log.episode(episode).iter().filter(counts).for_each(|row| add(row, 1, block));
        }
        let key = |pair: usize, next: u32, reward: f64| {
            let bits = reward.to_bits();
            let ordered = if reward.is_sign_negative() { !bits } else { bits | 1 << 63 };
            (pair as u128) << 96 | u128::from(next) << 64 | u128::from(ordered)
        };
        let mut loose = log.loose.clone();
        loose.sort_unstable_by_key(|(row, times)| {
            (key(log.pair(row), row.next, row.reward), *times)
        });
        for (row, mut left) in loose {
            // Loose rows may depend on each other, so none is held out where episodes can be.
            if log.episodes() > 0 {
                add(&row, left, 0);
                continue;
            } else if left == 1 {
                add(&row, 1, rng.random_range(0..BLOCKS));
                continue;
            }
            for block in 0..BLOCKS {
                let share = Binomial::new(left, 1.0 / f64::from(BLOCKS - block));
                let times = share.map_or(left, |share| rng.sample(share));
                left -= times;
                if times > 0 {
                    add(&row, times, block);
                }
            }
        }
        entries.sort_unstable_by_key(|entry| key(entry.pair as usize, entry.next, entry.reward));
        Self { log, range, episode_blocks, entries, stop, was_stopped: AtomicBool::new(false) }
    }

    pub(crate) fn episodes(&self, part: Part) -> impl Iterator<Item = usize> {
        (0..self.log.episodes()).filter(move |&episode| part.holds(self.episode_blocks[episode]))
    }

    /// The counted transitions of `part`, by pair, next state and reward.
    pub(crate) fn entries(&self, part: Part) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| part.holds(entry.block))
    }

    /// Whether planning should give up. What it leaves is never returned: see `unless_stopped`.
    pub(crate) fn must_stop(&self) -> bool {
        if (self.stop)() {
            self.was_stopped.store(true, Ordering::Relaxed);
        }
        self.was_stopped.load(Ordering::Relaxed)
    }

    pub(crate) fn unless_stopped<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        if self.must_stop() { Err(Error::Interrupted) } else { result }
    }
}
