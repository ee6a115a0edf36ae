//! Summaries of independent samples: the mean with an approximate interval, and quantiles.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Fewer samples say too little of their own spread for an interval to cover as it should.
const LEAST_SAMPLES: u64 = 10;
/// Quantiles are exact up to this many samples, and come from a random subset of more.
const MOST_KEPT: usize = 8192;
/// Student's quantile is slow to find at more degrees of freedom, where it is the normal one.
const MOST_FREEDOM: f64 = 10_000.0;

/// The first three central moments of a sample, updated as by Welford and Pébay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    count: u64,
    mean: f64,
    /// The sums of the squared and the cubed deviations from the mean.
    squares: f64,
    cubes: f64,
}

impl Moments {
    /// Adds one sample.
    #[inline]
    pub fn add(&mut self, sample: f64) {
        let earlier = self.count as f64;
        let (count, deviation) = (earlier + 1.0, sample - self.mean);
        let shift = deviation / count;
        let square = deviation * shift * earlier;
        self.cubes += shift * (square * (count - 2.0) - 3.0 * self.squares);
        self.squares += square;
        self.mean += shift;
        self.count = self.count.saturating_add(1);
    }

    /// The number of samples.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their mean, or 0 if there are none.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// Their unbiased variance, or 0 if there are fewer than two.
    pub fn variance(&self) -> f64 {
        self.squares / (self.count.max(2) - 1) as f64
    }

    /// That of their mean, which is infinite if there are fewer than two.
    pub fn standard_error(&self) -> f64 {
        if self.count < 2 { f64::INFINITY } else { (self.variance() / self.count as f64).sqrt() }
    }

    /// How fast their variance would grow with their mean, as the skewness implies.
    pub(crate) fn variance_slope(&self) -> f64 {
        self.cubes / self.squares
    }

    /// An approximate interval for the true mean at the level `1 - delta`, or `None` if the samples
    /// are too few. It is **not a bound**. No sample can fall outside `range`, whose ends may be
    /// infinite.
    ///
    /// Student's interval falls short on the side of a long tail, since a sample that missed the
    /// tail understates both the mean and the variance. So that side is Wilson's score interval,
    /// with a variance that grows with the mean as the skewness implies.
    pub fn interval(&self, delta: f64, range: (f64, f64)) -> Option<(f64, f64)> {
        self.interval_from(LEAST_SAMPLES, delta, range)
    }

    /// The same from as few as `fewest` samples, for where a rough interval is better than none.
    pub fn interval_from(
        &self,
        fewest: u64,
        delta: f64,
        (least, most): (f64, f64),
    ) -> Option<(f64, f64)> {
        let (count, variance) = (self.count as f64, self.variance());
        if self.count < fewest.max(2) {
            return None;
        }
        let (below, above) = if variance.sqrt() <= 1e-9 * self.mean.abs() {
            // The rule of three: this much chance may lie elsewhere, and never have shown.
            let unseen = -((delta / 2.0).ln() / count).exp_m1();
            let reach = |end: f64| if end.is_finite() { end - self.mean } else { self.mean }.abs();
            (unseen * reach(least), unseen * reach(most))
        } else {
            skewed_margins(variance, self.variance_slope(), count, count - 1.0, delta)?
        };
        Some(((self.mean - below).max(least), (self.mean + above).min(most)))
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(samples: I) -> Self {
        let mut moments = Self::default();
        samples.into_iter().for_each(|sample| moments.add(sample));
        moments
    }
}

/// The margins below and above the mean of `count` samples: Wilson's on the side of the long tail,
/// for a variance that grows by `slope` with the mean, and Student's on the other.
pub(crate) fn skewed_margins(
    variance: f64,
    slope: f64,
    count: f64,
    freedom: f64,
    delta: f64,
) -> Option<(f64, f64)> {
    let student = StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).ok()?;
    let radius = student.inverse_cdf(1.0 - delta / 2.0).powi(2) / count;
    let margin = |slope: f64| {
        let shift = radius * slope.max(0.0) / 2.0;
        shift + (shift * shift + radius * variance).sqrt()
    };
    Some((margin(-slope), margin(slope)))
}

/// The undiscounted returns of whole episodes, in bounded memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EpisodeReturns {
    moments: Moments,
    /// A reservoir sample (Vitter's algorithm R).
    kept: Vec<f64>,
}

impl EpisodeReturns {
    /// Adds one episode's return.
    pub fn add(&mut self, total: f64) {
        self.moments.add(total);
        if self.kept.len() < MOST_KEPT {
            return self.kept.push(total);
        }
        // SplitMix64's output for the count stands in for a generator, which would need saving.
        let mut random = self.moments.count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        random = (random ^ (random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        random = (random ^ (random >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        if let Some(kept) = self.kept.get_mut((random % self.moments.count) as usize) {
            *kept = total;
        }
    }

    /// Their count, mean and approximate interval.
    pub fn moments(&self) -> &Moments {
        &self.moments
    }

    /// The quantiles at `levels` in [0, 1], interpolated as NumPy does. `None` with no episodes.
    pub fn quantiles<const N: usize>(&self, levels: [f64; N]) -> Option<[f64; N]> {
        let mut sorted = self.kept.clone();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        Some(levels.map(|level| {
            let rank = level.clamp(0.0, 1.0) * last as f64;
            let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
            below + rank.fract() * (above - below)
        }))
    }

    /// The same returns with the other sign, which turns rewards back into costs.
    #[must_use]
    pub fn negated(mut self) -> Self {
        (self.moments.mean, self.moments.cubes) = (0.0 - self.moments.mean, -self.moments.cubes);
        self.kept.iter_mut().for_each(|total| *total = 0.0 - *total);
        self
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn coverage(count: u64, mean: f64, range: (f64, f64), draw: impl Fn(f64) -> f64) -> f64 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(count);
        let covers = |_: &u32| {
            let mut moments = Moments::default();
            (0..count).for_each(|_| moments.add(draw(random.random())));
            let (lower, upper) = moments.interval(0.05, range).unwrap();
            lower <= mean && mean <= upper
        };
        (0..1000).filter(covers).count() as f64 / 1000.0
    }

    #[test]
    fn the_interval_covers_rare_events_and_long_tails() {
        for count in [10, 30, 200] {
            for chance in [0.001, 0.01, 0.05, 0.2, 0.5, 0.99] {
                let share = coverage(count, chance, (0.0, 1.0), |u| f64::from(u < chance));
                assert!(share >= 0.92, "{share} for {count} flips at {chance}");
            }
            let share = coverage(count, 1.0, (0.0, f64::INFINITY), |u| -(1.0 - u).ln());
            assert!((0.91..0.98).contains(&share), "{share} for {count} exponentials");
        }
    }

    #[test]
    fn quantiles_are_exact_for_few_episodes_and_close_for_many() {
        let mut returns = EpisodeReturns::default();
        [4.0, 1.0, 2.0, 8.0].into_iter().for_each(|total| returns.add(total));
        assert_eq!(returns.quantiles([0.0, 0.5, 0.75, 1.0]), Some([1.0, 3.0, 5.0, 8.0]));
        (0..200_000).for_each(|total| returns.add(f64::from(total)));
        let [low, middle] = returns.quantiles([0.05, 0.5]).unwrap();
        assert!((low - 10_000.0).abs() < 1500.0 && (middle - 100_000.0).abs() < 3000.0);
        assert_eq!(returns.kept.len(), MOST_KEPT);
    }
}
