//! The mean of one metric, with an approximate interval.

use kwik_bounds::{LowerSequence, Moments};

use crate::claim::FEWEST_SAMPLES;

/// The level of approximate intervals is 1 less this.
const APPROXIMATE_DELTA: f64 = 0.05;
const UNBOUNDED: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
/// A control is used if it explains this share of the variance, and its mean lies within this many
/// standard deviations of its samples.
const TELLING_CONTROL: (f64, f64) = (0.5, 2.5);

/// A mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// `None` if there are no replications to give it.
    pub value: Option<f64>,
    /// A 95% interval, which is **not a bound**. `None` if the outputs are too few or all alike.
    pub approximate: Option<(f64, f64)>,
    /// If the metric has a range. Those of all candidates and metrics hold together with
    /// probability `1 - delta`.
    pub bounds: Option<(f64, f64)>,
}

impl Estimate {
    pub(crate) fn new(samples: &[f64], range: Option<(f64, f64)>) -> Self {
        let moments: Moments = samples.iter().copied().collect();
        let is_telling = moments.variance() > 0.0 || range.is_some();
        let interval = moments.interval_from(
            FEWEST_SAMPLES as u64,
            APPROXIMATE_DELTA,
            range.unwrap_or(UNBOUNDED),
        );
        let value = (moments.count() > 0).then(|| moments.mean());
        Self { value, approximate: interval.filter(|_| is_telling), bounds: None }
    }

    /// From the samples after the `first`. Those before would flatter the mean, but they know more
    /// of the tails.
    pub(crate) fn after(first: usize, samples: &[f64], range: Option<(f64, f64)>) -> Self {
        let (fresh, all) = (Self::new(&samples[first..], range), Self::new(samples, range));
        let scale = (samples.len() as f64 / (samples.len() - first) as f64).sqrt();
        let Some((own, (value, general))) =
            fresh.margins().map(|it| it.1).zip(fresh.value.zip(all.margins().map(|it| it.1)))
        else {
            return fresh;
        };
        Self::around(value, [0, 1].map(|side| own[side].max(scale * general[side])), range)
    }

    /// Corrected for the luck of its few seeds, by regression on a control that shared them and whose
    /// mean is better known.
    pub(crate) fn controlled(
        samples: &[f64],
        control: &Control<'_>,
        range: Option<(f64, f64)>,
    ) -> Option<Self> {
        let ((mean, margins), count) = (control.mean.margins()?, samples.len() as f64);
        let (shared, slope) = control.regression(samples);
        let corrected =
            samples.iter().zip(control.samples).map(|(sample, it)| sample - slope * (it - mean));
        let corrected = Self::new(&corrected.collect::<Vec<_>>(), None);
        // The slope is estimated too, which costs a degree of freedom and more the further it is carried.
        let inflation = (count - 1.0) / (count - 3.0)
            * (1.0 + count / (count - 1.0) * (shared.mean() - mean).powi(2) / shared.variance());
        let own = corrected.margins().map_or([0.0; 2], |it| it.1);
        let inherited = slope.abs() * margins[0].max(margins[1]);
        Some(Self::around(
            corrected.value?,
            own.map(|own| (own * inflation.sqrt()).hypot(inherited)),
            range,
        ))
    }

    /// With bounds from all of `samples`, each wrong with a chance of at most `delta`. The estimate
    /// may rest on fewer, and is moved inside them.
    pub(crate) fn bounded(self, samples: &[f64], range: Option<(f64, f64)>, delta: f64) -> Self {
        let lower = |floor: f64, sign: f64| {
            let mut bets = LowerSequence::new(floor);
            samples.iter().for_each(|sample| bets.observe(sign * sample));
            bets.lower(delta)
        };
        let Some((least, most)) = range else { return self };
        let (least, most) = (lower(least, 1.0), 0.0 - lower(-most, -1.0));
        let within = |figure: f64| figure.max(least).min(most);
        let approximate = self.approximate.filter(|it| it.0 <= most && least <= it.1);
        Self {
            value: self.value.map(within),
            approximate: approximate.map(|it| (within(it.0), within(it.1))),
            bounds: Some((least, most)),
        }
    }

    /// The value, and how far the interval reaches below and above it.
    fn margins(&self) -> Option<(f64, [f64; 2])> {
        self.value
            .zip(self.approximate)
            .map(|(value, (least, most))| (value, [value - least, most - value]))
    }

    fn around(value: f64, [below, above]: [f64; 2], range: Option<(f64, f64)>) -> Self {
        let (least, most) = range.unwrap_or(UNBOUNDED);
        let [lower, value, upper] =
            [value - below, value, value + above].map(|it| it.max(least).min(most));
        Self { value: Some(value), approximate: Some((lower, upper)), bounds: None }
    }
}

/// The leader's outputs on one metric, and their mean.
pub(crate) struct Control<'a> {
    pub(crate) samples: &'a [f64],
    pub(crate) mean: Estimate,
}

impl Control<'_> {
    /// Whether it says more of the mean of `samples` than they do alone.
    pub(crate) fn informs(&self, samples: &[f64]) -> bool {
        if samples.len() < FEWEST_SAMPLES || 2 * samples.len() > self.samples.len() {
            return false;
        }
        let ((shared, slope), own) =
            (self.regression(samples), samples.iter().copied().collect::<Moments>());
        let is_near = |mean: f64| {
            (mean - shared.mean()).abs() <= TELLING_CONTROL.1 * shared.variance().sqrt()
        };
        slope * slope * shared.variance() > TELLING_CONTROL.0 * own.variance()
            && self.mean.value.is_some_and(is_near)
    }

    /// Its outputs on the seeds of `samples`, and the slope of `samples` on those.
    pub(crate) fn regression(&self, samples: &[f64]) -> (Moments, f64) {
        let shared: Moments = self.samples.iter().copied().take(samples.len()).collect();
        let products = self
            .samples
            .iter()
            .zip(samples)
            .map(|(own, other)| (own - shared.mean()) * (other - samples[0]));
        (shared, products.sum::<f64>() / (shared.variance() * (samples.len() as f64 - 1.0)))
    }
}
