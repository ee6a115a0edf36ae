//! One run of the protocol.

use std::borrow::Borrow;

use rand::RngExt;

use super::{Audit, Random, Target};
use crate::{Error, Learner, Prediction};

/// Draws that an adversary may spend looking for an input that the learner does not know.
const DRAWS: usize = 8;
/// The most halvings of a segment: enough to reach the last bit of an `f64`.
const HALVINGS: u32 = 56;

/// How the inputs of a run are chosen.
///
/// An answer leaves a learner unchanged, so an adversary may try inputs freely before it picks
/// one. Every answer that it gets on the way is judged too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adversary {
    /// Draws each input afresh.
    Random,
    /// Asks the same input until it is known, so that the data is lopsided.
    Repeat,
    /// Seeks inputs that are unknown, and with [`Target::between`] only just: they teach least, and
    /// next to them lie the riskiest answers. Against a linear learner they are nearly collinear.
    Frontier,
    /// Searches around the input with the largest error so far, by [`Target::between`].
    WorstError,
}

#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub(super) bound: u64,
    pub(super) unknown: u64,
    pub(super) answers: u64,
    pub(super) wrong_answers: u64,
    pub(super) worst_error: f64,
    pub(super) contradicted: bool,
}

struct Game<'g, 'a, L: Learner, X> {
    learner: L,
    target: &'g Target<'a, X, L::Output, L::Observation>,
    random: Random,
    epsilon: f64,
    outcome: Outcome,
    last_taught: Option<X>,
    last_known: Option<X>,
    worst: Option<X>,
}

pub(super) fn play<L: Learner, X: Borrow<L::Input> + Clone>(
    audit: &Audit,
    adversary: Adversary,
    learner: L,
    target: &Target<'_, X, L::Output, L::Observation>,
    random: Random,
) -> Result<Outcome, Error> {
    let mut game = Game {
        outcome: Outcome { bound: learner.bound(), ..Outcome::default() },
        learner,
        target,
        random,
        epsilon: audit.epsilon,
        last_taught: None,
        last_known: None,
        worst: None,
    };
    match game.rounds(audit, adversary) {
        Err(Error::Contradiction(_)) => game.outcome.contradicted = true,
        other => other?,
    }
    Ok(game.outcome)
}

impl<L: Learner, X: Borrow<L::Input> + Clone> Game<'_, '_, L, X> {
    fn rounds(&mut self, audit: &Audit, adversary: Adversary) -> Result<(), Error> {
        let mut answered = 0;
        while answered < audit.answers
            && self.outcome.unknown <= self.outcome.bound
            && self.outcome.unknown < audit.patience
        {
            let input = match adversary {
                Adversary::Random => self.draw(),
                Adversary::Repeat => self.last_taught.take().unwrap_or_else(|| self.draw()),
                Adversary::Frontier => self.barely_unknown()?,
                Adversary::WorstError => self.near_worst(),
            };
            if self.knows(&input)? {
                answered += 1;
            } else {
                self.outcome.unknown += 1;
                let observation = (self.target.observation)(&input, &mut self.random);
                self.learner.observe(input.borrow(), &observation)?;
                self.last_taught = Some(input);
            }
        }
        Ok(())
    }

    fn draw(&mut self) -> X {
        (self.target.input)(&mut self.random)
    }

    /// Asks the learner, and judges its answer if it gives one.
    fn knows(&mut self, input: &X) -> Result<bool, Error> {
        let Prediction::Known(answer) = self.learner.predict(input.borrow())? else {
            return Ok(false);
        };
        let error = (self.target.error)(input, &answer);
        let error = if error.is_nan() { f64::INFINITY } else { error };
        self.outcome.answers += 1;
        self.outcome.wrong_answers += u64::from(error > self.epsilon);
        if error >= self.outcome.worst_error {
            self.outcome.worst_error = error;
            self.worst = Some(input.clone());
        }
        self.last_known = Some(input.clone());
        Ok(true)
    }

    fn barely_unknown(&mut self) -> Result<X, Error> {
        if let Some(taught) = self.last_taught.take() {
            self.knows(&taught)?;
        }
        let known = self.last_known.clone();
        for _ in 0..DRAWS {
            let input = self.draw();
            if !self.knows(&input)? {
                return self.close_in(known, input);
            }
        }
        Ok(self.draw())
    }

    fn close_in(&mut self, known: Option<X>, mut unknown: X) -> Result<X, Error> {
        let (Some(between), Some(mut known)) = (&self.target.between, known) else {
            return Ok(unknown);
        };
        for _ in 0..HALVINGS {
            let middle = between(&known, &unknown);
            if self.knows(&middle)? { known = middle } else { unknown = middle }
        }
        Ok(unknown)
    }

    fn near_worst(&mut self) -> X {
        let drawn = self.draw();
        let (Some(between), Some(worst)) = (&self.target.between, &self.worst) else {
            return drawn;
        };
        // Mostly short moves, to climb, and some tiny ones, to provoke cancellation.
        let most = if self.random.random_bool(0.75) { 4 } else { HALVINGS };
        (0..self.random.random_range(0..most)).fold(drawn, |input, _| between(worst, &input))
    }
}
