//! Building tables and specs, and saving specs.

use kwik_mdp::{Bounds, Discount, Error, Mdp, Outcome, Spec};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::reference::{Row, random_rows, table, try_table};

#[test]
fn the_order_of_rows_makes_no_difference() {
    for seed in 0..50 {
        let (actions, mut rows) = random_rows(seed, 12);
        let sorted = table(&actions, &rows);
        rows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        assert_eq!(table(&actions, &rows), sorted);
    }
}

#[test]
fn a_table_rebuilt_from_its_outcomes_has_the_same_bits() {
    for seed in 0..50 {
        let (actions, mut rows) = random_rows(seed, 12);
        rows.iter_mut().for_each(|row| row.3 *= 1.0 - 1e-10);
        let first = table(&actions, &rows);
        let pairs = (0..12).flat_map(|s| (0..actions[s]).map(move |a| (s, a)));
        let read: Vec<Row> = pairs
            .flat_map(|(s, a)| {
                first
                    .outcomes(s, a)
                    .map(move |o| (s, a, o.next_state, o.probability, o.reward, o.terminal))
            })
            .collect();
        assert_eq!(table(&actions, &read), first);
    }
}

#[test]
fn rounded_probabilities_are_scaled_only_on_request() {
    let mut builder = Mdp::builder([1]).unwrap();
    for reward in [0.0, 1.0, 2.0] {
        builder.add(0, 0, Outcome::new(0, 0.333, reward)).unwrap();
    }
    assert!(matches!(builder.clone().build(), Err(Error::ProbabilitySum { .. })));
    builder.allow_rounding(0.01).unwrap();
    let mdp = builder.build().unwrap();
    assert!(mdp.outcomes(0, 0).all(|outcome| (outcome.probability - 1.0 / 3.0).abs() < 1e-15));
    assert!(mdp.rescaled().is_some_and(|r| r.pairs == 1 && (r.sum - 0.999).abs() < 1e-12));
}

#[test]
fn one_next_state_keeps_two_rewards() {
    let mdp = table(&[1], &[(0, 0, 0, 0.5, 4.0, false), (0, 0, 0, 0.5, -2.0, false)]);
    assert_eq!(mdp.outcomes(0, 0).map(|outcome| outcome.reward).collect::<Vec<_>>(), [-2.0, 4.0]);
    assert_eq!(mdp.spec().reward_range(), Bounds::new(-2.0, 4.0).unwrap());
}

#[test]
fn each_fault_in_a_table_is_named() {
    let (state, action) = (0, 0);
    for (row, error) in [
        ((0, 0, 0, 0.9, 0.0, false), Error::ProbabilitySum { state, action, sum: 0.9 }),
        ((0, 0, 0, 0.0, 0.0, false), Error::ProbabilitySum { state, action, sum: 0.0 }),
        ((0, 0, 1, 1.0, 0.0, false), Error::DeadEnd { state, action, next_state: 1 }),
        ((0, 0, 2, 1.0, 0.0, true), Error::NoSuchState { state: 2, states: 2 }),
        ((0, 1, 0, 1.0, 0.0, false), Error::NoSuchAction { state, action: 1 }),
        ((0, 0, 0, -0.1, 0.0, false), Error::Probability { state, action, probability: -0.1 }),
        (
            (0, 0, 0, 1.0, f64::INFINITY, false),
            Error::Reward { state, action, reward: f64::INFINITY },
        ),
    ] {
        assert_eq!(try_table(&[1, 0], &[row]), Err(error));
    }
    assert_eq!(try_table(&[0, 0], &[]), Err(Error::Empty));
    assert_eq!(
        try_table(&[0, 1], &[(1, 0, 0, 1.0, 0.0, true)]),
        Err(Error::StartWithoutActions(0))
    );
}

#[test]
fn a_spec_is_saved_bit_for_bit() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for states in 1..300 {
        let spec = Spec::new(vec![2; states], Bounds::new(-0.1, random.random()).unwrap()).unwrap();
        let spec = spec.with_start((0..states).map(|s| (s, random.random::<f64>()))).unwrap();
        let saved = serde_json::to_string(&spec).unwrap();
        assert_eq!(serde_json::from_str::<Spec>(&saved).unwrap(), spec);
    }
}

#[test]
fn loading_checks_what_construction_checks() {
    let load = |actions: &str, start: &str| {
        let range = r#""reward_range": {"lower": 0, "upper": 1}"#;
        serde_json::from_str::<Spec>(&format!(
            r#"{{"actions": {actions}, {range}, "start": {start}}}"#
        ))
    };
    assert_eq!(load("[2, 0, 1]", "[[2, 1]]").unwrap().pair(2, 0), Some(2));
    for (actions, start) in [
        ("[]", "null"),
        ("[4000000000]", "null"),
        ("[1]", "[[1, 1]]"),
        ("[1]", "[[0, -1]]"),
        ("[1]", "[]"),
    ] {
        assert!(load(actions, start).is_err(), "{actions} {start}");
    }
    assert!(serde_json::from_str::<Bounds>(r#"{"lower": 1, "upper": 0}"#).is_err());
    assert!(serde_json::from_str::<Discount>("1.0").is_err());
    assert!(Discount::new(f64::NAN).is_err() && Bounds::new(f64::NAN, 0.0).is_err());
}
