//! The KWIK model learner and its guarantee.

use kwik_mdp::{Environment, Simulator, tasks};
use kwik_rmax::{Epsilon, Experience, Guarantee, ModelLearner, Transition};

use crate::support::*;

#[test]
fn the_number_of_tries_is_hoeffdings() {
    let blank = Experience::new(tasks::riverswim().spec().clone());
    // 12 pairs, each with 7 coins and a mean.
    let log_term = (2.0 * 96.0 / 0.05_f64).ln();
    let bought = Guarantee::of_tries(&blank, &settings(0.95), 16).unwrap();
    assert!((bought.chance_error - (log_term / 32.0).sqrt()).abs() < 1e-9);
    assert!(bought.value_error > bought.value_span);

    let needed =
        Guarantee::of_accuracy(&blank, &settings(0.95), Epsilon::new(800.0).unwrap()).unwrap();
    let chance_error: f64 = 800.0 * 0.05 / (10_000.0 + 0.95 * 3.5 * 200_000.0);
    assert!((needed.known_after as f64 - log_term / 2.0 / chance_error.powi(2)).abs() < 2.0);
    assert!(needed.value_error <= 800.0);
}

#[test]
fn answers_are_accurate_and_abstentions_bounded() {
    let task = lake(&SMALL_LAKE);
    let blank = Experience::new(task.spec().clone());
    let error = Guarantee::of_tries(&blank, &settings(0.95), 400).unwrap().chance_error;
    let mut model = ModelLearner::new(task.spec().clone(), 400).unwrap();
    let mut simulator = Simulator::new(task.clone(), 0);
    let (mut state, mut abstentions, mut answers) = (simulator.reset().unwrap(), 0, 0);
    for turn in 0..100_000 {
        let action = turn * 7 / 3 % 4;
        let step = simulator.step(action).unwrap();
        if let Some(answer) = model.predict(state, action).unwrap().known() {
            answers += 1;
            let chance = |next: Option<usize>| -> f64 {
                let outcomes = task.outcomes(state, action);
                outcomes
                    .filter(|o| (!o.terminal).then_some(o.next_state) == next)
                    .map(|o| o.probability)
                    .sum()
            };
            assert!((answer.terminal - chance(None)).abs() <= error);
            assert!(
                answer.next_states.iter().all(|&(next, p)| (p - chance(Some(next))).abs() <= error)
            );
            let total = answer.terminal + answer.next_states.iter().map(|next| next.1).sum::<f64>();
            assert!((total - 1.0).abs() < 1e-12);
        } else {
            abstentions += 1;
            let (reward, next_state, terminal) = (step.reward, step.next_state, step.terminated);
            model.observe(&Transition { state, action, reward, next_state, terminal }).unwrap();
        }
        state = if step.terminated { simulator.reset().unwrap() } else { step.next_state };
    }
    assert_eq!(model.bound(), 64 * 400);
    assert!(abstentions <= model.bound() && answers > 50_000);
}

#[test]
fn a_known_pair_stops_learning() {
    let mut model = ModelLearner::new(tasks::chain().spec().clone(), 2).unwrap();
    for (reward, next) in [(0.0, 1), (2.0, 0), (10.0, 4)] {
        model.observe(&going_on(0, 0, reward, next)).unwrap();
    }
    let answer = model.predict(0, 0).unwrap().known().unwrap();
    assert_eq!((answer.reward, answer.next_states), (1.0, vec![(0, 0.5), (1, 0.5)]));
}
