//! Shared fixtures.

use kwik_compose::{Boxed, Compose, Error, Union};
use kwik_core::audit::{Random, Report, Verdict};
use kwik_core::{Accuracy, Distance, Epsilon, Linear, LinearClass};
use rand::RngExt;

pub(crate) fn accuracy() -> Accuracy {
    Accuracy::new(0.1, 0.05).unwrap()
}

pub(crate) fn flip(bias: f64, random: &mut Random) -> bool {
    random.random_bool(bias)
}

/// The union of `|x - c|` and `m x + b`, for `x` from -10 to 10.
pub(crate) fn vee_or_line(epsilon: Epsilon, error: f64) -> Result<Union<Boxed<f64, f64>>, Error> {
    Union::within(epsilon, error, |each| {
        let vee = Distance::new(1, 10.0, each, error)?.map_input(|&x| [x]);
        let line = Linear::new(LinearClass::new(2, 20.0, 11.0)?, each, error)?;
        Ok(vec![vee, line.map_input(|&x| [x, 1.0])])
    })
}

pub(crate) fn random_vee_or_line(random: &mut Random) -> impl Fn(f64) -> f64 + Copy + use<> {
    let (vee, a, b) =
        (random.random(), random.random_range(-9.0..9.0), random.random_range(-2.0..2.0));
    move |x: f64| if vee { (x - a).abs() } else { a + b * x }
}

#[track_caller]
pub(crate) fn passed(report: Result<Report, Error>) -> Report {
    let report = report.unwrap();
    let allowed = report.delta.map_or(0.0, f64::from);
    assert!(report.verdict == Verdict::Passed && report.failure_rate() <= allowed, "{report}");
    report
}
