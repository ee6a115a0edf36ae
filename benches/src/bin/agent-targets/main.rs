//! Measures the agents against their targets. Arguments pick measures by name; the default is all.

mod assumptions;
mod certificates;
mod earning;
#[path = "../../../../crates/kwik-rmax/tests/it/hidden.rs"]
mod hidden;
#[path = "../../../../crates/kwik-rmax/tests/it/numbering.rs"]
mod numbering;
mod setup;
mod structure;
mod tables;
#[path = "../../../../crates/kwik-rmax/tests/it/trial.rs"]
mod trial;

use std::ops::ControlFlow;
use std::time::Instant;

use kwik_mdp::tasks;

use setup::{Setup, over_seeds, print_median};
use tables::gymnasium;
use trial::Failure;

type Measure = fn() -> Result<(), Failure>;

const MEASURES: [(&str, Measure); 20] = [
    ("soundness", certificates::soundness),
    ("hidden-state", assumptions::hidden_state),
    ("false-alarms", assumptions::false_alarms),
    ("width", certificates::width),
    ("unlisted-soundness", certificates::unlisted_soundness),
    ("unlisted-width", certificates::unlisted_width),
    ("undeclared-earning", earning::undeclared),
    ("default-lower", certificates::default_lower),
    ("log-growth", certificates::log_growth),
    ("reward", reward),
    ("earning", earning::earning),
    ("wide-states", earning::wide_states),
    ("lake", lake),
    ("taxi", taxi),
    ("deepsea", deepsea),
    ("speed", speed),
    ("dice", structure::dice),
    ("support", structure::support),
    ("factors", structure::factors),
    ("structure-soundness", structure::soundness),
];

fn main() -> Result<(), Failure> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names = MEASURES.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(
            format!("no measure is called {unknown}; there are {}", names.join(", ")).into()
        );
    }
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);
    MEASURES.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, measure)| measure())
}

fn reward() -> Result<(), Failure> {
    for (name, task, known_after) in
        [("riverswim", tasks::riverswim(), 16), ("sixarms", tasks::sixarms(), 6)]
    {
        let interval = Setup::new(task, None);
        let rmax = Setup { known_after: Some(known_after), ..interval.clone() };
        for (agent, setup) in
            [("interval".into(), interval), (format!("R-max after {known_after}"), rmax)]
        {
            let totals = over_seeds(1000, |seed| Ok(setup.total_reward(seed, 5000)? / 1e6))?;
            let mean = totals.iter().sum::<f64>() / 1000.0;
            let variance = totals.iter().map(|total| (total - mean).powi(2)).sum::<f64>() / 999.0;
            let margin = 1.962 * (variance / 1000.0).sqrt();
            println!(
                "{name}, {agent}, total reward in 5,000 steps: {mean:.3} ± {margin:.3} million"
            );
        }
    }
    Ok(())
}

fn lake() -> Result<(), Failure> {
    let setup = Setup { gamma: 0.99, ..Setup::new(gymnasium("FrozenLake8x8-v1")?, Some(200)) };
    let steps = over_seeds(101, |seed| setup.steps_to_share(seed, 0.95, 1000))?;
    print_median("FrozenLake8x8-v1, steps to 95% of optimal", steps);
    Ok(())
}

fn taxi() -> Result<(), Failure> {
    let noisy = Setup::new(gymnasium("Taxi-v4")?, Some(200));
    let exact = Setup { deterministic: true, ..noisy.clone() };
    let rmax = Setup { known_after: Some(1), ..noisy.clone() };
    for (agent, setup, every) in
        [("interval", &noisy, 250), ("deterministic", &exact, 50), ("R-max after 1", &rmax, 50)]
    {
        let steps = over_seeds(11, |seed| setup.steps_to_share(seed, 1.0, every))?;
        print_median(&format!("Taxi-v4, {agent}, steps to an optimal policy"), steps);
    }
    let aiming = Setup { epsilon: Some(0.001), ..exact };
    let steps = over_seeds(11, |seed| aiming.steps_to_certify(seed))?;
    print_median("Taxi-v4, deterministic, steps to width 0.001", steps);
    Ok(())
}

fn deepsea() -> Result<(), Failure> {
    let episodes = over_seeds(11, |seed| {
        let task = tasks::deepsea(50, seed)?;
        let setup = Setup { gamma: 0.999, deterministic: true, ..Setup::new(task, None) };
        let (mut run, mut simulator) = setup.start(seed)?;
        run.advance_with(&mut simulator, 1_000_000, |transition| {
            if transition.reward > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(run.episodes() as f64)
    })?;
    print_median("deepsea:50, episodes to the treasure", episodes);
    Ok(())
}

/// Steps a second on one core, the final certificate included.
fn speed() -> Result<(), Failure> {
    let lake = Setup::new(gymnasium("FrozenLake8x8-v1")?, Some(200));
    let grid = Setup::new(tasks::grid(317)?, None);
    for (name, interval, steps) in
        [("FrozenLake8x8-v1", lake, 20_000_000), ("grid:317", grid, 2_000_000)]
    {
        let aiming = Setup { epsilon: Some(1e-4), ..interval.clone() };
        let rmax = Setup { known_after: Some(20), ..interval.clone() };
        for (agent, setup) in
            [("interval", interval), ("interval with epsilon", aiming), ("R-max", rmax)]
        {
            let began = Instant::now();
            let (mut run, mut simulator) = setup.start(0)?;
            run.advance(&mut simulator, steps)?;
            let stepping = began.elapsed().as_secs_f64();
            run.agent().certificate()?;
            let seconds = began.elapsed().as_secs_f64();
            let rate = run.steps() as f64 / seconds / 1e6;
            println!(
                "{name}, {agent}: {rate:.2} million steps a second over {} steps, of which {:.3} s for the certificate",
                run.steps(),
                seconds - stepping
            );
        }
    }
    Ok(())
}
