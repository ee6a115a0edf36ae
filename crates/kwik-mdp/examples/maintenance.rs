//! When to service a machine that wears out: build a table, solve it, and play the policy.

use kwik_mdp::{Discount, Environment, Error, Mdp, Outcome, Simulator, evaluate, solve};

const RUN: usize = 0;
const SERVICE: usize = 1;
const LEVELS: usize = 5;

fn main() -> Result<(), Error> {
    let mut table = Mdp::builder([2; LEVELS])?;
    for wear in 0..LEVELS {
        let output = 10.0 - 2.5 * wear as f64;
        table.add(wear, RUN, Outcome::new(wear, 0.7, output))?;
        table.add(wear, RUN, Outcome::new((wear + 1).min(LEVELS - 1), 0.3, output))?;
        table.add(wear, SERVICE, Outcome::new(0, 1.0, -8.0))?;
    }
    let machine = table.build()?;

    let gamma = Discount::new(0.95)?;
    let best = solve(&machine, gamma)?;
    let never = evaluate(&machine, &[RUN; LEVELS], gamma)?;
    println!("best policy {:?} is worth {:.3}", best.policy(), best.value());
    println!("never servicing is worth {:.3}", never.value());

    let mut simulator = Simulator::new(machine, 0);
    let (mut wear, mut total) = (simulator.reset()?, 0.0);
    for _ in 0..10_000 {
        let step = simulator.step(best.policy()[wear])?;
        (wear, total) = (step.next_state, total + step.reward);
    }
    println!("it earned {:.2} a step", total / 10_000.0);
    Ok(())
}
