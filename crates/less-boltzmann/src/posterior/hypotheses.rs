//! Candidate rewards.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, ArrayView1, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::rows::Rows;
use crate::{Error, Options, check, crowding};

/// Candidate reward weights, each with a prior probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Hypotheses {
    weights: Rows,
    /// As given, so not summing to 1.
    priors: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    weights: Vec<Vec<f64>>,
    priors: Vec<f64>,
}

impl TryFrom<Saved> for Hypotheses {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        let weights = Rows::from_nested("the weight", &saved.weights)?;
        Self { weights, priors: Vec::new() }.with_priors(&saved.priors)
    }
}

impl From<Hypotheses> for Saved {
    fn from(hypotheses: Hypotheses) -> Self {
        Self { weights: hypotheses.weights.to_nested(), priors: hypotheses.priors }
    }
}

impl Hypotheses {
    /// One hypothesis a row, all equally likely.
    ///
    /// # Errors
    /// If the matrix is empty, or an entry is not a number within ±1e100.
    pub fn new(weights: Array2<f64>) -> Result<Self, Error> {
        let weights = Rows::from(weights).checked("the weight")?;
        Ok(Self { priors: vec![1.0; weights.len()], weights })
    }

    /// Makes the prior proportional to these values.
    ///
    /// # Errors
    /// If there is not one positive value a hypothesis.
    pub fn with_priors(self, priors: &[f64]) -> Result<Self, Error> {
        check::length("priors", self.count(), priors.len())?;
        let priors = priors.iter().map(|&prior| check::positive("a prior", prior));
        Ok(Self { priors: priors.collect::<Result<_, _>>()?, ..self })
    }

    /// Every one of `directions` unit directions at every level of rationality, direction by direction.
    ///
    /// Each feature is measured in its standard deviation within situations, so at rationality 1
    /// rewards differ by about 1. With one feature there are at most two directions, with two they
    /// are evenly spaced, and with more they are random. Such a set does not hold the true reward,
    /// so the promise of [`Posterior`](crate::Posterior) does not apply to it.
    ///
    /// # Errors
    /// If there is no direction or no level, or a level is not positive.
    pub fn generate(
        options: &Options,
        directions: usize,
        rationalities: &[f64],
        seed: u64,
    ) -> Result<Self, Error> {
        check::at_least("directions", 1, directions)?;
        check::at_least("levels of rationality", 1, rationalities.len())?;
        for &level in rationalities {
            check::positive("rationality", level)?;
        }
        let units = spreads(options).mapv(|spread| if spread > 0.0 { spread.recip() } else { 0.0 });
        let features = options.features();
        let directions = if features == 1 { directions.min(2) } else { directions };
        let size = directions.checked_mul(rationalities.len().saturating_mul(features));
        if size.is_none_or(|size| size > isize::MAX as usize / size_of::<f64>()) {
            let (name, expected) = ("directions", "few enough to fit in memory");
            return Err(Error::Parameter { name, expected, value: directions as f64 });
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut weights = Array2::zeros((directions * rationalities.len(), features));
        for index in 0..directions {
            let (sine, cosine) = (TAU * index as f64 / directions as f64).sin_cos();
            let direction: Array1<f64> = match features {
                1 | 2 => [cosine, sine][..features].iter().copied().collect(),
                _ => (0..features).map(|_| rng.sample::<f64, _>(StandardNormal)).collect(),
            };
            let unit = &direction / direction.dot(&direction).sqrt() * &units;
            for (level, &rationality) in rationalities.iter().enumerate() {
                weights.row_mut(index * rationalities.len() + level).scaled_add(rationality, &unit);
            }
        }
        Self::new(weights)
    }

    /// How many hypotheses there are.
    pub fn count(&self) -> usize {
        self.weights.len()
    }

    /// How many weights each has.
    pub fn features(&self) -> usize {
        self.weights.width()
    }

    /// The weights of one hypothesis, or `None` past the last.
    pub fn weights(&self, hypothesis: usize) -> Option<ArrayView1<'_, f64>> {
        (hypothesis < self.count()).then(|| aview1(self.weights.row(hypothesis)))
    }

    /// The prior probabilities, which sum to 1.
    pub fn priors(&self) -> Array1<f64> {
        &aview1(&self.priors) / self.priors.iter().sum::<f64>()
    }

    pub(super) fn rows(&self) -> &Rows {
        &self.weights
    }
}

/// Each feature's standard deviation about its situation's mean, over the merged options.
fn spreads(options: &Options) -> Array1<f64> {
    let features = options.reward_features();
    let (mut squares, mut count) = (vec![0.0; features.width()], 0.0);
    for span in options.spans() {
        let distinct: Vec<usize> = options.merged().distinct(span).collect();
        count += distinct.len() as f64;
        crowding::add_squares(features, &distinct, &mut squares);
    }
    (Array1::from(squares) / count).sqrt()
}
