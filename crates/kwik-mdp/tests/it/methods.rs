//! Each way of bounding a total, on tables made to fool it. Tolerances are loose, so that a bound
//! which was only guessed would miss.

use kwik_mdp::{Error, Mdp, Objective, Planner, Solution, SparseRows, Stopped};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::long_run::METHODS;
use crate::reference::{Row, optimal_values, policy_values, table};

/// The bound covers the optimum and the policy's own value, in every state.
#[track_caller]
fn check_every_method(seed: u64, mdp: &Mdp, tolerance: f64) {
    let optimal = optimal_values(mdp, 1.0);
    for method in METHODS {
        let planner = Planner::new(Objective::TOTAL).with_first_method(method);
        let solution = planner.with_tolerance(tolerance).unwrap().solve(mdp).unwrap();
        assert_eq!(solution.stopped(), Stopped::Converged, "seed {seed}, {method:?}");
        let own = policy_values(mdp, solution.policy(), 1.0);
        let (start, bound) = (mdp.spec().start().unwrap()[0].0, solution.start_error_bound());
        let miss = (solution.value() - optimal[start]).abs();
        assert!(miss <= bound + 1e-9, "seed {seed}, {method:?}, the start: {miss} > {bound}");
        for (state, value) in solution.values().iter().enumerate() {
            let miss = (value - optimal[state]).abs().max((value - own[state]).abs());
            let bound = solution.error_bound() + 1e-7 * value.abs().max(1.0);
            assert!(miss <= bound, "seed {seed}, {method:?}, state {state}: {miss} > {bound}");
        }
    }
}

/// Rings in a row, some of which are left so seldom that their values seem to have settled.
fn rings(seed: u64) -> Mdp {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (size, most_actions) = (random.random_range(1..8), random.random_range(1..4));
    let step_reward = [0.0, 0.0, -1.0, 1.0][random.random_range(0..4)];
    let actions: Vec<usize> =
        (0..8 * size).map(|_| random.random_range(1..=most_actions)).collect();
    let leaks: Vec<f64> = (0..8).map(|_| [0.3, 0.05, 1e-4][random.random_range(0..3)]).collect();
    let mut rows = Vec::new();
    for (state, &count) in actions.iter().enumerate() {
        let (ring, first) = (state / size, state / size * size);
        for action in 0..count {
            let leak = leaks[ring] * random.random_range(0.2..1.0);
            let (reward, prize) = (step_reward * leak * random.random::<f64>(), random.random());
            let onward = random.random_range(0..first.max(1));
            rows.extend([
                (state, action, first + (state + 1) % size, 0.6 - leak, reward, false),
                (state, action, first + random.random_range(0..size), 0.4, reward, false),
                (state, action, onward, 0.8 * leak, 0.0, ring == 0),
                (state, action, state, 0.2 * leak, prize, true),
            ]);
        }
    }
    // The start is in the last ring, or is a state of its own that leads to it.
    let last = actions.len();
    rows.push((last, 0, last - 1, 1.0, 0.0, false));
    let mdp = table(&[&actions[..], &[1]].concat(), &rows);
    mdp.with_start([(last - seed as usize % 2, 1.0)]).unwrap()
}

#[test]
fn numbers_that_overflow_or_underflow_are_not_passed_off_as_values() {
    let planner = Planner::new(Objective::TOTAL);
    let lingering = |chance, reward, prize| {
        table(&[1], &[(0, 0, 0, 1.0, reward, false), (0, 0, 0, chance, prize, true)])
    };
    for mdp in [lingering(1e-300, 1e10, 0.0), lingering(1e-100, -1e250, 0.0)] {
        assert!(matches!(planner.solve(&mdp), Err(Error::Overflow { .. })));
    }
    let solution = planner.solve(&lingering(1e-300, 0.0, 1e-30)).unwrap();
    assert!((solution.value() - 1e-30).abs() <= solution.error_bound());
    // State 0 seldom moves, to a state that may come back or to one that pays.
    let rows = [(0, 1.0), (1, 1e-300), (2, 1e-300)].map(|(next, p)| (0, 0, next, p, 0.0, false));
    let others =
        [(1, 0, 0, 0.5, 0.0, false), (1, 0, 1, 0.5, 0.0, true), (2, 0, 2, 1.0, 1e-30, true)];
    let solution = planner.solve(&table(&[1; 3], &[rows, others].concat())).unwrap();
    assert!((solution.value() - 2e-30 / 3.0).abs() <= solution.start_error_bound());
}

#[test]
fn blocks_in_a_row_pass_on_their_errors() {
    for seed in 0..120 {
        check_every_method(seed, &rings(seed), [0.05, 1e-3, 1e-6][seed as usize % 3]);
    }
}

/// A slippery square with holes, whose goal is the last cell. Any step may end the episode, with a
/// chance so small that only a long wander feels it.
fn lake(seed: u64, side: usize) -> Mdp {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let is_hole: Vec<bool> = (0..side * side).map(|_| random.random_bool(0.12)).collect();
    let moves = [(0, 1), (1, 0), (0, -1), (-1, 0)];
    let mut rows = Vec::new();
    for (state, action) in (0..side * side).flat_map(|state| (0..4).map(move |it| (state, it))) {
        rows.push((state, action, state, 1e-6, 0.0, true));
        for (turn, chance) in [(0, 0.8 - 1e-6), (1, 0.1), (3, 0.1)] {
            let (down, right) = moves[(action + turn) % 4];
            let step = |at: usize, by| at.saturating_add_signed(by).min(side - 1);
            let next = step(state / side, down) * side + step(state % side, right);
            let is_goal = next + 1 == side * side;
            rows.push((state, action, next, chance, f64::from(is_goal), is_goal || is_hole[next]));
        }
    }
    table(&vec![4; side * side], &rows)
}

#[test]
fn a_lake_on_which_most_actions_nearly_tie_is_bounded() {
    for seed in 0..30 {
        check_every_method(seed, &lake(seed, 9), [0.1, 0.01, 1e-3][seed as usize % 3]);
    }
}

/// Haddad and Monmege's chain. From the middle it sets out to one side, and at each step falls back
/// with chance 1/2. Each step pays `step_reward`, and reaching the end of the first side `prize`.
fn two_long_arms(length: usize, step_reward: f64, prize: f64) -> Mdp {
    let mut rows =
        vec![(0, 0, 1, 0.7, step_reward, false), (0, 0, length, 0.3, step_reward, false)];
    for state in 1..2 * length - 1 {
        let is_last = state % (length - 1) == 0;
        let reward = step_reward + if state == length - 1 { prize } else { 0.0 };
        rows.push((state, 0, 0, 0.5, step_reward, false));
        rows.push((state, 0, if is_last { 0 } else { state + 1 }, 0.5, reward, is_last));
    }
    table(&vec![1; 2 * length - 1], &rows)
}

#[track_caller]
fn check_relative(planner: Planner, mdp: &Mdp, truth: f64) -> Solution {
    let solution = planner.with_relative_tolerance(true).solve(mdp).unwrap();
    let (value, bound) = (solution.value(), solution.start_error_bound());
    assert_eq!(solution.stopped(), Stopped::Converged, "{value} ± {bound}");
    assert!(bound <= 1e-6 * truth.abs() + 1e-250, "{value} ± {bound}");
    assert!((value - truth).abs() <= bound + 1e-12 * truth.abs(), "{value} ± {bound}, not {truth}");
    solution
}

#[test]
fn a_chain_with_astronomically_long_episodes_has_its_closed_forms() {
    let planner = Planner::new(Objective::TOTAL);
    for length in [3, 20, 100, 300] {
        let chance = check_relative(planner, &two_long_arms(length, 0.0, 1.0), 0.7);
        assert!(chance.error_bound() <= 1e-6);
        // A try takes 3 - 2^(2 - length) steps, and succeeds with a chance of 2^(1 - length).
        let steps = 1.5 * 2_f64.powi(length as i32) - 2.0;
        check_relative(planner, &two_long_arms(length, -1.0, 0.0), -steps);
    }
}

#[test]
fn a_chain_whose_chances_underflow_admits_that_it_is_not_solved() {
    let solution = Planner::new(Objective::TOTAL).solve(&two_long_arms(1200, 0.0, 1.0)).unwrap();
    assert_eq!(solution.stopped(), Stopped::Precision);
    assert!((solution.value() - 0.7).abs() <= solution.start_error_bound());
}

/// A walk from state 0 that goes up with chance `up`. It is ruined below 0, and wins above the top.
fn ruin(states: usize, up: f64) -> Mdp {
    let rows = (0..states).flat_map(|state| {
        let is_top = state + 1 == states;
        [
            (state, 0, (state + 1) % states, up, f64::from(is_top), is_top),
            (state, 0, state.max(1) - 1, 1.0 - up, 0.0, state == 0),
        ]
    });
    table(&vec![1; states], &rows.collect::<Vec<Row>>())
}

#[test]
fn a_relative_tolerance_resolves_a_rare_event_by_every_method() {
    for (method, (states, up)) in
        METHODS.into_iter().flat_map(|it| [(it, (40, 0.1)), (it, (90, 0.4))])
    {
        let odds: f64 = (1.0 - up) / up;
        let truth = (odds - 1.0) / (odds.powi(states as i32 + 1) - 1.0);
        let planner = Planner::new(Objective::TOTAL).with_first_method(method);
        check_relative(planner, &ruin(states, up), truth);
    }
}

#[test]
fn a_relative_tolerance_serves_every_objective_and_scale() {
    for scale in [1e-30, -1.0, 1e30, 0.0] {
        let rows =
            [(0, 0, 1, 1.0, scale, false), (1, 0, 0, 0.5, 0.0, false), (1, 0, 1, 0.5, 0.0, false)];
        let mdp = table(&[1, 1], &rows);
        check_relative(Planner::new(Objective::AVERAGE), &mdp, scale / 3.0);
        check_relative(Planner::new(Objective::endless(0.5).unwrap()), &mdp, scale * 1.2);
        check_relative(Planner::new(Objective::horizon(3, 1.0).unwrap()), &mdp, scale * 1.5);
    }
}

#[test]
fn the_worst_start_has_the_least_reward_or_the_greatest_cost() {
    let rows = [0, 1, 2, 3].map(|it| (it, 0, it, 1.0, [2.0, 1.0, 5.0, 9.0][it], true));
    let mdp = table(&[1; 4], &rows).with_start([(0, 1.0), (1, 1.0), (2, 1.0)]).unwrap();
    for objective in [Objective::TOTAL, Objective::endless(0.9).unwrap()] {
        for (minimize, state, value) in [(false, 1, 1.0), (true, 2, 5.0)] {
            let planner = Planner::new(objective.with_minimize(minimize)).with_worst_start(true);
            assert_eq!(check_relative(planner, &mdp, value).worst_start(), Some(state));
        }
    }
    let until_goal = Planner::new(Objective::TOTAL).with_required_end(true);
    check_relative(until_goal.with_worst_start(true), &mdp, 5.0);
}

#[test]
fn a_long_queue_has_the_mean_length_of_its_closed_form() {
    for (length, up) in [(30, 0.25), (20_000, 0.25), (20_000, 0.49)] {
        let rows = (0..length).flat_map(|state| {
            let moves = [((state + 1).min(length - 1), up), (state.max(1) - 1, 1.0 - up)];
            moves.map(|(next, chance)| (state, 0, next, chance, state as f64, false))
        });
        let mdp = table(&vec![1; length], &rows.collect::<Vec<Row>>());
        let planner = Planner::new(Objective::AVERAGE.with_minimize(true));
        check_relative(planner, &mdp, up / (1.0 - 2.0 * up));
    }
}

#[test]
fn rows_given_at_once_make_the_same_table_and_meet_the_same_checks() {
    let rows = || SparseRows {
        first: vec![0, 2, 3],
        next_state: vec![1, 0, 1],
        probability: vec![0.25, 0.75, 1.0],
        reward: vec![4.0, 0.0, -1.0],
        is_terminal: vec![false, true],
    };
    let build = |rows| Mdp::builder([2, 0]).unwrap().build_rows(rows);
    let one_by_one =
        [(0, 0, 0, 0.75, 0.0, false), (0, 0, 1, 0.25, 4.0, true), (0, 1, 1, 1.0, -1.0, true)];
    assert_eq!(build(rows()).unwrap(), table(&[2, 0], &one_by_one));
    let (state, action) = (0, 0);
    for (rows, error) in [
        (SparseRows { first: vec![0, 3], ..rows() }, Error::RowShape { pairs: 2, outcomes: 3 }),
        (
            SparseRows { next_state: vec![1, 0, 2], ..rows() },
            Error::NoSuchState { state: 2, states: 2 },
        ),
        (
            SparseRows { is_terminal: vec![], ..rows() },
            Error::DeadEnd { state, action, next_state: 1 },
        ),
        (
            SparseRows { probability: vec![1.0, 0.0, 1.0], ..rows() },
            Error::Probability { state, action, probability: 0.0 },
        ),
        (
            SparseRows { reward: vec![f64::INFINITY; 3], ..rows() },
            Error::Reward { state, action, reward: f64::INFINITY },
        ),
    ] {
        assert_eq!(build(rows), Err(error));
    }
}
