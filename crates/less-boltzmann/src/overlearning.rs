//! When Boltzmann draws a stronger conclusion from a choice than LESS does.

use std::fmt;

use ndarray::{Array1, ArrayView1};

use crate::model::normalise_logs;
use crate::{Error, Posterior, check};

/// How Boltzmann moves the odds between two rewards, taking LESS as right.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The same way and as far.
    Agrees,
    /// The same way but further, or at all where LESS does not move.
    OverLearns,
    /// The same way but less far.
    UnderLearns,
    /// The other way.
    Reversed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Agrees => "agrees",
            Self::OverLearns => "over-learns",
            Self::UnderLearns => "under-learns",
            Self::Reversed => "reversed",
        })
    }
}

/// What the same choices do to the odds of one reward against another, under each model.
///
/// Prior odds multiply both alike, so they are left out. The difference of the two logs is the sum,
/// over the choices, of `ln(mean crowding under LESS with the second reward / the same with the
/// first)`, whichever options were chosen.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Disagreement {
    /// The log of the factor by which LESS multiplies the odds.
    pub less_log_odds: f64,
    /// The same for Boltzmann.
    pub boltzmann_log_odds: f64,
}

impl Disagreement {
    /// Compares hypothesis `first` with `second` in two posteriors that saw the same choices.
    ///
    /// # Errors
    /// If the posteriors differ in their numbers of hypotheses, or have no such hypothesis.
    pub fn between(
        less: &Posterior,
        boltzmann: &Posterior,
        first: usize,
        second: usize,
    ) -> Result<Self, Error> {
        let count = less.hypotheses().count();
        check::length("hypotheses", count, boltzmann.hypotheses().count())?;
        check::index("hypothesis", first.max(second), count)?;
        let log_odds = |of: &Posterior| of.log_likelihoods()[first] - of.log_likelihoods()[second];
        Ok(Self { less_log_odds: log_odds(less), boltzmann_log_odds: log_odds(boltzmann) })
    }

    /// The verdict on Boltzmann. Differences within rounding count as none.
    pub fn verdict(&self) -> Verdict {
        let (less, boltzmann) = (self.less_log_odds, self.boltzmann_log_odds);
        let rounding = 1e-9 * less.abs().max(1.0);
        if (boltzmann - less).abs() <= rounding {
            Verdict::Agrees
        } else if less.abs().min(boltzmann.abs()) > rounding && (less > 0.0) != (boltzmann > 0.0) {
            Verdict::Reversed
        } else if boltzmann.abs() > less.abs() {
            Verdict::OverLearns
        } else {
            Verdict::UnderLearns
        }
    }
}

/// The odds of one reward against another after one choice among exact clusters, in their factors.
///
/// Both models pick cluster `c` with probability `∝ p(c) exp(R(c))`: Boltzmann's `p` is the cluster
/// sizes, and LESS's is flat. With `E_k` the vector of `exp(R_k(c))` and `a_k` its angle to `p`, the
/// prior odds are multiplied by
///
/// ```text
/// E_1(c)/E_2(c)  ×  |E_2|/|E_1|  ×  cos(a_2)/cos(a_1)
/// ```
///
/// and only the last factor depends on the model. Boltzmann's odds over LESS's equal the ratio of
/// the second of [`mean_sizes`](Self::mean_sizes) to the first, exactly. Factors are kept as logs.
///
/// ```
/// use less_boltzmann::{ClusterOdds, Verdict};
/// use ndarray::array;
///
/// let (first, second) = (array![1.0, 0.0], array![0.0, 1.0]);
/// let odds = ClusterOdds::new(&[1, 3], first.view(), second.view(), 0)?;
/// assert_eq!(odds.disagreement().verdict(), Verdict::OverLearns);
/// # Ok::<(), less_boltzmann::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClusterOdds {
    /// `ln(E_1(c) / E_2(c))`.
    pub log_reward_ratio: f64,
    /// `ln(|E_2| / |E_1|)`.
    pub log_norm_ratio: f64,
    /// `ln(cos(a_2) / cos(a_1))` under LESS.
    pub less_log_cosine_ratio: f64,
    /// The same under Boltzmann.
    pub boltzmann_log_cosine_ratio: f64,
    /// The mean size of the cluster that LESS picks, with the first reward and with the second.
    pub mean_sizes: [f64; 2],
}

impl ClusterOdds {
    /// `first` and `second` hold each cluster's reward, and `chosen` is the cluster that was chosen.
    ///
    /// # Errors
    /// If the lengths differ, a cluster is empty, a reward is not finite or there is no such cluster.
    pub fn new(
        sizes: &[u32],
        first: ArrayView1<f64>,
        second: ArrayView1<f64>,
        chosen: usize,
    ) -> Result<Self, Error> {
        check::index("cluster", chosen, sizes.len())?;
        let log_sizes =
            sizes.iter().map(|&size| check::positive("a cluster's size", size.into()).map(f64::ln));
        let log_sizes: Array1<f64> = log_sizes.collect::<Result<_, _>>()?;
        let (one, two) = (Sums::new(&log_sizes, first)?, Sums::new(&log_sizes, second)?);
        let log_norm_ratio = two.log_norm - one.log_norm;
        // The length of `p` is in both cosines, and cancels.
        Ok(Self {
            log_reward_ratio: first[chosen] - second[chosen],
            log_norm_ratio,
            less_log_cosine_ratio: two.log_flat - one.log_flat - log_norm_ratio,
            boltzmann_log_cosine_ratio: two.log_sized - one.log_sized - log_norm_ratio,
            mean_sizes: [one, two].map(|sums| (sums.log_sized - sums.log_flat).exp()),
        })
    }

    /// The product of the factors under each model.
    pub fn disagreement(&self) -> Disagreement {
        let shared = self.log_reward_ratio + self.log_norm_ratio;
        Disagreement {
            less_log_odds: shared + self.less_log_cosine_ratio,
            boltzmann_log_odds: shared + self.boltzmann_log_cosine_ratio,
        }
    }
}

/// The logs of `|E|`, `Σ E(c)` and `Σ size(c) E(c)` for one reward.
struct Sums {
    log_norm: f64,
    log_flat: f64,
    log_sized: f64,
}

impl Sums {
    fn new(log_sizes: &Array1<f64>, rewards: ArrayView1<f64>) -> Result<Self, Error> {
        check::length("rewards", log_sizes.len(), rewards.len())?;
        for &reward in rewards {
            check::moderate("a reward", reward)?;
        }
        let log_sum = |logs: ArrayView1<f64>| normalise_logs(&mut logs.to_vec());
        Ok(Self {
            log_norm: log_sum((&rewards * 2.0).view()) / 2.0,
            log_flat: log_sum(rewards),
            log_sized: log_sum((&rewards + log_sizes).view()),
        })
    }
}
