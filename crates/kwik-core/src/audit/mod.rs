//! Plays the protocol against a learner, to see whether it keeps its promise.
//!
//! An [`Audit`] makes many runs, each with a fresh learner and [`Target`]. The runs take turns
//! among the [`Adversary`] strategies. The [`Report`] counts wrong answers, sets abstentions against
//! the bound, and sets the share of failed runs against `delta`. An audit can show that a learner
//! is broken; passing one proves nothing about inputs that the target never offers.
//!
//! ```
//! use kwik_core::audit::rand::RngExt;
//! use kwik_core::audit::{Audit, Target, Verdict};
//! use kwik_core::{Accuracy, Coin};
//!
//! let accuracy = Accuracy::new(0.1, 0.05)?;
//! let verdict = |coin: Coin| {
//!     let report = Audit::new(accuracy).run(|random| {
//!         let bias = random.random_range(0.3..0.7);
//!         let flip = |bias, random: &mut kwik_core::audit::Random| random.random_bool(bias);
//!         Ok((coin.clone(), Target::real(|_| (), move |()| bias, flip)))
//!     });
//!     report.map(|report| report.verdict)
//! };
//! assert_eq!(verdict(Coin::new(accuracy))?, Verdict::Passed);
//! assert_eq!(verdict(Coin::known_after(10)?)?, Verdict::Inaccurate);
//! # Ok::<(), kwik_core::Error>(())
//! ```

mod game;
mod report;
mod target;

use std::borrow::Borrow;

pub use game::Adversary;
/// The version of `rand` that [`Random`] comes from.
pub use rand;
use rand::{RngExt, SeedableRng};
pub use report::{Report, Verdict};
pub use target::Target;

use crate::{Accuracy, Delta, Epsilon, Error, Learner};

/// The source of all randomness in an audit. It gives the same numbers on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The promise to check, and how hard to try.
#[derive(Clone, Debug)]
pub struct Audit {
    epsilon: f64,
    delta: Option<Delta>,
    runs: u64,
    answers: u64,
    patience: u64,
    seed: u64,
    adversaries: Vec<Adversary>,
}

impl Audit {
    /// Checks that all but a share `delta` of runs have every answer within `epsilon`.
    pub fn new(accuracy: Accuracy) -> Self {
        Self { delta: Some(accuracy.delta()), ..Self::certain(accuracy.epsilon()) }
    }

    /// Checks that every answer of every run is within `epsilon`.
    pub fn certain(epsilon: Epsilon) -> Self {
        Self { epsilon: epsilon.get(), ..Self::exact() }
    }

    /// Checks that every answer of every run has no error at all.
    pub fn exact() -> Self {
        Self {
            epsilon: 0.0,
            delta: None,
            runs: 200,
            answers: 200,
            patience: 1_000_000,
            seed: 0,
            adversaries: vec![
                Adversary::Random,
                Adversary::Repeat,
                Adversary::Frontier,
                Adversary::WorstError,
            ],
        }
    }

    /// Sets the number of runs. The default is 200.
    #[must_use]
    pub fn with_runs(self, runs: u64) -> Self {
        Self { runs, ..self }
    }

    /// Ends a run once the learner has answered in this many rounds. The default is 200.
    #[must_use]
    pub fn with_answers(self, answers: u64) -> Self {
        Self { answers, ..self }
    }

    /// Ends a run after this many abstentions, even within the bound. The default is a million.
    #[must_use]
    pub fn with_patience(self, patience: u64) -> Self {
        Self { patience, ..self }
    }

    /// Sets the seed. The default is 0.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Plays one strategy in every run.
    #[must_use]
    pub fn with_adversary(self, adversary: Adversary) -> Self {
        Self { adversaries: vec![adversary], ..self }
    }

    /// Plays all the runs. `setup` gives each a fresh learner, and a target from its class.
    ///
    /// # Errors
    /// `setup` fails, or the learner refuses an input or observation as malformed. A contradiction
    /// is no error here: the target is in the class, so it counts as a failed run.
    pub fn run<'a, L, X>(
        &self,
        mut setup: impl FnMut(
            &mut Random,
        ) -> Result<(L, Target<'a, X, L::Output, L::Observation>), Error>,
    ) -> Result<Report, Error>
    where
        L: Learner,
        X: Borrow<L::Input> + Clone,
    {
        let mut seeds = Random::seed_from_u64(self.seed);
        let mut report = Report::empty(self.delta);
        for (_, &adversary) in (0..self.runs).zip(self.adversaries.iter().cycle()) {
            let mut random = Random::seed_from_u64(seeds.random());
            let (learner, target) = setup(&mut random)?;
            report.add(&game::play(self, adversary, learner, &target, random)?);
        }
        report.conclude()
    }
}
