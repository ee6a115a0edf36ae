//! Agents that use a structure.

use std::num::NonZeroU64;

use kwik_mdp::{Objective, Simulator, evaluate, tasks::riverswim};
use kwik_rmax::{
    Agent, Bounds, Delta, Epsilon, Experience, Guarantee, ModelLearner, Run, Settings, Stopped,
};

use super::tasks::{self, Task};
use super::trial::{agent, holds, problem, trial};
use crate::support::{SMALL_LAKE, aiming, blank, gamma, lake, run, settings};

#[test]
fn no_certificate_is_wrong_for_any_agent_or_objective() {
    for seed in 0..21 {
        assert!(trial(seed, 0.001, 600).iter().all(|&is_right| is_right), "seed {seed}");
    }
}

fn steps_to_certify(task: &Task, settings: Settings, most: u64) -> Run {
    let agent = Agent::interval(task.blank(), settings).unwrap();
    let mut run = Run::new(agent).with_episode_limit(NonZeroU64::new(100).unwrap());
    let stopped = run.advance(&mut Simulator::new(task.table.clone(), 0), most).unwrap();
    assert_eq!(stopped, Stopped::Certified, "{:?}", run.agent().last_width());
    assert!(holds(&run.agent().certificate().unwrap(), task, settings.objective()));
    run
}

#[test]
fn one_die_certifies_the_inventory() {
    let run = steps_to_certify(&tasks::inventory(), aiming(0.7, 10.0), 3000);
    let certificate = run.agent().certificate().unwrap();
    let [demand] = certificate.shared_distributions() else { panic!("one die was declared") };
    assert_eq!((demand.samples, demand.share), (run.steps(), 1.0));
    for (face, chance) in demand.chances.iter().enumerate() {
        let truth = kwik_mdp::tasks::inventory_step(0, 0, face).probability;
        assert!(chance.lower <= truth && truth <= chance.upper && chance.upper < truth + 0.2);
    }
}

#[test]
fn one_die_certifies_the_lake() {
    steps_to_certify(&tasks::lake(lake(&SMALL_LAKE)), aiming(0.95, 0.06), 40_000);
}

fn total(task: &Task, epsilon: f64) -> Settings {
    Settings::new(Objective::TOTAL, Delta::new(0.05).unwrap())
        .with_epsilon(Epsilon::new(epsilon).unwrap())
        .with_return_range(task.structure.return_range(kwik_mdp::Objective::TOTAL).unwrap())
}

#[test]
fn a_known_support_lets_the_upper_bound_out_of_loops() {
    // The top row of the lake is a loop, which would hold the upper bound at 1. The optimum is 14/17.
    let task = tasks::support(lake(&SMALL_LAKE));
    assert_eq!(task.structure.return_range(kwik_mdp::Objective::TOTAL), Bounds::new(0.0, 1.0).ok());
    let run = steps_to_certify(&task, total(&task, 0.3), 200_000);
    assert!(run.agent().certificate().unwrap().upper() < 0.98);
}

#[test]
fn a_loop_that_pays_has_no_return_range() {
    assert_eq!(
        tasks::support(riverswim()).structure.return_range(kwik_mdp::Objective::TOTAL),
        None
    );
    let sea = tasks::support(kwik_mdp::tasks::deepsea(4, 0).unwrap());
    let range = sea.structure.return_range(kwik_mdp::Objective::TOTAL).unwrap();
    assert!((range.lower() + 0.0075).abs() < 1e-12 && (range.upper() - 0.9975).abs() < 1e-12);
}

#[test]
fn factors_give_both_agents_a_good_policy() {
    let task = tasks::sysadmin(5, &[4, 0, 1]);
    let best = kwik_mdp::solve(&task.table, gamma(0.95)).unwrap().value();
    let agents = [
        Agent::interval(task.blank(), settings(0.95)),
        Agent::rmax(task.blank(), settings(0.95), 10),
    ];
    for agent in agents {
        let run = run(agent.unwrap(), &task.table, 0, 4000, 100);
        let certificate = run.agent().certificate().unwrap();
        let value = evaluate(&task.table, &certificate.policy(), gamma(0.95)).unwrap().value();
        assert!(value > 0.97 * best, "{value} of {best}");
        assert!(
            (certificate.shared_distributions().iter().map(|it| it.share).sum::<f64>() - 1.0).abs()
                < 1e-9
        );
    }
}

#[test]
fn rmax_knows_every_pair_once_it_knows_the_die() {
    let task = tasks::inventory();
    let pairs_known = |steps| {
        let agent = Agent::rmax(task.blank(), settings(0.5), 50).unwrap();
        run(agent, &task.table, 0, steps, 100).agent().pairs_known()
    };
    assert_eq!((pairs_known(49), pairs_known(80)), (0, 2541));
    let error = |blank| Guarantee::of_tries(&blank, &settings(0.95), 50).unwrap().value_error;
    let spec = || task.table.spec().clone();
    assert!(
        error(Experience::structured(spec(), task.structure.clone()).unwrap())
            < error(Experience::new(spec()))
    );
}

#[test]
fn rmax_takes_any_learner_and_refuses_to_save_it() {
    let task = riverswim();
    let learner = ModelLearner::new(task.spec().clone(), 16).unwrap();
    let agent = Agent::rmax_with(blank(&task), settings(0.95), learner).unwrap();
    let run = run(agent, &task, 0, 5000, 5000);
    assert_eq!(
        (run.agent().pairs_known(), run.agent().certificate().unwrap().policy()),
        (12, vec![1; 6])
    );
    assert!(serde_json::to_string(&run).is_err());
}

#[test]
fn a_saved_run_goes_on_exactly() {
    for seed in 0..21 {
        let (task, settings) = problem(seed, 0.05);
        let mut first = Run::new(agent(&task, settings, seed));
        let mut simulator = Simulator::new(task.table.clone(), seed);
        first.advance(&mut simulator, 137).unwrap();
        let mut second: Run =
            serde_json::from_str(&serde_json::to_string(&first).unwrap()).unwrap();
        second.advance(&mut simulator.clone(), 600).unwrap();
        first.advance(&mut simulator, 600).unwrap();
        assert!(
            serde_json::to_value(&first).unwrap() == serde_json::to_value(&second).unwrap(),
            "{seed}"
        );
    }
}
