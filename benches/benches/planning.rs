//! Solving known tables.

use criterion::Criterion;
use kwik_mdp::{Discount, Mdp, Outcome, solve, tasks};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Four actions in each state, with five equally likely successors anywhere.
fn random_table(states: usize) -> Result<Mdp, kwik_mdp::Error> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut table = Mdp::builder(vec![4; states])?;
    for pair in 0..4 * states {
        let reward = random.random();
        for _ in 0..5 {
            let outcome = Outcome::new(random.random_range(0..states), 0.2, reward);
            table.add(pair / 4, pair % 4, outcome)?;
        }
    }
    table.build()
}

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let gamma = Discount::new(0.99)?;
    for (name, task) in [
        ("grid:300", tasks::grid(300)?),
        ("deepsea:300", tasks::deepsea(300, 0)?),
        ("random:100000", random_table(100_000)?),
    ] {
        let name = format!("planning/{name}");
        criterion.bench_function(&name, |bencher| bencher.iter(|| solve(&task, gamma)));
    }
    criterion.final_summary();
    Ok(())
}
