//! From abstaining to guessing.

use kwik_core::{Error, Learner};

/// Turns a KWIK learner into a mistake-bound learner, which always answers.
///
/// It guesses where the learner would abstain, so it is not itself a [`Learner`].
///
/// - **Assumes** what the learner does, and that every wrong answer is followed by an observation.
///   Right answers may be too.
/// - **Promises**, with the learner's confidence, at most [`bound`](Self::bound) answers that are
///   off by more than `epsilon`. It does not say which.
///
/// ```
/// use kwik_compose::MistakeBound;
/// use kwik_core::Memorize;
///
/// let mut guesser = MistakeBound::new(Memorize::new(4)?, false);
/// let mut mistakes = 0;
/// for day in (0..4).cycle().take(100) {
///     if guesser.predict(&day)? != (day > 0) {
///         mistakes += 1;
///         guesser.observe(&day, &(day > 0))?;
///     }
/// }
/// assert_eq!((mistakes, guesser.bound()), (3, 4));
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MistakeBound<L: Learner> {
    learner: L,
    guess: L::Output,
}

impl<L: Learner<Output: Clone>> MistakeBound<L> {
    /// Answers `guess` wherever `learner` does not know.
    pub fn new(learner: L, guess: L::Output) -> Self {
        Self { learner, guess }
    }

    /// The learner's answer, or the guess.
    ///
    /// # Errors
    /// As [`Learner::predict`].
    pub fn predict(&self, input: &L::Input) -> Result<L::Output, Error> {
        Ok(self.learner.predict(input)?.known().unwrap_or_else(|| self.guess.clone()))
    }

    /// Learns from an observation.
    ///
    /// With noisy observations, decide whether to call this without looking at the noise:
    /// passing on only the surprising ones biases the learner.
    ///
    /// # Errors
    /// As [`Learner::observe`].
    pub fn observe(&mut self, input: &L::Input, observation: &L::Observation) -> Result<(), Error> {
        self.learner.observe(input, observation)
    }

    /// The most mistakes that it can make.
    pub fn bound(&self) -> u64 {
        self.learner.bound()
    }
}
