use std::sync::atomic::{AtomicUsize, Ordering};

use kwik_core::Delta;
use kwik_evaluate::{Assessment, Error, Log, Method, Offline, ReturnRange, Subject, Transition};
use kwik_mdp::{Objective, Policy, Spec};

use crate::task::{Task, range, unit};

fn ask(log: &Log, objective: Objective, delta: f64) -> Offline<'_> {
    Offline::new(log, range(objective), Delta::new(delta).unwrap())
}

fn objectives() -> [Objective; 4] {
    let horizon = Objective::horizon(3, 1.0).unwrap();
    [
        Objective::TOTAL,
        Objective::endless(0.8).unwrap(),
        horizon,
        Objective::TOTAL.with_minimize(true),
    ]
}

#[track_caller]
fn check(found: Assessment, truth: f64, width: f64) {
    assert!(found.lower <= truth && truth <= found.upper, "{truth} is outside {found:?}");
    assert!(found.width() < width, "{found:?} is wider than {width}");
    let estimate = found.estimate.unwrap();
    assert!((estimate.value - truth).abs() < estimate.width(), "{truth} is far from {found:?}");
}

#[test]
fn every_method_brackets_the_exact_value_and_gain_under_every_objective() {
    for (seed, objective) in (0..).zip(objectives()) {
        let task = Task::random(seed, 4, 2, 0.4);
        let (logged, policy) = (task.random_policy(seed, 0), task.random_policy(seed, 1));
        let log = task.log(&logged, 8000, seed).with_every_state();
        let [own, other] = [&policy, &logged].map(|it| task.value(it, it, objective));
        let by_weights = ask(&log, objective, 0.01);
        for (offline, method, width) in [
            (by_weights, Method::Weights, 0.07),
            (by_weights.without_weights(), Method::Counts, 0.3),
        ] {
            let found = offline.evaluate(Subject::Given(&policy), Some(Subject::Logged)).unwrap();
            assert_eq!(found.methods, [method, Method::Returns]);
            check(found.evaluation.policy, own, width);
            check(found.evaluation.baseline.unwrap(), other, 0.06);
            check(found.evaluation.gain.unwrap(), objective.sign() * (own - other), width + 0.03);
        }
    }
}

#[test]
fn unfinished_and_lost_episodes_widen_the_bounds_and_never_bias_them() {
    // Every episode that would fail is cut before its end: the finished ones all succeed.
    let task = Task::random(1, 3, 2, 0.5);
    let (logged, mut log) = (task.random_policy(1, 0), task.empty_log());
    for mut episode in task.episodes(&logged, 1).take(3000) {
        episode.pop_if(|(step, _)| step.reward == 0.0);
        log.add_episode(episode).unwrap();
    }
    let truth = task.value(&logged, &logged, Objective::TOTAL);
    let found = ask(&log, Objective::TOTAL, 0.05).evaluate(Subject::Logged, None).unwrap();
    let found = found.evaluation.policy;
    assert!((truth - 0.05..truth).contains(&found.lower) && found.upper == 1.0, "{found:?}");
    assert!(log.unfinished(&range(Objective::TOTAL)) > 1000);
}

#[test]
fn an_action_that_the_log_never_took_is_named_and_allowed_for() {
    let task = Task::random(2, 1, 2, 1.0);
    let log = task.log(&Policy::deterministic(&[0]), 1000, 2);
    let half = Policy::stochastic([vec![(0, 0.5), (1, 0.5)]]).unwrap();
    let offline = ask(&log, Objective::TOTAL, 0.05);
    for offline in [offline, offline.without_weights()] {
        let found = offline.evaluate(Subject::Given(&half), None).unwrap();
        assert!((0.5..0.6).contains(&found.evaluation.policy.width()), "{found:?}");
        let gap = found.gaps[0];
        assert_eq!((gap.state, gap.action, gap.visits), (0, Some(1), 0.5));
    }
}

/// Easy cases draw from two actions and hard ones from two others. No action makes a difference.
#[test]
fn true_propensities_over_a_varying_choice_are_not_taken_for_a_table() {
    let mut log = Task::random(0, 1, 4, 1.0).empty_log();
    for case in 0..4000 {
        let (action, luck) = (case % 4, case / 4 % 10);
        let reward = f64::from(luck < if action < 2 { 9 } else { 1 });
        let step = Transition { state: 0, action, reward, next_state: 0, terminal: true };
        log.add_episode([(step, Some(0.5))]).unwrap();
    }
    let (offline, first) = (ask(&log, Objective::TOTAL, 0.05), Policy::deterministic(&[0]));
    let found = offline.evaluate(Subject::Given(&first), None).unwrap().evaluation.policy;
    assert!((0.35..0.5).contains(&found.lower) && found.upper > 0.5, "{found:?}");
    assert_ne!(offline.improve().unwrap().findings.evaluation.better(), Some(true));
}

#[test]
fn an_improvement_is_proved_and_real() {
    for (seed, objective) in (10..).zip(objectives()) {
        let task = Task::random(seed, 3, 3, 0.5);
        let logged = task.random_policy(seed, 0);
        let log = task.log(&logged, 12_000, seed);
        let found = ask(&log, objective, 0.05).improve().unwrap();
        let [own, other] = [&found.policy, &logged].map(|it| task.value(it, &logged, objective));
        let evaluation = found.findings.evaluation;
        check(evaluation.gain.unwrap(), objective.sign() * (own - other), 0.2);
        check(evaluation.policy, own, 0.2);
        assert_eq!(evaluation.better(), Some(true), "{evaluation:?}");
    }
}

/// All actions are alike, so every claim is false.
#[test]
fn false_claims_of_improvement_happen_at_a_large_delta_and_stay_within_it() {
    let mut task = Task::random(3, 1, 2, 1.0);
    task.next[0] = vec![vec![(1, 0.5), (2, 0.5)]; 2];
    let logged = task.random_policy(0, 0);
    let claims = (0..400).filter(|&seed| {
        let log = task.log(&logged, 200, seed);
        let found = ask(&log, Objective::TOTAL, 0.99).improve();
        found.map_or(true, |found| found.findings.evaluation.better() == Some(true))
    });
    let rate = claims.count() as f64 / 400.0;
    assert!((0.1..0.75 * 0.99).contains(&rate), "{rate}");
}

/// A coin whose chance is the lower bound would have won every flip that was bet on with the chance
/// `lower ^ flips`. That may not pass the bound's share of delta, and should come near it.
#[test]
fn a_run_of_wins_spends_nearly_all_of_each_bounds_share_of_delta_and_no_more() {
    let mut task = Task::random(0, 1, 1, 1.0);
    task.next[0][0] = vec![(1, 1.0)];
    let only = Policy::deterministic(&[0]);
    let (few, many) = (task.log(&only, 20, 0), task.log(&only, 1000, 0));
    let spent = |log: &Log, subject, flips: i32| {
        let found = ask(log, Objective::TOTAL, 0.9).evaluate(subject, None).unwrap();
        found.evaluation.policy.lower.powi(flips) / 0.45
    };
    let by_returns = spent(&few, Subject::Logged, 20);
    assert!((0.3..=1.0).contains(&by_returns), "{by_returns}");
    let by_weights = spent(&many, Subject::Given(&only), 800);
    assert!((0.6..=1.0).contains(&by_weights), "{by_weights}");

    // The pair's ball and the start's share the bound's delta, and each pays for its mixture.
    let counted = ask(&many, Objective::TOTAL, 0.9).without_weights();
    let lower = counted.evaluate(Subject::Given(&only), None).unwrap().evaluation.policy.lower;
    let each = 0.45 / 2.0 / (2.0 * 1001.0_f64.sqrt());
    assert!((0.99..=1.0).contains(&(lower.powi(500) / each)), "{lower}");
}

#[test]
fn an_unknown_says_about_how_much_more_data_it_needs() {
    let mut task = Task::random(4, 1, 2, 1.0);
    task.next[0] = vec![vec![(1, 0.5), (2, 0.5)], vec![(1, 0.58), (2, 0.42)]];
    let (logged, second) = (task.random_policy(0, 0), Policy::deterministic(&[1]));
    let compare = |episodes| {
        let log = task.log(&logged, episodes, 4);
        let offline = ask(&log, Objective::TOTAL, 0.001);
        offline.evaluate(Subject::Given(&second), Some(Subject::Logged)).unwrap().evaluation
    };
    let factor = compare(1500).data_needed().unwrap();
    assert!((1.0..30.0).contains(&factor), "{factor}");
    let enough = compare(15_000);
    assert_eq!((enough.better(), enough.data_needed()), (Some(true), None));
}

#[test]
fn the_best_policy_nears_the_optimum_and_its_estimate_does_not_flatter_it() {
    for (seed, objective) in (20..).zip(objectives()) {
        let task = Task::random(seed, 5, 3, 0.4);
        let log = task.log(&task.random_policy(seed, 0), 6000, seed);
        let chosen = ask(&log, objective, 0.05).choose_best().unwrap();
        let worth = task.value(&chosen.policy, &chosen.policy, objective);
        assert!((worth - task.optimum(objective)).abs() < 0.02, "{worth}");
        assert!(
            (worth - chosen.estimate.unwrap().value).abs() < 0.04,
            "{worth} {:?}",
            chosen.estimate
        );
    }
    // Fifty equal actions tried ten times each: the best in the log averages about 0.85.
    let mut task = Task::random(5, 1, 50, 1.0);
    task.next[0] = vec![vec![(1, 0.5), (2, 0.5)]; 50];
    let estimates = (0..30).map(|seed| {
        let log = task.log(&task.random_policy(0, 0), 500, seed);
        ask(&log, Objective::TOTAL, 0.05).choose_best().unwrap().estimate.unwrap().value
    });
    let mean = estimates.sum::<f64>() / 30.0;
    assert!((0.4..0.65).contains(&mean), "{mean}");
}

#[test]
fn a_long_path_that_thin_folds_lose_gets_a_true_estimate_or_none() {
    let states = 400;
    let spec = Spec::new(vec![2; states], unit()).unwrap().with_start([(0, 1.0)]).unwrap();
    let mut log = Log::new(spec);
    for (state, action) in (0..20 * states).map(|row| (row / 20, usize::from(row % 2 == 0))) {
        let terminal = state + action == states;
        let (reward, next_state) = (f64::from(terminal), (state + action) % states);
        log.add_loose(&Transition { state, action, reward, next_state, terminal }, 1).unwrap();
    }
    let chosen = ask(&log, Objective::TOTAL, 0.05).choose_best().unwrap();
    assert_eq!(chosen.policy.likeliest(0, 0), Some(1));
    assert!(chosen.estimate.is_none_or(|it| it.value > 0.9), "{:?}", chosen.estimate);
}

#[test]
fn tallied_rows_give_the_bounds_of_the_rows_that_they_stand_for() {
    let task = Task::random(6, 1, 1, 1.0);
    let policy = Policy::deterministic(&[0]);
    let (mut rows, mut tallied) = (task.empty_log(), task.empty_log());
    let steps: Vec<_> = task.episodes(&policy, 6).take(500).map(|episode| episode[0].0).collect();
    steps.iter().for_each(|step| rows.add_loose(step, 1).unwrap());
    for reward in [0.0, 1.0] {
        let alike: Vec<_> = steps.iter().filter(|step| step.reward == reward).collect();
        tallied.add_loose(alike[0], alike.len() as u64).unwrap();
    }
    let [one, other] = [&rows, &tallied].map(|log| {
        let found = ask(log, Objective::TOTAL, 0.05).evaluate(Subject::Given(&policy), None);
        found.unwrap().evaluation.policy
    });
    assert_eq!((one.lower, one.upper), (other.lower, other.upper));
    check(one, task.value(&policy, &policy, Objective::TOTAL), 0.2);
}

/// A chain of three states that then ends, in which the second action pays 1.
#[test]
fn counts_follow_the_step_and_bound_a_total_that_has_no_ceiling() {
    let mut log = Log::new(Spec::new([2; 3], unit()).unwrap().with_start([(0, 1.0)]).unwrap());
    for (state, action) in (0..6).map(|pair| (pair / 2, pair % 2)) {
        let (reward, next_state, terminal) = (action as f64, (state + 1) % 3, state == 2);
        log.add_loose(&Transition { state, action, reward, next_state, terminal }, 100_000)
            .unwrap();
    }
    let rules = [1, 0, 1].map(|action| Policy::deterministic(&[action; 3]));
    let policy = Policy::by_step(rules).unwrap();
    let discounted = Objective::endless(0.5).unwrap();
    for (objective, truth, most) in
        [(Objective::TOTAL, 2.0, f64::INFINITY), (discounted, 1.25, 1.26)]
    {
        let range = ReturnRange::new(objective, unit(), None).unwrap();
        let offline = Offline::new(&log, range, Delta::new(0.05).unwrap());
        let found = offline.evaluate(Subject::Given(&policy), None).unwrap().evaluation.policy;
        assert!((truth - 0.01..truth).contains(&found.lower), "{found:?}");
        assert!((most - 0.01..=most).contains(&found.upper), "{found:?}");
    }
}

#[test]
fn a_wish_to_stop_is_an_error_whenever_it_comes_and_however_briefly() {
    let task = Task::random(8, 4, 2, 0.3);
    let policy = task.random_policy(8, 1);
    let log = task.log(&task.random_policy(8, 0), 300, 8);
    for (objective, when) in objectives().into_iter().flat_map(|it| [(it, 0), (it, 2), (it, 5)]) {
        let looks = AtomicUsize::new(0);
        let stop = || looks.fetch_add(1, Ordering::Relaxed) == when;
        let offline = || {
            looks.store(0, Ordering::Relaxed);
            ask(&log, objective, 0.05).with_stop(&stop)
        };
        let counted = offline().without_weights().evaluate(Subject::Given(&policy), None);
        assert_eq!(counted, Err(Error::Interrupted));
        assert_eq!(offline().choose_best(), Err(Error::Interrupted));
        assert_eq!(offline().improve(), Err(Error::Interrupted));
    }
}

#[test]
fn what_contradicts_a_declaration_is_an_error() {
    let task = Task::random(7, 2, 2, 0.5);
    let logged = task.random_policy(7, 0);
    let mut log = task.log(&logged, 50, 7);
    let never = log.clone().with_logged_policy(Policy::deterministic(&[0, 0]));
    assert!(matches!(never, Err(Error::NeverLogged { action: 1, .. })));
    let step = task.episodes(&logged, 0).next().unwrap()[0].0;
    assert_eq!(log.add_episode([(step, Some(0.0))]), Err(Error::Propensity(0.0)));
    let paid = Transition { reward: 1.0, terminal: false, ..step };
    log.add_episode([(paid, None), (paid, None)]).unwrap();
    let found = ask(&log, Objective::TOTAL, 0.05).evaluate(Subject::Logged, None);
    assert_eq!(found, Err(Error::ReturnRange { lower: 0.0, upper: 1.0 }));
    assert_eq!(ReturnRange::new(Objective::AVERAGE, unit(), None), Err(Error::Average));
}
