//! A run whose steps several workers take, in rounds of a fixed length.
//!
//! A round counts whole or not at all. Keeping only what is finished would favour whatever outcomes
//! are quick to simulate.

use kwik_env::{Env, Identity, Instance, MetStates, Opening, Source};
use kwik_mdp::Environment;
use kwik_rmax::{Round, RoundResult, Run, RunError};
use kwik_runtime::workers::{Executor, from_json, hand_out, on_threads, to_json};
use kwik_runtime::{Context, Error, Result, ensure, usage};
use kwik_task::option_names::WORKERS;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::options::RunOptions;
use super::seed::worker_seed;
use super::setup::open_source;
use super::trace::{Trace, Traced, has_repeat};
use crate::certificate::explain;

/// A worker's part of a round. It is sent after the run's environment and the part's seed.
#[derive(Serialize, Deserialize)]
pub enum Assignment<K> {
    /// For an agent with a table, with the unlisted states that the run has met.
    Table(Box<Round>, Option<MetStates>),
    /// For the kernel agent.
    Kernel(K),
}

/// With the unlisted states that the run had not met.
type Played = (RoundResult, Trace, Option<MetStates>);

/// A worker's side of an [`Executor`]: takes an assignment's steps, and returns their counts.
/// `env` and `options` are those of the run. `play_kernel` gets that agent's work, and its seed.
///
/// # Errors
/// If the environment is not the run's, fails, or contradicts what was declared.
pub fn play<K: DeserializeOwned>(
    env: &Env,
    options: &RunOptions,
    assignment: &str,
    context: &Context,
    play_kernel: impl FnOnce(&Source, K, u64) -> Result<String>,
) -> Result<String> {
    let (environment, seed, assignment): (Identity, u64, _) = from_json(assignment)?;
    let mut options = options.clone();
    // The run has chosen any cuts, and counted any rolls.
    (options.env.bins, options.structure.rolls) = (None, None);
    environment.complete(&mut options.env);
    let mut source = match assignment {
        Assignment::Table(..) => open_source(env, &options, None, context)?.0,
        _ => env.source(&options.env, &options.objective, options.reward_range, None, context)?,
    };
    environment.check_worker(&source.identity())?;
    let result = match assignment {
        Assignment::Table(round, states) => {
            source.renumber(states.as_ref())?;
            let played = play_here(&source, &round, seed, context)?;
            to_json(&(played, source.program().and_then(|program| program.opening())))?
        }
        Assignment::Kernel(work) => play_kernel(&source, work, seed)?,
    };
    source.finish().map(|()| result)
}

/// Readies `source` for the workers that the options ask for, and says how many those are.
///
/// # Errors
/// If they cannot have copies of it, or there is an executor and no workers.
pub fn share_among_workers(
    source: &Source,
    options: &RunOptions,
    executor: Option<&dyn Executor>,
) -> Result<Option<usize>> {
    let Some(count) = options.workers else {
        ensure!(executor.is_none(), usage!("an executor needs {WORKERS}"));
        return Ok(None);
    };
    ensure!(
        executor.is_some() || source.is_parallel(),
        usage!("{WORKERS} cannot share {}, which is in this process", source.name())
    );
    source.program().inspect(|program| program.share());
    Ok(Some(count.get() as usize))
}

pub(super) struct Workers<'a> {
    count: usize,
    /// Without one, each worker is a thread with an environment of its own.
    executor: Option<&'a dyn Executor>,
    source: &'a Source,
    context: &'a Context,
}

impl<'a> Workers<'a> {
    /// `None` if the options ask for no workers.
    pub(super) fn new(
        options: &RunOptions,
        executor: Option<&'a dyn Executor>,
        source: &'a Source,
        context: &'a Context,
    ) -> Result<Option<Self>> {
        let count = share_among_workers(source, options, executor)?;
        Ok(count.map(|count| Self { count, executor, source, context }))
    }

    /// Plays the next round of a run that ends at step `last`, unless the user stops it. False if
    /// the run is over.
    pub(super) fn advance(
        &self,
        run: &mut Run,
        instance: &mut Instance,
        seed: u64,
        last: u64,
    ) -> Result<bool, RunError<Error>> {
        let mut first_step = run.steps();
        let seeded = run.plan_round(self.count, last).into_iter().map(|round| {
            let seed = worker_seed(seed, first_step);
            first_step += round.steps();
            (round, seed)
        });
        let rounds: Vec<_> = seeded.collect();
        if rounds.is_empty() {
            return Ok(false);
        }
        let known = instance.spec().states();
        let states = MetStates::of(instance.labels(), 0..known);
        let results = match self.executor {
            Some(executor) => self.hand_out(executor, rounds, states.as_ref()),
            None => self.play_on_threads(&rounds, states.as_ref()),
        };
        if !self.context.should_stop() {
            let played = results.and_then(|played| self.unrepeated(played));
            let mut results = Vec::new();
            for (mut result, _, met) in played.map_err(RunError::Environment)? {
                if let Some(met) = met {
                    let new = instance.take_in(&met).map_err(RunError::Environment)?;
                    result = result
                        .renumbered(&Vec::from_iter((0..known).chain(new)), instance.spec())?;
                }
                results.push(result);
            }
            run.merge_round(&results)?;
        }
        Ok(true)
    }

    fn unrepeated(&self, played: Vec<Played>) -> Result<Vec<Played>> {
        self.source.program().map_or(Ok(()), |program| program.check_unrepeated())?;
        // Bins can make a task with no randomness at all look random.
        if self.source.cuts().is_none() && has_repeat(played.iter().map(|played| played.1)) {
            return Err(Error::Contradiction(format!(
                "two workers took the very same random steps, which would be counted twice; {} \
                 must draw all its random numbers from the seed that `reset` is given",
                self.source.name()
            )));
        }
        Ok(played)
    }

    fn play_on_threads(
        &self,
        rounds: &[(Round, u64)],
        states: Option<&MetStates>,
    ) -> Result<Vec<Played>> {
        let source = &mut self.source.clone();
        source.renumber(states)?;
        on_threads(rounds.iter(), |(round, seed)| play_here(source, round, *seed, self.context))
    }

    fn hand_out(
        &self,
        executor: &dyn Executor,
        rounds: Vec<(Round, u64)>,
        states: Option<&MetStates>,
    ) -> Result<Vec<Played>> {
        let environment = self.source.identity();
        let assignments = rounds.into_iter().map(|(round, seed)| {
            (&environment, seed, Assignment::<()>::Table(round.into(), states.cloned()))
        });
        let receive = |(played, opening): (Played, Option<Opening>)| {
            let both = self.source.program().zip(opening);
            both.map_or(Ok(()), |(program, opening)| program.compare(&opening)).map(|()| played)
        };
        hand_out(executor, assignments, self.context)?.into_iter().map(receive).collect()
    }
}

fn play_here(source: &Source, round: &Round, seed: u64, context: &Context) -> Result<Played> {
    let mut environment = Traced::new(source.open(seed)?, context);
    let result = round.play(&mut environment).map_err(|error| match error {
        RunError::Agent(error) => explain(error, environment.instance.labels()),
        RunError::Environment(error) => error,
    });
    let labels = environment.instance.labels();
    let met = MetStates::of(labels, source.labels().states()..labels.states());
    Ok((result?, environment.trace(), met))
}
