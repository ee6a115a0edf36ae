//! Small tasks, and the loop that trains on them.

use std::convert::Infallible;

use kwik_kernel::{Agent, Environment, Goal, Policy, Regressor, Step, Task};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

type Dynamics = fn(&mut Vec<f64>, usize, &mut Xoshiro256PlusPlus) -> (f64, bool);

pub(crate) struct Toy {
    pub(crate) task: Task,
    start: Vec<f64>,
    dynamics: Dynamics,
    allowed: Option<fn(&[f64], usize) -> bool>,
    state: Vec<f64>,
    mask: Option<Vec<bool>>,
    steps: u64,
    rng: Xoshiro256PlusPlus,
}

impl Toy {
    pub(crate) fn new(
        start: &[f64],
        actions: usize,
        limit: Option<u64>,
        dynamics: Dynamics,
    ) -> Self {
        let actions = (0..actions).map(|action| vec![action as f64]).collect();
        let task = Task { inputs: start.len(), actions, goal: Goal::Return { limit } };
        let (start, rng) = (start.to_vec(), Xoshiro256PlusPlus::seed_from_u64(1));
        Self { task, start, dynamics, allowed: None, state: Vec::new(), mask: None, steps: 0, rng }
    }

    /// A cart that a push of -1, 0 or 1 accelerates. It pays for its distance from 1.
    pub(crate) fn cart() -> Self {
        Self::new(&[0.0, 0.0], 3, Some(25), |state, action, _| {
            state[1] += 0.1 * (action as f64 - 1.0);
            state[0] += 0.3 * state[1];
            (-(state[0] - 1.0).abs(), false)
        })
    }

    pub(crate) fn allowing(self, allowed: fn(&[f64], usize) -> bool) -> Self {
        Self { allowed: Some(allowed), ..self }
    }

    pub(crate) fn train<L: Regressor>(&mut self, agent: &mut Agent<L>, steps: u64) {
        agent.extend_budget(steps);
        while let Some(round) = agent.next_round(&|| false) {
            let mut episodes = Vec::new();
            round.play(self, &mut episodes, &|| false).unwrap();
            agent.record(episodes).unwrap();
        }
    }

    pub(crate) fn learn(&mut self, steps: u64, seed: u64) -> Agent {
        let mut agent = Agent::new(self.task.clone(), seed).unwrap();
        self.train(&mut agent, steps);
        assert_eq!(agent.steps(), steps);
        agent
    }

    /// The total reward of one episode of at most `steps`.
    pub(crate) fn total(&mut self, policy: &Policy, steps: u64) -> f64 {
        self.reset().unwrap();
        let mut total = 0.0;
        for _ in 0..steps {
            let step = self.step(policy.act(&self.state, self.action_mask()).unwrap()).unwrap();
            total += step.reward;
            if step.terminated || step.truncated {
                break;
            }
        }
        total
    }

    fn update_mask(&mut self) {
        let actions = 0..self.task.actions.len();
        self.mask = self.allowed.map(|allowed| actions.map(|a| allowed(&self.state, a)).collect());
    }
}

impl Environment for Toy {
    type Error = Infallible;

    fn reset(&mut self) -> Result<(), Infallible> {
        (self.state, self.steps) = (self.start.clone(), 0);
        self.update_mask();
        Ok(())
    }

    fn step(&mut self, action: usize) -> Result<Step, Infallible> {
        assert!(self.mask.as_ref().is_none_or(|mask| mask[action]), "a barred action was taken");
        let (reward, terminated) = (self.dynamics)(&mut self.state, action, &mut self.rng);
        self.steps += 1;
        self.update_mask();
        let truncated = self.task.goal == Goal::Return { limit: Some(self.steps) };
        Ok(Step { reward, terminated, truncated })
    }

    fn observation(&self) -> &[f64] {
        &self.state
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.mask.as_deref()
    }
}

/// Stock that is topped up at once, and then meets a demand of 0 to 4. What is left costs 1, and a
/// lost sale 2. The stock is seen in millions, beside a constant and an input that is only noise.
pub(crate) fn shop() -> Toy {
    let dynamics: Dynamics = |state, order, rng| {
        let surplus = state[0] / 1e6 + order as f64 - f64::from(rng.random_range(0..5));
        (state[0], state[2]) = (1e6 * surplus.max(0.0), rng.random());
        (-surplus.max(-2.0 * surplus), false)
    };
    Toy::new(&[0.0, 7.0, 0.5], 6, None, dynamics)
        .allowing(|state, order| state[0] / 1e6 + order as f64 <= 6.0)
}
