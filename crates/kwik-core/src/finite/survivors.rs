//! The hypotheses that no observation has ruled out.

use std::fmt;
use std::sync::Arc;

use crate::{Contradiction, Error, check};

type Evaluate<H, X, Y> = dyn Fn(&H, &X) -> Y + Send + Sync;

/// Never empty.
pub(super) struct Survivors<H, X: ?Sized, Y> {
    hypotheses: Vec<H>,
    evaluate: Arc<Evaluate<H, X, Y>>,
    at_first: u64,
}

impl<H, X: ?Sized, Y> Survivors<H, X, Y> {
    pub(super) fn new(hypotheses: Vec<H>, evaluate: Arc<Evaluate<H, X, Y>>) -> Result<Self, Error> {
        let at_first = check::at_least_one("the number of hypotheses", hypotheses.len() as u64)?;
        Ok(Self { hypotheses, evaluate, at_first })
    }

    pub(super) fn hypotheses(&self) -> &[H] {
        &self.hypotheses
    }

    pub(super) fn outputs(&self, input: &X) -> impl Iterator<Item = Y> {
        self.hypotheses.iter().map(move |hypothesis| (self.evaluate)(hypothesis, input))
    }

    pub(super) fn require_any(&self, input: &X, fits: impl Fn(Y) -> bool) -> Result<(), Error> {
        if self.outputs(input).any(fits) {
            Ok(())
        } else {
            Err(Contradiction::NoHypothesisLeft.into())
        }
    }

    /// Keeps those whose output fits, unless that leaves none.
    pub(super) fn keep(&mut self, input: &X, fits: impl Fn(Y) -> bool) -> Result<(), Error> {
        self.require_any(input, &fits)?;
        self.hypotheses.retain(|hypothesis| fits((self.evaluate)(hypothesis, input)));
        Ok(())
    }

    /// Each abstention rules one out, and the target stays.
    pub(super) fn bound(&self) -> u64 {
        self.at_first - 1
    }
}

impl<H: Clone, X: ?Sized, Y> Clone for Survivors<H, X, Y> {
    fn clone(&self) -> Self {
        Self { hypotheses: self.hypotheses.clone(), evaluate: Arc::clone(&self.evaluate), ..*self }
    }
}

impl<H: fmt::Debug, X: ?Sized, Y> fmt::Debug for Survivors<H, X, Y> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hypotheses.fmt(formatter)
    }
}
