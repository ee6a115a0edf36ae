//! Estimating the long-run reward a step, from long runs on shared seeds.

use std::ops::ControlFlow;

use kwik_env::Identity;
use kwik_evaluate::{Ending, Evaluation, LongRunMean, ReturnRange};
use kwik_mdp::Objective;
use kwik_replicate::{Arena, Pool, Replication, Simulator, Stage};
use kwik_runtime::workers::Executor;
use kwik_runtime::{Context, Progress, Result};

use super::errors::explain;
use super::options::Plan;
use super::playing::USUAL_STEPS;
use super::result::{Account, EvaluateResult, LongRuns, Played};

/// The steps are split into no more runs than this, since each has a warm-up.
const MOST_RUNS: u64 = 256;
/// A width is given up if the mean has not settled in this many runs.
const RUNS_TO_STALL: u64 = 4;

/// Plays runs of so many steps. Each comes with the number of times that a time limit cut it,
/// after each of which it has a warm-up again.
pub(super) struct Trajectories<'a>(pub(super) Stage<'a>, pub(super) Option<&'a dyn Progress>);

impl Simulator for Trajectories<'_> {
    type Order = u64;
    type Outcome = (LongRunMean, u64);

    fn replicate(&mut self, steps: &mut u64, at: Replication) -> Result<Option<Self::Outcome>> {
        let (Self(stage, progress), (mut rewards, mut restarts)) = (self, Self::Outcome::default());
        stage.begin(at)?;
        stage.play_on(*steps, |_, step| {
            rewards.add(restarts as usize, step.reward);
            restarts += u64::from(step.truncated);
            progress.inspect(|progress| progress.advance(1));
        })?;
        Ok(Some((rewards, restarts)))
    }

    fn identity(&self) -> Option<Identity> {
        Some(self.0.arena().source().identity())
    }
}

/// The runs of each policy, if they are limited, and their length. Neither depends on the workers.
fn runs(plan: &Plan<'_>) -> (Option<u64>, u64) {
    let (options, players) = (plan.options, plan.players.len() as u64);
    let (runs, length) = (options.episodes.map(u64::from), options.episode_limit.map(u64::from));
    let is_open_ended = options.epsilon.is_some() || runs.is_some();
    let Some(steps) = options.steps.or((!is_open_ended).then_some(USUAL_STEPS)) else {
        return (runs, length.unwrap_or(USUAL_STEPS));
    };
    let each = (steps / players).max(1);
    let usual = length.map_or((each / USUAL_STEPS).min(MOST_RUNS), |length| each / length);
    let runs = runs.unwrap_or(usual).clamp(1, each);
    (Some(runs), (each / runs).min(length.unwrap_or(u64::MAX)))
}

pub(super) fn play(
    arena: &Arena<'_>,
    plan: &Plan<'_>,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<EvaluateResult> {
    let (options, players, (runs, length)) = (plan.options, plan.players.len(), runs(plan));
    let (objective, seed) = (arena.objective().for_table()?, options.seed.unwrap_or(0));
    let progress = context.progress(
        "steps",
        runs.map(|runs| runs.saturating_mul(length).saturating_mul(players as u64)),
    );
    let mut pool = Pool::new(
        || Trajectories(arena.stage(&[]), Some(&*progress)),
        options.workers,
        executor,
        context,
    )?;
    let (mut rewards, mut restarts) = (vec![LongRunMean::default(); players], 0);
    let (mut played, mut ending) = (0, None);
    context.can_stop();
    while ending.is_none() {
        let first = played / players as u64;
        let indices = first..runs.unwrap_or(u64::MAX).min(first + MOST_RUNS);
        let round =
            indices.flat_map(|index| (0..players).map(move |it| Replication::new(it, index, seed)));
        pool.run_in_order(&length, &round.collect::<Vec<_>>(), |(run, stopped)| {
            progress.advance(if executor.is_some() { length } else { 0 });
            rewards[played as usize % players].append(run);
            (played, restarts) = (played + 1, restarts + stopped);
            let Some(done) = (played % players as u64 == 0).then_some(played / players as u64)
            else {
                return Ok(ControlFlow::Continue(()));
            };
            let reached = options.epsilon.and_then(|aim| {
                match Evaluation::of_long_runs(&rewards, objective).approximate_width() {
                    Some(width) => (width <= aim.get()).then_some(Ending::Estimated),
                    None => (runs.is_none() && done >= RUNS_TO_STALL).then_some(Ending::Stalled),
                }
            });
            let spent = if options.episodes.is_some() { Ending::Episodes } else { Ending::Steps };
            ending = reached.or((runs == Some(done)).then_some(spent));
            Ok(if ending.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        ending = context.should_stop().then_some(Ending::Interrupted).or(ending);
    }
    let range = ReturnRange::new(Objective::TOTAL.with_minimize(objective.minimizes()), None, None);
    let warm_up =
        rewards.iter().filter_map(|it| Some(it.estimate(plan.delta.get())?.warm_up)).max();
    Ok(EvaluateResult {
        evaluation: Evaluation::of_long_runs(&rewards, objective),
        refuted: Vec::new(),
        is_withdrawn: false,
        episode_returns: [None, None],
        range: range.map_err(|error| explain(error, arena.source().labels()))?,
        declared: (None, None),
        delta: plan.delta,
        names: plan.players.iter().map(|player| player.name()).collect(),
        steps: rewards.iter().map(LongRunMean::steps).sum(),
        episodes: played.div_ceil(players as u64),
        unfinished: 0,
        differences: None,
        account: Account::Played(Played {
            long_runs: Some(LongRuns { warm_up: warm_up.unwrap_or(0), restarts }),
            ..Played::new(arena.source(), options, ending.unwrap_or(Ending::Steps))
        }),
    })
}
