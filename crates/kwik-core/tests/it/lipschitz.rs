//! Functions of bounded slope.

use kwik_core::audit::{Audit, Random, Target};
use kwik_core::{Error, Learner, Lipschitz};
use rand::RngExt;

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
