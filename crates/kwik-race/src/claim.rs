//! The one test that a race makes: is the mean of these samples above a level?

use kwik_bounds::{LowerSequence, Moments};

/// Every candidate gets this many replications before anything is claimed. They may decide the shares
/// of delta, so no bet is made on them.
pub(crate) const FEWEST_SAMPLES: usize = 5;
/// Chernoff's bound has this much slack beyond what the repeated looks use up, as simulation shows.
const SLACK: f64 = 1.5;
/// The imagined sample lies further out by up to this factor, from about this many samples on.
const RARITY_FACTOR: f64 = 2.0;
const MANY_SAMPLES: f64 = 100.0;
/// About the log of one over the best stake's share in a bet's mixture.
const MIXTURE_COST: f64 = 2.0;
/// No forecast goes beyond this many times the samples so far.
const FARTHEST_FORECAST: i32 = 60;
const FORECAST_STEP: f64 = 1.2;

/// That the mean of `samples` is above `level`.
pub(crate) struct Claim {
    pub(crate) samples: Vec<f64>,
    pub(crate) level: f64,
    /// No sample can be less, if that is known.
    pub(crate) floor: Option<f64>,
    /// How far from the mean a sample may fall, going by what was seen elsewhere.
    pub(crate) reach: f64,
    /// The chance allowed of accepting it when it is false.
    pub(crate) delta: f64,
}

impl Claim {
    /// By how much the samples' mean is above the level.
    pub(crate) fn lead(&self) -> f64 {
        self.samples.iter().sum::<f64>() / self.samples.len() as f64 - self.level
    }

    /// With a floor this is a bet, which may be asked at any time. Without, it is approximate.
    pub(crate) fn is_shown(&self) -> bool {
        let Some(floor) = self.floor else {
            return self.delta > 0.0 && self.lead() >= self.margin()(1.0);
        };
        let mut bets = LowerSequence::new(floor);
        self.samples.iter().skip(FEWEST_SAMPLES).for_each(|&sample| bets.observe(sample));
        self.level <= floor || bets.is_above(self.level, self.delta)
    }

    /// About how many samples in all would show it, if more are like these.
    pub(crate) fn samples_needed(&self) -> Option<f64> {
        let (count, lead) = (self.samples.len() as f64, self.lead());
        (self.delta > 0.0).then_some(())?;
        let Some(floor) = self.floor else {
            let (margin, mut factors) =
                (self.margin(), (1..=FARTHEST_FORECAST).map(|it| FORECAST_STEP.powi(it)));
            return factors.find(|&factor| lead >= margin(factor)).map(|factor| factor * count);
        };
        let growth = |stake: f64| {
            let gain =
                |sample: &f64| (stake * (sample - self.level) / (self.level - floor)).ln_1p();
            self.samples.iter().map(gain).sum::<f64>() / count
        };
        let best =
            (0..FARTHEST_FORECAST).map(|it| growth(FORECAST_STEP.powi(-it))).fold(0.0, f64::max);
        (best > 0.0).then(|| ((MIXTURE_COST - self.delta.ln()) / best).max(FORECAST_STEP * count))
    }

    /// How far below the samples' mean the truth may lie, with a multiple of their number.
    ///
    /// A sample that missed a long tail understates both the mean and the variance, so one more
    /// sample is imagined as far out as any has been, as by Fay and Feuer (1997). The quantile is
    /// Chernoff's bound on Student's, whose slack pays for the repeated looks.
    fn margin(&self) -> impl Fn(f64) -> f64 + use<> {
        let moments: Moments = self.samples.iter().copied().collect();
        let reach = farthest(&self.samples, moments.mean()).max(self.reach);
        // Among many samples, one that carries much of the variance is a rare event, and so few of
        // those say little of their rate.
        let (many, squares) =
            (moments.count() as f64 / MANY_SAMPLES, moments.variance() * moments.count() as f64);
        let reach =
            reach * (1.0 + RARITY_FACTOR * (reach * reach / squares).min(1.0) * many.min(1.0));
        let evidence = -(SLACK * self.delta).min(0.5).ln();
        move |factor| {
            let count = factor * moments.count() as f64;
            let (freedom, step) = (count - 1.0, reach / count);
            let quantile = (freedom * (2.0 * evidence / freedom).exp_m1()).sqrt();
            step + quantile * (moments.variance() / count + step * step).sqrt()
        }
    }
}

/// The greatest distance of a sample from `centre`.
pub(crate) fn farthest(samples: &[f64], centre: f64) -> f64 {
    samples.iter().fold(0.0, |most, sample| (sample - centre).abs().max(most))
}
