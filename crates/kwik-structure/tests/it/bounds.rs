//! Certificates against exact solves.

use kwik_certify::{Certificate, Certifier, Settings, Transition};
use kwik_core::Delta;
use kwik_mdp::{Bounds, Mdp, Objective, Outcome, Planner, evaluate, solve};
use kwik_structure::{Chance, Experience, Structure, Structured};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::tasks::{Task, ending, random_factors, random_table};
use crate::{gamma, going_on, settings};

fn assert_holds(task: &Task, experience: &Experience) -> Certificate {
    let certificate = Certifier::new(experience, &settings(0.8)).certify().unwrap();
    let best = solve(&task.table, gamma(0.8)).unwrap();
    let own = evaluate(&task.table, &certificate.policy(), gamma(0.8)).unwrap();
    for (state, bounds) in certificate.states().iter().enumerate() {
        assert!(bounds.lower <= own.values()[state] + 1e-6, "{state}: {bounds:?}");
        assert!(bounds.upper >= best.values()[state] - 1e-6, "{state}: {bounds:?}");
    }
    certificate
}

#[test]
fn hold_in_every_state_and_close_in() {
    for make in [random_table, random_factors] {
        let mut widths = [0.0; 4];
        for seed in 0..25 {
            let task = make(seed);
            for (width, steps) in widths.iter_mut().zip([0, 20, 400, 8000]) {
                *width += assert_holds(&task, &task.wander(seed, steps)).width();
            }
        }
        assert!(widths[3] < widths[2] / 2.5 && widths[2] < widths[0], "{widths:?}");
    }
}

/// One state. Each action ends the episode, and pays by the face of one die.
fn gamble(pays: &[Vec<f64>], chances: &[f64]) -> Task {
    let mut rows = Vec::new();
    for (action, pays) in pays.iter().enumerate() {
        rows.extend((0..pays.len()).map(|face| {
            (ending(action, pays[face]), Chance::Face { die: 0, face }, chances[face])
        }));
    }
    Task::of_rows(&[pays.len()], vec![chances.len()], &rows)
}

#[test]
fn faces_that_look_alike_teach_nothing_of_each_other() {
    // Action 0 tells only whether face 0 came up, and action 1 pays for face 2.
    let task = gamble(&[vec![-1.0, -2.0, -2.0], vec![0.0, 0.0, 1.0]], &[0.5, 0.1, 0.4]);
    let mut experience = task.blank();
    experience.record_many(&ending(0, -1.0), 50_000).unwrap();
    experience.record_many(&ending(0, -2.0), 50_000).unwrap();
    let certificate = assert_holds(&task, &experience);
    assert!(certificate.lower() < 1e-9 && certificate.upper() >= 0.5);
}

#[test]
fn the_order_of_faces_narrows_a_smooth_pay() {
    let width = |pays: Vec<f64>| {
        let mut experience = gamble(&[pays], &[1.0 / 32.0; 32]).blank();
        (0..32).for_each(|face| experience.record_rolls(0, face, 1000).unwrap());
        Certifier::new(&experience, &settings(0.8)).certify().unwrap().width()
    };
    let shuffled = width((0..32).map(|face| f64::from(face * 13 % 32)).collect());
    assert!(width((0..32).map(f64::from).collect()) < shuffled / 3.0);
}

/// How often, at a delta of 0.9, the bounds of some state are ever wrong while `teach` adds flips of
/// fair coins: as they are, and with each bound's distance from the estimate cut by a quarter.
fn error_rates(task: &Task, teach: impl Fn(&mut Experience, &mut Xoshiro256PlusPlus)) -> [f64; 2] {
    let objective = Objective::horizon(2, 1.0).unwrap();
    let settings = Settings::new(objective, Delta::new(0.9).unwrap());
    let truth = Planner::new(objective).solve(&task.table).unwrap();
    let (mut rng, mut wrong) = (Xoshiro256PlusPlus::seed_from_u64(3), [0.0; 2]);
    for _ in 0..200 {
        let (mut experience, mut is_wrong) = (task.blank(), [false; 2]);
        for _ in 0..60 {
            teach(&mut experience, &mut rng);
            let certificate = Certifier::new(&experience, &settings).certify().unwrap();
            for (state, &truth) in certificate.states().iter().zip(truth.values()) {
                for (is_wrong, kept) in is_wrong.iter_mut().zip([1.0, 0.75]) {
                    let middle = state.value.unwrap_or(f64::midpoint(state.lower, state.upper));
                    let end = |bound: f64| middle + kept * (bound - middle);
                    *is_wrong |= truth < end(state.lower) - 1e-9 || truth > end(state.upper) + 1e-9;
                }
            }
        }
        (0..2).for_each(|version| wrong[version] += f64::from(is_wrong[version]) / 200.0);
    }
    wrong
}

#[track_caller]
fn assert_sharp([rate, narrowed]: [f64; 2]) {
    // The confidence sets have 0.7 of delta.
    assert!(rate <= 0.63 && narrowed > 0.63, "{rate}, and narrowed {narrowed}");
}

#[test]
fn shared_dice_are_wrong_nearly_as_often_as_a_large_delta_allows() {
    // Each state pays by its own die.
    let rows: Vec<_> = (0..12)
        .map(|row| {
            let (die, face) = (row / 2, row % 2);
            (Transition { state: die, ..ending(0, face as f64) }, Chance::Face { die, face }, 0.5)
        })
        .collect();
    assert_sharp(error_rates(&Task::of_rows(&[1; 6], vec![2; 6], &rows), |seen, rng| {
        (0..6).for_each(|die| seen.record_rolls(die, rng.random_range(0..2), 1).unwrap());
    }));
}

#[test]
fn own_chances_beside_known_ones_are_too() {
    let rows = [(0.0, Chance::Own, 0.4), (1.0, Chance::Own, 0.4), (2.0, Chance::Known(0.2), 0.2)];
    let task = Task::of_rows(&[1], Vec::new(), &rows.map(|it| (ending(0, it.0), it.1, it.2)));
    assert_sharp(error_rates(&task, |seen, rng| {
        (0..2).for_each(|_| {
            _ = seen.record(&ending(0, f64::from(rng.random_range(0..5) / 2))).unwrap()
        });
    }));
}

#[test]
fn factors_are_too() {
    // One variable, which is its own parent, and pays its value.
    let mut table = Mdp::builder([1, 1]).unwrap();
    (0..4).for_each(|row| {
        table.add(row / 2, 0, Outcome::new(row % 2, 0.5, (row / 2) as f64)).unwrap()
    });
    let table = table.build().unwrap();
    let structure =
        Structure::factored(table.spec(), &[vec![0], vec![1]], &[(0, 0)], vec![0.0, 1.0]);
    assert_sharp(error_rates(&Task { structure: structure.unwrap(), table }, |seen, rng| {
        for state in [0, 1, 0, 1] {
            seen.record(&going_on(state, 0, state as f64, rng.random_range(0..2))).unwrap();
        }
    }));
}

/// A walk that goes right if a coin shows 1, and otherwise left. Only the last state pays.
fn walk(states: usize, right: f64) -> Task {
    let row = |row: usize| {
        let (state, face) = (row / 2, row % 2);
        let next = (state + 2 * face).clamp(1, states) - 1;
        let step = going_on(state, 0, f64::from(state == states - 1), next);
        (step, Chance::Face { die: 0, face }, [1.0 - right, right][face])
    };
    Task::of_rows(&vec![1; states], vec![2], &(0..2 * states).map(row).collect::<Vec<_>>())
}

#[test]
fn are_the_values_at_the_ends_of_the_coin_whether_or_not_policy_iteration_settles() {
    // The long walk mixes too slowly for it, so value iteration has to finish from its bounds.
    for (states, discount) in [(5, 0.999), (20, 0.9), (100, 0.999)] {
        let mut experience = walk(states, 0.5).blank();
        (0..2).for_each(|face| experience.record_rolls(0, face, 20_000).unwrap());
        let certificate = Certifier::new(&experience, &settings(discount)).certify().unwrap();
        let coin = certificate.shared_distributions()[0].chances[1];
        let [least, most] = [coin.lower, coin.upper]
            .map(|right| solve(&walk(states, right).table, gamma(discount)).unwrap());
        for (state, bounds) in certificate.states().iter().enumerate() {
            let slack = [least.values()[state] - bounds.lower, bounds.upper - most.values()[state]];
            let allowed = -1e-6..1e-6 + 1e-3 * (bounds.upper - bounds.lower);
            assert!(slack.iter().all(|it| allowed.contains(it)), "{states}: {slack:?}");
        }
    }
}

#[test]
fn refuse_a_range_of_values_that_they_rule_out() {
    // The two states are worth 4.5 and 5.5.
    let mut experience = walk(2, 0.5).blank();
    (0..2).for_each(|face| experience.record_rolls(0, face, 20_000).unwrap());
    for (least, most, is_true) in [(4.0, 6.0, true), (0.0, 3.0, false), (7.0, 10.0, false)] {
        let declared = settings(0.9).with_value_range(Bounds::new(least, most).unwrap());
        assert_eq!(Certifier::new(&experience, &declared).certify().is_ok(), is_true, "{least}");
    }
}
