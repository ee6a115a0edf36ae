//! Saving any learner, as the observations that it learnt from.

use std::borrow::Borrow;

use kwik_core::{Error, Interval, Learner, Prediction};

/// Keeps the observations that a learner needed, so that it can be saved and rebuilt.
///
/// A learner is a function of those observations, and there are at most [`bound`](Learner::bound)
/// of them. Save [`observations`](Self::observations) in any format, and [`replay`](Self::replay)
/// them into a learner built the same way. This works through closures and [`Boxed`](crate::Boxed)
/// children, and what is loaded meets the same checks as fresh data.
///
/// Its assumptions, promise and bound are the learner's own.
///
/// ```
/// use kwik_compose::Recorded;
/// use kwik_core::{Enumeration, Learner, Prediction};
///
/// let blank = Enumeration::new(1..10, |factor: &i32, x: &i32| factor * x)?;
/// let mut learner = Recorded::new(blank.clone());
/// for x in 0..100 {
///     learner.observe(&x, &(7 * x))?;
/// }
/// let saved = serde_json::to_string(learner.observations())?;
/// assert_eq!(saved, "[[1,7]]");
/// let resumed = Recorded::replay(blank, serde_json::from_str::<Vec<_>>(&saved)?)?;
/// assert_eq!(resumed.predict(&6)?, Prediction::Known(42));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recorded<L, X, Z> {
    learner: L,
    observations: Vec<(X, Z)>,
}

impl<L, X, Z> Recorded<L, X, Z>
where
    L: Learner<Input: ToOwned<Owned = X>, Observation = Z>,
    X: Borrow<L::Input>,
    Z: Clone,
{
    /// Starts recording a learner that has seen nothing.
    pub fn new(blank: L) -> Self {
        Self { learner: blank, observations: Vec::new() }
    }

    /// Teaches `blank` the observations of an earlier recording, and goes on recording.
    ///
    /// # Errors
    /// The learner refuses one of them.
    pub fn replay(blank: L, observations: impl IntoIterator<Item = (X, Z)>) -> Result<Self, Error> {
        let mut recorded = Self::new(blank);
        for (input, observation) in observations {
            recorded.observe(input.borrow(), &observation)?;
        }
        Ok(recorded)
    }

    /// As `observe`, and records it even if the learner would have answered. That suits a learner
    /// that can be wrong, and learns from it. Replay such a record through this method too.
    ///
    /// # Errors
    /// The learner refuses it.
    pub fn correct(&mut self, input: &L::Input, observation: &Z) -> Result<(), Error> {
        self.learner.observe(input, observation)?;
        self.observations.push((input.to_owned(), observation.clone()));
        Ok(())
    }

    /// The learner itself.
    pub fn learner(&self) -> &L {
        &self.learner
    }

    /// Each input at which the learner abstained and was taught, with the observation, in order.
    pub fn observations(&self) -> &[(X, Z)] {
        &self.observations
    }
}

impl<L, X, Z> Learner for Recorded<L, X, Z>
where
    L: Learner<Input: ToOwned<Owned = X>, Observation = Z>,
    Z: Clone,
{
    type Input = L::Input;
    type Output = L::Output;
    type Observation = Z;

    fn predict(&self, input: &L::Input) -> Result<Prediction<L::Output>, Error> {
        self.learner.predict(input)
    }

    fn interval(&self, input: &L::Input) -> Result<Option<Interval>, Error> {
        self.learner.interval(input)
    }

    fn observe(&mut self, input: &L::Input, observation: &Z) -> Result<(), Error> {
        let needed = !self.learner.predict(input)?.is_known();
        self.learner.observe(input, observation)?;
        if needed {
            self.observations.push((input.to_owned(), observation.clone()));
        }
        Ok(())
    }

    fn bound(&self) -> u64 {
        self.learner.bound()
    }
}
