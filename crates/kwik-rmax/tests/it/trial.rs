//! Certificates on random tasks, checked against exact solves at many stopping times.
//!
//! The benchmark of the agent's targets includes this file, to run more seeds.

use std::num::NonZeroU64;

use kwik_mdp::{Mdp, Outcome, Planner, Policy};
use kwik_rmax::{
    Agent, Bounds, Certificate, Certifier, Delta, Epsilon, Experience, Objective, Run, Settings,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::numbering::Numbering;

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// How one run went.
pub(crate) struct Verdict {
    pub(crate) certificates: usize,
    pub(crate) wrong: usize,
    /// The certificates that rest on fresh episodes.
    pub(crate) fresh: usize,
    /// The last certificate's width, as a share of the first one's.
    pub(crate) narrowing: f64,
}

/// What is asked of a random task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Discounted,
    Horizon,
    Total,
    /// Any of those, for costs.
    Cost,
}

/// A small task built to trip a certificate: rare outcomes, rare jackpots and disasters, rewards
/// of one sign, rewards that vary within an outcome, and episodes that seldom end.
pub(crate) fn random_task(rng: &mut Xoshiro256PlusPlus) -> Result<Mdp, Failure> {
    task_paying(rng, false)
}

/// If it pays `only_at_the_end`, its returns lie within its rewards, and its loops earn nothing.
fn task_paying(rng: &mut Xoshiro256PlusPlus, only_at_the_end: bool) -> Result<Mdp, Failure> {
    let states = rng.random_range(1..=6);
    let actions: Vec<usize> = (0..states).map(|_| rng.random_range(1..=3)).collect();
    let shift = [0.0, -0.5, -1.0, 5.0, -5.0][rng.random_range(0..5)];
    let jackpot = [0.0, 0.0, 100.0, -100.0][rng.random_range(0..4)];
    let ending = [0.0_f64, 0.15, 0.4][rng.random_range(0..3)];
    let ending = if only_at_the_end { ending.max(0.15) } else { ending };
    let mut builder = Mdp::builder(actions.iter().copied())?;
    for (state, &count) in actions.iter().enumerate() {
        for action in 0..count {
            let mut outcomes = Vec::new();
            for index in 0..rng.random_range(1..=4) {
                let rare = index > 0 && rng.random_bool(0.4);
                let weight = 10.0_f64.powf(if rare {
                    rng.random_range(-4.0..-1.5)
                } else {
                    -rng.random::<f64>()
                });
                let reward = shift + rng.random::<f64>() + if rare { jackpot } else { 0.0 };
                outcomes.push((
                    rng.random_range(0..states),
                    weight,
                    reward,
                    rng.random_bool(ending),
                ));
            }
            let total: f64 = outcomes.iter().map(|outcome| outcome.1).sum();
            for (next, weight, reward, terminal) in outcomes {
                let reward = if only_at_the_end && !terminal { 0.0 } else { reward };
                let outcome = Outcome::new(next, weight / total, reward).with_terminal(terminal);
                builder.add(state, action, outcome)?;
            }
        }
    }
    builder.start((0..states.min(2)).map(|state| (state, 1.0 + state as f64)))?;
    Ok(builder.build()?)
}

/// Runs one of the three kinds of agent on a random task, checking the agent's certificate and the
/// one from its counts alone whenever the steps have grown by half.
pub(crate) fn trial(
    seed: u64,
    question: Question,
    delta: f64,
    steps: u64,
) -> Result<Verdict, Failure> {
    trial_in(|task| Ok(Numbering::listed(task, seed)), seed, question, delta, steps)
}

/// The same with the task's states unlisted.
pub(crate) fn unlisted_trial(
    seed: u64,
    question: Question,
    delta: f64,
    steps: u64,
) -> Result<Verdict, Failure> {
    trial_in(|task| Numbering::unlisted(task, seed), seed, question, delta, steps)
}

fn trial_in(
    open: impl Fn(Mdp) -> Result<Numbering, kwik_mdp::Error>,
    seed: u64,
    question: Question,
    delta: f64,
    steps: u64,
) -> Result<Verdict, Failure> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let criterion = match question {
        Question::Cost => {
            [Question::Discounted, Question::Horizon, Question::Total][rng.random_range(0..3)]
        }
        other => other,
    };
    let objective = match criterion {
        Question::Horizon => {
            Objective::horizon(rng.random_range(1..12), [0.9, 1.0][rng.random_range(0..2)])?
        }
        Question::Total => Objective::TOTAL,
        _ => Objective::endless([0.0, 0.5, 0.9, 0.95][rng.random_range(0..4)])?,
    };
    let objective = objective.with_minimize(question == Question::Cost);
    let has_range = criterion == Question::Total || rng.random_bool(0.2);
    let task = if has_range { task_paying(&mut rng, true) } else { random_task(&mut rng) }?;
    let mut settings = Settings::new(objective, Delta::new(delta)?);
    if has_range {
        let rewards = task.spec().reward_range();
        settings = settings
            .with_return_range(Bounds::new(rewards.lower().min(0.0), rewards.upper().max(0.0))?);
    }
    let mut simulator = open(task.clone())?;
    let experience = Experience::new(simulator.spec.clone());
    let first_width = Certifier::new(&experience, &settings).certify()?.width().max(1e-9);
    // An epsilon within reach makes the agent play frozen policies early.
    let epsilon = Epsilon::new(first_width * 10.0_f64.powf(rng.random_range(-3.0..-1.0)))?;
    let agent = match seed % 4 {
        0 => Agent::interval(experience, settings)?,
        1 if !simulator.spec.has_unlisted_states() => {
            Agent::rmax(experience, settings, rng.random_range(1..200))?
        }
        _ => Agent::interval(experience, settings.with_epsilon(epsilon))?,
    };
    let mut run =
        Run::new(agent).with_episode_limit(NonZeroU64::try_from(rng.random_range(5..60))?);
    let mut verdict = Verdict { certificates: 0, wrong: 0, fresh: 0, narrowing: 1.0 };
    let mut stop = 0;
    while stop <= steps && !run.agent().is_certified() {
        run.advance(&mut simulator, stop)?;
        let agent = run.agent();
        for certificate in
            [Certifier::new(agent.experience(), &settings).certify()?, agent.certificate()?]
        {
            verdict.certificates += 1;
            verdict.wrong +=
                usize::from(!holds_in(&certificate, &task, objective, &simulator.numbers)?);
            verdict.fresh += usize::from(certificate.episodes().is_some());
            verdict.narrowing = certificate.width() / first_width;
        }
        stop += 1 + stop / 2;
    }
    Ok(verdict)
}

/// The certificate's policy, step by step if it has a horizon, for a table whose states have
/// `numbers`. Those that have none get the first action.
pub(crate) fn policy_in(
    certificate: &Certificate,
    numbers: &[Option<usize>],
) -> Result<Policy, Failure> {
    let at_step = |step| {
        let action = |number: &Option<usize>| certificate.states_at(step)[(*number)?].action;
        Policy::deterministic(&Vec::from_iter(numbers.iter().map(|it| action(it).unwrap_or(0))))
    };
    Ok(match certificate.horizon() {
        Some(horizon) => Policy::by_step((0..horizon).map(at_step))?,
        None => at_step(0),
    })
}

/// Whether the bounds hold the policy's value and the optimal one, at the start and in every state
/// of `task` that has a number.
pub(crate) fn holds_in(
    certificate: &Certificate,
    task: &Mdp,
    objective: impl Into<Objective>,
    numbers: &[Option<usize>],
) -> Result<bool, Failure> {
    let planner = Planner::new(objective.into()).with_tolerance(1e-8)?;
    let policy = policy_in(certificate, numbers)?;
    let solutions = [planner.solve(task)?, planner.evaluate(task, &policy)?];
    Ok(solutions.iter().all(|solution| {
        let error = solution.error_bound();
        let is_within =
            |lower: f64, value: f64, upper: f64| lower <= value + error && value - error <= upper;
        let mut in_states = (numbers.iter().zip(solution.values()))
            .filter_map(|(&number, &value)| Some((certificate.states()[number?], value)));
        in_states.all(|(bounds, value)| is_within(bounds.lower, value, bounds.upper))
            && is_within(certificate.lower(), solution.value(), certificate.upper())
    }))
}
