//! Bounds on logs that are built to break them, and trees beside the rules that made the data.

#![allow(clippy::unwrap_used)]

use kwik_core::Delta;
use kwik_evaluate::Assessment;
use kwik_uplift::{Error, Feature, Policy, Rows, Test, Tree, Trial};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A large delta, so that a small excess of failures shows.
const DELTA: f64 = 0.2;
const LOGS: u64 = 200;

/// Two uniform features. `chances` gives the propensities, and `success` an arm's chance of a 1.
fn log(
    (rows, seed): (usize, u64),
    chances: impl Fn([f64; 2]) -> Vec<f64>,
    success: impl Fn([f64; 2], usize) -> f64,
) -> Rows {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let people = Vec::from_iter((0..rows).map(|_| [rng.random(), rng.random()]));
    let (mut actions, mut propensities, mut outcomes) = (Vec::new(), Vec::new(), Vec::new());
    for &person in &people {
        let (chances, mut left) = (chances(person), rng.random::<f64>());
        let is_drawn = |chance: &f64| {
            left -= chance;
            left < 0.0
        };
        let arm = chances.iter().position(is_drawn).unwrap();
        actions.push(arm as u32);
        propensities.push(chances[arm]);
        outcomes.push(f64::from(rng.random_bool(success(person, arm))));
    }
    let features = [0, 1].map(|it| Feature::Numbers(people.iter().map(|x| x[it]).collect())).into();
    let (arms, logging) = (chances([0.0; 2]).len(), Policy::ChanceOfLogged(propensities));
    Rows { features, actions, outcomes, persons: Vec::new(), logging, offered: arms, arms }
}

fn even(arms: usize) -> impl Fn([f64; 2]) -> Vec<f64> {
    move |_| vec![1.0 / arms as f64; arms]
}

fn value(rows: Rows, policy: &Policy) -> Assessment {
    let trial = Trial::new(rows).unwrap();
    trial.evaluate(policy, None, Delta::new(DELTA).unwrap(), &|| false).unwrap().evaluation.policy
}

fn improved(rows: Rows, levels: usize) -> (Tree, Assessment) {
    let trial = Trial::new(rows).unwrap();
    let found =
        trial.improve(&Policy::Logged, levels, Delta::new(DELTA).unwrap(), &|| false).unwrap();
    (found.tree, found.findings.evaluation.gain.unwrap())
}

#[track_caller]
fn assert_covers(truth: f64, widest: f64, found: impl Fn(u64) -> Assessment) {
    let all = Vec::from_iter((0..LOGS).map(found));
    let misses = all.iter().filter(|it| !(it.lower..=it.upper).contains(&truth)).count();
    let width = all.iter().map(Assessment::width).sum::<f64>() / LOGS as f64;
    assert!(
        misses as f64 <= DELTA * LOGS as f64 && width < widest,
        "{misses} misses, {width} wide"
    );
}

/// The model learns that arm 0 always succeeds. It always fails where it is almost never tried, so a
/// plain doubly robust score gives 1 in nearly every log.
#[test]
fn a_model_that_is_wrong_where_the_log_cannot_check_it_does_no_harm() {
    let success = |x: [f64; 2], arm| f64::from(arm != 0 || x[0] > 0.3);
    for usual in [vec![0.5, 0.5], vec![0.5, 0.25, 0.25]] {
        let mut rare = vec![(1.0 - 1e-5) / (usual.len() - 1) as f64; usual.len()];
        rare[0] = 1e-5;
        let chances = |x: [f64; 2]| if x[0] > 0.3 { usual.clone() } else { rare.clone() };
        assert_covers(0.7, 0.6, |seed| {
            value(log((300, seed), chances, success), &Policy::Always(0))
        });
    }
}

/// The pilot often misses the few for whom the propensities differ, and takes them for a table.
#[test]
fn a_table_of_propensities_that_the_pilot_got_wrong_does_no_harm() {
    let chances =
        |x: [f64; 2]| if x[0] > 0.04 { vec![0.5, 0.25, 0.25] } else { vec![0.0, 0.5, 0.5] };
    let success = |x: [f64; 2], arm| f64::from(arm != 0 || x[0] > 0.04);
    assert_covers(0.96, 0.3, |seed| value(log((380, seed), chances, success), &Policy::Always(0)));
}

#[test]
fn a_disaster_that_was_never_seen_is_allowed_for() {
    let logged = |seed| log((200, seed), even(4), |_, arm| if arm == 0 { 0.98 } else { 0.5 });
    assert_covers(0.98, 0.25, |seed| value(logged(seed), &Policy::Always(0)));
}

#[test]
fn the_rows_of_one_person_are_one_sample() {
    assert_covers(0.5, 0.85, |seed| {
        let once = log((40, seed), even(2), |_, _| 0.5);
        let persons = Vec::from_iter((0..40 * 25).map(|row| row % 40));
        let (actions, outcomes) = (once.actions.repeat(25), once.outcomes.repeat(25));
        let (features, logging) = (Vec::new(), Policy::Uniform);
        value(Rows { features, actions, outcomes, persons, logging, ..once }, &Policy::Always(0))
    });
}

/// The best of many equal arms looks far better than it is, in the rows that chose it.
#[test]
fn a_rule_that_gains_nothing_is_seldom_said_to() {
    let gain = |seed| improved(log((320, seed), even(12), |_, _| 0.5), 2).1;
    assert_covers(0.0, 1.3, gain);
    let estimates = Vec::from_iter((0..LOGS).filter_map(|seed| gain(seed).value()));
    assert!(
        estimates.len() > 100
            && estimates.iter().sum::<f64>().abs() < 0.03 * estimates.len() as f64
    );
}

#[test]
fn a_rule_that_shows_only_in_two_features_together_is_found() {
    let is_helped = |x: [f64; 2]| (x[0] <= 0.5) == (x[1] <= 0.5);
    let success = |x, arm| if is_helped(x) == (arm == 1) { 0.65 } else { 0.35 };
    let (tree, gain) = improved(log((4000, 0), even(2), success), 2);
    let grid = (0..10_000).map(|it| [it / 100, it % 100].map(|it| (f64::from(it) + 0.5) / 100.0));
    let action = |x: [f64; 2]| *tree.action(&|&it, test| test.passes(x[it as usize], |_| false));
    let worth = grid.map(|x| success(x, action(x) as usize)).sum::<f64>() / 10_000.0;
    assert!(worth > 0.635, "{worth} from {tree:?}");
    assert!(0.1 < gain.lower && gain.lower < worth - 0.5 && worth - 0.5 < gain.upper);
}

#[test]
fn categories_are_grouped_and_the_fewer_are_named() {
    let category = |x: f64| (10.0 * x) as u32;
    let success = |x: [f64; 2], arm| f64::from([2, 7, 9].contains(&category(x[0])) == (arm == 1));
    let mut rows = log((1000, 0), even(2), success);
    rows.features[0] =
        Feature::Categories((0..1000).map(|it| category(rows.features[0].at(it))).collect());
    let (tree, _) = improved(rows, 3);
    assert_eq!(tree.tests(), [(&0, &Test::OneOf(vec![2, 7, 9]))]);
    assert_eq!(tree.leaves(), [&1, &0]);
}

#[test]
fn a_good_model_narrows_the_bounds() {
    let rows = log((6000, 0), even(2), |x, _| f64::from(x[0] > 0.5));
    let width = |features| {
        let trial = Trial::new(Rows { features, ..rows.clone() }).unwrap();
        let (delta, other) = (Delta::new(DELTA).unwrap(), Policy::Always(1));
        let found = trial.evaluate(&Policy::Always(0), Some(&other), delta, &|| false).unwrap();
        found.evaluation.gain.unwrap().width()
    };
    let (with, without) = (width(rows.features.clone()), width(Vec::new()));
    assert!(with < 0.4 * without, "{with} and {without}");
}

#[test]
fn bad_rows_are_errors() {
    let rows = log((3, 0), even(2), |_, _| 0.5);
    let fault = |rows| Trial::new(rows).unwrap_err();
    let outside = fault(Rows { outcomes: vec![0.0, 2.0, 0.0], ..rows.clone() });
    assert_eq!(outside, Error::Value { what: "outcome", row: 1, value: 2.0 });
    let impossible = Rows { logging: Policy::ChanceOfLogged(vec![0.0; 3]), ..rows.clone() };
    assert!(matches!(fault(impossible), Error::Value { what: "propensity", .. }));
    assert!(matches!(fault(Rows { persons: vec![1], ..rows }), Error::Length { .. }));
}
