//! Functions of bounded slope.

use kwik_core::audit::{Audit, Random, Target};
use kwik_core::{Error, Learner, Lipschitz};
use rand::{RngExt, SeedableRng};

use crate::support::{distance, epsilon, passed, sign};

#[test]
fn the_steepest_targets_pass_the_audit() {
    for (d, label_error, bound) in [(1, 0.0, 16), (1, 0.125, 32), (2, 0.0625, 31 * 31)] {
        let point =
            move |random: &mut Random| (0..d).map(|_| random.random_range(-1.0..1.0)).collect();
        let report = passed(Audit::certain(epsilon(0.25 + 1e-12)).with_runs(24).run(|random| {
            let tips: Vec<Vec<f64>> = (0..4).map(|_| point(random)).collect();
            let truth = move |x: &Vec<f64>| {
                tips.iter().map(|tip| 2.0 * distance(tip, x)).fold(9.0, f64::min)
            };
            let target =
                Target::real(point, truth, move |y, random| y + label_error * sign(random));
            Ok((Lipschitz::new(d, 2.0, 1.0, epsilon(0.25), label_error)?, target.convex()))
        }));
        assert_eq!(report.bound, bound);
    }
}

#[test]
fn a_sweep_over_a_flat_target_reaches_the_bound() {
    let mut learner = Lipschitz::new(1, 1.0, 0.5, epsilon(0.1), 0.0).unwrap();
    let mut unknown = 0;
    for step in 0..=10_000 {
        let x = [f64::from(step) / 10_000.0 - 0.5];
        unknown += u64::from(!learner.predict(&x).unwrap().is_known());
        learner.observe(&x, &1e6).unwrap();
    }
    assert_eq!((unknown, learner.bound()), (10, 10));
}

#[test]
fn decimals_exactly_as_steep_as_allowed_are_no_contradiction() {
    let mut learner = Lipschitz::new(1, 3.0, 2000.0, epsilon(0.01), 0.0).unwrap();
    for tenths in 0..100 {
        let x = f64::from(10_000 + tenths) / 10.0;
        learner.observe(&[x], &(f64::from(3 * tenths) / 10.0)).unwrap();
    }
    assert!(matches!(learner.observe(&[1010.0], &30.001), Err(Error::Contradiction(_))));
    assert!(matches!(learner.predict(&[-2001.0]), Err(Error::InputTooLarge { .. })));
}

#[test]
fn the_trees_find_what_a_look_at_every_label_does() {
    let mut random = Random::seed_from_u64(1);
    for (d, is_sorted) in [(1, true), (2, false), (3, true), (8, false)] {
        let mut learner = Lipschitz::new(d, 2.0, 1.0, epsilon(1e-9), 0.0).unwrap();
        let mut kept: Vec<(Vec<f64>, f64)> = Vec::new();
        for row in 0..600 {
            let mut x: Vec<f64> = (0..d).map(|_| random.random()).collect();
            x[0] = if is_sorted { f64::from(row) / 600.0 } else { x[0] };
            let cones =
                kept.iter().map(|(z, y)| (y - 2.0 * distance(&x, z), y + 2.0 * distance(&x, z)));
            if let Some((lower, upper)) = cones.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1))) {
                let found = learner.interval(&x).unwrap().unwrap();
                assert!((found.lower - lower).abs().max((found.upper - upper).abs()) < 1e-12);
            }
            // Nearly as steep as allowed, so that far labels matter too.
            let y = 0.65 * (3.0 * x[0]).sin();
            learner.observe(&x, &y).unwrap();
            kept.push((x, y));
        }
    }
}
