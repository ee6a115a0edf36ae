//! The reward that the agent earns while it learns, beside Q-learning at the best of 24 settings.

use std::sync::Arc;
use std::time::Instant;

use kwik_mdp::{Environment, Mdp, Outcome, Simulator, tasks};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::setup::{Setup, over_seeds};
use crate::tables::gymnasium;
use crate::trial::Failure;

const GAMMA: f64 = 0.99;
const STEPS: u64 = 100_000;
const EPISODE_LIMIT: u64 = 200;
const SEEDS: u64 = 5;

pub(crate) fn earning() -> Result<(), Failure> {
    for_each_task(|what, setup| {
        let agent = median(over_seeds(SEEDS, |seed| setup.total_reward(seed, STEPS))?);
        let rival = tuned_q_learning(&setup.task)?;
        println!("{what}: {agent:.0}; Q-learning {rival:.0}");
        Ok(())
    })
}

/// The agent is told neither the states nor the range of rewards.
pub(crate) fn undeclared() -> Result<(), Failure> {
    for_each_task(|what, setup| {
        let setup = Setup { unlisted: true, no_reward_range: true, ..setup };
        let agent = median(over_seeds(SEEDS, |seed| setup.total_reward(seed, STEPS))?);
        println!("{what}, with nothing declared: {agent:.0}");
        Ok(())
    })
}

fn for_each_task(measure: impl Fn(String, Setup) -> Result<(), Failure>) -> Result<(), Failure> {
    let tuning = [
        ("Taxi-v4", gymnasium("Taxi-v4")?),
        ("rainy Taxi", gymnasium("Taxi-v4 --env-arg is_rainy=true")?),
        ("FrozenLake8x8-v1", gymnasium("FrozenLake8x8-v1")?),
    ];
    let held_out = [
        ("CliffWalkingSlippery-v1", gymnasium("CliffWalkingSlippery-v1")?),
        ("inventory", tasks::inventory().into()),
        ("sysadmin:8", tasks::sysadmin(8)?.into()),
        ("deepsea:10", tasks::deepsea(10, 0)?.into()),
        ("chain", tasks::chain().into()),
    ];
    for (role, tasks) in [("tuning", &tuning[..]), ("held out", &held_out[..])] {
        for (name, task) in tasks {
            let setup = Setup { gamma: GAMMA, ..Setup::new(Arc::clone(task), Some(EPISODE_LIMIT)) };
            measure(format!("{name} ({role}), reward in 100,000 steps"), setup)?;
        }
    }
    Ok(())
}

/// Tasks whose states are costly to back up, beside R-max, which seldom plans.
pub(crate) fn wide_states() -> Result<(), Failure> {
    for (name, task) in
        [("20 states × 1,000 actions", many_actions()?), ("10,000 successors", many_successors()?)]
    {
        let interval = Setup::new(task, None);
        let rmax = Setup { known_after: Some(20), ..interval.clone() };
        let (interval, rmax) = (seconds(&interval)?, seconds(&rmax)?);
        println!("{name}, 100,000 steps: {interval:.2} s, {:.1} times R-max", interval / rmax);
    }
    Ok(())
}

fn seconds(setup: &Setup) -> Result<f64, Failure> {
    let began = Instant::now();
    let (mut run, mut simulator) = setup.start(0)?;
    run.advance(&mut simulator, STEPS)?;
    run.agent().certificate()?;
    Ok(began.elapsed().as_secs_f64())
}

fn many_actions() -> Result<Mdp, Failure> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut builder = Mdp::builder(vec![1000; 20])?;
    for (state, action) in (0..20).flat_map(|state| (0..1000).map(move |action| (state, action))) {
        for _ in 0..4 {
            let outcome = Outcome::new(random.random_range(0..20), 0.25, random.random());
            builder.add(state, action, outcome)?;
        }
    }
    builder.start([(0, 1.0)])?;
    Ok(builder.build()?)
}

/// State 0 leads to any other, and each of those leads back.
fn many_successors() -> Result<Mdp, Failure> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut builder = Mdp::builder(vec![1; 10_001])?;
    for next in 1..=10_000 {
        builder.add(0, 0, Outcome::new(next, 1e-4, 0.0))?;
        builder.add(next, 0, Outcome::new(0, 1.0, random.random()))?;
    }
    builder.start([(0, 1.0)])?;
    Ok(builder.build()?)
}

#[derive(Clone, Copy)]
struct QLearning {
    step_size: f64,
    exploration: f64,
    initial_value: f64,
}

/// The best median among the settings, picked in hindsight on the same seeds.
fn tuned_q_learning(task: &Arc<Mdp>) -> Result<f64, Failure> {
    let most = task.spec().reward_range().upper();
    let mut best = f64::NEG_INFINITY;
    for step_size in [0.1, 0.3, 0.5, 1.0] {
        for exploration in [0.01, 0.1] {
            for initial_value in [0.0, most, most / (1.0 - GAMMA)] {
                let learner = QLearning { step_size, exploration, initial_value };
                best =
                    best.max(median(over_seeds(SEEDS, |seed| learner.total_reward(task, seed))?));
            }
        }
    }
    Ok(best)
}

impl QLearning {
    fn total_reward(self, task: &Arc<Mdp>, seed: u64) -> Result<f64, Failure> {
        let spec = task.spec();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let mut simulator = Simulator::new(Arc::clone(task), seed);
        let mut q = vec![self.initial_value; spec.pairs()];
        let greatest = |values: &[f64]| values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (mut state, mut length, mut total) = (simulator.reset()?, 0, 0.0);
        let mut candidates = Vec::new();
        for _ in 0..STEPS {
            let pairs = spec.pairs_of(state);
            let (explores, best) =
                (random.random_bool(self.exploration), greatest(&q[pairs.clone()]));
            candidates.clear();
            candidates.extend(pairs.clone().filter(|&pair| explores || q[pair] == best));
            let pair = *candidates.choose(&mut random).ok_or("a state has no actions")?;
            let step = simulator.step(pair - pairs.start)?;
            let future =
                if step.terminated { 0.0 } else { greatest(&q[spec.pairs_of(step.next_state)]) };
            q[pair] += self.step_size * (step.reward + GAMMA * future - q[pair]);
            (state, length, total) = (step.next_state, length + 1, total + step.reward);
            if step.terminated || length == EPISODE_LIMIT {
                (state, length) = (simulator.reset()?, 0);
            }
        }
        Ok(total)
    }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
