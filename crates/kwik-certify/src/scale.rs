//! The extremes of reward and value, checked once.

use kwik_mdp::{Bounds, Criterion, Objective, Spec};

use crate::error::Error;
use crate::settings::Settings;

/// Squares of values, summed over 2^64 steps, stay finite below this.
const LARGEST_VALUE: f64 = 1e140;

/// Planning with a horizon keeps several numbers for each step and state.
const MOST_PLACES: usize = 20_000_000;
/// The discount that steers an agent towards an undiscounted total, and that ranks policies in
/// place of the average.
const FAR_SIGHTED: f64 = 0.999;
/// The discount with which an agent explores for the average.
const AVERAGE_STEERING: f64 = 0.99;
/// With no declared range, an agent hopes for a reward this many times their spread above those seen.
const HEADROOM: f64 = 16.0;

/// The ranges of rewards, values and returns, as they are known before any experience.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The discount.
    pub gamma: f64,
    /// The steps that count, if they are limited.
    pub horizon: Option<usize>,
    /// The least reward of one step.
    pub least_reward: f64,
    /// The greatest.
    pub most_reward: f64,
    /// The least that any policy's mean return can be.
    pub least_value: f64,
    /// The most.
    pub most_value: f64,
    /// The least that any one episode can earn. At gamma 1 it may be infinite.
    pub least_return: f64,
    /// The most.
    pub most_return: f64,
    /// False if the rewards were not declared, or the objective is the average. The extremes are
    /// then stand-ins to plan with, and nothing can be proved from them.
    pub gives_bounds: bool,
}

impl Scale {
    /// The extremes for planning in `spec`, where values are finite.
    ///
    /// # Errors
    /// The horizon is too long, or nothing limits a total. Or the rewards are too large, or rule
    /// out a declared range.
    pub fn new(spec: &Spec, settings: &Settings) -> Result<Self, Error> {
        let objective = settings.objective();
        Self::check_horizon(objective.steps(), spec.states())?;
        if !settings.gives_bounds(spec) {
            return Self::stand_in(objective, spec.reward_range(), FAR_SIGHTED).checked(settings);
        }
        // A range of means says nothing of an episode whose state does not sum up its past.
        let values = settings.value_range().filter(|_| settings.is_markov());
        Self::implied(objective, spec.reward_range(), settings.return_range(), values)
            .checked(settings)
    }

    /// Refuses a horizon whose plans would not fit in memory, with so many `states`.
    ///
    /// # Errors
    /// [`Error::HorizonTooLong`].
    pub fn check_horizon(horizon: Option<usize>, states: usize) -> Result<(), Error> {
        let most = MOST_PLACES / states;
        let too_long = horizon.filter(|&horizon| horizon > most);
        too_long.map_or(Ok(()), |horizon| Err(Error::HorizonTooLong { horizon, most }))
    }

    /// A discounted scale that looks about as far ahead, for an agent that maximises. It steers; no
    /// bound rests on it.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn steering(spec: &Spec, settings: &Settings) -> Result<Self, Error> {
        let (exact, seen) = (Self::new(spec, settings)?, spec.reward_range());
        if exact.gives_bounds {
            return Ok(exact.discounted());
        }
        // While all rewards are 0, any unit will do.
        let spread = Some(exact.reward_unit()).filter(|&spread| spread > 0.0).unwrap_or(1.0);
        let hoped = seen.upper() + if spec.declares_rewards() { 0.0 } else { HEADROOM * spread };
        let rewards = Bounds::new(seen.lower(), hoped).map_err(Error::Spec)?;
        let hopeful = Self::stand_in(settings.objective(), rewards, AVERAGE_STEERING);
        // Only what is untried gets all of that hope. The unit of a step stays near what was seen.
        Ok(Self { most_reward: hoped.min(seen.upper() + spread), ..hopeful.discounted() })
    }

    /// Finite extremes where no true ones are known. The average becomes a sum at `average_gamma`.
    fn stand_in(objective: Objective, rewards: Bounds, average_gamma: f64) -> Self {
        let implied = Self::implied(objective, rewards, None, None);
        let gamma = match objective.criterion() {
            Criterion::Average => average_gamma,
            _ => implied.gamma,
        };
        let finite = if implied.is_total() { gamma.min(FAR_SIGHTED) } else { gamma };
        let limited = Self { gamma: finite, ..implied }.with_horizon(implied.horizon);
        Self { gamma, gives_bounds: false, ..limited }
    }

    /// What the range of `rewards` implies, within any declared ranges of `returns` and `values`.
    /// Nothing is checked: the extremes may be infinite, and cross if the ranges disagree.
    pub fn implied(
        objective: Objective,
        rewards: Bounds,
        returns: Option<Bounds>,
        values: Option<Bounds>,
    ) -> Self {
        let ends = |range: Option<Bounds>| {
            range.map_or((f64::NEG_INFINITY, f64::INFINITY), |it| (it.lower(), it.upper()))
        };
        let ((least_return, most_return), (least_value, most_value)) =
            (ends(returns), ends(values));
        let declared = Self {
            gamma: objective.gamma(),
            horizon: None,
            least_reward: rewards.lower(),
            most_reward: rewards.upper(),
            least_value,
            most_value,
            least_return,
            most_return,
            gives_bounds: true,
        };
        declared.with_horizon(objective.steps())
    }

    fn checked(self, settings: &Settings) -> Result<Self, Error> {
        let reward = self.least_reward.abs().max(self.most_reward.abs());
        let value = self.least_value.abs().max(self.most_value.abs());
        if value.is_infinite() && self.is_total() {
            Err(Error::Unbounded { least: self.least_value, most: self.most_value })
        } else if reward.max(value) > LARGEST_VALUE {
            Err(Error::RewardsTooLarge { reward: if self.is_total() { value } else { reward } })
        } else if let Some(range) = settings.return_range()
            && self.least_return > self.most_return
        {
            Err(Error::return_range(range))
        } else if self.least_value > self.most_value {
            Err(Error::declared_range(settings))
        } else {
            Ok(self)
        }
    }

    /// The extremes when at most `horizon` steps are left. It must be no more than before.
    #[must_use]
    #[inline]
    pub fn with_horizon(self, horizon: Option<usize>) -> Self {
        let shorter = Self { horizon, ..self };
        let weight = shorter.total_weight();
        let summed = |reward: f64| {
            let sum = if reward == 0.0 { 0.0 } else { reward * weight };
            // An exact product stays, so that 100 rewards of 1 are not printed as 100.001.
            let is_short = reward.mul_add(weight, -sum) * reward.signum() > 0.0;
            if is_short { sum.abs().next_up().copysign(sum) } else { sum }
        };
        // An episode may end after one step, so a single reward is a possible return too.
        let least_return = self.least_reward.min(summed(self.least_reward)).max(self.least_return);
        let most_return = self.most_reward.max(summed(self.most_reward)).min(self.most_return);
        Self {
            least_value: self.least_value.max(least_return),
            most_value: self.most_value.min(most_return),
            least_return,
            most_return,
            ..shorter
        }
    }

    /// The extremes at `step` of an episode, counted from 0.
    #[must_use]
    #[inline]
    pub fn at_step(self, step: usize) -> Self {
        self.horizon.map_or(self, |horizon| self.with_horizon(Some(horizon - step)))
    }

    /// The least that an episode can earn, times the [sign](Side::sign) of `side`.
    #[inline]
    pub fn floor(&self, side: Side) -> f64 {
        if side == Side::Lower { self.least_return } else { -self.most_return }
    }

    /// The sum of the discounts of all steps, rounded up.
    #[inline]
    pub fn total_weight(&self) -> f64 {
        let endless = (1.0 + 4.0 * f64::EPSILON) / (1.0 - self.gamma);
        match self.horizon.map(|horizon| horizon as f64) {
            None => endless,
            Some(steps) if self.gamma == 1.0 => steps,
            Some(steps) => {
                -(steps * self.gamma.ln()).exp_m1() * endless * (1.0 + 8.0 * f64::EPSILON)
            }
        }
    }

    /// Whether rewards add up undiscounted until the episode ends.
    #[inline]
    pub fn is_total(&self) -> bool {
        self.gamma == 1.0 && self.horizon.is_none()
    }

    fn discounted(self) -> Self {
        let gamma = match self.horizon {
            Some(steps) => self.gamma * (1.0 - 1.0 / steps as f64),
            None if self.is_total() => FAR_SIGHTED,
            None => self.gamma,
        };
        Self { gamma, horizon: None, ..self }
    }

    /// How far apart the values of two outcomes can be. The end of an episode is worth 0.
    #[inline]
    pub fn span(&self) -> f64 {
        self.most_value.max(0.0) - self.least_value.min(0.0)
    }

    /// The size of any term in a backup, which scales its rounding error.
    #[inline]
    pub fn magnitude(&self) -> f64 {
        self.least_reward.abs().max(self.most_reward.abs())
            + self.least_value.abs().max(self.most_value.abs())
    }

    /// A typical difference that one step makes.
    #[inline]
    pub fn reward_unit(&self) -> f64 {
        let width = self.most_reward - self.least_reward;
        if width > 0.0 { width } else { self.most_reward.abs() }
    }
}

/// Which of two bounds is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// The least that is plausible.
    Lower,
    /// The most.
    Upper,
}

impl Side {
    /// 1 or -1. Times this, a bound on either side is a lower bound.
    #[inline]
    pub fn sign(self) -> f64 {
        if self == Self::Lower { 1.0 } else { -1.0 }
    }

    /// The other side.
    #[must_use]
    #[inline]
    pub fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}
