//! Evaluating in an environment. The policy and any baseline are two candidates on shared seeds.

use std::ops::ControlFlow;

use kwik_env::{Env, Identity};
use kwik_evaluate::{Ending, Episode, Play, Rules};
use kwik_findings::EpisodeReturn;
use kwik_findings::refuted::Refuted;
use kwik_replicate::{Arena, Pool, Replication, Simulator, Stage, serve};
use kwik_report::numbers;
use kwik_runtime::workers::Executor;
use kwik_runtime::{Context, Error, Result, ensure, invalid, usage};
use kwik_table::Fault;
use kwik_task::option_names::{EPSILON, LOG, STEPS};
use kwik_task::{Episodic, ObjectiveOptions};

use super::averaging::{self, Trajectories};
use super::default_objective::{Failure, judge};
use super::differences::Differences;
use super::options::Plan;
use super::result::{Account, EvaluateResult, Played};

pub(super) const USUAL_STEPS: u64 = 100_000;
/// A width that surely needs more steps than this is refused, unless the work is limited.
const MOST_STEPS_UNASKED: f64 = 1e10;

/// Plays episodes. Each comes with the states acted in, if two tables are to be compared by those.
struct Episodes<'a>(Stage<'a>);

impl Simulator for Episodes<'_> {
    type Order = Rules;
    type Outcome = (Episode, Vec<usize>);

    fn replicate(&mut self, rules: &mut Rules, at: Replication) -> Result<Option<Self::Outcome>> {
        let (Self(stage), mut path) = (self, Vec::new());
        let (should_stop, arena) = (stage.should_stop(), stage.arena());
        let keeps_path = arena.table(0).and(arena.table(1)).is_some();
        let act = |stage: &mut Stage<'_>, step, state| {
            path.extend(keeps_path.then_some(state));
            stage.act(step, state)
        };
        stage.begin(at)?;
        Ok(Some((rules.play((at.candidate, at.index), stage, act, should_stop)?, path)))
    }

    fn identity(&self) -> Option<Identity> {
        Some(self.0.arena().source().identity())
    }
}

fn arena<'a>(env: &Env, plan: &Plan<'_>, context: &'a Context) -> Result<Arena<'a>> {
    let players = Vec::from_iter(plan.players.iter().map(|&it| (it.name(), it.clone())));
    let options = (&plan.options.env, &plan.options.objective, plan.options.reward_range);
    Arena::new(env, &players, options, context).map_err(advise_log)
}

/// A table with all but its probabilities is most likely a log.
fn advise_log(error: Error) -> Error {
    let Error::Table(cause) = &error else { return error };
    match cause.fault() {
        Fault::MissingColumns { missing, .. } if missing[..] == ["probability"] => {
            invalid!("{error}; if this is a log, give it as {LOG}")
        }
        _ => error,
    }
}

pub(super) fn play(
    env: &Env,
    plan: &Plan<'_>,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<EvaluateResult> {
    let (arena, options) = (arena(env, plan, context)?, plan.options);
    arena.share_among(options.workers.filter(|_| executor.is_none()))?;
    let result = if options.objective.average {
        averaging::play(&arena, plan, executor, context)?
    } else {
        let limits = (options.steps.unwrap_or(USUAL_STEPS), options.episode_limit);
        let (episodic, is_piloted) = arena.episodic(options.seed.unwrap_or(0), limits)?;
        judge(arena.objective(), (episodic, arena.source().labels()), context, |judged| {
            play_under((judged, episodic, is_piloted), &arena, plan, executor, context)
        })?
    };
    arena.source().finish()?;
    Ok(result)
}

/// A worker's side of [`play`].
pub(super) fn play_assignment(
    env: &Env,
    plan: &Plan<'_>,
    assignment: &str,
    context: &Context,
) -> Result<String> {
    let arena = arena(env, plan, context)?;
    let outcomes = match plan.options.objective.average {
        true => serve(Trajectories(arena.stage(&[]), None), assignment)?,
        false => serve(Episodes(arena.stage(&[])), assignment)?,
    };
    arena.source().finish().map(|()| outcomes)
}

/// What an objective that was not given cannot deliver is left out, and is no reason to refuse.
fn play_under(
    (objective, episodic, is_piloted): (&ObjectiveOptions, Episodic, bool),
    arena: &Arena<'_>,
    plan: &Plan<'_>,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<EvaluateResult, Failure> {
    let (options, labels, players) = (plan.options, arena.source().labels(), plan.players.len());
    let (goal, is_given) = (objective.objective()?, arena.objective().is_given());
    let range = arena.return_range(goal)?;
    let is_reachable = (range.most() - range.least()).is_finite() || !range.is_declared();
    let epsilon = options.epsilon.filter(|_| is_given || is_reachable);

    let mut play = Play::new(range, plan.delta);
    if players > 1 {
        play = play.with_baseline();
    }
    if episodic != Episodic::Endless || goal.steps().is_some() {
        play = play.with_episode_returns();
    }
    if let Some(epsilon) = epsilon {
        play = play.with_epsilon(epsilon)?;
    }
    if let Some(limit) = options.episode_limit {
        play = play.with_episode_limit(limit);
    }
    if let (Some(episodes), None, None) = (play.fewest_episodes(), options.steps, options.episodes)
    {
        let plays_horizon = episodic == Episodic::Endless && goal.gamma() == 1.0;
        let steps = episodes * goal.steps().filter(|_| plays_horizon).unwrap_or(1) as f64;
        ensure!(
            steps <= MOST_STEPS_UNASKED,
            usage!(
                "that width needs at least about {steps:.0e} steps; widen {EPSILON}, or give \
                 {STEPS} to see how far those get"
            )
        );
    }
    let steps =
        options.steps.or((epsilon.is_none() && options.episodes.is_none()).then_some(USUAL_STEPS));
    let mut visits = vec![0; labels.states()];
    let pool = Pool::new(|| Episodes(arena.stage(&[])), options.workers, executor, context)?;
    let stopped = play_rounds(&mut play, pool, (plan, steps), &mut visits, context)?;
    ensure!(
        play.episodes() > 0 || !is_given && episodic != Episodic::Endless,
        invalid!("no episode was completed in {}", numbers::plural(play.steps(), "step"))
    );

    let (evaluation, declared) = (play.evaluation()?, arena.declared(goal));
    let played = [
        (kwik_evaluate::Player::Policy, Some(evaluation.policy)),
        (kwik_evaluate::Player::Baseline, evaluation.baseline),
    ];
    let mut result = EvaluateResult {
        evaluation,
        refuted: Vec::new(),
        is_withdrawn: false,
        episode_returns: played.map(|(player, found)| {
            let is_value = goal.gamma() == 1.0 && play.unfinished() == 0;
            let limits = (declared.0, goal.steps().or(episodic.limit()));
            EpisodeReturn::agreeing(
                play.episode_returns(player)?,
                found?.estimate.filter(|_| is_value),
                limits,
                plan.delta,
            )
        }),
        range,
        declared,
        delta: plan.delta,
        names: plan.players.iter().map(|player| player.name()).collect(),
        steps: play.steps(),
        episodes: play.episodes(),
        unfinished: play.unfinished(),
        differences: (arena.table(0).zip(arena.table(1)))
            .map(|(own, other)| Differences::new(own, other, &visits, labels)),
        account: Account::Played(Played {
            outlasting: is_piloted.then(|| play.outlasting()),
            ..Played::new(arena.source(), options, stopped)
        }),
    };
    if let Some(found) = play.refutation() {
        result.refuted.push(Refuted::of_played_returns(&found));
        result.withdraw();
    }
    Ok(result)
}

/// Plays for at most `steps`.
fn play_rounds(
    play: &mut Play,
    mut pool: Pool<'_, Episodes<'_>>,
    (plan, steps): (&Plan<'_>, Option<u64>),
    visits: &mut [u64],
    context: &Context,
) -> Result<Ending, Failure> {
    let (players, seed) = (plan.players.len(), plan.options.seed.unwrap_or(0));
    let episodes = plan.options.episodes.map(u64::from);
    let progress = match episodes {
        Some(episodes) => {
            context.progress("episodes", Some(episodes.saturating_mul(players as u64)))
        }
        None => context.progress("steps", steps),
    };
    context.can_stop();
    while episodes.is_none_or(|most| play.episodes() < most) {
        let (rules, indices) = play.next_round(steps.unwrap_or(u64::MAX));
        let indices = indices.start..indices.end.min(episodes.unwrap_or(u64::MAX));
        let round =
            indices.flat_map(|index| (0..players).map(move |it| Replication::new(it, index, seed)));
        let mut ending = None;
        pool.run_in_order(&rules, &round.collect::<Vec<_>>(), |(episode, path)| {
            progress.advance(if episodes.is_some() { 1 } else { episode.steps() });
            ending = play.record(episode).transpose();
            if ending.is_some() {
                return Ok(ControlFlow::Break(()));
            }
            for state in path {
                visits.get_mut(state).into_iter().for_each(|visits| *visits += 1);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if let Some(ending) = ending.or(context.should_stop().then_some(Ok(Ending::Interrupted))) {
            return Ok(ending?);
        }
    }
    Ok(Ending::Episodes)
}
