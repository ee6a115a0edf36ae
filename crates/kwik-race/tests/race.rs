//! Races on problems whose answers are known.
#![cfg(test)]

use kwik_core::Delta;
use kwik_race::{Error, Goal, Metric, Race, Selection, Standing, Verdict};
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn goal(metric: Metric, epsilon: f64, delta: f64) -> Goal {
    Goal::new(metric, epsilon, Delta::new(delta).unwrap())
}

/// Stops at the first verdict, or once `most` replications are made.
fn run(
    candidates: usize,
    goal: Goal,
    most: u64,
    mut output: impl FnMut(usize) -> Vec<f64>,
) -> (Selection, u64) {
    let mut race = Race::new(candidates, goal).unwrap();
    while race.replications() < most
        && let round @ [_, ..] = &race.next_round()[..]
    {
        round.iter().for_each(|&(candidate, _)| race.add(candidate, &output(candidate)).unwrap());
    }
    (race.selection(), race.replications())
}

fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// The share of `trials` seeded races that `is_wrong`.
fn error_rate(trials: u64, is_wrong: impl Fn(&mut Rng) -> bool) -> f64 {
    (0..trials).filter(|&seed| is_wrong(&mut Rng::seed_from_u64(seed))).count() as f64
        / trials as f64
}

/// The worst case for a bet. All give 0, but on a rare seed the last gives 1, which takes the whole
/// wealth of a bold gambler. So an impostor gets through with much of the chance that it is allowed.
#[test]
fn a_rare_gain_fools_the_proof_often_but_no_more_than_delta_allows() {
    for (candidates, delta, least) in [(2, 0.5, 0.1), (6, 0.5, 0.03), (2, 0.1, 0.01)] {
        let rate = error_rate(300, |rng| {
            let best = candidates - 1;
            let output = |it| vec![f64::from(it == best && rng.random_bool(0.051))];
            let (found, _) =
                run(candidates, goal(Metric::within(0.0, 1.0), 0.05, delta), 600, output);
            matches!(found.verdict, Verdict::Best(winner) if winner != best)
        });
        assert!((least..=delta).contains(&rate), "{rate} of {candidates} at {delta}");
    }
}

#[test]
fn many_that_barely_break_a_constraint_share_delta_among_them() {
    let rate = error_rate(200, |rng| {
        let mut goal = goal(Metric::within(0.0, 1.0), 2.0, 0.5);
        goal.metrics.push(Metric { at_most: Some(0.1), ..Metric::within(0.0, 1.0) });
        let (found, _) = run(20, goal, 1500, |_| vec![0.5, f64::from(rng.random_bool(0.101))]);
        matches!(found.verdict, Verdict::Best(_))
    });
    assert!((0.02..=0.5).contains(&rate), "{rate}");
}

#[test]
fn one_that_barely_keeps_its_constraint_is_seldom_found_infeasible() {
    let rate = error_rate(300, |rng| {
        let metric = Metric { at_most: Some(0.9), ..Metric::within(0.0, 1.0) };
        let (found, _) =
            run(1, goal(metric, 0.0, 0.3), 100, |_| vec![f64::from(rng.random_bool(0.899))]);
        found.verdict == Verdict::NoneFeasible
    });
    assert!((0.03..=0.3).contains(&rate), "{rate}");
}

#[test]
fn the_approximate_choice_survives_near_ties_long_tails_and_rare_costs() {
    let noises: [fn(&mut Rng) -> f64; 3] = [
        normal,
        |rng| 1.0 - (normal(rng) - 0.5).exp(),
        |rng| 0.1 * normal(rng) + 1.0 - 50.0 * f64::from(rng.random_bool(0.02)),
    ];
    for noise in noises {
        let rate = error_rate(200, |rng| {
            let output = |it| vec![if it == 2 { 0.1 * normal(rng) } else { noise(rng) - 0.505 }];
            run(4, goal(Metric::default(), 0.5, 0.05), 50_000, output).0.verdict != Verdict::Best(2)
        });
        assert!(rate <= 0.05, "{rate}");
    }
}

#[test]
fn the_winner_of_a_tie_is_not_flattered() {
    let (mut fresh, mut all) = (0.0, 0.0);
    for seed in 0..200 {
        let (mut rng, mut outputs) = (Rng::seed_from_u64(seed), vec![Vec::new(); 10]);
        let output = |it: usize| {
            outputs[it].push(normal(&mut rng));
            vec![outputs[it][outputs[it].len() - 1]]
        };
        let (found, _) = run(10, goal(Metric::default(), 0.3, 0.05), u64::MAX, output);
        let Verdict::Best(winner) = found.verdict else { panic!("{found:?}") };
        fresh += found.candidates[winner].metrics[0].value.unwrap() / 200.0;
        all += outputs[winner].iter().sum::<f64>() / outputs[winner].len() as f64 / 200.0;
    }
    assert!(all > 0.03 && fresh.abs() < 0.02, "{fresh} and {all}");
}

#[test]
fn shared_seeds_sharpen_the_estimate_of_one_that_was_dropped_early() {
    let (mut covering, mut squares) = (0, 0.0);
    for seed in 0..300 {
        let (mut rng, mut counts) = (Rng::seed_from_u64(seed), [0; 12]);
        let luck: Vec<_> = (0..300).map(|_| normal(&mut rng)).collect();
        let output = |it: usize| {
            counts[it] += 1;
            vec![9.0 * it as f64 + 0.8 * luck[counts[it]] + 0.2 * normal(&mut rng)]
        };
        let first =
            run(12, goal(Metric::default(), 0.1, 0.05), 290, output).0.candidates[0].metrics[0];
        covering +=
            u32::from(first.approximate.is_some_and(|(least, most)| least < 0.0 && 0.0 < most));
        squares += first.value.unwrap().powi(2) / 300.0;
    }
    // A plain mean of its six replications would have a variance of 0.11.
    assert!(covering >= 276 && squares < 0.04, "{covering} and {squares}");
}

#[test]
fn a_leader_that_may_be_infeasible_beats_nobody() {
    let (mut rng, mut goal) = (Rng::seed_from_u64(0), goal(Metric::default(), 0.1, 0.05));
    goal.metrics.push(Metric { at_most: Some(0.0), ..Metric::default() });
    let mut sign = 1.0;
    let output = |it: usize| {
        sign *= if it == 1 { -1.0 } else { 1.0 };
        vec![
            it as f64,
            if it == 1 { sign - 0.001 } else { 9.0 * (it as f64 - 1.0) + normal(&mut rng) },
        ]
    };
    let (found, _) = run(3, goal, 2000, output);
    assert_eq!((found.verdict, found.plausible), (Verdict::Unknown, vec![0, 1]));
    assert_eq!(found.candidates[2].standing, Standing::Infeasible(1));
}

#[test]
fn the_forecast_is_within_a_factor_of_two_of_what_it_takes() {
    for metric in [Metric::default(), Metric::within(-3.0, 3.0)] {
        let race = |most| {
            let mut counts = [0.0, 0.0];
            run(2, goal(metric, 0.03, 0.05), most, |it| {
                counts[it] += 1.0;
                vec![0.03 * it as f64 + f64::sin(counts[it] * [1.0, 2.3][it])]
            })
        };
        let ((early, made), (_, needed)) = (race(700), race(u64::MAX));
        let ratio = (made + early.more_needed.unwrap()) as f64 / needed as f64;
        assert!(needed > 4 * made && (0.5..2.0).contains(&ratio), "{ratio}");
    }
}

#[test]
fn bad_outputs_are_refused_and_leave_the_race_as_it_was() {
    let mut race = Race::new(2, goal(Metric::within(0.0, 1.0), 0.1, 0.05)).unwrap();
    assert!(matches!(race.add(0, &[f64::NAN]), Err(Error::Output { .. })));
    assert!(matches!(race.add(0, &[2.0]), Err(Error::OutOfRange { value: 2.0, .. })));
    assert_eq!(race.add(2, &[0.5]), Err(Error::Candidate(2)));
    assert_eq!((race.replications(), race.selection().verdict), (0, Verdict::Unknown));
    assert_eq!(Race::new(0, goal(Metric::default(), 0.1, 0.05)).err(), Some(Error::Empty));
}
