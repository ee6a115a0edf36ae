//! Published values, and closed forms on tables that sweeps alone cannot solve.

use std::sync::atomic::{AtomicUsize, Ordering};

use kwik_mdp::{Error, Mdp, Objective, Planner, tasks};

use crate::reference::{Row, optimal_values, random_table, table};

/// `slack` is the error of `truth` itself.
#[track_caller]
fn check(mdp: &Mdp, objective: Objective, truth: f64, slack: f64) {
    let solution = Planner::new(objective).solve(mdp).unwrap();
    let (value, bound) = (solution.value(), solution.start_error_bound());
    assert!(bound <= (1e-10 * truth.abs()).max(1e-6), "{value} ± {bound}");
    assert!((value - truth).abs() <= bound + slack, "{value} ± {bound}, not {truth}");
}

fn horizon(steps: usize) -> Objective {
    Objective::horizon(steps, 1.0).unwrap()
}

#[test]
fn built_in_tasks_have_their_reference_values() {
    let (river, inventory) = (tasks::riverswim(), tasks::inventory());
    check(&river, horizon(20), 6511.496568, 1e-6);
    check(&river, Objective::AVERAGE, 668.8073394, 1e-7);
    check(&river, horizon(5000), 3.336e6, 1e3 + 1.0);
    check(&inventory, horizon(12), -122.0222838, 1e-7);
    check(&inventory, Objective::AVERAGE, -10.49950663, 1e-8);
}

/// Visits the states in a scattered order, and pays 1 on leaving state 0.
fn cycle(states: usize) -> Mdp {
    let rows: Vec<Row> =
        (0..states).map(|s| (s, 0, (s + 377) % states, 1.0, f64::from(s == 0), false)).collect();
    table(&vec![1; states], &rows)
}

#[test]
fn a_long_cycle_is_solved_near_gamma_1_and_on_average() {
    for gamma in [0.9999_f64, 0.999_999, 1.0 - 1e-9] {
        let truth = -1.0 / (1000.0 * (gamma - 1.0).ln_1p()).exp_m1();
        check(&cycle(1000), Objective::endless(gamma).unwrap(), truth, 1e-15 * truth);
    }
    check(&cycle(1000), Objective::AVERAGE, 1e-3, 0.0);
    check(&cycle(30_000), Objective::AVERAGE, 1.0 / 30_000.0, 0.0);
}

/// A fair walk between two ends, which may also pause. It starts a quarter of the way along.
fn walk(length: usize, step_reward: f64, prize: f64) -> Mdp {
    let rows = walk_rows(length, step_reward, prize);
    table(&vec![2; length - 1], &rows).with_start([(length / 4 - 1, 1.0)]).unwrap()
}

fn walk_rows(length: usize, step_reward: f64, prize: f64) -> Vec<Row> {
    (0..length - 1)
        .flat_map(|s| {
            let (first, last) = (s == 0, s == length - 2);
            [
                (s, 0, s, 1.0, step_reward, false),
                (s, 1, s.max(1) - 1, 0.5, step_reward, first),
                (s, 1, (s + 1) % (length - 1), 0.5, step_reward + prize * f64::from(last), last),
            ]
        })
        .collect()
}

#[test]
fn a_gamblers_ruin_has_its_closed_forms() {
    check(&walk(20_000, 0.0, 1.0), Objective::TOTAL, 0.25, 0.0);
    // With a toll, pausing for ever is best until the policy has crept out from the prize.
    let tolled = |s: f64| s / 4000.0 - 1e-9 * s * (4000.0 - s);
    let mut rows: Vec<Row> = walk_rows(4000, -1e-9, 1.0);
    rows.iter_mut().filter(|row| row.1 == 0).for_each(|pause| pause.4 = 0.0);
    let mdp = table(&[2; 3999], &rows).with_start([(999, 1.0)]).unwrap();
    check(&mdp, Objective::TOTAL, tolled(1000.0), 1e-12);
    check(&walk(2000, -1.0, 0.0), Objective::TOTAL, -500.0 * 1500.0, 0.0);
}

#[test]
fn a_walk_that_could_last_almost_for_ever_is_bounded() {
    // It drifts away from ruin, and at the top may either walk on or take a 70% gamble.
    let top = 60;
    let mut rows: Vec<Row> = (0..=top)
        .flat_map(|s| {
            [(s, 0, top.min(s + 1), 0.9, 0.0, false), (s, 0, s.max(1) - 1, 0.1, 0.0, s == 0)]
        })
        .collect();
    rows.extend([(top, 1, top, 0.7, 1.0, true), (top, 1, top, 0.3, 0.0, true)]);
    // A better prize that is out of reach leaves no ceiling to lean on.
    rows.push((top + 1, 0, top, 1.0, 1.0, true));
    let actions: Vec<usize> = (0..top + 2).map(|state| 1 + usize::from(state == top)).collect();
    check(&table(&actions, &rows), Objective::TOTAL, 0.7 * 8.0 / 9.0, 1e-15);
}

#[test]
fn a_huge_penalty_that_is_never_paid_costs_no_precision() {
    let rows = [
        (0, 0, 0, 1.0, 0.0, false),
        (0, 1, 1, 1.0, 0.0, false),
        (0, 2, 0, 1.0, -1e20, false),
        (1, 0, 1, 1.0, 1.0, false),
    ];
    let mdp = table(&[3, 1], &rows);
    check(&mdp, Objective::endless(0.95).unwrap(), 19.0, 1e-13);
    check(&mdp, horizon(20), 19.0, 0.0);
    check(&mdp, Objective::AVERAGE, 1.0, 0.0);
}

#[test]
fn linear_solves_near_gamma_1_match_dense_ones() {
    for seed in 0..60 {
        let (mdp, gamma) = (random_table(seed, 20 + 2 * seed as usize), 0.999_99);
        let truth = optimal_values(&mdp, gamma)[0];
        check(&mdp, Objective::endless(gamma).unwrap(), truth, 1e-4);
    }
}

#[test]
fn long_solves_can_be_stopped() {
    let objectives = [Objective::TOTAL, horizon(1 << 40)];
    let mdp = walk(100_000, -1.0, 0.0);
    for objective in objectives.into_iter().chain(Objective::endless(0.999_999)) {
        let looks = AtomicUsize::new(0);
        let stop = || looks.fetch_add(1, Ordering::Relaxed) > 0;
        let stopped = Planner::new(objective).with_stop(&stop).solve(&mdp);
        assert_eq!(stopped.err(), Some(Error::Interrupted), "{objective:?}");
    }
}
