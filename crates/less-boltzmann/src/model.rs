//! The two choice models.

use ndarray::{Array1, ArrayView1};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::{Error, Options, check, crowding, kde};

/// Which model to use, before its bandwidth is settled.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Model {
    /// `P(i) ∝ exp(R(i))`.
    Boltzmann,
    /// `P(i) ∝ exp(R(i)) / crowding_i`.
    Less(Bandwidth),
}

/// How far similarity reaches, in standard deviations of the similarity features.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Bandwidth {
    /// In a fit, whichever of 0 and a grid from 1/16 to 4 makes the choices most likely. Anywhere
    /// else [`Kde`](Self::Kde), since a posterior's guarantee needs a model that has not seen them.
    Auto,
    /// The one that maximises the leave-one-out density of the distinct similarity rows. Past
    /// 2,000 such rows, an evenly spread subset of them is scored against all the others.
    Kde,
    /// This one. At 0 only options with equal similarity features crowd each other.
    Fixed(f64),
}

/// A choice model with nothing left open but the reward weights.
///
/// ```text
/// P(i) ∝ exp(R(i) - strength × ln crowding_i)        strength 0: Boltzmann, 1: LESS
/// crowding_i = copies_i × Σ_j exp(-|g_i - g_j|² / (2 bandwidth²))
/// ```
///
/// Rows of a situation that agree in every feature, to about eleven digits, are merged into one option, and `copies_i`
/// counts them. The sum is over the merged options of the situation, `i` included, so a copied row
/// changes no inference at any bandwidth. `g` holds the similarity features, each divided by its
/// standard deviation over the merged options that the model was made from.
///
/// ```
/// use less_boltzmann::{Bandwidth, ChoiceModel, Model, Options};
/// use ndarray::array;
///
/// // One path on the left, and three copies of an equally good one on the right.
/// let paths = Options::shared(array![[-1.0], [1.0], [1.0], [1.0]])?;
/// let less = ChoiceModel::new(Model::Less(Bandwidth::Fixed(0.0)), &paths)?;
/// let probabilities = less.probabilities(&paths, array![0.0].view())?;
/// assert!((probabilities[0] - 1.0 / 2.0).abs() < 1e-12);
/// assert!((probabilities[1] - 1.0 / 6.0).abs() < 1e-12);
/// # Ok::<(), less_boltzmann::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct ChoiceModel(Saved);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
enum Saved {
    Boltzmann,
    Less { bandwidth: f64, strength: f64, scales: Vec<f64> },
}

impl TryFrom<Saved> for ChoiceModel {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        if let Saved::Less { bandwidth, strength, scales } = &saved {
            check::zero_or_positive("bandwidth", *bandwidth)?;
            check::moderate("strength", *strength)?;
            for &scale in scales {
                check::zero_or_positive("a similarity scale", scale)?;
            }
        }
        Ok(Self(saved))
    }
}

impl From<ChoiceModel> for Saved {
    fn from(model: ChoiceModel) -> Self {
        model.0
    }
}

impl ChoiceModel {
    /// Settles the bandwidth and the scales of the similarity features from these options.
    ///
    /// # Errors
    /// If a fixed bandwidth is negative or not finite.
    pub fn new(model: Model, options: &Options) -> Result<Self, Error> {
        let Model::Less(bandwidth) = model else { return Ok(Self(Saved::Boltzmann)) };
        let scales = crowding::scales(options);
        let bandwidth = match bandwidth {
            Bandwidth::Auto | Bandwidth::Kde => kde::bandwidth(options, &scales),
            Bandwidth::Fixed(bandwidth) => bandwidth,
        };
        Self::less(bandwidth, scales)
    }

    pub(crate) fn less(bandwidth: f64, scales: Vec<f64>) -> Result<Self, Error> {
        Saved::Less { bandwidth, strength: 1.0, scales }.try_into()
    }

    pub(crate) fn with_strength(mut self, value: f64) -> Self {
        if let Saved::Less { strength, .. } = &mut self.0 {
            *strength = value;
        }
        self
    }

    /// The bandwidth of LESS; `None` for Boltzmann.
    pub fn bandwidth(&self) -> Option<f64> {
        match self.0 {
            Saved::Boltzmann => None,
            Saved::Less { bandwidth, .. } => Some(bandwidth),
        }
    }

    /// Whether it is the same whichever options it was made from: Boltzmann, or LESS at bandwidth 0.
    /// Any other takes its scales from them.
    pub fn is_scale_free(&self) -> bool {
        self.bandwidth().is_none_or(|bandwidth| bandwidth == 0.0)
    }

    /// The power of crowding: 0 for Boltzmann, and 1 for LESS unless it was fitted.
    pub fn strength(&self) -> f64 {
        match self.0 {
            Saved::Boltzmann => 0.0,
            Saved::Less { strength, .. } => strength,
        }
    }

    /// The crowding of each row: 1 for an option with no other near it, and always 1 under Boltzmann.
    ///
    /// The time is quadratic in the size of a situation, and the memory linear.
    ///
    /// # Errors
    /// If the options have another number of similarity features than the model.
    pub fn crowding(&self, options: &Options) -> Result<Array1<f64>, Error> {
        Ok(Array1::from(options.by_row(self.log_crowding(options)?)).mapv_into(f64::exp))
    }

    /// The log of each row's probability within its situation. It does not overflow or underflow.
    ///
    /// # Errors
    /// As [`crowding`](Self::crowding), and if there is not one finite weight a feature.
    pub fn log_probabilities(
        &self,
        options: &Options,
        weights: ArrayView1<f64>,
    ) -> Result<Array1<f64>, Error> {
        Ok(options.by_row(self.log_probabilities_by_position(options, weights)?).into())
    }

    /// Each row's probability within its situation.
    ///
    /// # Errors
    /// As [`log_probabilities`](Self::log_probabilities).
    pub fn probabilities(
        &self,
        options: &Options,
        weights: ArrayView1<f64>,
    ) -> Result<Array1<f64>, Error> {
        Ok(self.log_probabilities(options, weights)?.mapv_into(f64::exp))
    }

    /// Draws `draws` choices in every situation, and returns how often each row was chosen.
    ///
    /// # Errors
    /// As [`log_probabilities`](Self::log_probabilities).
    pub fn sample(
        &self,
        options: &Options,
        weights: ArrayView1<f64>,
        draws: u32,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Vec<u32>, Error> {
        let mut cumulative = self.log_probabilities_by_position(options, weights)?;
        let mut counts = vec![0; options.rows()];
        for span in options.spans() {
            let mut total = 0.0;
            for value in &mut cumulative[span.clone()] {
                total += value.exp();
                *value = total;
            }
            for _ in 0..draws {
                let level = rng.random::<f64>() * total;
                let passed =
                    cumulative[span.start..span.end - 1].partition_point(|&sum| sum <= level);
                counts[span.start + passed] += 1;
            }
        }
        Ok(options.by_row(counts))
    }

    fn log_probabilities_by_position(
        &self,
        options: &Options,
        weights: ArrayView1<f64>,
    ) -> Result<Vec<f64>, Error> {
        check::length("weights", options.features(), weights.len())?;
        let weights = weights.iter().map(|&weight| check::moderate("a weight", weight));
        let weights: Vec<f64> = weights.collect::<Result<_, _>>()?;
        let mut logs = scores(options, &weights, self.penalties(options)?);
        options.spans().for_each(|span| _ = normalise_logs(&mut logs[span]));
        Ok(logs)
    }

    /// By position.
    pub(crate) fn log_crowding(&self, options: &Options) -> Result<Vec<f64>, Error> {
        let Saved::Less { bandwidth, scales, .. } = &self.0 else {
            return Ok(vec![0.0; options.rows()]);
        };
        check::length("similarity features", scales.len(), options.similarity_features().width())?;
        Ok(if *bandwidth == 0.0 {
            crowding::exact(options)
        } else {
            crowding::ladder(options, scales, *bandwidth, 1)
        })
    }

    /// What the model takes off the reward at each position.
    pub(crate) fn penalties(&self, options: &Options) -> Result<Vec<f64>, Error> {
        let mut penalties = self.log_crowding(options)?;
        penalties.iter_mut().for_each(|penalty| *penalty *= self.strength());
        Ok(penalties)
    }
}

/// Turns the penalty at each position into its log probability, but for a constant a situation.
pub(crate) fn scores(options: &Options, weights: &[f64], mut values: Vec<f64>) -> Vec<f64> {
    for span in options.spans() {
        for position in span.clone() {
            values[position] = options.advantage(weights, position, span.start) - values[position];
        }
    }
    values
}

/// Shifts logs so that their exponentials sum to 1, and returns the log of the sum they had.
pub(crate) fn normalise_logs(logs: &mut [f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log_sum = logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln();
    logs.iter_mut().for_each(|log| *log = *log - top - log_sum);
    top + log_sum
}
