//! Certifies a policy for an environment of your own: a machine that wears out.

use std::convert::Infallible;

use kwik_rmax::{
    Agent, Bounds, Delta, Discount, Environment, Epsilon, Experience, Run, Settings, Spec, Step,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// What a day's work earns at each level of wear.
const EARNINGS: [f64; 4] = [1.0, 0.8, 0.3, 0.0];
const ACTIONS: [&str; 2] = ["work", "repair"];
const REPAIR_COST: f64 = 1.0;

struct Machine {
    spec: Spec,
    wear: usize,
    rng: Xoshiro256PlusPlus,
}

impl Environment for Machine {
    type Error = Infallible;

    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn reset(&mut self) -> Result<usize, Infallible> {
        self.wear = 0;
        Ok(self.wear)
    }

    fn step(&mut self, action: usize) -> Result<Step, Infallible> {
        let (reward, wear) = match ACTIONS[action] {
            "work" => (EARNINGS[self.wear], self.wear + usize::from(self.rng.random_bool(0.2))),
            _ => (-REPAIR_COST, 0),
        };
        self.wear = wear.min(EARNINGS.len() - 1);
        Ok(Step { next_state: self.wear, reward, terminated: false, truncated: false })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let spec = Spec::new([ACTIONS.len(); EARNINGS.len()], Bounds::new(-REPAIR_COST, 1.0)?)?
        .with_start([(0, 1.0)])?;
    let settings =
        Settings::new(Discount::new(0.9)?, Delta::new(0.05)?).with_epsilon(Epsilon::new(0.2)?);
    let mut run = Run::new(Agent::interval(Experience::new(spec.clone()), settings)?);
    let mut machine = Machine { spec, wear: 0, rng: Xoshiro256PlusPlus::seed_from_u64(0) };
    run.advance(&mut machine, u64::MAX)?;

    let certificate = run.agent().certificate()?;
    let (lower, upper) = (certificate.lower(), certificate.upper());
    println!("after {} steps the values lie in [{lower}, {upper}]", run.steps());
    for (wear, action) in certificate.policy().into_iter().enumerate() {
        println!("wear {wear}: {}", ACTIONS[action]);
    }
    Ok(())
}
