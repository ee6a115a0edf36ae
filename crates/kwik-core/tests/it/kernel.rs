//! Smooth functions. Each target is a sum of bumps, whose norm has a closed form.

use kwik_core::audit::{Audit, Random, Target};
use kwik_core::labels::KernelFeatures;
use kwik_core::{Accuracy, Contradiction, Error, Kernel, KernelClass, Learner, NoisyKernel};
use rand::{RngExt, SeedableRng};

use crate::support::{distance, epsilon, normal, passed, sign};

const LENGTH: f64 = 0.7;
const NORM: f64 = 5.0;

fn kernel(x: &[f64], z: &[f64]) -> f64 {
    (-0.5 * (distance(x, z) / LENGTH).powi(2)).exp()
}

fn class(dimensions: usize) -> KernelClass {
    KernelClass::new(dimensions, LENGTH, NORM, (dimensions as f64).sqrt()).unwrap()
}

fn in_cube(dimensions: usize, random: &mut Random) -> Vec<f64> {
    (0..dimensions).map(|_| random.random()).collect()
}

fn bumps(terms: Vec<(f64, Vec<f64>)>, norm: f64) -> impl Fn(&Vec<f64>) -> f64 {
    let sum = |terms: &[(f64, Vec<f64>)], x: &[f64]| -> f64 {
        terms.iter().map(|(weight, centre)| weight * kernel(x, centre)).sum()
    };
    let square: f64 = terms.iter().map(|(weight, centre)| weight * sum(&terms, centre)).sum();
    move |x| norm / square.sqrt() * sum(&terms, x)
}

fn random_target(dimensions: usize, random: &mut Random) -> impl Fn(&Vec<f64>) -> f64 + use<> {
    bumps((0..12).map(|_| (normal(random), in_cube(dimensions, random))).collect(), 0.999 * NORM)
}

/// The target of the given norm that is 0 at every input in `zeros`, and largest at `peak`.
fn hidden_at(peak: &[f64], zeros: &[Vec<f64>], norm: f64) -> impl Fn(&Vec<f64>) -> f64 + use<> {
    let row = |x: &Vec<f64>| zeros.iter().map(|z| kernel(x, z)).chain([kernel(x, peak)]).collect();
    let mut rows: Vec<Vec<f64>> = zeros.iter().map(row).collect();
    for pivot in 0..rows.len() {
        let lead: Vec<f64> = rows[pivot].iter().map(|entry| entry / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let multiple = row[pivot];
            row.iter_mut().zip(&lead).for_each(|(entry, lead)| *entry -= multiple * lead);
        }
        rows[pivot] = lead;
    }
    let terms = rows.iter().zip(zeros).map(|(row, zero)| (-row[zeros.len()], zero.clone()));
    bumps(terms.chain([(1.0, peak.to_vec())]).collect(), norm)
}

#[test]
fn few_labels_settle_the_cube_even_with_near_repeats() {
    for (dimensions, rows, most) in [(2, 5000, 30), (4, 5000, 260)] {
        let mut random = Random::seed_from_u64(1);
        let truth = random_target(dimensions, &mut random);
        let mut learner = Kernel::new(class(dimensions), epsilon(0.05), 0.0).unwrap();
        let mut labels = 0;
        for row in 0..rows {
            let x = in_cube(dimensions, &mut random);
            let nudge = 0.1_f64.powi(3 + row % 14);
            let twin = (row < 300).then(|| x.iter().map(|entry| entry * (1.0 - nudge)).collect());
            for x in [x].into_iter().chain(twin) {
                if let Some(answer) = learner.predict(&x).unwrap().known() {
                    assert!((answer - truth(&x)).abs() <= 0.05);
                } else {
                    assert!(learner.interval(&x).unwrap().unwrap().contains(truth(&x)));
                    learner.observe(&x, &truth(&x)).unwrap();
                    labels += 1;
                }
            }
        }
        println!("{dimensions} inputs: {labels} labels, bound {}", learner.bound());
        assert!(labels <= most.min(learner.bound()), "{labels} labels");
    }
}

#[test]
fn the_interval_is_just_wide_enough_for_the_worst_target() {
    let mut random = Random::seed_from_u64(2);
    let (mut learner, mut kept) = (Kernel::new(class(2), epsilon(0.05), 0.0).unwrap(), Vec::new());
    for x in (0..200).map(|_| in_cube(2, &mut random)) {
        let worst = hidden_at(&x, &kept, NORM)(&x);
        let interval = learner.interval(&x).unwrap().unwrap();
        assert!((worst..1.02 * worst + 1e-4).contains(&interval.upper), "{worst}, {interval:?}");
        if learner.predict(&x).unwrap().is_known() {
            assert!(worst <= 0.05);
        } else {
            learner.observe(&x, &0.0).unwrap();
            kept.push(x);
        }
    }
}

#[test]
fn exact_and_rounded_labels_pass_the_audit() {
    for (d, accuracy, label_error) in
        [(1, 1e-5, 0.0), (2, 0.05, 0.0), (1, 0.1, 0.01), (1, 0.1, 0.07)]
    {
        let audit = Audit::certain(epsilon(accuracy)).with_runs(8).with_answers(40);
        let report = passed(audit.run(|random| {
            let label = move |y: f64, random: &mut Random| y + label_error * sign(random);
            let target = Target::real(move |r| in_cube(d, r), random_target(d, random), label);
            Ok((Kernel::new(class(d), epsilon(accuracy), label_error)?, target.convex()))
        }));
        assert!(report.bound < u64::MAX, "{report}");
    }
}

#[test]
fn a_contradiction_gives_the_norm_needed_and_changes_nothing() {
    let mut learner = Kernel::new(class(1), epsilon(0.05), 0.0).unwrap();
    learner.observe(&[0.0], &1.0).unwrap();
    let before = learner.clone();
    // At 0.001 the learner would have answered.
    for (x, y) in [(0.2, -1.0), (0.001, 1.5), (1.0, 7.0)] {
        let k = kernel(&[0.0], &[x]);
        let least = ((1.0 - 2.0 * k * y + y * y) / (1.0 - k * k)).sqrt();
        let Err(Error::Contradiction(Contradiction::NormTooSmall { needed, .. })) =
            learner.observe(&[x], &y)
        else {
            unreachable!("({x}, {y}) was accepted");
        };
        assert!((0.999 * least..=least).contains(&needed), "{needed} for {least}");
    }
    assert_eq!(learner.observe(&[0.0], &1.1), Err(Contradiction::ChangedLabel.into()));
    assert_eq!(learner, before);
}

#[test]
fn noisy_labels_pass_the_audit() {
    let accuracy = Accuracy::new(0.2, 0.05).unwrap();
    for noise in [0.05, 1e-9] {
        passed(Audit::new(accuracy).with_runs(24).with_answers(20).run(|random| {
            let label = move |y: f64, random: &mut Random| y + noise * normal(random);
            let target = Target::real(|r| in_cube(1, r), random_target(1, random), label);
            Ok((NoisyKernel::new(class(1), accuracy, noise)?, target.convex()))
        }));
    }
}

#[test]
fn noisy_intervals_cover_both_noise_and_a_hidden_target() {
    let accuracy = Accuracy::new(0.3, 0.05).unwrap();
    let (mut random, mut misses) = (Random::seed_from_u64(3), 0);
    let zeros = [vec![0.0], vec![0.5]];
    let truth = hidden_at(&[1.0], &zeros, NORM);
    for _ in 0..100 {
        let mut learner = NoisyKernel::new(class(1), accuracy, 0.3).unwrap();
        let mut missed = false;
        for x in zeros.iter().cycle().take(30) {
            learner.observe(x, &(0.3 * normal(&mut random))).unwrap();
            let holds = |x: &Vec<f64>| learner.interval(x).unwrap().unwrap().contains(truth(x));
            missed |= !holds(x) || !holds(&vec![1.0]);
        }
        assert!(learner.interval(&[0.0]).unwrap().unwrap().width() < 1.0);
        misses += u32::from(missed);
    }
    assert!(misses <= 5, "{misses} runs of 100");
}

#[test]
fn the_noisy_interval_after_labels_at_one_input_has_its_closed_form() {
    let (noise, delta) = (0.3, 0.05);
    let ridge = (noise / NORM).powi(2);
    let mut learner =
        NoisyKernel::new(class(1), Accuracy::new(0.05, delta).unwrap(), noise).unwrap();
    for n in (1..=30).map(f64::from) {
        learner.observe(&[0.0], &0.0).unwrap();
        for x in [0.0, 0.4] {
            // Each coefficient is k / (n + ridge).
            let k = kernel(&[0.0], &[x]);
            let weight = n * k / (n + ridge);
            let distance = (1.0 - 2.0 * weight * k + weight * weight).sqrt();
            let evidence = (n / ridge).ln_1p() - 2.0 * delta.ln();
            let error = NORM * distance + noise * (k * k / (n + ridge) * evidence).sqrt();
            let upper = learner.interval(&[x]).unwrap().unwrap().upper;
            assert!((error..1.0001 * error).contains(&upper), "{upper} for {error}");
        }
    }
}

/// The interval of ridge regression on all the inputs, by a dense Cholesky factorisation.
fn exact_interval(seen: &[(Vec<f64>, f64)], x: &[f64], noise: f64) -> (f64, f64) {
    let ridge = (noise / NORM).powi(2);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let solve = |rows: &[Vec<f64>], target: &dyn Fn(usize) -> f64| {
        let mut found = Vec::new();
        (0..rows.len()).for_each(|t| found.push((target(t) - dot(&rows[t], &found)) / rows[t][t]));
        found
    };
    let (mut rows, mut evidence) = (Vec::new(), -2.0 * 0.05_f64.ln());
    for (z, _) in seen {
        let mut row = solve(&rows, &|t| kernel(z, &seen[t].0));
        let pivot = 1.0 + ridge - dot(&row, &row);
        evidence += (pivot / ridge).ln();
        row.push(pivot.sqrt());
        rows.push(row);
    }
    let mut a = solve(&rows, &|t| kernel(x, &seen[t].0));
    let (value, variance) = (dot(&a, &solve(&rows, &|t| seen[t].1)), 1.0 - dot(&a, &a));
    for (t, row) in rows.iter().enumerate().rev() {
        a[t] /= row[t];
        (0..t).for_each(|s| a[s] -= a[t] * row[s]);
    }
    let bias = NORM * (variance - ridge * dot(&a, &a)).sqrt();
    (value, bias + noise * (variance / ridge * evidence).sqrt())
}

#[test]
fn few_landmarks_match_the_regression_on_every_input() {
    let mut random = Random::seed_from_u64(4);
    let (truth, accuracy) = (random_target(2, &mut random), Accuracy::new(0.01, 0.05).unwrap());
    let (mut learner, mut seen) = (NoisyKernel::new(class(2), accuracy, 0.1).unwrap(), Vec::new());
    for _ in 0..300 {
        let x = in_cube(2, &mut random);
        let y = truth(&x) + 0.1 * normal(&mut random);
        learner.observe(&x, &y).unwrap();
        seen.push((x, y));
    }
    for x in [[0.5, 0.5], [0.0, 0.9], [-0.6, -0.6]] {
        let (value, error) = exact_interval(&seen, &x, 0.1);
        let found = learner.interval(&x).unwrap().unwrap();
        assert!((found.lower.midpoint(found.upper) - value).abs() < 0.01 * error);
        assert!(found.width() / 2.0 < 1.03 * error, "{found:?} for {error}");
    }
}

#[test]
fn features_and_their_rest_hold_every_target_in_spite_of_near_repeats() {
    let mut random = Random::seed_from_u64(5);
    for _ in 0..20 {
        let (truth, mut basis) = (random_target(1, &mut random), KernelFeatures::default());
        let mut weights: Vec<f64> = Vec::new();
        for row in 0..150 {
            let x =
                vec![f64::from(row % 10) / 10.0 + 0.1_f64.powi(row % 13) * random.random::<f64>()];
            let (features, rest) = basis.at(&x, LENGTH, if row % 2 == 0 { 0.0 } else { 1.0 });
            let gap = truth(&x) - weights.iter().zip(&features).map(|(w, u)| w * u).sum::<f64>();
            let last = gap / if rest > 0.0 { rest } else { features[weights.len()] };
            assert!(weights.iter().fold(last, |norm, w| norm.hypot(*w)) <= NORM);
            weights.extend((rest == 0.0).then_some(last));
        }
    }
}
