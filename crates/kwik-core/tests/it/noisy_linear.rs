//! Ridge regression with noise, and with a target that is not quite linear.

use kwik_core::audit::{Audit, Random, Target};
use kwik_core::{Accuracy, Error, Learner, LinearClass, MisspecifiedLinear, NoisyLinear};

use crate::support::{accuracy, direction, dot, normal, passed};

fn class(dimensions: usize) -> LinearClass {
    LinearClass::new(dimensions, 1.0, 1.0).unwrap()
}

fn target(
    d: usize,
    noise: f64,
    bend: f64,
    random: &mut Random,
) -> Target<'static, Vec<f64>, f64, f64> {
    let (weights, across) = (direction(d, random), direction(d, random));
    let truth = move |x: &Vec<f64>| dot(&weights, x) + bend * dot(&across, x).signum();
    let label = move |value, random: &mut Random| value + noise * normal(random);
    Target::real(move |random| direction(d, random), truth, label).convex()
}

#[test]
fn bounds_match_the_worked_values() {
    let noisy = |d| NoisyLinear::new(class(d), accuracy(), 0.1).unwrap().bound();
    assert_eq!((noisy(2), noisy(5)), (834, 4602));
    // The error that alpha = 1 and a bound of 34 give.
    let at_alpha_one = Accuracy::new(0.02 + 0.01 * 34f64.sqrt(), 0.05).unwrap();
    assert_eq!(MisspecifiedLinear::new(class(2), at_alpha_one, 0.0, 0.01).unwrap().bound(), 34);
    let hopeless = Accuracy::new(1e-12, 0.05).unwrap();
    assert_eq!(NoisyLinear::new(class(2), hopeless, 1.0).unwrap().bound(), u64::MAX);
}

#[test]
fn the_answer_is_the_ridge_regression() {
    let mut learner = NoisyLinear::new(class(2), Accuracy::new(0.05, 0.05).unwrap(), 0.1).unwrap();
    let data = [([1.0, 0.0], 0.3), ([0.6, 0.8], -0.2), ([0.0, 0.5], 0.1)];
    let ([mut a, mut b, mut c], mut moments) = ([0.01, 0.0, 0.01], [0.0; 2]);
    for ([x, y], label) in data {
        learner.observe(&[x, y], &label).unwrap();
        (a, b, c) = (a + x * x, b + x * y, c + y * y);
        moments = [moments[0] + label * x, moments[1] + label * y];
    }
    let weights = [c * moments[0] - b * moments[1], a * moments[1] - b * moments[0]];
    let expected = dot(&weights, &[0.02, -0.01]) / (a * c - b * b);
    assert!((learner.predict(&[0.02, -0.01]).unwrap().known().unwrap() - expected).abs() < 1e-15);
}

#[test]
fn noisy_regression_passes_the_audit() {
    for (d, noise) in [(1, 0.3), (2, 0.1), (5, 0.05), (3, 1e-20)] {
        passed(Audit::new(accuracy()).with_runs(60).run(|random| {
            Ok((NoisyLinear::new(class(d), accuracy(), noise)?, target(d, noise, 0.0, random)))
        }));
    }
}

#[test]
fn a_nearly_linear_target_passes_the_audit() {
    for (noise, audit) in
        [(0.0, Audit::certain(accuracy().epsilon())), (0.02, Audit::new(accuracy()))]
    {
        passed(audit.with_runs(80).run(|random| {
            let learner = MisspecifiedLinear::new(class(2), accuracy(), noise, 0.01)?;
            Ok((learner, target(2, noise, 0.01, random)))
        }));
    }
}

#[test]
fn too_much_misspecification_is_refused() {
    for misspecification in [0.03, 0.1, 50.0] {
        let learner = MisspecifiedLinear::new(class(2), accuracy(), 0.0, misspecification);
        assert!(matches!(learner, Err(Error::Unattainable { .. })), "{misspecification}");
    }
}
