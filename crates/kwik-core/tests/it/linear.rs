//! The linear and distance learners, in floating point.

use kwik_core::audit::{Adversary, Audit, Random, Target};
use kwik_core::{Contradiction, Distance, Error, Learner, Linear, LinearClass, Prediction};
use rand::RngExt;

use crate::support::{direction, distance, dot, epsilon, passed, sign};

fn linear(dimensions: usize, accuracy: f64, label_error: f64) -> Linear {
    Linear::new(LinearClass::new(dimensions, 1.0, 1.0).unwrap(), epsilon(accuracy), label_error)
        .unwrap()
}

/// A target whose labels are as far off as allowed, on inputs within `spread` of one line.
fn target(
    truth: fn(&[f64], &[f64]) -> f64,
    dimensions: usize,
    spread: fn(&mut Random) -> f64,
    label_error: f64,
    random: &mut Random,
) -> Target<'static, Vec<f64>, f64, f64> {
    let (hidden, line) = (direction(dimensions, random), direction(dimensions, random));
    let input = move |random: &mut Random| {
        let (spread, along) = (spread(random), random.random_range(-1.0..1.0));
        let off = direction(dimensions, random);
        line.iter()
            .zip(off)
            .map(|(line, off)| (1.0 - spread) * along * line + spread * off)
            .collect()
    };
    let label = move |value, random: &mut Random| value + label_error * sign(random);
    Target::real(input, move |x: &Vec<f64>| truth(&hidden, x), label).convex()
}

fn any_scale(random: &mut Random) -> f64 {
    10f64.powf(random.random_range(-16.0..0.0))
}

#[test]
fn the_bound_allows_for_rounding() {
    assert_eq!(linear(8, 1e-9, 1e-12).bound(), 48);
}

#[test]
fn well_conditioned_inputs_cost_d_and_d_plus_one_abstentions() {
    let audit = Audit::certain(epsilon(1e-4)).with_adversary(Adversary::Random).with_runs(20);
    for d in [1, 2, 3, 8, 40] {
        let lines =
            audit.run(|random| Ok((linear(d, 1e-4, 0.0), target(dot, d, |_| 1.0, 0.0, random))));
        assert_eq!(passed(lines).most_unknown, d as u64);
        let points = audit.run(|random| {
            let learner = Distance::new(d, 1.0, epsilon(1e-4), 0.0)?;
            Ok((learner, target(distance, d, |_| 1.0, 0.0, random)))
        });
        assert_eq!(passed(points).most_unknown, d as u64 + 1);
    }
}

#[test]
fn no_linear_answer_is_off_on_nearly_collinear_inputs() {
    for (d, accuracy, label_error) in
        [(2, 1e-9, 0.0), (8, 1e-9, 1e-12), (8, 1e-11, 0.0), (20, 1e-9, 0.0), (3, 0.1, 0.005)]
    {
        let report = passed(Audit::certain(epsilon(accuracy)).with_runs(40).run(|random| {
            Ok((linear(d, accuracy, label_error), target(dot, d, any_scale, label_error, random)))
        }));
        assert!(report.most_unknown > d as u64 && report.bound < u64::MAX, "{report}");
        assert!(report.worst_error > accuracy / 2.0, "the adversary got near the limit: {report}");
    }
}

#[test]
fn no_distance_is_off_on_nearly_collinear_inputs() {
    for (d, accuracy, label_error) in
        [(1, 1e-5, 0.0), (2, 1e-4, 1e-12), (6, 1e-2, 1e-7), (3, 1e-9, 0.0)]
    {
        passed(Audit::certain(epsilon(accuracy)).with_runs(40).with_patience(500).run(|random| {
            let learner = Distance::new(d, 1.0, epsilon(accuracy), label_error)?;
            Ok((learner, target(distance, d, any_scale, label_error, random)))
        }));
    }
}

#[test]
fn distances_next_to_the_point_are_accurate_and_within_the_bound() {
    let report = passed(Audit::certain(epsilon(1e-5)).with_runs(40).run(|random| {
        let point = direction(3, random);
        let centre = point.clone();
        let input = move |random: &mut Random| {
            let share = any_scale(random);
            centre.iter().zip(direction(3, random)).map(|(c, x)| c + share * (x - c)).collect()
        };
        let target = Target::real(input, move |x: &Vec<f64>| distance(&point, x), |y, _| y);
        Ok((Distance::new(3, 1.0, epsilon(1e-5), 0.0)?, target.convex()))
    }));
    assert!(report.bound < 100, "{report}");
}

#[test]
fn scale_does_not_matter() {
    for (weight, size) in [(1e-25, 1e25), (1e25, 1e25), (1e-25, 1e-25)] {
        let accuracy = epsilon(1e-8 * weight * size);
        passed(Audit::certain(accuracy).with_runs(12).run(|random| {
            let hidden = direction(4, random);
            let input =
                move |random: &mut Random| direction(4, random).iter().map(|x| x * size).collect();
            let target =
                Target::real(input, move |x: &Vec<f64>| weight * dot(&hidden, x), |y, _| y);
            Ok((Linear::new(LinearClass::new(4, weight, size)?, accuracy, 0.0)?, target.convex()))
        }));
    }
}

#[test]
fn two_observations_in_the_plane_settle_their_line_and_a_third_everything() {
    let mut learner = Distance::new(2, 20.0, epsilon(1e-3), 0.0).unwrap();
    let mut ask = |x: [f64; 2]| {
        let (prediction, truth) = (learner.predict(&x).unwrap(), distance(&x, &[3.0, 4.0]));
        learner.observe(&x, &truth).unwrap();
        prediction.map(|answer| assert!((answer - truth).abs() <= 1e-3)).is_known()
    };
    let asked = [[0.0, 1.0], [2.0, 2.0], [-6.0, -2.0], [5.0, 0.0], [3.0, 4.0], [-9.0, 7.0]];
    assert_eq!(asked.map(&mut ask), [false, false, true, false, true, true]);
}

#[test]
fn data_outside_the_class_is_refused_and_changes_nothing() {
    let mut learner = linear(2, 1e-6, 0.0);
    learner.observe(&[1.0, 0.0], &0.9).unwrap();
    let before = learner.clone();
    let impossible = learner.observe(&[0.5, 0.0], &0.5);
    assert!(matches!(impossible, Err(Error::Contradiction(Contradiction::Impossible { .. }))));
    assert_eq!(learner.observe(&[0.0, 1.0], &0.9), Err(Contradiction::NoFit.into()));
    assert_eq!(learner.predict(&[1.0]), Err(Error::WrongLength { expected: 2, found: 1 }));
    assert_eq!(learner.predict(&[3.0, 4.0]), Err(Error::InputTooLarge { size: 5.0, bound: 1.0 }));
    assert!(learner.predict(&[f64::NAN, 0.0]).is_err());
    assert!(learner.observe(&[0.0, 1.0], &f64::INFINITY).is_err());
    assert_eq!(learner, before);
    assert_eq!(learner.predict(&[0.0, 0.0]), Ok(Prediction::Known(0.0)));

    // No point on a line is 1 away from both 0 and 5.
    let mut learner = Distance::new(1, 10.0, epsilon(1e-3), 0.0).unwrap();
    learner.observe(&[0.0], &1.0).unwrap();
    assert!(learner.observe(&[1.0], &-1.0).is_err());
    assert_eq!(learner.observe(&[5.0], &1.0), Err(Contradiction::NoFit.into()));
}

#[test]
fn an_epsilon_near_the_label_error_has_no_bound_and_one_below_it_is_refused() {
    assert_eq!(linear(4, 0.002, 0.001).bound(), u64::MAX);
    let class = LinearClass::new(4, 1.0, 1.0).unwrap();
    assert!(matches!(Linear::new(class, epsilon(0.001), 0.001), Err(Error::Unattainable { .. })));
    assert!(matches!(Linear::new(class, epsilon(1e-17), 0.0), Err(Error::Unattainable { .. })));
}

#[test]
fn rounded_distances_are_learnt_under_a_loose_radius() {
    let report =
        passed(Audit::certain(epsilon(0.1)).with_runs(40).with_patience(60).run(|random| {
            let point = direction(2, random);
            let target = Target::real(
                |random| vec![random.random_range(-9.0..9.0), random.random_range(-9.0..9.0)],
                move |x: &Vec<f64>| distance(&point, x),
                |y, random| y + 5e-4 * sign(random),
            );
            Ok((Distance::new(2, 1000.0, epsilon(0.1), 5e-4)?, target.convex()))
        }));
    assert!(report.worst_error > 0.01, "the adversary got near the limit: {report}");
    let mut learner = Distance::new(2, 1000.0, epsilon(0.1), 5e-4).unwrap();
    for (x, label) in [([0.0, 0.0], 5.0), ([9.0, 0.0], 7.211), ([0.0, 9.0], 5.831)] {
        learner.observe(&x, &label).unwrap();
    }
    assert!((learner.predict(&[8.0, 16.0]).unwrap().known().unwrap() - 13.0).abs() <= 0.1);
}
