//! Parameters, and the learners that count a fixed number of samples.

use kwik_core::audit::{Audit, Target};
use kwik_core::{Accuracy, Coin, Delta, Dice, Epsilon, Learner, Mean, Prediction};
use rand::RngExt;

use crate::support::{accuracy, normal, passed};

#[test]
fn parameters_are_checked_when_built_and_when_loaded() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Epsilon::new(bad).is_err() && Delta::new(bad).is_err(), "{bad}");
    }
    assert!(Delta::new(1.0).is_err());
    assert!(Delta::new(1e-300).unwrap().split(u64::MAX).is_err());
    assert!(Delta::new(0.5).unwrap().split(0).is_err());
    assert!(serde_json::from_str::<Accuracy>(r#"{"epsilon":0.1,"delta":2}"#).is_err());
    assert!(serde_json::from_str::<Coin>(r#"{"known_after":5,"heads":3,"flips":2}"#).is_err());
    assert!(serde_json::from_str::<Coin>(r#"{"known_after":0,"heads":0,"flips":0}"#).is_err());
    let negative_noise = r#"{"known_after":5,"noise":-1,"average":0,"samples":0}"#;
    assert!(serde_json::from_str::<Mean>(negative_noise).is_err());
}

#[test]
fn coin_bounds_are_hoeffdings_and_saturate() {
    let bound = |epsilon, delta| Coin::new(Accuracy::new(epsilon, delta).unwrap()).bound();
    assert_eq!(bound(0.1, 0.05), 185);
    assert_eq!(bound(0.01, 0.05), 18_445);
    assert_eq!(bound(1e-200, 1e-300), u64::MAX);
    assert_eq!(bound(1e200, 0.5), 1);
}

#[test]
fn a_sample_size_buys_the_epsilon_that_asks_for_it() {
    let delta = Delta::new(0.05).unwrap();
    assert!(Coin::known_after(185).unwrap().epsilon_at(delta) <= 0.1);
    assert!(Coin::known_after(184).unwrap().epsilon_at(delta) > 0.1);
    assert!(Mean::known_after(30, 1.0).unwrap().epsilon_at(delta) <= 0.5);
    assert!(Mean::known_after(29, 1.0).unwrap().epsilon_at(delta) > 0.5);
}

#[test]
fn a_coin_from_counts_equals_one_that_saw_the_flips_and_stopped() {
    let blank = Coin::known_after(4).unwrap();
    let mut coin = blank.clone();
    for heads in [true, false, false, false, true, true] {
        coin.observe(&(), &heads).unwrap();
    }
    assert_eq!(coin, blank.with_counts(1, 4).unwrap());
    assert_eq!(coin.predict(&()), Ok(Prediction::Known(0.25)));
}

#[test]
fn a_mean_survives_extreme_samples_and_refuses_nan() {
    let mut mean = Mean::known_after(2, 1.0).unwrap();
    assert!(mean.observe(&(), &f64::NAN).is_err());
    mean.observe(&(), &f64::MAX).unwrap();
    mean.observe(&(), &f64::MIN).unwrap();
    assert_eq!(mean.predict(&()), Ok(Prediction::Known(0.0)));
}

#[test]
fn dice_bounds_take_the_better_inequality() {
    let bound = |faces| Dice::new(accuracy(), faces).unwrap().bound();
    assert_eq!((bound(2), bound(6)), (738, 1425));
    assert_eq!(
        bound(5000),
        (100.0 * (4999f64.sqrt() + (2.0 * 20f64.ln()).sqrt()).powi(2)).ceil() as u64
    );
    assert!(Dice::new(accuracy(), 1).is_err());
    assert!(Dice::new(accuracy(), 6).unwrap().observe(&(), &6).is_err());
}

#[test]
fn coin_mean_and_dice_pass_the_audit() {
    let audit = Audit::new(accuracy()).with_runs(1000).with_answers(1);
    let report = passed(audit.run(|_| {
        let target = Target::real(|_| (), |()| 0.5, |bias, random| random.random_bool(bias));
        Ok((Coin::new(accuracy()), target))
    }));
    assert_eq!(report.most_unknown, 185);
    passed(audit.run(|_| {
        let target = Target::real(|_| (), |()| -40.0, |mean, random| mean + 0.7 * normal(random));
        Ok((Mean::new(accuracy(), 0.7)?, target))
    }));
    for faces in [2, 6, 20] {
        passed(audit.run(|_| {
            let error = move |(): &(), shares: &Vec<f64>| {
                shares.iter().map(|share| (share - 1.0 / faces as f64).abs()).sum()
            };
            let target =
                Target::new(|_| (), move |(), random| random.random_range(0..faces), error);
            Ok((Dice::new(accuracy(), faces)?, target))
        }));
    }
}

#[test]
fn accurate_coins_do_not_make_an_accurate_row() {
    let report = Audit::new(accuracy()).with_runs(50).with_answers(1).run(|_| {
        let target = Target::new(
            |_| (),
            |(), random| random.random_range(0..50),
            |(), shares: &Vec<f64>| shares.iter().map(|share| (share - 0.02).abs()).sum(),
        );
        Ok((CoinPerFace(vec![Coin::new(accuracy()); 50]), target))
    });
    let report = report.unwrap();
    assert_eq!(report.failed_runs, 50);
    assert!(report.worst_error > 0.41, "{report}");
}

struct CoinPerFace(Vec<Coin>);

impl Learner for CoinPerFace {
    type Input = ();
    type Output = Vec<f64>;
    type Observation = usize;

    fn predict(&self, (): &()) -> Result<Prediction<Vec<f64>>, kwik_core::Error> {
        Ok(self
            .0
            .iter()
            .map(|coin| coin.predict(&()).unwrap().known())
            .collect::<Option<_>>()
            .into())
    }

    fn observe(&mut self, (): &(), rolled: &usize) -> Result<(), kwik_core::Error> {
        self.0
            .iter_mut()
            .zip(0..)
            .try_for_each(|(coin, face)| coin.observe(&(), &(face == *rolled)))
    }

    fn bound(&self) -> u64 {
        self.0[0].bound()
    }
}

#[test]
fn a_mean_far_from_zero_keeps_listening() {
    // Numbers near this are 0.002 apart, and no late sample moves the average that far.
    let offset = 1.7e13;
    let mut mean = Mean::new(Accuracy::new(0.01, 0.05).unwrap(), 1.0).unwrap();
    let (count, mut total) = (mean.bound(), 0.0);
    for place in 0..count {
        let noise = if place < 2000 { 1.0 } else { 0.0 };
        mean.observe(&(), &(offset + noise)).unwrap();
        total += noise;
    }
    let error = mean.predict(&()).unwrap().known().unwrap() - offset - total / count as f64;
    assert!(error.abs() <= 0.004, "{error}");
}
