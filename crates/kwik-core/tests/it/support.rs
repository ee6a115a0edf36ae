//! Shared fixtures.

use kwik_core::audit::{Random, Report, Verdict};
use kwik_core::{Accuracy, Epsilon, Error};
use rand::RngExt;
use rand_distr::StandardNormal;

pub(crate) fn accuracy() -> Accuracy {
    Accuracy::new(0.1, 0.05).unwrap()
}

pub(crate) fn epsilon(value: f64) -> Epsilon {
    Epsilon::new(value).unwrap()
}

pub(crate) fn normal(random: &mut Random) -> f64 {
    random.sample(StandardNormal)
}

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

pub(crate) fn distance(from: &[f64], to: &[f64]) -> f64 {
    from.iter().zip(to).fold(0.0, |total: f64, (a, b)| total.hypot(a - b))
}

/// A point just inside the unit sphere, where the bounds on norms bite.
pub(crate) fn direction(dimensions: usize, random: &mut Random) -> Vec<f64> {
    let point: Vec<f64> = (0..dimensions).map(|_| normal(random)).collect();
    let length = dot(&point, &point).sqrt() * random.random_range(1.000_001..1.05);
    point.iter().map(|entry| entry / length).collect()
}

pub(crate) fn sign(random: &mut Random) -> f64 {
    if random.random() { 1.0 } else { -1.0 }
}

#[track_caller]
pub(crate) fn passed(report: Result<Report, Error>) -> Report {
    let report = report.unwrap();
    assert_eq!(report.verdict, Verdict::Passed, "{report}");
    assert!(report.failure_rate() <= report.delta.map_or(0.0, f64::from), "{report}");
    report
}
