//! The early-stopping coin, followed exactly through every count of heads.

use std::collections::BTreeMap;

use kwik_core::audit::{Audit, Target};
use kwik_core::{Accuracy, EarlyCoin, Learner, Prediction};
use rand::RngExt;

use crate::support::{accuracy, passed};

fn coin(epsilon: f64, delta: f64) -> EarlyCoin {
    EarlyCoin::new(Accuracy::new(epsilon, delta).unwrap()).unwrap()
}

/// The mean number of flips, and the chance of an answer off by more than `epsilon`.
fn exact_behaviour(blank: &EarlyCoin, epsilon: f64, bias: f64) -> (f64, f64) {
    let mut live = BTreeMap::from([(0, (blank.clone(), 1.0))]);
    let (mut flips, mut wrong) = (0.0, 0.0);
    while !live.is_empty() {
        for (coin, chance) in
            std::mem::take(&mut live).into_values().filter(|state| state.1 > 1e-13)
        {
            if let Prediction::Known(answer) = coin.predict(&()).unwrap() {
                wrong += if (answer - bias).abs() > epsilon { chance } else { 0.0 };
                continue;
            }
            flips += chance;
            for (heads, step) in [(true, bias), (false, 1.0 - bias)] {
                let state = live.entry(coin.heads() + u64::from(heads)).or_insert_with(|| {
                    let mut next = coin.clone();
                    next.observe(&(), &heads).unwrap();
                    (next, 0.0)
                });
                state.1 += chance * step;
            }
        }
    }
    (flips, wrong)
}

#[test]
fn mean_abstentions_match_the_table() {
    let table = [
        (0.1, 106, [35.0, 40.7, 99.7, 106.0]),
        (0.01, 10_051, [442.0, 1817.7, 10_051.0, 10_051.0]),
    ];
    for (epsilon, cap, means) in table {
        let blank = coin(epsilon, 0.05);
        assert_eq!(blank.bound(), cap);
        for (bias, mean) in [0.0, 0.01, 0.1, 0.5].into_iter().zip(means) {
            let (flips, wrong) = exact_behaviour(&blank, epsilon, bias);
            assert!((flips - mean).abs() < 0.06, "epsilon {epsilon}, bias {bias}: {flips}");
            assert!(wrong <= 0.05, "epsilon {epsilon}, bias {bias}: {wrong}");
        }
    }
}

#[test]
fn no_bias_fails_more_often_than_delta() {
    for (epsilon, delta) in [(0.1, 0.05), (0.25, 0.3), (0.2, 1e-4), (0.45, 0.01)] {
        let blank = coin(epsilon, delta);
        let worst = (0..=211)
            .map(|step| exact_behaviour(&blank, epsilon, f64::from(step) / 211.0).1)
            .fold(0.0, f64::max);
        assert!(worst <= delta && worst > delta / 10.0, "{epsilon}, {delta}: {worst}");
    }
}

#[test]
fn extreme_accuracies_have_a_cap() {
    assert_eq!(coin(0.5, 0.05).bound(), 0);
    assert_eq!(coin(0.5, 0.05).predict(&()), Ok(Prediction::Known(0.5)));
    assert_eq!(coin(0.001, 0.05).bound(), (f64::ln(2.0 / 0.045) / 2e-6).ceil() as u64);
    assert!((2000..=3846).contains(&coin(0.3, 1e-300).bound()));
}

#[test]
fn it_passes_the_audit() {
    let blank = EarlyCoin::new(accuracy()).unwrap();
    passed(Audit::new(accuracy()).with_runs(1000).with_answers(1).run(|random| {
        let bias = random.random();
        let target = Target::real(|_| (), move |()| bias, |bias, random| random.random_bool(bias));
        Ok((blank.clone(), target))
    }));
}
