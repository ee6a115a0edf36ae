//! Quick versions of the figures that `cargo xtask bench targets` measures in full.

use std::ops::ControlFlow;

use kwik_mdp::{Mdp, Simulator, evaluate, solve, tasks};
use kwik_rmax::{Agent, Experience, Run, Stopped};

use crate::support::*;

fn mean_millions(task: &Mdp, agent: &Agent, runs: u64) -> f64 {
    let total = |seed| run(agent.clone(), task, seed, 5000, u64::MAX).total_reward();
    (0..runs).map(total).sum::<f64>() / runs as f64 / 1e6
}

#[test]
fn rmax_earns_the_published_total_on_riverswim() {
    let task = tasks::riverswim();
    let mean = mean_millions(&task, &Agent::rmax(blank(&task), settings(0.95), 16).unwrap(), 1000);
    assert!((mean - 2.98).abs() < 0.05, "{mean}");
}

#[test]
fn one_setting_earns_well_on_riverswim_and_sixarms() {
    for (task, target) in [(tasks::riverswim(), 3.1), (tasks::sixarms(), 10.0)] {
        let mean =
            mean_millions(&task, &Agent::interval(blank(&task), settings(0.95)).unwrap(), 100);
        assert!(mean > target, "{mean}");
    }
}

#[test]
fn certificates_close_within_their_budgets() {
    for (task, epsilon, budget, optimal) in [
        (lake(&SMALL_LAKE), 0.02, 4_000_000, 0.180_471_578_4),
        (tasks::riverswim(), 800.0, 1_600_000, 8027.107),
    ] {
        let run = run(
            Agent::interval(blank(&task), aiming(0.95, epsilon)).unwrap(),
            &task,
            0,
            budget,
            100,
        );
        let certificate = run.agent().certificate().unwrap();
        assert!(run.agent().is_certified() && certificate.width() <= epsilon);
        assert!(certificate.lower() < optimal && optimal < certificate.upper());
        assert!(holds(&certificate, &task, gamma(0.95)).unwrap());
    }
}

#[test]
fn the_large_lake_is_usually_learned_in_thirty_thousand_steps() {
    let task = lake(&LARGE_LAKE);
    let best = solve(&task, gamma(0.99)).unwrap().value();
    assert!((best - 0.414_640_361_8).abs() < 1e-6);
    let learned = (0..11).filter(|&seed| {
        let run =
            run(Agent::interval(blank(&task), settings(0.99)).unwrap(), &task, seed, 30_000, 200);
        let policy = run.agent().certificate().unwrap().policy();
        evaluate(&task, &policy, gamma(0.99)).unwrap().value() >= 0.95 * best
    });
    assert!(learned.count() > 5);
}

#[test]
fn the_deep_sea_treasure_is_found_within_three_hundred_episodes() {
    let task = tasks::deepsea(50, 7).unwrap();
    let experience = Experience::deterministic(task.spec().clone());
    let mut run = Run::new(Agent::interval(experience, settings(0.999)).unwrap());
    let stopped = run.advance_with(&mut Simulator::new(task, 0), 300 * 50, |transition| {
        if transition.reward > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(stopped.unwrap(), Stopped::Interrupted);
}
