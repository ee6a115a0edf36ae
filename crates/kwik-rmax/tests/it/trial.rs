//! Certificates on random tasks, checked against exact solves at many stopping times.
//!
//! The benchmark of the agent's targets includes this file, to run more seeds.

use std::num::NonZeroU64;

use kwik_mdp::{Mdp, Outcome, Planner, Simulator};
use kwik_rmax::{Agent, Certificate, Delta, Discount, Epsilon, Experience, Run, Settings};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// How one run went.
pub(crate) struct Verdict {
    pub(crate) certificates: usize,
    pub(crate) wrong: usize,
}

/// A small task built to trip a certificate: rare outcomes, rare jackpots and disasters, rewards
/// of one sign, rewards that vary within an outcome, and episodes that seldom end.
pub(crate) fn random_task(rng: &mut Xoshiro256PlusPlus) -> Result<Mdp, Failure> {
    let states = rng.random_range(1..=6);
    let actions: Vec<usize> = (0..states).map(|_| rng.random_range(1..=3)).collect();
    let shift = [0.0, -0.5, -1.0, 5.0, -5.0][rng.random_range(0..5)];
    let jackpot = [0.0, 0.0, 100.0, -100.0][rng.random_range(0..4)];
    let ending = [0.0, 0.15, 0.4][rng.random_range(0..3)];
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
pub(crate) fn trial(seed: u64, delta: f64, steps: u64) -> Result<Verdict, Failure> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let task = random_task(&mut rng)?;
    let gamma = Discount::new([0.0, 0.5, 0.9, 0.95][rng.random_range(0..4)])?;
    let settings = Settings::new(gamma, Delta::new(delta)?);
    let experience = Experience::new(task.spec().clone());
    let agent = match seed % 3 {
        0 => Agent::interval(experience, settings)?,
        1 => Agent::interval(experience, settings.with_epsilon(Epsilon::new(1e-3)?))?,
        _ => Agent::rmax(experience, settings, rng.random_range(1..200))?,
    };
    let mut run = Run::new(agent).with_episode_limit(NonZeroU64::try_from(30)?);
    let mut simulator = Simulator::new(task.clone(), seed);
    let mut verdict = Verdict { certificates: 0, wrong: 0 };
    let mut stop = 0;
    while stop <= steps {
        run.advance(&mut simulator, stop)?;
        let agent = run.agent();
        for certificate in [agent.certificate()?, Certificate::new(agent.experience(), &settings)?]
        {
            verdict.certificates += 1;
            verdict.wrong += usize::from(!holds(&certificate, &task, gamma)?);
        }
        stop += 1 + stop / 2;
    }
    Ok(verdict)
}

/// Whether `lower ≤ value of the policy` and `optimal value ≤ upper`, in every state and at the start.
pub(crate) fn holds(
    certificate: &Certificate,
    task: &Mdp,
    gamma: Discount,
) -> Result<bool, Failure> {
    let planner = Planner::new(gamma).with_tolerance(1e-8)?;
    let (best, own) = (planner.solve(task)?, planner.evaluate(task, &certificate.policy())?);
    let brackets = |lower: f64, own_value: f64, best_value: f64, upper: f64| {
        lower <= own_value + own.error_bound() && best_value - best.error_bound() <= upper
    };
    let in_states = certificate.states().iter().enumerate().all(|(state, bounds)| {
        brackets(bounds.lower, own.values()[state], best.values()[state], bounds.upper)
    });
    Ok(in_states && brackets(certificate.lower(), own.value(), best.value(), certificate.upper()))
}
