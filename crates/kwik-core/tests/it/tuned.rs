//! The kernel learner that chooses its own scales.

use kwik_core::{Learner, Tolerance, TunedKernel};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[test]
fn it_finds_a_curve_and_its_noise_among_useless_inputs() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut learner = TunedKernel::new(4, Tolerance::Relative(0.05)).unwrap();
    let truth = |x: &[f64; 4]| (x[0] * 3e-6).sin() + 1e3 * x[1];
    let mut draw = || {
        let [a, b, c, noise] = [(); 4].map(|()| rng.random_range(-1.0..1.0));
        ([1e6 * a, 1e-3 * b, c, 7.0], 0.3 * noise)
    };
    for _ in 0..700 {
        let (x, noise) = draw();
        learner.observe(&x, &(truth(&x) + noise)).unwrap();
    }
    for _ in 0..100 {
        let (x, _) = draw();
        assert!((learner.guess(&x) - truth(&x)).abs() < 0.12, "{x:?}");
    }
    let noise = learner.noise().unwrap();
    assert!((noise / (0.3 / 3_f64.sqrt()) - 1.0).abs() < 0.15, "{noise}");
    assert!(learner.predict(&[0.0, 0.0, 0.0, 7.0]).unwrap().is_known());
    assert!(!learner.predict(&[4e6, 0.0, 0.0, 7.0]).unwrap().is_known());
    assert!(!learner.predict(&[0.0, 0.0, 0.0, 8.0]).unwrap().is_known());
}

#[test]
fn a_plane_is_known_far_from_its_labels_and_a_refused_label_changes_nothing() {
    let mut learner = TunedKernel::new(2, Tolerance::Absolute(0.01)).unwrap();
    for step in (0..12).map(f64::from) {
        let x = [step.sin(), (2.0 * step).cos()];
        learner.observe(&x, &(2.0 * x[0] - x[1] + 5.0)).unwrap();
    }
    let before = learner.clone();
    assert!(learner.observe(&[0.0, f64::NAN], &1.0).is_err());
    assert!(learner.observe(&[0.0, 0.0], &f64::INFINITY).is_err());
    assert_eq!(learner, before);
    let answer = learner.predict(&[30.0, 10.0]).unwrap().known().unwrap();
    assert!((answer - 55.0).abs() < 1e-4, "{answer}");
}
