//! Whether any hypothesis explains the choices at all.

use serde::{Deserialize, Serialize};
use statrs::function::gamma::checked_gamma_ur;

use super::Posterior;
use crate::{Choices, Error, check, fit};

/// How far the best hypothesis falls short of freely fitted weights.
///
/// A posterior always has a favourite, however poor all the candidates are. If the truth were among
/// them, twice the gap would be at most chi-squared in large samples, with one degree of freedom a
/// feature. A gap less likely than `delta / 10` by that measure says that they miss the truth. The
/// test is approximate, but it can only turn an answer into "unknown".
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Shortfall(Saved);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Saved {
    gap: f64,
    misses_truth: bool,
}

impl TryFrom<Saved> for Shortfall {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        check::non_negative("the gap", saved.gap)?;
        Ok(Self(saved))
    }
}

impl From<Shortfall> for Saved {
    fn from(shortfall: Shortfall) -> Self {
        shortfall.0
    }
}

impl Shortfall {
    /// The highest log-likelihood of any weights, less the highest of any hypothesis.
    pub fn gap(&self) -> f64 {
        self.0.gap
    }

    /// Whether the gap is too wide for the truth to be among the hypotheses.
    pub fn misses_truth(&self) -> bool {
        self.0.misses_truth
    }
}

impl Posterior {
    /// Compares the best hypothesis with a free fit to `choices`, which must be all that this
    /// posterior has taken in. If they miss the truth, [`predict`](Self::predict) names no best option
    /// until a later check passes.
    ///
    /// # Errors
    /// As [`update`](Self::update), and if the number of choices differs from the number taken in.
    pub fn check_hypotheses(&mut self, choices: &Choices) -> Result<Shortfall, Error> {
        check::length("features", self.hypotheses().features(), choices.options().features())?;
        let count = |choices: u64| usize::try_from(choices).unwrap_or(usize::MAX);
        check::length("choices", count(self.choices()), count(choices.total()))?;
        self.check_with(choices, &self.model().penalties(choices.options())?)
    }

    /// The outcome of the last check, if there was one.
    pub fn shortfall(&self) -> Option<Shortfall> {
        self.0.shortfall
    }

    pub(super) fn check_with(
        &mut self,
        choices: &Choices,
        penalties: &[f64],
    ) -> Result<Shortfall, Error> {
        let gap = (fit::highest_log_likelihood(choices, penalties)?
            - self.highest_log_likelihood())
        .max(0.0);
        let freedom = self.hypotheses().features() as f64;
        let tail = checked_gamma_ur(freedom / 2.0, gap).unwrap_or(1.0);
        let shortfall = Shortfall(Saved { gap, misses_truth: tail < self.delta() / 10.0 });
        self.0.shortfall = Some(shortfall);
        Ok(shortfall)
    }
}
