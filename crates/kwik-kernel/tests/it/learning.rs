//! What the agent learns, against closed forms and brute force.

use std::collections::HashMap;

use kwik_kernel::Agent;
use kwik_kernel::kwik_core::{Epsilon, Linear, LinearClass};

use crate::tasks::{Toy, shop};

#[test]
fn it_orders_up_to_the_newsvendor_level_whatever_else_it_is_shown() {
    // The critical ratio is 2/3, and the least level that meets so much of demand is 3.
    let agent = shop().learn(800, 0);
    let policy = agent.best();
    for stock in 0..=3 {
        let order = policy.act(&[f64::from(stock) * 1e6, 7.0, 0.3], None).unwrap();
        assert_eq!(order, 3 - stock as usize);
    }
    assert!(agent.never_ends());
    assert!(matches!(policy.importance()[..], [stock, 0.0, 0.0] if stock > 0.3));
    assert!(policy.known(&[1e6, 7.0, 99.0]).unwrap() && !policy.known(&[9e6, 7.0, 0.3]).unwrap());
}

#[test]
fn it_seeks_the_unknown_until_it_finds_a_reward_that_random_play_would_miss() {
    // Only one of four actions climbs, and the top is 20 climbs away. The others slip back twice as far.
    let mut slope = Toy::new(&[0.0], 4, Some(40), |state, action, _| {
        state[0] = (state[0] + if action == 2 { 0.051 } else { -0.1 }).max(0.0);
        (f64::from(state[0] > 1.0), state[0] > 1.0)
    });
    let policy = slope.learn(600, 0).best();
    assert_eq!(slope.total(&policy, 40), 1.0);
}

/// The cart's best return, by dynamic programming over the states that it can reach.
fn best_cart_return() -> f64 {
    let mut best = HashMap::from([((0_i32, 0_i32), 0.0)]);
    for _ in 0..25 {
        for ((place, speed), total) in std::mem::take(&mut best) {
            for speed in speed - 1..=speed + 1 {
                let total = total - (0.03 * f64::from(place + speed) - 1.0).abs();
                let kept = best.entry((place + speed, speed)).or_insert(total);
                *kept = total.max(*kept);
            }
        }
    }
    best.into_values().fold(f64::NEG_INFINITY, f64::max)
}

#[test]
fn it_steers_a_cart_nearly_as_well_as_dynamic_programming() {
    let mut cart = Toy::cart();
    let policy = cart.learn(500, 0).best();
    let (total, best) = (cart.total(&policy, 25), best_cart_return());
    assert!(total <= best + 1e-9 && total > 1.4 * best, "{total} for {best}");
}

#[test]
fn another_learner_can_take_the_kernels_place() {
    // Saving earns interest, so each unit put in now is worth more than it costs.
    let mut account = Toy::new(&[0.0], 2, Some(20), |state, deposit, _| {
        let income = state[0] - deposit as f64;
        state[0] = 0.8 * state[0] + deposit as f64;
        (income, false)
    });
    let linear =
        |inputs| Linear::new(LinearClass::new(inputs, 10.0, 100.0)?, Epsilon::new(1e-3)?, 0.0);
    let mut agent = Agent::with_learner(account.task.clone(), 0, linear).unwrap();
    account.train(&mut agent, 200);
    let always: f64 = (0..20).map(|step| 5.0 * (1.0 - 0.8_f64.powi(step)) - 1.0).sum();
    assert!((account.total(&agent.best(), 20) - always).abs() < 1e-9);
}

#[test]
fn exploring_does_not_follow_a_stock_that_has_no_limit() {
    // Random orders pile up 2 a step, which would reach 200 in a round of 100 steps.
    let mut store = Toy::new(&[0.0], 7, None, |state, order, _| {
        state[0] = (state[0] + order as f64 - 1.0).max(0.0);
        (-(state[0] - 2.0).abs(), false)
    });
    let mut agent = Agent::new(store.task.clone(), 0).unwrap();
    agent.extend_budget(1600);
    let mut episodes = Vec::new();
    agent.next_round(&|| false).unwrap().play(&mut store, &mut episodes, &|| false).unwrap();
    let stocks = episodes.iter().flat_map(|episode| &episode.observations);
    let most = stocks.copied().fold(0.0, f64::max);
    assert!((20.0..130.0).contains(&most), "{most}");
}
