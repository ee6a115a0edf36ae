//! Anytime-valid tests of what the noisy learners assume of their labels.
//!
//! Each test is a rival that predicts the labels as if an assumption were false, from some label on.
//! Its likelihood is divided by the best one under the assumptions (universal inference), and Page's
//! CUSUM finds the best label to start from. The proof is in `docs/proofs/learners.md`.
//!
//! ```
//! use kwik_core::labels::{Assumption, FaceTests};
//!
//! let mut tests = FaceTests::new(2, 0.001);
//! let found = (0..200).find_map(|flip| tests.observe(flip / 100));
//! assert_eq!(found.map(|found| found.assumption), Some(Assumption::Stationary));
//! ```

mod faces;
mod numbers;

use serde::{Deserialize, Serialize};

pub use faces::FaceTests;
pub use numbers::NumberTests;

pub use crate::kernel::KernelFeatures;

/// What a noisy learner takes on trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Assumption {
    /// The target does not change.
    Stationary,
    /// Each label's noise is fresh.
    Independent,
    /// Labels are as near to a target in the class as was declared.
    Noise,
}

/// A figure of some labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// Their mean distance above the fit to earlier labels.
    Shift,
    /// The root of their mean squared distance from it.
    Spread,
    /// The correlation of that distance with the one before.
    Correlation,
    /// The share that showed this face.
    Share(usize),
    /// The share that showed the same face as the one before.
    Repeats,
    /// The share that were a copy of the first labels, in order.
    Copies,
}

/// A refuted assumption. Which one is named is a best guess, since each can look like another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refutation {
    /// The assumption.
    pub assumption: Assumption,
    /// What shows it best.
    pub statistic: Statistic,
    /// How many of the latest labels that figure is for.
    pub labels: u64,
    /// The figure.
    pub observed: f64,
    /// What it should be near, or for a spread at most.
    pub expected: f64,
    /// Its rough standard error under the assumptions.
    pub standard_error: f64,
}

/// The log of the evidence needed of one of `rivals`, whose `n`-th start has weight `1 / (n (n + 1))`.
fn log_needed(rivals: usize, false_alarms: f64, labels: f64) -> f64 {
    (rivals as f64 / false_alarms * (labels + 1.0).powi(2)).ln()
}

/// Guesses the next label once the first labels seem to be coming again, as in a file given twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Replay {
    first: Vec<f64>,
    /// Hashes of the first and the latest [`Self::KEY`] labels.
    first_key: u32,
    key: u32,
    next: Option<usize>,
    /// A short cycle, such as two arms taken in turn, balances itself and is no copied file.
    is_cycle: bool,
}

impl Replay {
    const KEPT: usize = 256;
    const KEY: usize = 16;

    fn guess(&self) -> Option<f64> {
        self.first.get(self.next?).copied()
    }

    fn follow(&mut self, label: f64) {
        self.next = self.next.filter(|_| self.guess() == Some(label)).map(|next| next + 1);
        let bits = label.to_bits();
        let hash = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        self.key = (self.key << (u32::BITS as usize / Self::KEY)).wrapping_add(hash as u32);
        if self.first.len() < Self::KEPT {
            self.first.push(label);
        }
        if self.first.len() <= Self::KEY {
            self.first_key = self.key;
        } else if self.key == self.first_key {
            self.is_cycle |= self.first.len() <= 2 * Self::KEY;
            self.next = self.next.or(Some(Self::KEY)).filter(|_| !self.is_cycle);
        }
    }

    /// The finding, if the latest labels are a copy too long for chance.
    fn refutation(&self) -> Option<Refutation> {
        self.next.filter(|&copied| copied > Self::KEY).map(|copied| Refutation {
            assumption: Assumption::Independent,
            statistic: Statistic::Copies,
            labels: copied as u64,
            observed: 1.0,
            expected: 0.0,
            standard_error: 0.0,
        })
    }
}
