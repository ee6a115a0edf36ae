//! Faults that similar agents have had.

use kwik_mdp::{Mdp, Outcome, Simulator, evaluate, solve, tasks};
use kwik_rmax::{Agent, Error, Experience, Run, RunError, Stopped, Transition};

use crate::support::*;

#[test]
fn the_sign_and_level_of_rewards_do_not_change_the_policy() {
    for shift in [0.0, -11.0, 1.0, 1000.0, -1000.0] {
        let task = with_rewards(&tasks::chain(), |reward| reward + shift);
        for agent in all_agents(&task, 0.95) {
            let certificate = run(agent, &task, 1, 20_000, 200).agent().certificate().unwrap();
            assert_eq!(
                certificate.policy(),
                solve(&task, gamma(0.95)).unwrap().policy(),
                "{shift}"
            );
            assert!(holds(&certificate, &task, gamma(0.95)).unwrap());
        }
    }
}

#[test]
fn a_terminal_transition_is_worth_its_reward_alone() {
    // Ending pays 1 and lands in a state never acted in. Staying is worth 0.2 / (1 - 0.9) = 2.
    let rows = [(0, 0, 1, 1.0, 1.0, true), (0, 1, 0, 1.0, 0.2, false), (1, 0, 1, 1.0, 1.0, false)];
    let task = table(&[2, 1], rows);
    for agent in all_agents(&task, 0.9) {
        let run = run(agent, &task, 0, 20_000, 50);
        let certificate = run.agent().certificate().unwrap();
        assert!((certificate.value().unwrap() - 2.0).abs() < 1e-6);
        assert!(run.agent().experience().tries(0, 0) < 1000, "it keeps hoping past the end");
    }
}

#[test]
fn a_time_limit_is_not_terminal() {
    let task = table(&[1], [(0, 0, 0, 1.0, 1.0, false)]);
    for agent in all_agents(&task, 0.9) {
        let run = run(agent, &task, 0, 1000, 1);
        assert_eq!(run.episodes(), 1000);
        assert!((run.agent().certificate().unwrap().value().unwrap() - 10.0).abs() < 1e-9);
    }
}

#[test]
fn unknown_pairs_are_worth_the_highest_value_not_the_highest_reward() {
    // The first action is worth 9, far above the highest reward, and the second 10.
    let task = table(&[2], [(0, 0, 0, 1.0, 0.9, false), (0, 1, 0, 1.0, 1.0, false)]);
    for agent in all_agents(&task, 0.9) {
        assert_eq!(run(agent, &task, 0, 500, 100).agent().certificate().unwrap().policy(), [1]);
    }
}

#[test]
fn zero_rewards_one_state_and_no_future_are_solved() {
    let nothing = with_rewards(&tasks::chain(), |_| 0.0);
    let bandit = table(&[2], [(0, 0, 0, 1.0, 1.0, false), (0, 1, 0, 1.0, 3.0, false)]);
    for (task, discount, value) in
        [(&nothing, 0.95, 0.0), (&nothing, 0.0, 0.0), (&bandit, 0.0, 3.0)]
    {
        for agent in all_agents(task, discount) {
            let certificate = run(agent, task, 0, 5000, 10).agent().certificate().unwrap();
            assert!((certificate.value().unwrap() - value).abs() < 1e-12);
            assert!(certificate.lower() <= value && value <= certificate.upper());
            assert!(certificate.width() < 0.02);
        }
    }
}

#[test]
fn a_bad_beginning_is_not_held_against_an_action_for_good() {
    // The second arm is better, but usually looks worse after its first tries.
    let rows = [(0, 0, 0, 1.0, 0.05, true), (0, 1, 0, 0.9, 0.0, true), (0, 1, 0, 0.1, 1.0, true)];
    let task = table(&[2], rows);
    for seed in 0..40 {
        let agent = Agent::interval(blank(&task), settings(0.95)).unwrap();
        let run = run(agent, &task, seed, 200_000, 1);
        assert_eq!(run.agent().certificate().unwrap().policy(), [1], "seed {seed}");
    }
}

#[test]
fn a_hundred_thousand_states_stay_sparse() {
    let task = tasks::grid(317).unwrap();
    let agent = Agent::rmax(blank(&task), settings(0.95), 20).unwrap();
    let certificate = run(agent, &task, 0, 20_000, 1000).agent().certificate().unwrap();
    // The goal is too far to matter, so every policy is worth -1 / (1 - gamma).
    assert!(certificate.lower() <= -20.0 && certificate.upper() > -19.999);
}

#[test]
fn aiming_at_a_width_returns_to_the_start_by_itself() {
    let task = tasks::riverswim();
    let mut run = Run::new(Agent::interval(blank(&task), aiming(0.95, 3000.0)).unwrap());
    let stopped = run.advance(&mut Simulator::new(task.clone(), 0), 1_000_000).unwrap();
    assert_eq!(stopped, Stopped::Certified);
    assert!(run.agent().certificate().unwrap().width() <= 3000.0);
}

#[test]
fn an_agent_goes_on_from_earlier_experience() {
    let task = lake(&SMALL_LAKE);
    let earlier =
        run(Agent::interval(blank(&task), aiming(0.95, 0.3)).unwrap(), &task, 0, u64::MAX, 100);
    let experience = earlier.agent().experience();
    let best = solve(&task, gamma(0.95)).unwrap().value();
    for mut agent in [
        Agent::interval(experience.clone(), settings(0.95)).unwrap(),
        Agent::rmax(experience.clone(), settings(0.95), 50).unwrap(),
    ] {
        assert_eq!(agent.pairs_known(), 44);
        let acting: Vec<_> = (0..16).map(|state| agent.act(state).unwrap()).collect();
        assert!(evaluate(&task, &acting, gamma(0.95)).unwrap().value() > 0.95 * best);
    }
}

#[test]
fn a_second_outcome_refutes_determinism_and_no_certificate_follows() {
    let task = tasks::chain();
    let experience = Experience::deterministic(task.spec().clone());
    let mut run = Run::new(Agent::interval(experience, settings(0.95)).unwrap());
    let error = run.advance(&mut Simulator::new(task, 0), 1000).unwrap_err();
    assert!(matches!(error, RunError::Agent(Error::NotDeterministic { .. })), "{error}");
    assert_eq!(run.agent().certificate(), Err(Error::Contradicted));
}

#[test]
fn indices_and_environments_that_do_not_fit_are_errors() {
    let [mut agent, ..] = all_agents(&tasks::chain(), 0.9);
    assert_eq!(agent.act(5), Err(Error::UnknownState { state: 5, states: 5 }));
    assert_eq!(agent.begin(3), Err(Error::UndeclaredStart { state: 3 }));
    let other = Run::new(agent.clone()).advance(&mut Simulator::new(tasks::sixarms(), 0), 1);
    assert!(matches!(
        other,
        Err(RunError::Agent(Error::OtherEnvironment { expected: 10, found: 42 }))
    ));
    assert_eq!(
        agent.observe(&going_on(0, 2, 0.0, 0)),
        Err(Error::UnknownAction { state: 0, action: 2 })
    );
}

#[test]
fn what_is_earned_does_not_collapse_as_gamma_rises() {
    // Cashing in at once earns 1 a step. Four more actions only cost, and lead round a ring.
    let cash = (0..30).map(|state| (state, 0, state, 1.0, 1.0, true));
    let wander = (0..30 * 4 * 2)
        .map(|row| (row / 8, 1 + row % 4, (row / 8 + 1 + row / 4 % 2) % 30, 0.5, -1.0, false));
    let task = table(&[5; 30], cash.chain(wander));
    for gamma in [0.9, 0.99, 0.999] {
        let agent = Agent::interval(blank(&task), settings(gamma)).unwrap();
        let earned = run(agent, &task, 0, 10_000, 200).total_reward();
        assert!(earned > 8000.0, "gamma {gamma}: {earned}");
    }
}

#[test]
fn an_unlucky_first_reward_does_not_starve_the_better_arm() {
    // Both arms end alike, so only the rewards show that the task is noisy.
    let task = table(&[2], [(0, 0, 0, 1.0, 0.0, true), (0, 1, 0, 1.0, 1.0, true)]);
    let mut agent = Agent::interval(blank(&task), settings(0.95)).unwrap();
    let mut pulls = [0; 2];
    for _ in 0..1000 {
        agent.begin(0).unwrap();
        let action = agent.act(0).unwrap();
        // The first arm pays one time in four. The second pays three, after two blanks.
        let pays = if action == 0 { pulls[0] % 4 == 0 } else { pulls[1] > 1 && pulls[1] % 4 != 1 };
        pulls[action] += 1;
        let reward = f64::from(pays);
        agent
            .observe(&Transition { state: 0, action, reward, next_state: 0, terminal: true })
            .unwrap();
    }
    assert!(pulls[1] > 900, "{pulls:?}");
}

#[test]
fn an_environment_with_as_many_pairs_in_another_shape_is_refused() {
    let wide = table(&[6, 6], (0..12).map(|pair| (pair / 6, pair % 6, 0, 1.0, 1.0, false)));
    let [agent, ..] = all_agents(&wide, 0.9);
    let other = Run::new(agent).advance(&mut Simulator::new(tasks::riverswim(), 0), 1);
    assert!(matches!(
        other,
        Err(RunError::Agent(Error::OtherActions { state: 0, expected: 6, found: 2 }))
    ));
}

#[test]
fn an_epsilon_below_rounding_ends_the_run() {
    let task = tasks::deepsea(5, 0).unwrap();
    for experience in [Experience::deterministic(task.spec().clone()), blank(&task)] {
        let is_deterministic = experience.is_deterministic();
        let mut run = Run::new(Agent::interval(experience, aiming(0.95, 1e-18)).unwrap());
        let stopped = run.advance(&mut Simulator::new(task.clone(), 0), u64::MAX).unwrap();
        assert_eq!(stopped, Stopped::OutOfReach);
        assert!(!is_deterministic || run.agent().certificate().unwrap().width() < 1e-9);
    }
}

#[test]
fn barred_actions_are_never_taken_and_hold_no_bound_open() {
    let mut builder = Mdp::builder([3]).unwrap();
    builder.bar(0, 0).unwrap();
    for (action, chance, reward) in [(1, 1.0, 0.2), (2, 0.5, 0.0), (2, 0.5, 1.0)] {
        builder.add(0, action, Outcome::new(0, chance, reward)).unwrap();
    }
    let task = builder.build().unwrap();
    for (index, agent) in all_agents(&task, 0.5).into_iter().enumerate() {
        // The simulator refuses a barred action.
        let certificate = run(agent, &task, 0, 30_000, 20).agent().certificate().unwrap();
        assert!(
            certificate.policy() == [2]
                && (certificate.lower()..certificate.upper()).contains(&1.0)
        );
        assert!(index != 1 || certificate.width() < 0.1);
    }
    let [mut agent, ..] = all_agents(&task, 0.5);
    agent.set_mask(0, &[false, true, true]).unwrap();
    assert_eq!(
        agent.set_mask(0, &[false, false, true]),
        Err(Error::Barred { state: 0, action: 1 })
    );
    assert_eq!(agent.certificate(), Err(Error::Contradicted));
}
