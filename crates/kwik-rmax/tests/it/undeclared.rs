//! Runs with no range of rewards, and for the long-run average: a policy and estimates, no bounds.

use kwik_mdp::{Environment, Mdp, Planner, Spec, Step, tasks};
use kwik_rmax::{Agent, Bounds, Certificate, Delta, Error, Experience, Objective, Settings};

use crate::numbering::Numbering;
use crate::support::*;
use crate::trial::policy_in;
use crate::unlisted::{begin, in_rounds};

fn undeclared(task: &Mdp, seed: u64) -> Numbering {
    let numbering = Numbering::unlisted(task.clone(), seed).unwrap();
    Numbering { spec: numbering.spec.clone().without_reward_range(), ..numbering }
}

fn learn(numbering: &mut Numbering, objective: Objective, steps: u64) -> Certificate {
    let mut run = begin(numbering, Settings::new(objective, Delta::new(0.05).unwrap()));
    run.plan_to_stop(steps);
    // The last save falls within the final play.
    for stop in [steps / 2, steps - steps / 10, steps] {
        run = serde_json::from_str(&serde_json::to_string(&run).unwrap()).unwrap();
        run.plan_to_stop(steps);
        run.advance(numbering, stop).unwrap();
    }
    let certificate = run.agent().certificate().unwrap();
    assert_eq!(certificate.bounds(), (None, None));
    assert!(certificate.states().iter().all(|it| it.lower.is_infinite() && it.upper.is_infinite()));
    certificate
}

/// Whether the approximate interval, made twice as wide, holds `truth`, and is narrow beside it.
fn is_near(certificate: &Certificate, truth: f64) -> bool {
    let (lower, upper) = certificate.approximate().unwrap();
    let width = upper - lower;
    (lower - width / 2.0..=upper + width / 2.0).contains(&truth) && width < 0.3 * truth.abs()
}

#[test]
fn the_policy_is_good_and_its_estimate_right_at_any_scale_and_for_any_objective() {
    let lake = lake(&SMALL_LAKE);
    for (task, objective) in [
        (tasks::riverswim(), gamma(0.95).into()),
        (with_rewards(&lake, |reward| 1e-9 * reward), gamma(0.95).into()),
        (with_rewards(&lake, |reward| 1e9 * reward), Objective::TOTAL),
        (
            with_rewards(&lake, |reward| -reward),
            Objective::horizon(30, 1.0).unwrap().with_minimize(true),
        ),
    ] {
        let mut numbering = undeclared(&task, 1);
        let certificate = learn(&mut numbering, objective, 60_000);
        let planner = Planner::new(objective);
        let planner =
            planner.with_tolerance(1e-7 * task.spec().reward_range().upper().max(1e-9)).unwrap();
        let policy = policy_in(&certificate, &numbering.numbers).unwrap();
        let value = planner.evaluate(&task, &policy).unwrap().value();
        let best = planner.solve(&task).unwrap().value();
        assert!(
            value / best > 0.85 && is_near(&certificate, value),
            "{value} of {best}: {:?}",
            certificate.estimate()
        );
    }
}

/// Customers arrive with chance 0.4 a step, and each costs 1 a step. The slow server, action 0, cannot
/// keep up, and the fast one costs 4.
fn queue(room: usize, fast: f64) -> Mdp {
    let rows = (0..room).flat_map(|length| {
        [(0, 0.35, 0.0), (1, fast, 4.0)].into_iter().flat_map(move |(action, speed, price)| {
            let served = if length > 0 { speed } else { 0.0 };
            let (up, down) = (0.4 * (1.0 - served), 0.6 * served);
            let moves = [
                ((length + 1).min(room - 1), up),
                (length.max(1) - 1, down),
                (length, 1.0 - up - down),
            ];
            moves.map(|(next, chance)| (length, action, next, chance, length as f64 + price, false))
        })
    });
    table(&vec![2; room], rows.filter(|row| row.3 > 0.0))
}

fn least_cost() -> Objective {
    Objective::AVERAGE.with_minimize(true)
}

/// The true cost of a policy that takes its last known action in longer queues, and the least cost.
fn queue_costs(certificate: &Certificate, numbering: &Numbering) -> (f64, f64) {
    let last = certificate.states().len() - 1;
    let numbers = Vec::from_iter(numbering.numbers[..60].iter().map(|it| it.or(Some(last))));
    let (task, planner) = (queue(60, 0.7), Planner::new(least_cost()));
    let policy = policy_in(certificate, &numbers).unwrap();
    (planner.evaluate(&task, &policy).unwrap().value(), planner.solve(&task).unwrap().value())
}

#[test]
fn a_queue_is_served_at_the_least_cost_a_step() {
    let mut numbering = undeclared(&queue(5000, 0.7), 0);
    let certificate = learn(&mut numbering, least_cost(), 50_000);
    let (cost, least) = queue_costs(&certificate, &numbering);
    assert!(cost < 1.01 * least && is_near(&certificate, cost), "{cost} for {least}");
    assert!(numbering.spec.states() < 150);
    assert!(certificate.states().iter().all(|state| state.value.is_none()));
}

#[test]
fn optimism_does_not_lead_on_for_ever_where_new_states_never_run_out() {
    let rows = (0..9000).flat_map(|height| {
        let moves = [(0, (height + 1).min(8999)), (1, height.max(1) - 1)];
        moves.map(|(action, next)| (height, action, next, 1.0, -(height as f64), false))
    });
    let mut numbering = undeclared(&table(&[2; 9000], rows), 0);
    let mut run = begin(&numbering, settings(0.9));
    run.advance(&mut numbering, 8000).unwrap();
    assert!(numbering.spec.states() < 2000, "{}", numbering.spec.states());
    assert_eq!(run.agent().certificate().unwrap().policy()[0], 1);
}

#[test]
fn workers_estimate_the_average_together() {
    let mut numbering = undeclared(&queue(5000, 0.7), 0);
    let mut run = begin(&numbering, Settings::new(least_cost(), Delta::new(0.05).unwrap()));
    run.plan_to_stop(50_000);
    in_rounds(&mut run, &mut numbering, 50_000);
    let certificate = run.agent().certificate().unwrap();
    let (cost, least) = queue_costs(&certificate, &numbering);
    assert!(cost < 1.05 * least && is_near(&certificate, cost), "{cost} for {least}");
}

#[test]
fn there_is_no_average_of_a_queue_that_grows_or_of_episodes_that_end() {
    for (task, objective) in
        [(queue(9000, 0.3), least_cost()), (lake(&SMALL_LAKE), Objective::AVERAGE)]
    {
        assert_eq!(learn(&mut undeclared(&task, 0), objective, 20_000).estimate(), None);
    }
}

/// Each of two corridors has the same view in its second cell, from which the way on is action 0 in
/// one and action 1 in the other; the wrong one leads back. Action 2 is a longer way round in both.
struct Aliased(Numbering);

impl Aliased {
    fn task() -> Mdp {
        let rows = [0, 1].into_iter().flat_map(|corridor| {
            let [first, second, third, fourth] = [1, 2, 3, 4].map(|cell| 4 * corridor + cell);
            (0..3).flat_map(move |action| {
                let onward = if action == 2 { third } else { first };
                [
                    (0, action, first, 0.5, 0.0, false),
                    (first, action, second, 1.0, 0.0, false),
                    (
                        second,
                        action,
                        onward,
                        1.0,
                        f64::from(action == corridor),
                        action == corridor,
                    ),
                    (third, action, fourth, 1.0, 0.0, false),
                    (fourth, action, fourth, 1.0, 0.8, true),
                ]
            })
        });
        table(&[3; 9], rows)
    }
}

impl Environment for Aliased {
    type Error = kwik_mdp::Error;

    fn spec(&self) -> &Spec {
        self.0.spec()
    }

    fn reset(&mut self) -> Result<usize, Self::Error> {
        self.0.reset()
    }

    fn step(&mut self, action: usize) -> Result<Step, Self::Error> {
        let step = self.0.step(action)?;
        let view = self.0.numbers[2].or(self.0.numbers[6]);
        (self.0.numbers[2], self.0.numbers[6]) = (view, view);
        Ok(step)
    }
}

#[test]
fn a_policy_does_not_count_on_luck_where_two_places_look_alike() {
    let task = Aliased::task();
    for seed in 0..5 {
        let mut aliased = Aliased(undeclared(&task, seed));
        let mut run = begin(&aliased.0, settings(0.95)).with_episode_limit(6.try_into().unwrap());
        run.plan_to_stop(5000);
        run.advance(&mut aliased, 5000).unwrap();
        let certificate = run.agent().certificate().unwrap();
        assert!(!run.agent().refuted().is_empty());
        assert_eq!(certificate.policy()[aliased.0.numbers[2].unwrap()], 2);
        assert!((certificate.value().unwrap() - 0.8 * 0.95_f64.powi(4)).abs() < 1e-9);
    }
}

#[test]
fn what_needs_bounds_is_refused_and_so_is_a_reward_that_is_no_number() {
    let spec = Spec::new([2], Bounds::new(0.0, 1.0).unwrap()).unwrap();
    let blank = || Experience::new(spec.clone().without_reward_range());
    assert_eq!(Agent::interval(blank(), aiming(0.9, 0.1)).unwrap_err(), Error::NoBounds);
    assert_eq!(Agent::rmax(blank(), settings(0.9), 5).unwrap_err(), Error::NoBounds);
    for reward in [f64::NAN, f64::INFINITY, f64::MAX] {
        let mut agent = Agent::interval(blank(), settings(0.9)).unwrap();
        assert!(agent.observe(&going_on(0, 0, reward, 0)).is_err() && agent.certificate().is_err());
    }
}
