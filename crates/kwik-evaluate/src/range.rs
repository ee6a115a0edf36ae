//! The range of a return, and how it narrows as an episode goes on.
//!
//! An upper bound is found as a lower bound on the negated return. So a *floor* is the least that a
//! figure can be, times the [sign](Side::sign) of a side.

use kwik_certify::{Scale, Side};
use kwik_mdp::{Bounds, Criterion, Objective};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Squares of returns, summed over any number of episodes, stay finite below this.
const LARGEST_RETURN: f64 = 1e100;
/// The relative error allowed for rounding in a sum of rewards.
const ROUNDING: f64 = 1e-9;

/// How rewards add up to a return, and how large they and it can be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Declared", into = "Declared")]
pub struct ReturnRange {
    objective: Objective,
    rewards: Option<Bounds>,
    declared: Option<Bounds>,
    scale: Scale,
}

/// The objective, and any ranges of rewards and of returns.
type Declared = (Objective, Option<Bounds>, Option<Bounds>);

impl TryFrom<Declared> for ReturnRange {
    type Error = Error;

    fn try_from((objective, rewards, declared): Declared) -> Result<Self, Error> {
        Self::new(objective, rewards, declared)
    }
}

impl From<ReturnRange> for Declared {
    fn from(range: ReturnRange) -> Self {
        (range.objective, range.rewards, range.declared)
    }
}

impl ReturnRange {
    /// `declared` holds whatever an episode earns from any point on, discounted from that point.
    /// With neither that nor `rewards`, there are estimates and no bounds.
    ///
    /// # Errors
    /// The objective is an average, the rewards are too large, or they rule `declared` out.
    pub fn new(
        objective: Objective,
        rewards: impl Into<Option<Bounds>>,
        declared: Option<Bounds>,
    ) -> Result<Self, Error> {
        if objective.criterion() == Criterion::Average {
            return Err(Error::Average);
        }
        let rewards = rewards.into();
        let ((least_reward, most_reward), (least_return, most_return)) =
            (ends(rewards), ends(declared));
        let scale = Scale {
            gives_bounds: false,
            gamma: objective.gamma(),
            horizon: None,
            least_reward,
            most_reward,
            least_value: f64::NEG_INFINITY,
            most_value: f64::INFINITY,
            least_return,
            most_return,
        };
        let range =
            Self { objective, rewards, declared, scale: scale.with_horizon(objective.steps()) };
        if range.magnitude() > LARGEST_RETURN {
            let reward =
                rewards.map_or(range.magnitude(), |it| it.lower().abs().max(it.upper().abs()));
            return Err(kwik_certify::Error::RewardsTooLarge { reward }.into());
        }
        if range.least() > range.most() { Err(range.contradiction()) } else { Ok(range) }
    }

    /// Checks an episode's rewards, each with whether the task ended there.
    ///
    /// # Errors
    /// [`Error::ReturnRange`] if what it earned from some point on is outside the declared range.
    pub fn check_episode(&self, steps: impl IntoIterator<Item = (f64, bool)>) -> Result<(), Error> {
        let mut episode = PartialReturn::new(self);
        for (reward, terminal) in steps {
            if !episode.is_over {
                episode.add(self, reward, terminal);
            }
        }
        episode.check(self)
    }

    /// How rewards add up.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The least return possible, which may be infinite.
    pub fn least(&self) -> f64 {
        self.scale.least_return
    }

    /// The greatest return possible, which may be infinite.
    pub fn most(&self) -> f64 {
        self.scale.most_return
    }

    /// Whether any range was declared, so that there can be bounds.
    pub fn is_declared(&self) -> bool {
        self.rewards.or(self.declared).is_some()
    }

    /// 0 if it is not known.
    pub(crate) fn reward_span(&self) -> f64 {
        self.rewards.or(self.declared).map_or(0.0, |range| range.upper() - range.lower())
    }

    /// The side on which a bound promises that a policy is good.
    pub(crate) fn safe_side(&self) -> Side {
        if self.objective.minimizes() { Side::Upper } else { Side::Lower }
    }

    pub(crate) fn scale(&self) -> &Scale {
        &self.scale
    }

    /// More than rounding can move a return.
    pub(crate) fn rounding(&self) -> f64 {
        ROUNDING * self.magnitude()
    }

    fn magnitude(&self) -> f64 {
        let ends = [self.least(), self.most(), self.scale.least_reward, self.scale.most_reward];
        ends.into_iter().filter(|end| end.is_finite()).fold(0.0, |most, end| end.abs().max(most))
    }

    fn contradiction(&self) -> Error {
        let (lower, upper) = ends(self.declared.or(self.rewards));
        Error::ReturnRange { lower, upper }
    }
}

fn ends(range: Option<Bounds>) -> (f64, f64) {
    range.map_or((f64::NEG_INFINITY, f64::INFINITY), |it| (it.lower(), it.upper()))
}

/// An episode so far. Its floors only rise, and meet at its return when it is over.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PartialReturn {
    pub(crate) sum: f64,
    /// The weight of the next reward.
    pub(crate) discount: f64,
    pub(crate) steps: usize,
    pub(crate) last_reward: f64,
    /// The task has ended, or the horizon is reached.
    pub(crate) is_over: bool,
    /// The least that the return can be, and the least that its negative can.
    #[serde(serialize_with = "write_floors", deserialize_with = "read_floors")]
    floors: [f64; 2],
}

/// JSON has no infinity.
fn write_floors<S: serde::Serializer>(floors: &[f64; 2], to: S) -> Result<S::Ok, S::Error> {
    floors.map(f64::to_bits).serialize(to)
}

fn read_floors<'a, D: serde::Deserializer<'a>>(from: D) -> Result<[f64; 2], D::Error> {
    Ok(<[u64; 2]>::deserialize(from)?.map(f64::from_bits))
}

impl PartialReturn {
    pub(crate) fn new(range: &ReturnRange) -> Self {
        let floors = [range.least(), -range.most()];
        Self { sum: 0.0, discount: 1.0, steps: 0, last_reward: 0.0, is_over: false, floors }
    }

    pub(crate) fn add(&mut self, range: &ReturnRange, reward: f64, terminal: bool) {
        self.sum += self.discount * reward;
        self.discount *= range.objective.gamma();
        self.steps += 1;
        self.last_reward = reward;
        self.is_over =
            terminal || self.discount == 0.0 || range.objective.steps() == Some(self.steps);
        let left = (!self.is_over).then(|| range.scale.at_step(self.steps));
        for side in [Side::Lower, Side::Upper] {
            let rest = left.map_or(0.0, |left| self.discount * left.floor(side));
            let floor = &mut self.floors[side as usize];
            *floor = floor.max(side.sign() * self.sum + rest);
        }
    }

    /// The least that the return can be, times the side's sign.
    pub(crate) fn floor(&self, side: Side) -> f64 {
        self.floors[side as usize]
    }

    /// The return that is still possible and nearest to what was earned.
    pub(crate) fn clamped(&self) -> f64 {
        if self.is_over { self.sum } else { self.sum.max(self.floors[0]).min(-self.floors[1]) }
    }

    /// That of the interval in which the return can still lie.
    pub(crate) fn width(&self) -> f64 {
        -self.floors[0] - self.floors[1]
    }

    /// The width or, where nothing limits the rewards, the weight of the next one.
    pub(crate) fn at_stake(&self) -> f64 {
        if self.width().is_finite() { self.width() } else { self.discount }
    }

    /// Checks the last reward too.
    pub(crate) fn check_step(&self, range: &ReturnRange) -> Result<(), Error> {
        let (reward, (lower, upper)) = (self.last_reward, ends(range.rewards));
        if !(lower..=upper).contains(&reward) {
            return Err(kwik_certify::Error::RewardOutOfRange { reward, lower, upper }.into());
        }
        if reward.abs() > LARGEST_RETURN {
            return Err(kwik_certify::Error::RewardsTooLarge { reward }.into());
        }
        self.check(range)
    }

    /// The floors cross if what was earned from some point on is outside the declared range.
    pub(crate) fn check(&self, range: &ReturnRange) -> Result<(), Error> {
        let has_crossed = range.declared.is_some() && self.width() < -range.rounding();
        if has_crossed { Err(range.contradiction()) } else { Ok(()) }
    }
}
