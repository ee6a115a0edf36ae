//! What a race is to decide.

use kwik_core::Delta;

/// Squares of outputs, summed over any number of replications, stay finite below this.
pub(crate) const LARGEST_OUTPUT: f64 = 1e100;

/// One output of a replication.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metric {
    /// The least and the greatest that any replication can give, if that is known.
    pub range: Option<(f64, f64)>,
    /// The least mean of a feasible candidate.
    pub at_least: Option<f64>,
    /// The greatest.
    pub at_most: Option<f64>,
}

impl Metric {
    /// A metric with this range, and no constraint.
    pub fn within(least: f64, most: f64) -> Self {
        Self { range: Some((least, most)), ..Self::default() }
    }

    /// Each constraint as a sign and a level: the mean times the sign must reach the level.
    pub(crate) fn constraints(&self) -> impl Iterator<Item = (f64, f64)> + use<> {
        self.at_least.map(|it| (1.0, it)).into_iter().chain(self.at_most.map(|it| (-1.0, -it)))
    }
}

/// A feasible candidate whose mean is within `epsilon` of the best feasible one's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Goal {
    /// The first is the one to make best.
    pub metrics: Vec<Metric>,
    /// Whether less of it is better.
    pub minimize: bool,
    /// A difference that does not matter. With 0, a tie is never decided.
    pub epsilon: f64,
    /// The chance of a wrong verdict.
    pub delta: Delta,
}

impl Goal {
    /// The greatest mean of one metric.
    pub fn new(metric: Metric, epsilon: f64, delta: Delta) -> Self {
        Self { metrics: vec![metric], minimize: false, epsilon, delta }
    }

    pub(crate) fn sign(&self) -> f64 {
        if self.minimize { -1.0 } else { 1.0 }
    }

    pub(crate) fn is_proved(&self) -> bool {
        self.metrics.iter().all(|metric| metric.range.is_some())
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(0.0..=LARGEST_OUTPUT).contains(&self.epsilon) {
            return Err(Error::Epsilon(self.epsilon));
        }
        for (metric, it) in self.metrics.iter().enumerate() {
            let limits =
                (it.at_least.unwrap_or(-LARGEST_OUTPUT), it.at_most.unwrap_or(LARGEST_OUTPUT));
            for (least, most) in it.range.into_iter().chain([limits]) {
                if !(-LARGEST_OUTPUT <= least && least <= most && most <= LARGEST_OUTPUT) {
                    return Err(Error::Interval { metric, least, most });
                }
            }
        }
        Ok(())
    }
}

/// A goal that makes no sense, or a replication that does not fit it.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum Error {
    #[error("a race needs a candidate and a metric")]
    Empty,
    #[error("epsilon must be a number from 0 up, not {0}")]
    Epsilon(f64),
    #[error("no ordinary number lies between {least} and {most}")]
    Interval { metric: usize, least: f64, most: f64 },
    #[error("there is no candidate {0}")]
    Candidate(usize),
    #[error("a replication has {found} outputs for {expected} metrics")]
    Outputs { found: usize, expected: usize },
    #[error("{value:e} is no usable output")]
    Output { metric: usize, value: f64 },
    #[error("{value} is outside the declared range [{least}, {most}]")]
    OutOfRange { metric: usize, value: f64, least: f64, most: f64 },
}
