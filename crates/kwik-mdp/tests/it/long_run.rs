//! Totals, averages and horizons against brute force.

use kwik_mdp::{Error, Mdp, Method, Objective, Planner, Policy, Solution, Stopped};
use nalgebra::{DMatrix, DVector};

use crate::brute::{chain, every_policy, long_run, loopy_table};
use crate::reference::{Row, table};

const TABLES: u64 = 1000;

pub(crate) const METHODS: [Method; 4] =
    [Method::Sweeps, Method::Intervals, Method::Corrections, Method::Elimination];

/// Each table, with a maker of planners that start from each method in turn.
fn tables() -> impl Iterator<Item = (u64, Mdp, impl Fn(Objective) -> Planner<'static>)> {
    (0..TABLES).flat_map(|seed| {
        METHODS.map(|method| {
            let planner = move |objective| Planner::new(objective).with_first_method(method);
            (seed, loopy_table(seed, 1 + seed as usize % 6), planner)
        })
    })
}

fn negated(mdp: &Mdp) -> Mdp {
    let actions: Vec<usize> = (0..mdp.spec().states()).map(|s| mdp.spec().actions(s)).collect();
    let pairs = actions.iter().enumerate().flat_map(|(s, &count)| (0..count).map(move |a| (s, a)));
    let rows: Vec<Row> = pairs
        .flat_map(|(s, a)| {
            mdp.outcomes(s, a)
                .map(move |o| (s, a, o.next_state, o.probability, -o.reward, o.terminal))
        })
        .collect();
    table(&actions, &rows)
}

fn uniform(mdp: &Mdp) -> Policy {
    let counts = (0..mdp.spec().states()).map(|state| mdp.spec().actions(state));
    Policy::stochastic(counts.map(|n| (0..n).map(move |action| (action, 1.0 / n as f64)))).unwrap()
}

#[track_caller]
fn check(seed: u64, solution: &Solution, state: usize, truth: f64) {
    let (value, bound) = (solution.values()[state], solution.error_bound());
    assert_eq!(solution.stopped(), Stopped::Converged, "seed {seed}: {bound}");
    let is_right = value == truth || (value - truth).abs() <= bound + 1e-8;
    assert!(is_right, "seed {seed}, state {state}: {value} ± {bound}, not {truth}");
}

#[test]
fn totals_match_the_best_of_all_policies() {
    let (mut finite, mut losing, mut gaining) = (0, 0, 0);
    for (seed, mdp, planner) in tables() {
        let runs: Vec<_> = every_policy(&mdp).iter().map(|p| long_run(&mdp, p)).collect();
        let best = |state: usize| {
            let totals = runs.iter().filter(|r| r.activity[state] < 1e-9).map(|r| r.total[state]);
            let is_tempted = runs.iter().any(|run| run.is_tempted[state]);
            (!is_tempted).then(|| totals.fold(f64::NEG_INFINITY, f64::max))
        };
        match (planner(Objective::TOTAL).solve(&mdp), best(0)) {
            (Ok(solution), Some(start)) if start.is_finite() => {
                finite += 1;
                let own = long_run(&mdp, &solution.to_policy());
                for state in 0..mdp.spec().states() {
                    let Some(truth) = best(state) else {
                        assert!(!solution.values()[state].is_finite(), "seed {seed}");
                        continue;
                    };
                    check(seed, &solution, state, truth);
                    if truth.is_finite() {
                        assert!(own.activity[state] < 1e-9, "seed {seed}");
                        check(seed, &solution, state, own.total[state]);
                    }
                }
                let cost = planner(Objective::TOTAL.with_minimize(true));
                check(seed, &cost.solve(&negated(&mdp)).unwrap(), 0, -start);
            }
            (Err(Error::InfiniteValue { state, value }), Some(f64::NEG_INFINITY))
                if value < 0.0 =>
            {
                losing += 1;
                assert!(runs.iter().all(|run| run.gain[state] < -1e-9), "seed {seed}");
            }
            (Err(Error::InfiniteValue { state, value }), None) if value > 0.0 => {
                gaining += 1;
                assert!(runs.iter().any(|run| run.gain[state] > 1e-9), "seed {seed}");
            }
            (Err(Error::UndefinedValue { state }), None) => {
                assert!(runs.iter().any(|run| run.is_tempted[state]), "seed {seed}");
            }
            (found, truth) => panic!("seed {seed}: {found:?}, not {truth:?}"),
        }
    }
    assert!(finite > 1300 && losing > 80 && gaining > 260, "{finite} {losing} {gaining}");
}

#[test]
fn a_required_end_counts_only_policies_that_end() {
    for (seed, mdp, planner) in tables().filter(|it| it.1.spec().reward_range().upper() <= 0.0) {
        let costs = negated(&mdp);
        let runs: Vec<_> = every_policy(&costs).iter().map(|p| long_run(&costs, p)).collect();
        let totals =
            runs.iter().map(|r| if r.never_ends[0] > 1e-9 { f64::INFINITY } else { r.total[0] });
        let least = totals.clone().fold(f64::INFINITY, f64::min);
        for (minimize, truth) in [(true, least), (false, totals.fold(0.0, f64::max))] {
            let planner = planner(Objective::TOTAL.with_minimize(minimize));
            match planner.with_required_end(true).solve(&costs) {
                Ok(solution) => {
                    check(seed, &solution, 0, truth);
                    assert!(long_run(&costs, &solution.to_policy()).never_ends[0] < 1e-9);
                }
                Err(Error::InfiniteValue { value, .. }) => assert_eq!(value, truth, "seed {seed}"),
                Err(error) => panic!("seed {seed}: {error}"),
            }
        }
    }
}

#[test]
fn with_a_required_end_a_gain_counts_only_if_the_episode_can_still_end() {
    let planner = Planner::new(Objective::TOTAL.with_minimize(true)).with_required_end(true);
    let mut rows =
        vec![(0, 0, 0, 1.0, 5.0, true), (0, 1, 1, 1.0, 0.0, false), (1, 0, 1, 1.0, -1.0, false)];
    let solution = planner.solve(&table(&[2, 1], &rows)).unwrap();
    check(0, &solution, 0, 5.0);
    check(0, &solution, 1, f64::INFINITY);
    rows.push((1, 1, 1, 1.0, 0.0, true));
    let endless_gain = Error::InfiniteValue { state: 1, value: f64::NEG_INFINITY };
    assert_eq!(planner.solve(&table(&[2, 2], &rows)), Err(endless_gain));
}

#[test]
fn averages_match_the_best_of_all_policies() {
    let mut multichain = 0;
    for (seed, mdp, planner) in tables() {
        let gains: Vec<_> = every_policy(&mdp).iter().map(|p| long_run(&mdp, p).gain).collect();
        let objective = Objective::AVERAGE.with_minimize(seed % 5 == 0);
        let solution = planner(objective).solve(&mdp).unwrap();
        let own = long_run(&mdp, &solution.to_policy()).gain;
        for state in 0..mdp.spec().states() {
            let signed = gains.iter().map(|gain| objective.sign() * gain[state]);
            check(seed, &solution, state, objective.sign() * signed.fold(f64::MIN, f64::max));
            check(seed, &solution, state, own[state]);
        }
        multichain += usize::from(own.max() - own.min() > 0.01);
    }
    assert!(multichain > 260, "{multichain}");
}

#[test]
fn a_random_policy_is_evaluated_under_every_objective() {
    for (seed, mdp, planner) in tables() {
        let (policy, states) = (uniform(&mdp), mdp.spec().states());
        let evaluate = |objective| planner(objective).evaluate(&mdp, &policy);
        let (run, (moves, rewards)) = (long_run(&mdp, &policy), chain(&mdp, &policy, 0));
        check(seed, &evaluate(Objective::AVERAGE).unwrap(), 0, run.gain[0]);
        match evaluate(Objective::TOTAL) {
            Ok(solution) => check(seed, &solution, 0, run.total[0]),
            Err(_) => assert!(run.activity[0] > 1e-9, "seed {seed}"),
        }
        for gamma in [0.0, 0.9, 0.999] {
            let truth = (DMatrix::identity(states, states) - gamma * &moves).lu().solve(&rewards);
            let objective = Objective::endless(gamma).unwrap().with_minimize(seed % 2 == 0);
            check(seed, &evaluate(objective).unwrap(), 0, truth.unwrap()[0]);
        }
    }
}

#[test]
fn a_horizon_matches_the_best_of_all_sequences_of_policies() {
    for seed in 0..200 {
        let (mdp, gamma) = (loopy_table(seed, 2), [1.0, 0.8][seed as usize % 2]);
        let objective = Objective::horizon(3, gamma).unwrap().with_minimize(seed % 3 == 0);
        let planner = Planner::new(objective).with_step_values(true);
        let worth = |policy: &Policy, from: usize| {
            (from..3).rev().fold(DVector::zeros(2), |later, step| {
                let (moves, rewards) = chain(&mdp, policy, step);
                rewards + gamma * moves * later
            })[0]
        };
        let (rules, mut best) = (every_policy(&mdp), f64::MIN);
        for index in 0..rules.len().pow(3) {
            let rule = |step| rules[index / rules.len().pow(step) % rules.len()].clone();
            best =
                best.max(objective.sign() * worth(&Policy::by_step((0..3).map(rule)).unwrap(), 0));
        }
        let solution = planner.solve(&mdp).unwrap();
        check(seed, &solution, 0, objective.sign() * best);
        for step in 0..3 {
            let value = solution.values_at(step).unwrap()[0];
            assert!((value - worth(&solution.to_policy(), step)).abs() < 1e-12);
        }
        let mixed = Policy::by_step([uniform(&mdp), rules[0].clone()]).unwrap();
        check(seed, &planner.evaluate(&mdp, &mixed).unwrap(), 0, worth(&mixed, 0));
    }
}

#[test]
fn a_gap_in_a_policy_matters_only_if_it_is_reached() {
    let rows = [(0, 0, 0, 1.0, 1.0, true), (0, 1, 1, 1.0, 0.0, false), (1, 0, 1, 1.0, 5.0, true)];
    let mdp = table(&[2, 1], &rows);
    let first = |action| Policy::stochastic([vec![(action, 1.0)], vec![]]).unwrap();
    let [discounted, horizon] =
        [Objective::endless(0.5), Objective::horizon(2, 1.0)].map(Result::unwrap);
    for planner in [Objective::TOTAL, discounted, horizon].map(Planner::new) {
        let solution = planner.evaluate(&mdp, &first(0)).unwrap();
        assert!(solution.value() == 1.0 && solution.values()[1].is_nan());
        assert_eq!(planner.evaluate(&mdp, &first(1)), Err(Error::PolicyGap { state: 1 }));
    }
    let changing = Policy::by_step([first(0), first(1)]).unwrap();
    let refused = Planner::new(discounted).evaluate(&mdp, &changing);
    assert_eq!(refused, Err(Error::StepsWithoutHorizon));
    assert_eq!(Policy::stochastic([[(0, 0.5)]]), Err(Error::PolicySum { state: 0, sum: 0.5 }));
}
