//! Lower bounds from the episodes of frozen policies, alone and in rounds.

use kwik_mdp::{Mdp, Simulator, tasks};
use kwik_rmax::{
    Agent, Bounds, Certificate, Delta, Environment, Epsilon, Error, Experience, Objective, Round,
    Run, Settings, Spec, Starts, Step,
};
use serde_json::json;

use crate::support::*;

#[test]
fn a_default_run_ends_with_a_useful_lower_bound() {
    let task = tasks::inventory();
    let run =
        run(Agent::interval(blank(&task), settings(0.95)).unwrap(), &task, 0, 100_000, u64::MAX);
    let certificate = run.agent().certificate().unwrap();
    assert!(certificate.lower() > -350.0 && certificate.episodes().is_some());
    assert!(holds(&certificate, &task, gamma(0.95)).unwrap());
}

/// Shows one state, whichever the task is in.
struct Blind(Spec, Simulator);

impl Environment for Blind {
    type Error = kwik_mdp::Error;

    fn spec(&self) -> &Spec {
        &self.0
    }

    fn reset(&mut self) -> Result<usize, Self::Error> {
        self.1.reset().map(|_| 0)
    }

    fn step(&mut self, action: usize) -> Result<Step, Self::Error> {
        Ok(Step { next_state: 0, ..self.1.step(action)? })
    }
}

#[test]
fn a_state_that_is_not_markov_gets_only_the_bound_that_holds() {
    // Rewards come late, when they are discounted most: the counts make it look like 2 / 3 a step.
    let rows = [(0, 0, 1, 1.0, 0.0, false), (1, 0, 2, 1.0, 1.0, false), (2, 0, 2, 1.0, 1.0, true)];
    let spec = Spec::new([1], Bounds::new(0.0, 1.0).unwrap()).unwrap();
    let certificate = |settings| {
        let mut run = Run::new(Agent::interval(Experience::new(spec.clone()), settings).unwrap());
        run.advance(&mut Blind(spec.clone(), Simulator::new(table(&[1, 1, 1], rows), 0)), 30_000)
            .unwrap();
        (run.agent().certificate().unwrap(), run.agent().experience().clone())
    };
    // The agent is told so, or finds it out.
    for is_markov in [false, true] {
        let (honest, counts) = certificate(settings(0.5).with_markov(is_markov));
        let from_counts = kwik_rmax::Certifier::new(&counts, &settings(0.5)).certify().unwrap();
        assert!(from_counts.states()[0].lower > 0.75, "the counts should mislead");
        assert!((0.7..=0.75).contains(&honest.lower()) && honest.bounds().1.is_none());
        assert_eq!((honest.starts(), honest.states()[0].lower), (Starts::Sampled(1), 0.0));
    }
}

/// A short episode wins, and one in ten is long and loses, so leaving those out would overstate the value.
fn slow_to_lose() -> Mdp {
    let rows = [(0, 0, 0, 0.9, 1.0, true), (0, 0, 1, 0.1, 0.0, false), (1, 0, 1, 1.0, 0.0, false)];
    table(&[1, 1], rows)
}

#[test]
fn fails_no_more_often_than_its_share_where_a_narrower_bound_would() {
    let (task, runs) = (slow_to_lose(), 150);
    let settings = Settings::new(Objective::horizon(30, 1.0).unwrap(), Delta::new(0.99).unwrap())
        .with_return_range(Bounds::new(0.0, 1.0).unwrap())
        .with_markov(false);
    // The first policy is frozen at step 10,000, with a fifth of the episodes' 28% of delta.
    let share = 0.2 * 0.28 * 0.99;
    let frozen = run(Agent::interval(blank(&task), settings).unwrap(), &task, 0, 10_000, 5);
    let mut failures = [0.0; 2];
    for seed in 1..=runs {
        let (mut run, mut simulator) = (frozen.clone(), Simulator::new(task.clone(), seed));
        run.cut_episode();
        let mut failed = [false; 2];
        for steps in [50, 100, 200, 400, 800, 1600, 2500] {
            run.advance(&mut simulator, 10_000 + steps).unwrap();
            let certificate = run.agent().certificate().unwrap();
            failed[0] |= certificate.lower() > 0.9;
            let (lower, value) = (certificate.lower(), certificate.value().unwrap_or(0.0));
            failed[1] |= lower + 0.4 * (value - lower) > 0.9;
        }
        (0..2).for_each(|it| failures[it] += f64::from(failed[it]) / runs as f64);
    }
    assert!(failures[0] <= share && failures[1] > share, "{failures:?}");
}

#[test]
fn episodes_from_other_starts_than_the_declared_are_not_used() {
    let rows = [(0, 0, 0, 0.9, 1.0, true), (0, 0, 0, 0.1, 0.0, true), (1, 0, 1, 1.0, 0.0, true)];
    let from_the_best = table(&[1, 1], rows);
    let declared = from_the_best.clone().with_start([(0, 1.0), (1, 1.0)]).unwrap();
    let agent = Agent::interval(blank(&declared), settings(0.9)).unwrap();
    let certificate = run(agent, &from_the_best, 0, 30_000, 10).agent().certificate().unwrap();
    assert!(certificate.episodes().is_none() && certificate.lower() <= 0.45);
}

#[test]
fn an_undeclared_start_is_bounded_as_the_environment_draws_it() {
    let task = tasks::grid(4)
        .unwrap()
        .with_start((0..12).map(|state| (state, 1.0 + state as f64)))
        .unwrap();
    let actions = (0..16).map(|state| task.spec().actions(state));
    let experience = Experience::new(Spec::new(actions, task.spec().reward_range()).unwrap());
    let certify = |seed| {
        let agent = Agent::interval(experience.clone(), aiming(0.95, 0.4)).unwrap();
        run(agent, &task, seed, 1_000_000, 100).agent().certificate().unwrap()
    };
    let mut certificates: Vec<_> = (0..6).map(certify).collect();
    assert!(certificates.iter().all(|it| it.width() <= 0.4));
    // Now and then the counts close it first, and it is then for the starts seen.
    certificates.retain(|it| it.starts() == Starts::Sampled(12));
    assert!(certificates.len() >= 4);
    assert!(certificates.iter().all(|it| holds(it, &task, gamma(0.95)).unwrap()));
}

#[test]
fn an_agent_that_goes_on_keeps_the_bound_and_cannot_spend_delta_again() {
    let task = tasks::riverswim();
    let earlier =
        run(Agent::interval(blank(&task), aiming(0.95, 3000.0)).unwrap(), &task, 0, u64::MAX, 100);
    let lower = earlier.agent().certificate().unwrap().lower();
    let agent =
        Agent::interval(earlier.agent().experience().clone(), aiming(0.95, 1000.0)).unwrap();
    assert!(json!(agent)["experience"]["delta_spent"].as_f64().unwrap() >= 0.6);
    assert!(agent.certificate().unwrap().lower() < lower);
    assert_eq!(earlier.with_agent(agent).agent().certificate().unwrap().lower(), lower);
}

fn in_rounds(task: &Mdp, settings: Settings, steps: u64, through_json: bool) -> (Run, Certificate) {
    let mut run = Run::new(Agent::interval(blank(task), settings).unwrap());
    while let rounds @ [_, ..] = &run.plan_round(4, steps)[..] {
        let play = |(index, round): (usize, &Round)| {
            let mut simulator = Simulator::new(task.clone(), 4 * run.steps() + index as u64);
            if !through_json {
                return round.play(&mut simulator).unwrap();
            }
            let round: Round = serde_json::from_value(json!(round)).unwrap();
            serde_json::from_value(json!(round.play(&mut simulator).unwrap())).unwrap()
        };
        let results: Vec<_> = rounds.iter().enumerate().map(play).collect();
        run.merge_round(&results).unwrap();
        assert!(matches!(run.merge_round(&results), Err(Error::OtherRound { .. })));
    }
    let certificate = run.agent().certificate().unwrap();
    (run, certificate)
}

#[test]
fn rounds_close_a_certificate_in_about_as_many_steps_wherever_they_are_played() {
    let task = tasks::riverswim();
    let horizon = Settings::new(Objective::horizon(20, 1.0).unwrap(), Delta::new(0.05).unwrap());
    for settings in [aiming(0.95, 2500.0), horizon.with_epsilon(Epsilon::new(2500.0).unwrap())] {
        let alone = run(Agent::interval(blank(&task), settings).unwrap(), &task, 0, u64::MAX, 200);
        let (shared, certificate) = in_rounds(&task, settings, u64::MAX, false);
        assert!(shared.steps() < 2 * alone.steps() && certificate.episodes().is_some());
        assert!(
            certificate.width() <= 2500.0
                && holds(&certificate, &task, settings.objective()).unwrap()
        );
        assert!(json!(in_rounds(&task, settings, u64::MAX, true).0) == json!(shared));
    }
    assert_eq!(in_rounds(&task, settings(0.95), 12_345, false).0.steps(), 12_345);
}
