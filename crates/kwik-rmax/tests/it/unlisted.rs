//! States that are numbered as they are met: tasks built to make their certificates wrong.

use std::ops::ControlFlow;

use kwik_mdp::{Mdp, Planner, Simulator, Spec, tasks};
use kwik_rmax::{
    Agent, Bounds, Certifier, Delta, Epsilon, Error, Experience, Objective, Run, Settings, Starts,
    Transition,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::numbering::Numbering;
use crate::support::*;
use crate::trial::{Question, holds_in, policy_in, unlisted_trial};

pub(crate) fn begin(numbering: &Numbering, settings: Settings) -> Run {
    Run::new(Agent::interval(Experience::new(numbering.spec.clone()), settings).unwrap())
}

/// Takes a run in rounds to so many `steps`. Each worker numbers new states for itself.
pub(crate) fn in_rounds(run: &mut Run, numbering: &mut Numbering, steps: u64) {
    let mut seed = run.steps();
    while let rounds @ [_, ..] = &run.plan_round(3, steps)[..] {
        let before = numbering.clone();
        let results = rounds.iter().map(|round| {
            seed += 1;
            let simulator = Simulator::new(before.simulator.mdp().clone(), seed);
            let mut worker = Numbering { simulator, ..before.clone() };
            let result = round.play(&mut worker).unwrap();
            let mut met = Vec::from_iter(
                (0..worker.numbers.len()).filter(|&it| worker.numbers[it].is_some()),
            );
            met.sort_by_key(|&state| worker.numbers[state]);
            let numbers = Vec::from_iter(met.into_iter().map(|it| numbering.number(it).unwrap()));
            result.renumbered(&numbers, &numbering.spec).unwrap()
        });
        run.merge_round(&results.collect::<Vec<_>>()).unwrap();
    }
}

fn both_objectives() -> [Objective; 2] {
    [gamma(0.9).into(), Objective::horizon(20, 1.0).unwrap()]
}

#[test]
fn certificates_hold_on_random_tasks_at_many_stopping_times() {
    for question in [Question::Discounted, Question::Horizon, Question::Total, Question::Cost] {
        let verdicts: Vec<_> =
            (0..12).map(|seed| unlisted_trial(seed, question, 0.05, 20_000).unwrap()).collect();
        let counts = Vec::from_iter(verdicts.iter().map(|it| (it.certificates, it.wrong)));
        assert!(
            counts.iter().all(|&(all, wrong)| all > 0 && wrong == 0),
            "{question:?}: {counts:?}"
        );
        let narrow = verdicts.iter().filter(|it| it.narrowing < 0.1).count();
        assert!(narrow >= 4 && verdicts.iter().any(|it| it.fresh > 0), "{question:?}: {narrow}");
    }
}

/// A certificate fails this if it takes an unseen outcome to lead only to states that were met.
#[test]
fn a_state_never_met_may_be_the_best_or_the_worst() {
    for (objective, reward) in both_objectives().into_iter().flat_map(|it| [(it, 1.0), (it, -1.0)])
    {
        let rows = [
            (0, 0, 0, 0.998, 0.0, false),
            (0, 0, 1, 0.002, 0.0, false),
            (1, 0, 1, 1.0, reward, false),
        ];
        // Rewards that vary keep the state that was met far from either extreme.
        let rows = rows.into_iter().flat_map(|(s, a, next, p, r, end)| {
            [(s, a, next, p / 2.0, r, end), (s, a, next, p / 2.0, r - 1e-3 * reward, end)]
        });
        let task = table(&[1, 1], rows);
        let settings = Settings::new(objective, Delta::new(0.3).unwrap());
        let is_wrong = |&seed: &u64| {
            let mut numbering = Numbering::unlisted(task.clone(), seed).unwrap();
            let mut run = begin(&numbering, settings);
            [100, 200, 400, 800].into_iter().any(|steps| {
                run.advance(&mut numbering, steps).unwrap();
                let certificate = run.agent().certificate().unwrap();
                !holds_in(&certificate, &task, objective, &numbering.numbers).unwrap()
            })
        };
        let wrong = (0..30).filter(is_wrong).count();
        assert!(wrong <= 3, "{wrong} for {objective:?} and {reward}");
    }
}

#[test]
fn a_start_never_drawn_may_be_the_best() {
    let spec = Spec::new([1], Bounds::new(0.0, 1.0).unwrap()).unwrap().with_unlisted_states();
    let mut agent = Agent::interval(Experience::new(spec), settings(0.9)).unwrap();
    agent.plan_to_stop(1000);
    for _ in 0..1000 {
        agent.begin_drawn(0).unwrap();
        agent.observe(&Transition { terminal: true, ..going_on(0, 0, 0.5, 0) }).unwrap();
    }
    let certificate = agent.certificate().unwrap();
    assert_eq!(certificate.starts(), Starts::Sampled(1));
    // One start in 500 would have stayed hidden with a chance of 13%, and may be worth 10.
    let known = certificate.states()[0].upper;
    assert!(known + (10.0 - known) / 500.0 < certificate.upper() && certificate.upper() < 1.0);
}

/// A certificate fails this if later states get as much of delta as the first.
#[test]
fn the_bounds_of_thousands_of_states_hold_together() {
    let spec = Spec::new([1], Bounds::new(0.0, 1.0).unwrap()).unwrap().with_unlisted_states();
    let settings = Settings::new(gamma(0.0), Delta::new(0.9).unwrap());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut experience = Experience::new(spec);
    for _ in 0..30_000 {
        let state = experience.add_state(1).unwrap();
        let heads = u64::from(random.random::<u128>().count_ones());
        for (reward, terminal, count) in [(1.0, true, heads), (0.0, false, 128 - heads)] {
            let flip = Transition { terminal, ..going_on(state, 0, reward, 0) };
            experience.record_many(&flip, count).unwrap();
        }
    }
    let certificate = Certifier::new(&experience, &settings).certify().unwrap();
    for state in &certificate.states()[1..] {
        assert!(
            state.lower <= 0.5 && 0.5 <= state.upper && state.upper - state.lower < 0.65,
            "{state:?}"
        );
    }
}

/// State 0 leads to any other, so new ones keep turning up. There only action 1 pays.
fn fan(states: usize) -> Mdp {
    let chance = 1.0 / (states - 1) as f64;
    let rows = (1..states).flat_map(|leaf| {
        [
            (0, 0, leaf, chance, 0.0, false),
            (0, 1, leaf, chance, 0.1, false),
            (leaf, 0, leaf, 1.0, 0.0, true),
            (leaf, 1, leaf, 1.0, 1.0, true),
        ]
    });
    table(&vec![2; states], rows)
}

/// A bound fails this if it counts on what the frozen policy did in states that were new to it.
#[test]
fn the_bound_from_episodes_holds_whatever_is_done_in_states_never_met() {
    let task = fan(2000);
    for (seed, objective) in (0..).zip(both_objectives()) {
        let settings = Settings::new(objective, Delta::new(0.05).unwrap());
        let mut numbering = Numbering::unlisted(task.clone(), seed).unwrap();
        let mut run = begin(&numbering, settings);
        run.plan_to_stop(12_000);
        run.advance(&mut numbering, 12_000).unwrap();
        let certificate = run.agent().certificate().unwrap();
        let policy = policy_in(&certificate, &numbering.numbers).unwrap();
        let value = Planner::new(objective).evaluate(&task, &policy).unwrap().value();
        let lower = certificate.lower();
        assert!(
            certificate.episodes().is_some() && 0.8 * value < lower && lower <= value,
            "{lower} for {value}"
        );
    }
}

#[test]
fn a_growing_run_has_the_counts_of_one_declared_whole_and_resumes_as_if_unbroken() {
    let task = fan(1000);
    for objective in both_objectives() {
        let earning = Settings::new(objective, Delta::new(0.05).unwrap());
        for settings in [earning, earning.with_epsilon(Epsilon::new(0.01).unwrap())] {
            let mut numbering = Numbering::unlisted(task.clone(), 0).unwrap();
            let (mut run, mut whole) = (begin(&numbering, settings), blank(&task));
            run.plan_to_stop(3000);
            let mut unbroken = run.clone();
            unbroken.advance(&mut numbering.clone(), 3000).unwrap();
            for steps in [1001, 2501, 2701, 3000] {
                let watch = |seen: &_| {
                    whole.record(seen).unwrap();
                    ControlFlow::Continue(())
                };
                run.advance_with(&mut numbering, steps, watch).unwrap();
                run = serde_json::from_str(&serde_json::to_string(&run).unwrap()).unwrap();
                run.plan_to_stop(3000);
            }
            let grown = run.agent().experience();
            let (met, unmet) = whole.tallies().split_at(grown.spec().pairs());
            assert!(grown.tallies() == met && unmet.iter().all(|tally| tally.tries == 0));
            assert_eq!(run.agent().certificate(), unbroken.agent().certificate());
        }
    }
}

#[test]
fn workers_that_number_states_for_themselves_close_a_true_certificate() {
    let task = lake(&SMALL_LAKE);
    let settings = aiming(0.9, 0.05).with_return_range(Bounds::new(0.0, 1.0).unwrap());
    let mut numbering = Numbering::unlisted(task.clone(), 0).unwrap();
    let mut run = begin(&numbering, settings);
    in_rounds(&mut run, &mut numbering, 1_000_000);
    let certificate = run.agent().certificate().unwrap();
    assert!(certificate.width() <= 0.05);
    assert!(holds_in(&certificate, &task, gamma(0.9), &numbering.numbers).unwrap());
    let number = |state: usize| numbering.numbers[state].unwrap();
    for (state, action) in (0..16).flat_map(|state| (0..4).map(move |action| (state, action))) {
        for seen in run.agent().experience().outcomes(number(state), action) {
            assert!(
                task.outcomes(state, action).any(|it| number(it.next_state) == seen.next_state)
            );
        }
    }
}

#[test]
fn a_deterministic_task_is_settled_though_its_states_are_unlisted() {
    let task = tasks::deepsea(6, 0).unwrap();
    let mut numbering = Numbering::unlisted(task.clone(), 0).unwrap();
    let experience = Experience::deterministic(numbering.spec.clone());
    let mut run = Run::new(Agent::interval(experience, aiming(0.99, 1e-6)).unwrap());
    run.advance(&mut numbering, 1000).unwrap();
    let certificate = run.agent().certificate().unwrap();
    assert!(certificate.width() <= 1e-6 && certificate.lower() > 0.9);
    assert!(holds_in(&certificate, &task, gamma(0.99), &numbering.numbers).unwrap());
}

#[test]
fn states_are_added_only_where_they_can_be() {
    let spec = Spec::new([2], Bounds::new(0.0, 1.0).unwrap()).unwrap();
    let unlisted = Experience::new(spec.clone().with_unlisted_states());
    assert_eq!(Agent::rmax(unlisted.clone(), settings(0.9), 5).unwrap_err(), Error::FixedStates);
    let mut listed = Agent::interval(Experience::new(spec), settings(0.9)).unwrap();
    assert_eq!(listed.add_state(2), Err(Error::FixedStates));
    let long = Settings::new(Objective::horizon(15_000_000, 1.0).unwrap(), settings(0.9).delta());
    let mut agent = Agent::interval(unlisted, long).unwrap();
    assert!(matches!(agent.add_state(2), Err(Error::HorizonTooLong { .. })));
    assert_eq!(agent.experience().spec().states(), 1);
}
