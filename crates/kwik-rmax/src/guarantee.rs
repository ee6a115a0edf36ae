//! What R-max's "known after M tries" promises, and the M that a promise needs.

use kwik_certify::{Error, Scale, Settings};
use kwik_core::{Coin, Delta, Epsilon, Learner};
use kwik_structure::{Experience, Structure};

use crate::model::coin_count;

/// The accuracy of a [`ModelLearner`](crate::ModelLearner), with probability `1 - delta`.
///
/// All coins and means share `delta` equally. If each chance is within `e`, a pair's next-state
/// distribution is within `(states + 1) e` in L1, so by the simulation lemma a policy's value in
/// the learned model, where unknown pairs keep their true behaviour, is within
///
/// ```text
/// e (reward range + gamma (states + 1) / 2 × span of values) / (1 - gamma)
/// ```
///
/// That worst case makes the textbook number of tries huge. A [`Certificate`](crate::Certificate)
/// says far more from the same samples.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guarantee {
    /// The tries after which a pair is known. `u64::MAX` stands for that many or more.
    pub known_after: u64,
    /// The most that any learned chance is off by. 1 says nothing.
    pub chance_error: f64,
    /// The most that any policy's value in the learned model is off by.
    pub value_error: f64,
    /// How far apart values can be. A `value_error` above this says nothing.
    pub value_span: f64,
}

impl Guarantee {
    /// What `known_after` tries of each pair buy or, if `experience` has a structure, rolls of each die.
    ///
    /// # Errors
    /// `known_after` is 0, or the settings do not fit the declared rewards.
    pub fn of_tries(
        experience: &Experience,
        settings: &Settings,
        known_after: u64,
    ) -> Result<Self, Error> {
        Sizes::new(experience, settings)?.buy(known_after)
    }

    /// The fewest tries that keep `value_error` within `accuracy`.
    ///
    /// # Errors
    /// The settings do not fit the declared rewards.
    pub fn of_accuracy(
        experience: &Experience,
        settings: &Settings,
        accuracy: Epsilon,
    ) -> Result<Self, Error> {
        Sizes::new(experience, settings)?.need(accuracy)
    }
}

struct Sizes {
    /// The share of `delta` for each chance or mean that is learnt.
    each: Delta,
    /// The error in value for each unit of error in a chance.
    sensitivity: f64,
    value_span: f64,
}

impl Sizes {
    fn new(experience: &Experience, settings: &Settings) -> Result<Self, Error> {
        let structure = experience.structure();
        let spec = structure.map_or(experience.spec(), Structure::spec);
        // The errors are those of a pair's mean reward, in units of the reward range, and of its next
        // state in total variation, for each unit of error in a chance.
        let (learners, errors) = match structure.map(Structure::learning_size) {
            Some((learners, moved)) => (learners, (moved, moved)),
            None => (
                coin_count(spec).saturating_add(spec.pairs() as u64),
                (1.0, (spec.states() + 1) as f64 / 2.0),
            ),
        };
        let scale = Scale::new(spec, settings)?;
        let step = errors.0 * (scale.most_reward - scale.least_reward)
            + scale.gamma * errors.1 * scale.span();
        let sensitivity = step * scale.total_weight().min(1e100);
        Ok(Self { each: settings.delta().split(learners)?, sensitivity, value_span: scale.span() })
    }

    fn buy(&self, known_after: u64) -> Result<Guarantee, Error> {
        let chance_error = Coin::known_after(known_after)?.epsilon_at(self.each);
        let (value_error, value_span) = (chance_error * self.sensitivity, self.value_span);
        Ok(Guarantee { known_after, chance_error, value_error, value_span })
    }

    fn need(&self, accuracy: Epsilon) -> Result<Guarantee, Error> {
        let chance_error = Epsilon::new((accuracy.get() / self.sensitivity).clamp(1e-100, 1.0))?;
        self.buy(Coin::new(kwik_core::Accuracy::from_parts(chance_error, self.each)).bound())
    }
}
