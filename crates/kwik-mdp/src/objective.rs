//! What is asked of a task: how rewards are added up, and whether more is better.

use serde::{Deserialize, Serialize};

use crate::{Bounds, Discount, Error};

/// How an episode's rewards become one number.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Criterion {
    /// The sum of all rewards, each step counting gamma times the one before.
    Discounted(Discount),
    /// The discounted sum of the first rewards.
    #[non_exhaustive]
    Horizon {
        /// How many rewards count: at least 1.
        steps: usize,
        /// The discount, above 0 and at most 1.
        gamma: f64,
    },
    /// The sum of rewards until the episode ends.
    Total,
    /// The long-run reward a step. An episode that has ended earns 0 a step.
    Average,
}

/// A [`Criterion`], and whether its expectation is to be maximised or minimised.
///
/// ```
/// use kwik_mdp::{Criterion, Objective};
///
/// let cost = Objective::horizon(12, 1.0)?.with_minimize(true);
/// assert_eq!((cost.steps(), cost.gamma(), cost.sign()), (Some(12), 1.0, -1.0));
/// assert_eq!(Objective::endless(1.0)?.criterion(), Criterion::Total);
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Objective {
    criterion: Criterion,
    minimize: bool,
}

impl Objective {
    /// The greatest sum of rewards until the episode ends.
    pub const TOTAL: Self = Self { criterion: Criterion::Total, minimize: false };

    /// The greatest long-run reward a step.
    pub const AVERAGE: Self = Self { criterion: Criterion::Average, minimize: false };

    /// The greatest discounted sum of rewards.
    pub const fn discounted(gamma: Discount) -> Self {
        Self { criterion: Criterion::Discounted(gamma), minimize: false }
    }

    /// The greatest sum with no horizon: [`TOTAL`](Self::TOTAL) if `gamma` is 1, and otherwise
    /// [discounted](Self::discounted).
    ///
    /// # Errors
    /// [`Error::Gamma`] unless `0 <= gamma <= 1`.
    pub fn endless(gamma: f64) -> Result<Self, Error> {
        if gamma == 1.0 {
            return Ok(Self::TOTAL);
        }
        Discount::new(gamma).map(Self::discounted).map_err(|_| Error::Gamma(gamma))
    }

    /// The greatest sum of the first `steps` rewards, discounted by `gamma`.
    ///
    /// # Errors
    /// [`Error::ZeroHorizon`], or [`Error::HorizonGamma`] unless `0 < gamma <= 1`.
    pub fn horizon(steps: usize, gamma: f64) -> Result<Self, Error> {
        if steps == 0 {
            Err(Error::ZeroHorizon)
        } else if gamma > 0.0 && gamma <= 1.0 {
            Ok(Self { criterion: Criterion::Horizon { steps, gamma }, minimize: false })
        } else {
            Err(Error::HorizonGamma(gamma))
        }
    }

    /// Sets whether the rewards are costs, so that less is better. Values keep their sign.
    #[must_use]
    pub const fn with_minimize(self, minimize: bool) -> Self {
        Self { minimize, ..self }
    }

    /// How rewards are added up.
    pub fn criterion(self) -> Criterion {
        self.criterion
    }

    /// Whether less is better.
    pub fn minimizes(self) -> bool {
        self.minimize
    }

    /// 1, or -1 when minimising: the factor that turns a reward into something to maximise.
    pub fn sign(self) -> f64 {
        if self.minimize { -1.0 } else { 1.0 }
    }

    /// The discount; 1 for the total and the average.
    pub fn gamma(self) -> f64 {
        match self.criterion {
            Criterion::Discounted(gamma) => gamma.get(),
            Criterion::Horizon { gamma, .. } => gamma,
            Criterion::Total | Criterion::Average => 1.0,
        }
    }

    /// Where a step's reward lies, if what is earned from any point on lies in `returns`: it is what
    /// is earned from that step on, less what is earned from the next.
    ///
    /// # Errors
    /// [`Error::Bounds`] if that overflows.
    pub fn rewards_within(self, returns: Bounds) -> Result<Bounds, Error> {
        let (lower, upper, gamma) = (returns.lower(), returns.upper(), self.gamma());
        Bounds::new(lower - gamma * upper.max(0.0), upper - gamma * lower.min(0.0))
    }

    /// The horizon, if there is one.
    pub fn steps(self) -> Option<usize> {
        match self.criterion {
            Criterion::Horizon { steps, .. } => Some(steps),
            _ => None,
        }
    }
}

impl From<Discount> for Objective {
    fn from(gamma: Discount) -> Self {
        Self::discounted(gamma)
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    criterion: SavedCriterion,
    minimize: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedCriterion {
    Discounted { gamma: Discount },
    Horizon { steps: usize, gamma: f64 },
    Total,
    Average,
}

impl From<Objective> for Saved {
    fn from(Objective { criterion, minimize }: Objective) -> Self {
        let criterion = match criterion {
            Criterion::Discounted(gamma) => SavedCriterion::Discounted { gamma },
            Criterion::Horizon { steps, gamma } => SavedCriterion::Horizon { steps, gamma },
            Criterion::Total => SavedCriterion::Total,
            Criterion::Average => SavedCriterion::Average,
        };
        Self { criterion, minimize }
    }
}

impl TryFrom<Saved> for Objective {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        let objective = match saved.criterion {
            SavedCriterion::Discounted { gamma } => Self::discounted(gamma),
            SavedCriterion::Horizon { steps, gamma } => Self::horizon(steps, gamma)?,
            SavedCriterion::Total => Self::TOTAL,
            SavedCriterion::Average => Self::AVERAGE,
        };
        Ok(objective.with_minimize(saved.minimize))
    }
}
