//! The truth that a learner is audited against.

use std::fmt;
use std::rc::Rc;

use super::Random;

type Observe<'a, X, Z> = dyn Fn(&X, &mut Random) -> Z + 'a;
type Pairwise<'a, A, B, R> = dyn Fn(&A, &B) -> R + 'a;

/// A target function: how to draw inputs `X`, judge answers `Y` and make observations `Z`.
pub struct Target<'a, X, Y, Z> {
    pub(super) input: Box<dyn Fn(&mut Random) -> X + 'a>,
    pub(super) observation: Box<Observe<'a, X, Z>>,
    pub(super) error: Box<Pairwise<'a, X, Y, f64>>,
    pub(super) between: Option<Box<Pairwise<'a, X, X, X>>>,
}

impl<'a, X, Y, Z> Target<'a, X, Y, Z> {
    /// A target of any kind. `error` says how far an answer at an input is from the truth.
    pub fn new(
        input: impl Fn(&mut Random) -> X + 'a,
        observation: impl Fn(&X, &mut Random) -> Z + 'a,
        error: impl Fn(&X, &Y) -> f64 + 'a,
    ) -> Self {
        Self {
            input: Box::new(input),
            observation: Box::new(observation),
            error: Box::new(error),
            between: None,
        }
    }

    /// Says how to find the input halfway between two others. Adversaries use it to close in on
    /// the edge of what the learner knows, and on its largest error.
    #[must_use]
    pub fn between(self, halfway: impl Fn(&X, &X) -> X + 'a) -> Self {
        Self { between: Some(Box::new(halfway)), ..self }
    }
}

impl<'a, X, Y: PartialEq> Target<'a, X, Y, Y> {
    /// A target that is observed exactly. Any other answer than `truth` is infinitely wrong.
    pub fn exact(input: impl Fn(&mut Random) -> X + 'a, truth: impl Fn(&X) -> Y + 'a) -> Self {
        let truth = Rc::new(truth);
        let observed = Rc::clone(&truth);
        let error = move |x: &X, answer: &Y| if *answer == truth(x) { 0.0 } else { f64::INFINITY };
        Self::new(input, move |x, _| observed(x), error)
    }
}

impl<'a, X, Z> Target<'a, X, f64, Z> {
    /// A real-valued target. `sample` turns a true value into an observation of it.
    pub fn real(
        input: impl Fn(&mut Random) -> X + 'a,
        truth: impl Fn(&X) -> f64 + 'a,
        sample: impl Fn(f64, &mut Random) -> Z + 'a,
    ) -> Self {
        let truth = Rc::new(truth);
        let observed = Rc::clone(&truth);
        let error = move |x: &X, answer: &f64| (answer - truth(x)).abs();
        Self::new(input, move |x, random| sample(observed(x), random), error)
    }
}

impl<Y, Z> Target<'_, Vec<f64>, Y, Z> {
    /// Says that inputs come from a convex set, so that [`between`](Self::between) is their average.
    #[must_use]
    pub fn convex(self) -> Self {
        self.between(|from, to| from.iter().zip(to).map(|(a, b)| a.midpoint(*b)).collect())
    }
}

impl<X, Y, Z> fmt::Debug for Target<'_, X, Y, Z> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Target").finish_non_exhaustive()
    }
}
