//! Tests of the propensities, and of whether rows were drawn apart from each other.
//!
//! Guess a row's action from anything known before it was drawn. One over the propensity for a
//! right guess, and 0 for a wrong one, has a mean of at most 1. So a bet on it seldom wins much.

use foldhash::{HashMap, HashMapExt};

use crate::outcomes::Stop;
use crate::search::Search;
use crate::tree::Tree;
use crate::trial::{Error, Policy, Trial};

/// The chance of a false alarm from each of the five kinds of guess.
const FALSE_ALARM: f64 = 1e-4;
const STAKES: [f64; 5] = [0.003, 0.01, 0.03, 0.1, 0.5];
/// Propensities may be too low by this factor, as rounding makes them.
const ROUNDING: f64 = 1.01;
const ROWS_SEARCHED: usize = 20_000;
const MOST_LIKELY: usize = 9;

/// A guess at the actions that is right too often.
#[derive(Clone, Debug, PartialEq)]
pub struct Refutation {
    /// What was guessed.
    pub guess: Guess,
    /// How many rows it was tried on.
    pub tries: usize,
    /// In how many it was right.
    pub hits: usize,
    /// About how many the propensities allow.
    pub allowed: f64,
}

/// A way to guess a row's action.
#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// By a tree over the features, which may be one arm for all.
    Tree(Tree),
    /// One of those with a propensity above this, of which there cannot be many.
    Likely(f64),
    /// That of another row that is alike.
    Twin,
}

impl Trial {
    /// The first guess that wins, if any. Rows are alike if they have the same features, and then
    /// if they have the same `marks` too: a number for each row, such as a hash of its time.
    ///
    /// # Errors
    /// If `stop` says so.
    pub fn refutation(&self, marks: &[u64], stop: Stop<'_>) -> Result<Option<Refutation>, Error> {
        if self.rows.logging == Policy::Logged {
            return Ok(None);
        }
        // One row a person, since a person's rows may share a draw.
        let persons = (0..self.persons()).map(|person| (person, self.rows_of(person..person + 1)));
        let rows = Vec::from_iter(persons.map(|(person, own)| own[person % own.len()]));
        let found = self.common_arm(&rows).or_else(|| self.too_likely(&rows));
        let found = found.map_or_else(|| self.predicted(&rows, stop), |found| Ok(Some(found)))?;
        Ok(found.or_else(|| self.twins(&rows, &[])).or_else(|| self.twins(&rows, marks)))
    }

    fn common_arm(&self, rows: &[u32]) -> Option<Refutation> {
        let mut by_arm = vec![Vec::new(); self.rows.offered];
        rows.iter().for_each(|&row| by_arm[self.action(row) as usize].push(self.prize(row)));
        (0..).zip(&by_arm).find_map(|(action, prizes)| {
            bet(Guess::Tree(Tree::Leaf { action }), prizes, rows.len(), by_arm.len())
        })
    }

    /// At most k arms have chances above 1 / (k + 1), so each may be guessed with the chance 1 / k.
    fn too_likely(&self, rows: &[u32]) -> Option<Refutation> {
        (1..=MOST_LIKELY).find_map(|arms| {
            let above = 1.0 / (arms + 1) as f64;
            let likely =
                rows.iter().filter(|&&row| self.propensities[row as usize] > above + 0.005);
            let prizes = Vec::from_iter(likely.map(|&row| self.prize(row) / arms as f64));
            bet(Guess::Likely(above), &prizes, rows.len(), MOST_LIKELY)
        })
    }

    fn predicted(&self, rows: &[u32], stop: Stop<'_>) -> Result<Option<Refutation>, Error> {
        let (seen, rest) = rows.split_at((rows.len() / 2).min(ROWS_SEARCHED));
        let (features, heaviest) = (&self.rows.features, 3.0 * self.rows.offered as f64);
        let mut arms = Vec::from_iter(0..self.rows.offered);
        arms.sort_by_cached_key(|&arm| {
            seen.iter().filter(|&&it| self.action(it) != arm as u32).count()
        });
        arms.truncate(8);
        let score = |row: usize, arm: usize| {
            f64::from(self.action(row as u32) == arm as u32) * self.prize(row as u32).min(heaviest)
        };
        let tree = Search::new((features, seen), arms, score, stop).fitted(2, 1.0)?;
        let hits = rest.iter().filter(|&&row| *tree.action_in(features, row) == self.action(row));
        let prizes = Vec::from_iter(hits.map(|&row| self.prize(row)));
        Ok(bet(Guess::Tree(tree), &prizes, rest.len(), 1))
    }

    fn twins(&self, rows: &[u32], marks: &[u64]) -> Option<Refutation> {
        let (mut last, mut prizes, mut tries) = (HashMap::new(), Vec::new(), 0);
        for &row in rows {
            let key = (self.profiles[row as usize], marks.get(row as usize));
            if let Some(guess) = last.insert(key, self.action(row)) {
                tries += 1;
                prizes.extend((guess == self.action(row)).then(|| self.prize(row)));
            }
        }
        bet(Guess::Twin, &prizes, tries, 1)
    }

    fn action(&self, row: u32) -> u32 {
        self.rows.actions[row as usize]
    }

    fn prize(&self, row: u32) -> f64 {
        self.propensities[row as usize].recip()
    }
}

/// `prizes` are those of the right guesses among `tries`. This is one of `guesses` of its kind.
fn bet(guess: Guess, prizes: &[f64], tries: usize, guesses: usize) -> Option<Refutation> {
    let hits = prizes.len();
    let wins = |stake: f64| {
        let won: f64 = prizes.iter().map(|prize| (stake * (prize / ROUNDING - 1.0)).ln_1p()).sum();
        let needed = ((STAKES.len() * guesses) as f64 / FALSE_ALARM).ln();
        won + (tries - hits) as f64 * (-stake).ln_1p() > needed
    };
    let allowed = (hits * tries) as f64 / prizes.iter().sum::<f64>();
    STAKES.into_iter().any(wins).then_some(Refutation { guess, tries, hits, allowed })
}
