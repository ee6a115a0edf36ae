//! Certificates against exact solves, on tasks built to make them wrong.

use std::ops::ControlFlow;

use kwik_mdp::{Mdp, Simulator, solve, tasks};
use kwik_rmax::{
    Agent, Bounds, Certificate, Certifier, Choice, Delta, Error, Experience, Run, Settings, Spec,
    Starts, Transition,
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

use crate::support::*;
use crate::trial::{Question, random_task, trial};

#[test]
fn hold_on_random_tasks_at_many_stopping_times() {
    for question in [Question::Discounted, Question::Horizon, Question::Total, Question::Cost] {
        let verdicts: Vec<_> =
            (0..16).map(|seed| trial(seed, question, 0.05, 20_000).unwrap()).collect();
        assert!(verdicts.iter().all(|it| it.certificates > 10 && it.wrong == 0), "{question:?}");
        // Bounds that never moved would hold too.
        let narrow = verdicts.iter().filter(|it| it.narrowing < 0.1).count();
        assert!(narrow >= 5 && verdicts.iter().any(|it| it.fresh > 0), "{question:?}: {narrow}");
    }
}

/// Checks that the certificate of a task with one pair a state seldom misses its value, looking
/// after every step at first, and that it ends within `width`.
fn covers(task: &Mdp, width: f64) {
    let (delta, runs) = (0.3, 40);
    let settings = Settings::new(gamma(0.9), Delta::new(delta).unwrap());
    let value = solve(task, gamma(0.9)).unwrap().value();
    let mut widths = 0.0;
    let failures = (0..runs).filter(|&seed| {
        let mut run = Run::new(Agent::rmax(blank(task), settings, 1).unwrap())
            .with_episode_limit(20.try_into().unwrap());
        let mut simulator = Simulator::new(task.clone(), seed);
        let looks = std::iter::successors(Some(1), |steps| Some(steps + 1 + steps / 4));
        let misses = looks.take_while(|&steps| steps < 20_000).filter(|&steps| {
            run.advance(&mut simulator, steps).unwrap();
            let certificate = run.agent().certificate().unwrap();
            !(certificate.lower()..=certificate.upper()).contains(&value)
        });
        let has_missed = misses.count() > 0;
        widths += run.agent().certificate().unwrap().width();
        has_missed
    });
    let rate = failures.count() as f64 / runs as f64;
    assert!(
        rate <= delta / 2.0 && widths / runs as f64 <= width,
        "{rate}, {}",
        widths / runs as f64
    );
}

#[test]
fn allow_for_an_ending_not_yet_seen_when_rewards_have_one_sign() {
    for reward in [1.0, -1.0] {
        let task = table(&[1], [(0, 0, 0, 0.99, reward, false), (0, 0, 0, 0.01, reward, true)]);
        covers(&task, 0.55);
    }
}

#[test]
fn allow_for_a_rare_large_reward_of_either_sign() {
    for jackpot in [100.0, -100.0] {
        let hidden = [(0, 0, 0, 0.995, 0.0, false), (0, 0, 0, 0.005, jackpot, false)];
        let amid_noise = [
            (0, 0, 0, 0.5, 0.0, true),
            (0, 0, 0, 0.495, 0.1, true),
            (0, 0, 0, 0.005, jackpot, true),
        ];
        covers(&table(&[1], hidden), 4.9);
        covers(&table(&[1], amid_noise), 0.7);
    }
}

#[test]
fn allow_for_a_state_never_reached() {
    for reward in [1.0, -1.0] {
        let rows = [
            (0, 0, 0, 0.99, 0.0, false),
            (0, 0, 1, 0.01, 0.0, false),
            (1, 0, 1, 1.0, reward, false),
        ];
        covers(&table(&[1, 1], rows), 0.6);
    }
}

fn log_of(task: &Mdp, steps: u64) -> Vec<Transition> {
    let mut log = Vec::new();
    let mut run = Run::new(Agent::interval(blank(task), aiming(0.9, 1e-3)).unwrap());
    let keep = |transition: &Transition| {
        log.push(*transition);
        ControlFlow::Continue(())
    };
    run.advance_with(&mut Simulator::new(task.clone(), 0), steps, keep).unwrap();
    log
}

fn certify(
    mut experience: Experience,
    log: &[Transition],
    settings: Settings,
) -> Result<Certificate, Error> {
    log.iter().try_for_each(|transition| experience.record(transition).map(drop))?;
    Certifier::new(&experience, &settings).certify()
}

#[test]
fn do_not_depend_on_the_order_of_transitions() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..30 {
        let task = random_task(&mut rng).unwrap();
        let mut log = log_of(&task, 5000);
        let ordered = certify(blank(&task), &log, settings(0.9)).unwrap();
        log.shuffle(&mut rng);
        let shuffled = certify(blank(&task), &log, settings(0.9)).unwrap();
        assert_eq!(ordered.policy(), shuffled.policy());
        assert!((ordered.lower() - shuffled.lower()).abs() < 1e-9);
        assert!((ordered.upper() - shuffled.upper()).abs() < 1e-9);
    }
}

fn two_arms() -> Spec {
    Spec::new([2, 1], Bounds::new(-1.0, 1.0).unwrap()).unwrap()
}

#[test]
fn an_action_never_tried_stays_unknown_and_is_named() {
    let log = vec![going_on(0, 1, 0.5, 0); 100_000];
    let certificate = certify(Experience::new(two_arms()), &log, settings(0.9)).unwrap();
    assert_eq!(certificate.starts(), Starts::Unknown(1));
    assert!((4.9..5.0).contains(&certificate.lower()) && certificate.upper() >= 10.0);
    let [tried, unseen] = certificate.states() else { panic!("two states") };
    assert_eq!((tried.action, tried.tried, unseen.tried), (Some(1), true, false));
    assert!(unseen.lower <= -10.0 && unseen.upper >= 10.0);
    let widest = certificate.open_pairs()[0];
    assert_eq!((widest.state, widest.action, widest.tries), (0, 0, 0));
    assert!(widest.share > 0.99 && certificate.unseen_share() > 0.99);
}

#[test]
fn without_a_declared_start_the_starts_seen_are_weighted() {
    let mut experience = Experience::deterministic(two_arms());
    [0, 1, 1, 1].into_iter().try_for_each(|state| experience.record_start(state)).unwrap();
    let log = [going_on(0, 0, 1.0, 0), going_on(0, 1, 0.0, 0), going_on(1, 0, -1.0, 1)];
    let certificate = certify(experience, &log, settings(0.5)).unwrap();
    assert_eq!(certificate.starts(), Starts::Seen(2));
    assert!(
        certificate.lower() <= -1.0 && -1.0 <= certificate.upper() && certificate.width() < 1e-6
    );
}

#[test]
fn a_value_range_narrows_the_bounds_and_a_false_one_is_caught() {
    let task = lake(&SMALL_LAKE);
    let log = log_of(&task, 100_000);
    let within = |lower, upper| settings(0.95).with_value_range(Bounds::new(lower, upper).unwrap());
    let plain = certify(blank(&task), &log, settings(0.95)).unwrap();
    let narrowed = certify(blank(&task), &log, within(0.0, 1.0)).unwrap();
    assert!(
        narrowed.width() < 0.7 * plain.width() && holds(&narrowed, &task, gamma(0.95)).unwrap()
    );
    for (lower, upper) in [(0.0, 0.3), (15.0, 20.0), (30.0, 40.0)] {
        assert_eq!(
            certify(blank(&task), &log, within(lower, upper)),
            Err(Error::ValueRange { lower, upper })
        );
    }
}

#[test]
fn a_bad_policy_refutes_a_value_range_while_a_good_one_may_exist() {
    let spec = Spec::new([2], Bounds::new(-5.0, 1.0).unwrap()).unwrap();
    let settings = settings(0.9).with_value_range(Bounds::new(0.0, 1.0).unwrap());
    let ending = Transition { terminal: true, ..going_on(0, 0, -5.0, 0) };
    // The second is worth -0.5 only if it is repeated for ever.
    for step in [ending, going_on(0, 0, -0.05, 0)] {
        let result = certify(Experience::new(spec.clone()), &vec![step; 10_000], settings);
        assert_eq!(result, Err(Error::ValueRange { lower: 0.0, upper: 1.0 }));
    }
}

#[test]
fn a_true_value_range_holds_and_is_never_refused() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
    for _ in 0..40 {
        let task = random_task(&mut rng).unwrap();
        let top = |task: &Mdp| {
            let best = solve(task, gamma(0.9)).unwrap();
            best.values().iter().fold(f64::MIN, |top, value| top.max(value + best.error_bound()))
        };
        let range = Bounds::new(-top(&with_rewards(&task, |reward| -reward)), top(&task)).unwrap();
        let log = log_of(&task, 5000);
        for steps in [3, 50, 5000] {
            let settings = settings(0.9).with_value_range(range);
            let certificate = certify(blank(&task), &log[..steps], settings).unwrap();
            assert!(holds(&certificate, &task, gamma(0.9)).unwrap());
        }
    }
}

#[test]
fn a_loop_settles_at_a_discount_near_one() {
    let spec = Spec::new([1], Bounds::new(3.0, 4.0).unwrap()).unwrap();
    for reward in [3.1, 3.3, 3.7, 3.9] {
        let log = [going_on(0, 0, reward, 0)];
        let certificate = certify(Experience::deterministic(spec.clone()), &log, settings(0.999));
        let certificate = certificate.unwrap();
        assert!(
            certificate.converged()
                && (certificate.value().unwrap() - 1000.0 * reward).abs() < 1e-6
        );
    }
}

#[test]
fn an_undeclared_start_ends_all_certificates() {
    let mut experience = Experience::new(two_arms().with_start([(0, 1.0)]).unwrap());
    assert_eq!(experience.record_start(1), Err(Error::UndeclaredStart { state: 1 }));
    assert_eq!(Certifier::new(&experience, &settings(0.9)).certify(), Err(Error::Contradicted));
}

#[test]
fn a_reward_outside_the_range_ends_all_certificates() {
    for reward in [1.5, -1.5, f64::NAN, f64::INFINITY] {
        let mut experience = Experience::new(two_arms());
        let refused = experience.record(&going_on(0, 0, reward, 0));
        assert!(matches!(refused, Err(Error::RewardOutOfRange { .. })));
        assert_eq!(Certifier::new(&experience, &settings(0.9)).certify(), Err(Error::Contradicted));
    }
}

#[test]
fn a_second_reward_or_ending_refutes_determinism() {
    let first = going_on(0, 0, 0.5, 0);
    for second in
        [going_on(0, 0, 0.6, 0), going_on(0, 0, 0.5, 1), Transition { terminal: true, ..first }]
    {
        let result =
            certify(Experience::deterministic(two_arms()), &[first, second], settings(0.9));
        assert_eq!(result, Err(Error::NotDeterministic { state: 0, action: 0 }));
    }
}

#[test]
fn scale_with_the_rewards_or_refuse_them() {
    let certificate_at = |factor: f64| {
        let task = with_rewards(&tasks::chain(), |reward| reward * factor);
        let log: Vec<_> = (log_of(&tasks::chain(), 20_000).into_iter())
            .map(|step| Transition { reward: step.reward * factor, ..step })
            .collect();
        certify(blank(&task), &log, settings(0.9)).map(|certificate| certificate.lower() / factor)
    };
    for factor in [1e-100, 1e100] {
        assert!(
            (certificate_at(factor).unwrap() / certificate_at(1.0).unwrap() - 1.0).abs() < 1e-6
        );
    }
    assert!(matches!(certificate_at(1e200), Err(Error::RewardsTooLarge { .. })));
}

/// A cycle, numbered out of order, that pays 1 on leaving state 0.
fn cycle(states: usize) -> Experience {
    let spec = Spec::new(vec![1; states], Bounds::new(0.0, 1.0).unwrap()).unwrap();
    let mut experience = Experience::deterministic(spec.with_start([(0, 1.0)]).unwrap());
    for state in 0..states {
        experience
            .record(&going_on(state, 0, f64::from(state == 0), (state + 37) % states))
            .unwrap();
    }
    experience
}

#[test]
fn planning_that_is_stopped_says_so_and_still_holds() {
    let value = |discount: f64| 1.0 / (1.0 - discount.powi(100));
    let stopped =
        Certifier::new(&cycle(100), &settings(1.0 - 1e-9)).with_stop(&|| true).certify().unwrap();
    assert!(!stopped.converged() && stopped.lower() > 1000.0);
    assert!((stopped.lower()..=stopped.upper()).contains(&value(1.0 - 1e-9)));
    let whole =
        Certifier::new(&cycle(100), &settings(0.9999)).with_stop(&|| true).certify().unwrap();
    assert!(
        whole.converged()
            && whole.width() < 1e-4
            && (whole.value().unwrap() - value(0.9999)).abs() < 1e-4
    );
}

#[test]
fn a_given_policy_is_certified_as_it_is() {
    let mut experience = Experience::deterministic(two_arms().with_start([(0, 1.0)]).unwrap());
    experience.record(&going_on(0, 0, 1.0, 0)).unwrap();
    experience.record(&going_on(0, 1, 0.5, 0)).unwrap();
    let of = |policy: &[usize]| {
        Certifier::new(&experience, &settings(0.5)).with_policy(Choice::Given(policy)).certify()
    };
    let worse = of(&[1, 0]).unwrap();
    assert!((worse.lower() - 1.0).abs() < 1e-6 && (worse.upper() - 2.0).abs() < 1e-6);
    assert_eq!(of(&[1]), Err(Error::PolicyLength { found: 1, states: 2 }));
    assert_eq!(of(&[1, 1]), Err(Error::UnknownAction { state: 1, action: 1 }));
}
