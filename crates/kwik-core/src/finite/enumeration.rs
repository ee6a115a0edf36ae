//! One of finitely many hypotheses.

use std::sync::Arc;

use super::survivors::Survivors;
use crate::{Error, Learner, Prediction};

/// Learns which of finitely many hypotheses is the target, and answers when all that are left
/// agree.
///
/// - **Assumes** that one hypothesis is the target, and that observations are exact.
/// - **Promises** exact answers, always.
/// - **Bound:** the number of hypotheses less one, since each abstention rules one out.
///
/// ```
/// use kwik_core::{Enumeration, Learner, Prediction};
///
/// // The target says whether its input reaches an unknown threshold.
/// let mut learner = Enumeration::new(0..100, |threshold: &u32, x: &u32| x >= threshold)?;
/// learner.observe(&40, &false)?;
/// learner.observe(&60, &true)?;
/// assert_eq!(learner.predict(&75)?, Prediction::Known(true));
/// assert_eq!(learner.predict(&50)?, Prediction::Unknown);
/// assert_eq!(learner.survivors().len(), 20);
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Enumeration<H, X: ?Sized, Y>(Survivors<H, X, Y>);

impl<H, X: ?Sized, Y> Enumeration<H, X, Y> {
    /// A learner over `hypotheses`, where `evaluate` gives a hypothesis's output at an input.
    ///
    /// # Errors
    /// There are no hypotheses.
    pub fn new(
        hypotheses: impl IntoIterator<Item = H>,
        evaluate: impl Fn(&H, &X) -> Y + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Survivors::new(hypotheses.into_iter().collect(), Arc::new(evaluate)).map(Self)
    }

    /// The hypotheses not yet ruled out, in their first order.
    pub fn survivors(&self) -> &[H] {
        self.0.hypotheses()
    }
}

impl<H: Clone, X: ?Sized, Y> Clone for Enumeration<H, X, Y> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<H, X: ?Sized, Y: PartialEq> Learner for Enumeration<H, X, Y> {
    type Input = X;
    type Output = Y;
    type Observation = Y;

    fn predict(&self, input: &X) -> Result<Prediction<Y>, Error> {
        let mut outputs = self.0.outputs(input);
        Ok(outputs.next().filter(|first| outputs.all(|other| other == *first)).into())
    }

    fn observe(&mut self, input: &X, label: &Y) -> Result<(), Error> {
        self.0.keep(input, |output| output == *label)
    }

    fn bound(&self) -> u64 {
        self.0.bound()
    }
}
