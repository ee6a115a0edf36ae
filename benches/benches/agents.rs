//! Agent steps and certificates.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput};
use kwik_mdp::{Simulator, tasks};
use kwik_rmax::{Agent, Delta, Discount, Epsilon, Experience, Run, Settings};

const STEPS: u64 = 200_000;

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let settings = Settings::new(Discount::new(0.95)?, Delta::new(0.05)?);
    for (name, task) in [("riverswim", tasks::riverswim()), ("grid:100", tasks::grid(100)?)] {
        let blank = Experience::new(task.spec().clone());
        let simulator = Simulator::new(task, 0);
        let aiming = settings.with_epsilon(Epsilon::new(1e-6)?);
        let mut group = criterion.benchmark_group(format!("agents/{name}"));
        for (kind, agent) in [
            ("interval", Agent::interval(blank.clone(), settings)?),
            ("interval with epsilon", Agent::interval(blank.clone(), aiming)?),
            ("rmax", Agent::rmax(blank, settings, 20)?),
        ] {
            let mut run = Run::new(agent);
            group.throughput(Throughput::Elements(STEPS)).bench_function(kind, |bencher| {
                bencher.iter_batched_ref(
                    || (run.clone(), simulator.clone()),
                    |(run, simulator)| run.advance(simulator, STEPS),
                    BatchSize::LargeInput,
                );
            });
            run.advance(&mut simulator.clone(), STEPS)?;
            let certify = format!("{kind}, certificate");
            group.throughput(Throughput::Elements(1)).bench_function(certify, |bencher| {
                bencher.iter(|| black_box(&run).agent().certificate());
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
