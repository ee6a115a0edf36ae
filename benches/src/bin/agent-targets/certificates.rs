//! Whether certificates are right, and how soon they are narrow.

use std::time::Instant;

use kwik_mdp::{evaluate, tasks};
use kwik_rmax::{
    Bounds, Certificate, Certifier, Delta, Discount, Experience, Settings, Spec, Transition,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::setup::{Setup, over_seeds, print_median};
use crate::tables::{blackjack, garnet, gymnasium};
use crate::trial::{Failure, Question, Verdict, trial, unlisted_trial};

const DEFAULT_STEPS: u64 = 100_000;

pub(crate) fn soundness() -> Result<(), Failure> {
    soundness_of(trial, 10_000)
}

pub(crate) fn unlisted_soundness() -> Result<(), Failure> {
    soundness_of(unlisted_trial, 1000)
}

fn soundness_of(
    trial: fn(u64, Question, f64, u64) -> Result<Verdict, Failure>,
    discounted: u64,
) -> Result<(), Failure> {
    for (question, tasks) in [
        (Question::Horizon, 1000),
        (Question::Total, 1000),
        (Question::Cost, 1000),
        (Question::Discounted, discounted),
    ] {
        let verdicts = over_seeds(tasks, |seed| trial(seed, question, 0.05, 30_000))?;
        let certificates: usize = verdicts.iter().map(|verdict| verdict.certificates).sum();
        let fresh: usize = verdicts.iter().map(|verdict| verdict.fresh).sum();
        let wrong = verdicts.iter().filter(|verdict| verdict.wrong > 0).count();
        println!(
            "{question:?}, random tasks with a wrong certificate: {wrong} of {tasks} ({certificates} certificates, {fresh} from fresh episodes)"
        );
        print_median("last width over first", verdicts.iter().map(|it| it.narrowing).collect());
    }
    Ok(())
}

pub(crate) fn width() -> Result<(), Failure> {
    for (what, setup) in widths()? {
        print_median(&what, over_seeds(7, |seed| setup.steps_to_certify(seed))?);
    }
    Ok(())
}

/// A list with a state that is never reached leaves the same doubt as no list does.
pub(crate) fn unlisted_width() -> Result<(), Failure> {
    for (what, listed) in widths()? {
        let spare = Setup { has_spare_state: true, ..listed.clone() };
        let unlisted = Setup { unlisted: true, ..listed.clone() };
        for (told, setup) in
            [("listed", listed), ("with a spare state", spare), ("unlisted", unlisted)]
        {
            print_median(
                &format!("{what}, {told}"),
                over_seeds(3, |seed| setup.steps_to_certify(seed))?,
            );
        }
    }
    Ok(())
}

fn widths() -> Result<impl Iterator<Item = (String, Setup)>, Failure> {
    let lake = Setup::new(gymnasium("FrozenLake-v1")?, Some(100));
    let large_lake = Setup { gamma: 0.99, ..Setup::new(gymnasium("FrozenLake8x8-v1")?, Some(200)) };
    let within = |least, setup| {
        Ok::<_, Failure>(Setup { return_range: Some(Bounds::new(least, 1.0)?), ..setup })
    };
    let aims = [
        ("FrozenLake-v1", 0.02, lake.clone()),
        ("the same, returns in [0, 1]", 0.02, within(0.0, lake)?),
        ("FrozenLake8x8-v1, gamma 0.99, returns in [0, 1]", 0.05, within(0.0, large_lake)?),
        ("riverswim", 800.0, Setup::new(tasks::riverswim(), None)),
        ("inventory", 42.0, Setup::new(tasks::inventory(), None)),
        (
            "blackjack, gamma 0.99, returns in [-1, 1]",
            0.05,
            within(-1.0, Setup { gamma: 0.99, ..Setup::new(blackjack()?, None) })?,
        ),
        ("garnet", 0.5, Setup::new(garnet()?, None)),
    ];
    Ok(aims.into_iter().map(|(what, epsilon, setup)| {
        (format!("{what}, steps to width {epsilon}"), Setup { epsilon: Some(epsilon), ..setup })
    }))
}

/// The certificate of a run with no epsilon, and the true value of its policy.
fn after(setup: &Setup, seed: u64, steps: u64) -> Result<(Certificate, f64), Failure> {
    let (mut run, mut simulator) = setup.start(seed)?;
    run.advance(&mut simulator, steps)?;
    let certificate = run.agent().certificate()?;
    let value = evaluate(&setup.task, &certificate.policy(), Discount::new(setup.gamma)?)?.value();
    Ok((certificate, value))
}

pub(crate) fn default_lower() -> Result<(), Failure> {
    let cards = Setup::new(blackjack()?, None);
    for (what, setup) in [
        ("inventory", Setup::new(tasks::inventory(), None)),
        ("blackjack", cards.clone()),
        ("blackjack, gamma 0.99", Setup { gamma: 0.99, ..cards }),
    ] {
        let ends = over_seeds(11, |seed| after(&setup, seed, DEFAULT_STEPS))?;
        print_median(
            &format!("{what}, lower after a default run"),
            ends.iter().map(|end| end.0.lower()).collect(),
        );
        print_median(
            "its distance from the policy's value",
            ends.iter().map(|end| end.1 - end.0.lower()).collect(),
        );
    }
    Ok(())
}

/// The time to count and certify a random log over 1,000 states, as it grows tenfold.
pub(crate) fn log_growth() -> Result<(), Failure> {
    let seconds = |rows: u64| -> Result<f64, Failure> {
        let (began, mut rng) = (Instant::now(), Xoshiro256PlusPlus::seed_from_u64(0));
        let mut log = Experience::new(Spec::new(vec![4; 1000], Bounds::new(0.0, 1.0)?)?);
        for _ in 0..rows {
            let [state, action, next_state] =
                [1000, 4, 1000].map(|count| rng.random_range(0..count));
            log.record(&Transition {
                state,
                action,
                reward: rng.random(),
                next_state,
                terminal: false,
            })?;
        }
        Certifier::new(&log, &Settings::new(Discount::new(0.95)?, Delta::new(0.05)?)).certify()?;
        Ok(began.elapsed().as_secs_f64())
    };
    let (small, large) = (seconds(100_000)?, seconds(1_000_000)?);
    println!(
        "a random log: {small:.2} s for 100,000 rows, {:.1} times that for a million",
        large / small
    );
    Ok(())
}
