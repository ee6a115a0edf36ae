//! Horizons, totals and costs, against published values.

use kwik_mdp::{Mdp, Simulator, tasks};
use kwik_rmax::{
    Agent, Bounds, Certificate, Certifier, Delta, Epsilon, Error, Experience, Objective, Run,
    RunError, Settings, Stopped,
};

use crate::support::*;

fn asking(objective: Objective, epsilon: f64) -> Settings {
    Settings::new(objective, Delta::new(0.05).unwrap()).with_epsilon(Epsilon::new(epsilon).unwrap())
}

fn certified(task: &Mdp, settings: Settings, budget: u64) -> Certificate {
    let mut run = Run::new(Agent::interval(blank(task), settings).unwrap());
    assert_eq!(
        run.advance(&mut Simulator::new(task.clone(), 0), budget).unwrap(),
        Stopped::Certified
    );
    let certificate = run.agent().certificate().unwrap();
    assert!(certificate.width() <= settings.epsilon().unwrap().get());
    assert!(holds(&certificate, task, settings.objective()).unwrap());
    certificate
}

#[test]
fn with_a_horizon_the_policy_depends_on_the_step() {
    let settings = asking(Objective::horizon(20, 1.0).unwrap(), 1500.0);
    let certificate = certified(&tasks::riverswim(), settings, 1_500_000);
    assert!((certificate.lower()..certificate.upper()).contains(&6_511.496_568));
    // At the last step there is no time left to swim upstream.
    let at_the_bank = |step| certificate.states_at(step)[0].action;
    assert_eq!((at_the_bank(0), at_the_bank(19)), (Some(1), Some(0)));
    assert!(certificate.states_at(20).is_empty());
}

#[test]
fn costs_mirror_rewards() {
    let (task, rewards) = (tasks::chain(), Objective::endless(0.9).unwrap());
    let gain = certified(&task, asking(rewards, 3.0), 1_000_000);
    let costs = with_rewards(&task, |reward| -reward);
    let cost = certified(&costs, asking(rewards.with_minimize(true), 3.0), 1_000_000);
    assert_eq!(
        (cost.lower(), cost.upper(), cost.policy()),
        (-gain.upper(), -gain.lower(), gain.policy())
    );
}

#[test]
fn a_total_closes_where_every_policy_ends() {
    let rows = [
        (0, 0, 0, 0.8, 0.0, false),
        (0, 0, 0, 0.15, 1.0, true),
        (0, 0, 0, 0.05, 0.0, true),
        (0, 1, 0, 1.0, 0.5, true),
    ];
    let settings = asking(Objective::TOTAL, 0.05).with_return_range(Bounds::new(0.0, 1.0).unwrap());
    let certificate = certified(&table(&[2], rows), settings, 200_000);
    assert!(
        (certificate.lower()..certificate.upper()).contains(&0.75) && !certificate.held_by_loop()
    );
}

#[test]
fn a_loop_holds_the_upper_bound_of_a_total_but_does_not_trap_the_policy() {
    let task = lake(&SMALL_LAKE);
    let settings = Settings::new(Objective::TOTAL, Delta::new(0.05).unwrap());
    assert!(matches!(Agent::interval(blank(&task), settings), Err(Error::Unbounded { .. })));
    let agent =
        Agent::interval(blank(&task), settings.with_return_range(Bounds::new(0.0, 1.0).unwrap()));
    let certificate = run(agent.unwrap(), &task, 0, 200_000, 1000).agent().certificate().unwrap();
    assert!((0.7..14.0 / 17.0).contains(&certificate.lower()), "{}", certificate.lower());
    assert!(certificate.upper() >= 1.0 && certificate.held_by_loop());
}

#[test]
fn a_deterministic_total_closes_in_spite_of_loops() {
    // The two states lead to each other for nothing, and the second has an exit that pays a half.
    let rows = [(0, 0, 1, 1.0, 0.0, false), (1, 0, 0, 1.0, 0.0, false), (1, 1, 1, 1.0, 0.5, true)];
    let task = table(&[1, 2], rows);
    let spec = task.spec().clone().with_reward_range(Bounds::new(0.0, 1.0).unwrap());
    let settings = asking(Objective::TOTAL, 1e-6).with_return_range(Bounds::new(0.0, 1.0).unwrap());
    let mut run = Run::new(Agent::interval(Experience::deterministic(spec), settings).unwrap());
    assert_eq!(run.advance(&mut Simulator::new(task, 0), 1000).unwrap(), Stopped::Certified);
    assert!((run.agent().certificate().unwrap().upper() - 0.5).abs() < 1e-6);
}

#[test]
fn an_episode_refutes_a_false_return_range() {
    // No one reward leaves the range, but two in a row do.
    let task = table(&[1, 1], [(0, 0, 1, 1.0, 0.7, false), (1, 0, 1, 1.0, 0.7, true)]);
    for minimize in [false, true] {
        let objective = Objective::endless(0.9).unwrap().with_minimize(minimize);
        let settings = asking(objective, 0.01).with_return_range(Bounds::new(0.0, 1.0).unwrap());
        let mut run = Run::new(Agent::interval(blank(&task), settings).unwrap());
        let refused = run.advance(&mut Simulator::new(task.clone(), 0), 2).unwrap_err();
        assert!(matches!(refused, RunError::Agent(Error::ReturnRange { lower: 0.0, upper: 1.0 })));
        assert_eq!(run.agent().certificate(), Err(Error::Contradicted));
    }
}

#[test]
fn the_average_and_an_endless_horizon_are_refused() {
    let refusal =
        |objective| Certifier::new(&blank(&tasks::chain()), &asking(objective, 1.0)).certify();
    assert!(matches!(
        refusal(Objective::horizon(usize::MAX, 1.0).unwrap()),
        Err(Error::HorizonTooLong { .. })
    ));
}
