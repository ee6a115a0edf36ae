//! Gaussian process regression that chooses its own scales.

mod covariance;
mod posterior;

use covariance::Covariance;
use posterior::Posterior;

use crate::vector::distance;
use crate::{Error, Interval, Learner, Prediction, check};

/// The most labels that the scales are chosen on. The cost is cubic in them.
const TUNING_LABELS: usize = 192;
/// The most labels among which inducing points are chosen.
const CANDIDATES: usize = 2048;
/// The standard deviations that must fit within an absolute tolerance.
const DEVIATIONS: f64 = 5.0;

/// When a [`TunedKernel`] takes itself to know a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Five standard deviations of the next label are within this.
    Absolute(f64),
    /// The mean's standard deviation is within this share of the labels' own, or is small beside
    /// their noise. This suits a model that is asked often: it keeps at most 256 inducing points.
    Relative(f64),
}

/// Learns a smooth function of which nothing is declared.
///
/// It is a Gaussian process with a linear trend, noise, and a length scale for each input, all
/// chosen by marginal likelihood whenever the labels have grown by a third. The same observations
/// always give the same learner.
///
/// - **Assumes** that the target is as smooth where it has no labels as where it has some.
/// - **Promises** nothing. Its standard deviations are estimates, so check its answers on a sample.
/// - **Bound:** none.
///
/// ```
/// use kwik_core::{Learner, Tolerance, TunedKernel};
///
/// let mut learner = TunedKernel::new(2, Tolerance::Absolute(0.01))?;
/// let mut labels = 0;
/// for step in 0..500 {
///     // The second input is large, and does not matter.
///     let input = [(f64::from(step) * 0.618).fract(), (f64::from(step) * 0.414).fract() * 1e6];
///     let truth = (6.0 * input[0]).sin();
///     match learner.predict(&input)?.known() {
///         Some(answer) => assert!((answer - truth).abs() <= 0.01),
///         None => {
///             learner.observe(&input, &truth)?;
///             labels += 1;
///         }
///     }
/// }
/// assert!(labels < 30);
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TunedKernel {
    dimensions: usize,
    tolerance: Tolerance,
    inputs: Vec<f64>,
    labels: Vec<f64>,
    fit: Option<Fit>,
}

/// What was chosen at the last tuning, and all that has been learnt under it.
#[derive(Clone, Debug, PartialEq)]
struct Fit {
    inputs: Vec<Standardiser>,
    label: Standardiser,
    posterior: Posterior,
    next_tuning: usize,
}

/// The mean and standard deviation of one column, which is 0 if the column is constant.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Standardiser {
    mean: f64,
    deviation: f64,
}

impl Standardiser {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let first = values.clone().next().unwrap_or(0.0);
        let count = values.clone().count().max(1) as f64;
        let mean = first + values.clone().map(|value| value - first).sum::<f64>() / count;
        let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        Self { mean, deviation: variance.sqrt() }
    }

    fn apply(self, value: f64) -> f64 {
        if self.deviation > 0.0 { (value - self.mean) / self.deviation } else { 0.0 }
    }

    fn is_first_change(self, value: f64) -> bool {
        self.deviation == 0.0 && value != self.mean
    }
}

fn standardise(columns: &[Standardiser], input: &[f64]) -> Vec<f64> {
    columns.iter().zip(input).map(|(column, &value)| column.apply(value)).collect()
}

impl Fit {
    fn varies_a_constant(&self, input: &[f64]) -> bool {
        self.inputs.iter().zip(input).any(|(column, &value)| column.is_first_change(value))
    }
}

impl TunedKernel {
    /// The most inputs that it takes.
    pub const MOST_DIMENSIONS: usize = 128;

    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// `dimensions` is not from 1 to 128, or the tolerance is not above 0.
    pub fn new(dimensions: usize, tolerance: Tolerance) -> Result<Self, Error> {
        let valid = (1..=Self::MOST_DIMENSIONS).contains(&dimensions);
        check::require(valid, "the number of dimensions", dimensions as f64, "from 1 to 128")?;
        let (Tolerance::Absolute(size) | Tolerance::Relative(size)) = tolerance;
        check::positive("the tolerance", size)?;
        Ok(Self { dimensions, tolerance, inputs: Vec::new(), labels: Vec::new(), fit: None })
    }

    /// The posterior mean at `input`, known or not. It takes time linear in the inducing points,
    /// where [`predict`](Learner::predict) takes quadratic time, and does not check `input`.
    pub fn guess(&self, input: &[f64]) -> f64 {
        let Some(fit) = &self.fit else {
            return Standardiser::of(self.labels.iter().copied()).mean;
        };
        let standard = fit.inputs.iter().zip(input).map(|(column, &value)| column.apply(value));
        fit.label.mean + fit.label.deviation * fit.posterior.mean(standard)
    }

    /// The length scale of each input, in its own units, once there are labels enough to choose
    /// them. It is infinite for an input that acts linearly or not at all.
    pub fn length_scales(&self) -> Option<Vec<f64>> {
        let fit = self.fit.as_ref()?;
        let scale = |(column, &precision): (&Standardiser, &f64)| {
            if precision > 0.0 { column.deviation / precision.sqrt() } else { f64::INFINITY }
        };
        Some(fit.inputs.iter().zip(fit.posterior.precisions()).map(scale).collect())
    }

    /// The standard deviation of the labels that it puts down to noise.
    pub fn noise(&self) -> Option<f64> {
        self.fit.as_ref().map(|fit| fit.label.deviation * fit.posterior.covariance().noise().sqrt())
    }

    fn check_input(&self, input: &[f64]) -> Result<(), Error> {
        check::point(input, self.dimensions)?;
        let in_range = |&x: &f64| check::require(x.abs() <= 1e100, "an input", x, "within 1e100");
        input.iter().try_for_each(|x| in_range(x).map(drop))
    }

    /// The radius around the guess at `input`, and the largest radius that counts as known.
    fn radius(&self, input: &[f64]) -> Result<Option<(f64, f64)>, Error> {
        self.check_input(input)?;
        let Some(fit) = self.fit.as_ref().filter(|fit| !fit.varies_a_constant(input)) else {
            return Ok(None);
        };
        let variance = fit.posterior.variance(&standardise(&fit.inputs, input));
        let noise = fit.posterior.covariance().noise();
        let radius = |variance: f64| DEVIATIONS * fit.label.deviation * variance.sqrt();
        Ok(Some(match self.tolerance {
            Tolerance::Absolute(epsilon) => (radius(variance + noise), epsilon),
            Tolerance::Relative(share) => {
                // No number of labels removes what the inducing points cannot express.
                let attainable = (noise / 4.0).max(3.0 * fit.posterior.resolution());
                (radius(variance), radius(attainable.max(share * share)))
            }
        }))
    }

    /// Chooses the scales afresh, and learns all the labels again under them.
    fn tune(&mut self) {
        let (count, rows) = (self.labels.len(), self.inputs.chunks_exact(self.dimensions));
        let column = |axis| Standardiser::of(rows.clone().map(move |row| row[axis]));
        let inputs: Vec<_> = (0..self.dimensions).map(column).collect();
        let label = Standardiser::of(self.labels.iter().copied());
        let point = |place: usize| {
            standardise(&inputs, &self.inputs[place * self.dimensions..][..self.dimensions])
        };

        let places: Vec<_> = spread(count, CANDIDATES).collect();
        let candidates: Vec<_> = places.iter().map(|&place| point(place)).collect();
        let (points, labels): (Vec<_>, Vec<_>) = (tuning_sample(&candidates).into_iter())
            .map(|pick| (candidates[pick].clone(), label.apply(self.labels[places[pick]])))
            .unzip();
        let previous = self.fit.as_ref().map(|fit| fit.posterior.covariance());
        let covariance = Covariance::likeliest(&points, &labels, previous);

        let (capacity, negligible) = match self.tolerance {
            Tolerance::Absolute(epsilon) => (1024, epsilon / label.deviation / 300.0),
            Tolerance::Relative(share) => (256, share / 30.0),
        };
        let mut posterior = Posterior::new(covariance, &candidates, capacity, negligible.powi(2));
        for (place, &value) in self.labels.iter().enumerate() {
            posterior.observe(&point(place), label.apply(value));
        }
        // Once the scales are chosen on a sample, more labels seldom move them.
        let next_tuning = count + if count < 4 * TUNING_LABELS { count / 3 } else { count };
        self.fit = Some(Fit { inputs, label, posterior, next_tuning });
    }
}

/// At most `most` places below `count`, one from each equal stretch. The golden ratio picks the
/// place within a stretch, so that data with a period is not always met at the same phase.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |stretch| {
        let (start, end) = (stretch * count / taken, (stretch + 1) * count / taken);
        start + ((stretch as f64 * 0.618_033_988_75).fract() * (end - start) as f64) as usize
    })
}

/// The places of the points to choose scales on. Half are typical. Each of the rest is the farthest
/// from those before it, so that a region that was seldom visited has its say.
fn tuning_sample(points: &[Vec<f64>]) -> Vec<usize> {
    if points.len() <= TUNING_LABELS {
        return (0..points.len()).collect();
    }
    let mut picks: Vec<_> = spread(points.len(), TUNING_LABELS / 2).collect();
    let mut gaps = vec![f64::INFINITY; points.len()];
    for taken in 0..TUNING_LABELS {
        if taken == picks.len() {
            picks.extend((0..points.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])));
        }
        for (gap, point) in gaps.iter_mut().zip(points) {
            *gap = gap.min(distance(point, &points[picks[taken]]));
        }
        gaps[picks[taken]] = -1.0;
    }
    picks
}

impl Learner for TunedKernel {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        let known = self.radius(input)?.filter(|(radius, most)| radius <= most);
        Ok(known.map(|_| self.guess(input)).into())
    }

    /// Five estimated standard deviations to each side of the guess. It is no guarantee.
    fn interval(&self, input: &[f64]) -> Result<Option<Interval>, Error> {
        Ok(self.radius(input)?.map(|(radius, _)| Interval::around(self.guess(input), radius)))
    }

    fn observe(&mut self, input: &[f64], &label: &f64) -> Result<(), Error> {
        self.check_input(input)?;
        self.labels.push(check::label(label)?);
        self.inputs.extend_from_slice(input);
        let count = self.labels.len();
        match &mut self.fit {
            // The trend alone could pass through one label more than there are inputs.
            None if count < 2 * self.dimensions + 8 => {}
            Some(fit)
                if count < fit.next_tuning
                    && !fit.varies_a_constant(input)
                    && !fit.label.is_first_change(label) =>
            {
                fit.posterior.observe(&standardise(&fit.inputs, input), fit.label.apply(label));
            }
            _ => self.tune(),
        }
        Ok(())
    }

    fn bound(&self) -> u64 {
        u64::MAX
    }
}
