//! Evaluating in an environment.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use kwik_env::{Env, EnvOptions, Instance, Source};
use kwik_evaluate::{Play, PlayError, ReturnRange};
use kwik_mdp::{Environment, Policy, Spec, Step};
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Error, Result, ensure, invalid, usage};
use kwik_table::Fault;
use kwik_task::option_names::{EPSILON, LOG, STEPS};
use kwik_task::{Episodic, Labels, ObjectiveOptions, read_cuts, read_policy};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::default_objective::{declared_episodic, judge, pilot};
use super::differences::Differences;
use super::errors::Failure;
use super::options::{Chooser, Plan, Player};
use super::result::{Account, EvaluateResult, Played};
use crate::episode_return::EpisodeReturn;
use crate::refuted::Refuted;

const USUAL_STEPS: u64 = 100_000;
/// A width that surely needs more steps than this is refused, unless the steps are limited.
const MOST_STEPS_UNASKED: f64 = 1e10;
/// Keeps the random numbers apart from those of a run that chose the policy. It has 31 bits, which
/// any language's generator takes.
const SEED_MASK: u64 = 0x5eed_e7a1;
/// The same for the episodes that choose the objective.
const PROBE_MASK: u64 = 0x3b0b_e5ed;
const STEPS_A_TICK: u64 = 256;

enum Actor<'a> {
    Table(Policy),
    Function(&'a dyn Chooser),
}

/// A table with all but its probabilities is most likely a log.
fn advise_log(error: kwik_runtime::Error) -> kwik_runtime::Error {
    let kwik_runtime::Error::Table(cause) = &error else { return error };
    match cause.fault() {
        Fault::MissingColumns { missing, .. } if missing[..] == ["probability"] => {
            invalid!("{error}; if this is a log, give it as {LOG}")
        }
        _ => error,
    }
}

pub(super) fn play(env: &Env, plan: &Plan<'_>, context: &Context) -> Result<EvaluateResult> {
    let options = plan.options;
    let objective = options.env.complete(&options.objective);
    let widest = objective.undiscounted_unless_given();
    let source =
        env.source(&with_cuts(plan, context)?, &widest, options.reward_range, None, context);
    let source = source.map_err(advise_log)?;
    source.require_reward_range()?;
    let actors = plan.players.iter().map(|player| Actor::new(player, &source, context));
    let actors = actors.collect::<Result<Vec<_>>>()?;
    let (episodic, horizon) = match declared_episodic(&source, context) {
        declared if objective.is_given() => (declared.unwrap_or(Episodic::Ending), None),
        declared => find_episodic((declared, &widest), &source, &actors, plan, context)?,
    };
    let episodic = horizon.map_or(episodic, Episodic::Limited);
    let result = judge(&objective, episodic, context, |judged| {
        let choice = (judged, objective.is_given(), episodic, horizon.is_some());
        play_under(choice, &source, &actors, plan, context)
    })?;
    source.finish()?;
    Ok(result)
}

/// How episodes stop, and a horizon for them if nothing else limits their `total`.
fn find_episodic(
    (declared, total): (Option<Episodic>, &ObjectiveOptions),
    source: &Source,
    actors: &[Actor<'_>],
    plan: &Plan<'_>,
    context: &Context,
) -> Result<(Episodic, Option<NonZeroUsize>)> {
    let (options, labels, goal) = (plan.options, source.labels(), total.objective()?);
    let needs_horizon = |episodic| {
        episodic == Episodic::Ending && {
            let returns = total.return_range.or_else(|| source.return_range(goal, context));
            let range = ReturnRange::new(goal, source.spec().reward_range(), returns);
            range.is_ok_and(|range| (range.most() - range.least()).is_infinite())
        }
    };
    if let Some(episodic) = declared.filter(|&episodic| !needs_horizon(episodic)) {
        return Ok((episodic, None));
    }
    let seed = options.seed.unwrap_or(0);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut guarded = Guarded { instance: source.open(seed ^ PROBE_MASK)?, labels, state: 0 };
    let limits = (options.steps.unwrap_or(USUAL_STEPS), options.episode_limit);
    let mut pilot_of = |index| {
        let act = |step, state| choose((plan, actors, index), (step, state), labels, &mut rng);
        pilot(&mut guarded, act, limits, context)
    };
    let own = pilot_of(0)?;
    let episodic = declared.unwrap_or(own.episodic);
    let horizon = match own.horizon.filter(|_| declared.is_some() || needs_horizon(episodic)) {
        Some(horizon) if actors.len() > 1 => pilot_of(1)?.horizon.map(|other| other.max(horizon)),
        horizon => horizon,
    };
    Ok((episodic, horizon))
}

/// The action of the policy at `index`.
fn choose(
    (plan, actors, index): (&Plan<'_>, &[Actor<'_>], usize),
    (step, state): (usize, usize),
    labels: &Labels,
    rng: &mut Xoshiro256PlusPlus,
) -> Result<usize> {
    actors[index].act(step, state, labels, rng)?.ok_or_else(|| {
        let (name, state) = (plan.players[index].name(), labels.state(state));
        invalid!("{name} gives no action for state `{}`, which it reaches", safe(&state))
    })
}

/// What an objective that was not given cannot deliver is left out, and is no reason to refuse.
fn play_under(
    (objective, is_given, episodic, is_piloted): (&ObjectiveOptions, bool, Episodic, bool),
    source: &Source,
    actors: &[Actor<'_>],
    plan: &Plan<'_>,
    context: &Context,
) -> Result<EvaluateResult, Failure> {
    let (options, labels) = (plan.options, source.labels());
    let (goal, seed) = (objective.objective()?, options.seed.unwrap_or(0));
    let refusal = |error| Failure::new(error, labels);
    let rewards = source.spec().reward_range();
    let returns = objective.return_range.or_else(|| source.return_range(goal, context));
    let range = ReturnRange::new(goal, rewards, returns).map_err(refusal)?;
    let epsilon =
        options.epsilon.filter(|_| is_given || (range.most() - range.least()).is_finite());

    let mut play = Play::new(range, plan.delta);
    if actors.len() > 1 {
        play = play.with_baseline();
    }
    if episodic != Episodic::Endless || goal.steps().is_some() {
        play = play.with_episode_returns();
    }
    if let Some(epsilon) = epsilon {
        play = play.with_epsilon(epsilon).map_err(refusal)?;
    }
    if let Some(limit) = options.episode_limit {
        play = play.with_episode_limit(limit);
    }
    if let (Some(episodes), None) = (play.fewest_episodes(), options.steps) {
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
    let steps = options.steps.or(epsilon.is_none().then_some(USUAL_STEPS));
    let progress = context.progress("steps", steps);
    context.can_stop();
    let watch = |play: &Play| {
        if play.steps() % STEPS_A_TICK == STEPS_A_TICK - 1 {
            progress.advance(STEPS_A_TICK);
        }
        if context.should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut visits = vec![0; labels.states()];
    let act = |player, step, state: usize| {
        visits[state] += 1;
        choose(
            (plan, actors, usize::from(player == kwik_evaluate::Player::Baseline)),
            (step, state),
            labels,
            &mut rng,
        )
    };
    let mut guarded = Guarded { instance: source.open(seed ^ SEED_MASK)?, labels, state: 0 };
    let played = play.advance(&mut guarded, act, steps.unwrap_or(u64::MAX), watch);
    let stopped = played.map_err(|error| match error {
        PlayError::Playing(error) => error.into(),
        PlayError::Evaluation(error) => refusal(error),
    })?;
    ensure!(
        play.episodes() > 0 || !is_given && episodic != Episodic::Endless,
        invalid!("no episode was completed in {}", numbers::plural(play.steps(), "step"))
    );

    let (epsilon, time_limit) = (options.epsilon, source.time_limit());
    let evaluation = play.evaluation().map_err(refusal)?;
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
            let limits = (Some(rewards), goal.steps().or(episodic.limit()));
            EpisodeReturn::agreeing(
                play.episode_returns(player)?,
                found?.estimate.filter(|_| is_value),
                limits,
                plan.delta,
            )
        }),
        range,
        declared: (rewards, returns),
        delta: plan.delta,
        names: plan.players.iter().map(|player| player.name()).collect(),
        steps: play.steps(),
        episodes: play.episodes(),
        unfinished: play.unfinished(),
        differences: match actors {
            [Actor::Table(own), Actor::Table(other)] => {
                Some(Differences::new(own, other, &visits, labels))
            }
            _ => None,
        },
        account: Account::Played(Played {
            env: source.name().into(),
            seed,
            stopped,
            epsilon,
            time_limit,
            outlasting: is_piloted.then(|| play.outlasting()),
        }),
    };
    if let Some(found) = play.refutation() {
        result.refuted.push(Refuted::of_played_returns(&found));
        result.withdraw();
    }
    Ok(result)
}

/// A policy over bins means nothing without the cuts that it was learnt with.
fn with_cuts(plan: &Plan<'_>, context: &Context) -> Result<EnvOptions> {
    let mut options = plan.options.env.clone();
    for player in &plan.players {
        if let Player::Table(input) = player
            && let Some(cuts) = read_cuts(input, context)?
        {
            ensure!(
                *options.cuts.get_or_insert_with(|| cuts.clone()) == cuts,
                invalid!("{input} cuts observations into other bins; evaluate each policy alone")
            );
        }
    }
    Ok(options)
}

impl<'a> Actor<'a> {
    fn new(player: &'a Player, source: &Source, context: &Context) -> Result<Self> {
        match player {
            Player::Logged => Err(usage!(
                "the policy `logged` is whatever wrote a log, so it needs {LOG} in place of an \
                 environment"
            )),
            Player::Table(input) => {
                read_policy(input, source.labels(), source.name(), context).map(Self::Table)
            }
            Player::Function(function) => Ok(Self::Function(function.as_ref())),
        }
    }

    /// `None` where a table has no row.
    fn act(
        &self,
        step: usize,
        state: usize,
        labels: &Labels,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<Option<usize>> {
        match self {
            Self::Table(policy) => {
                let (mut left, mut chosen) = (rng.random::<f64>(), None);
                for (action, chance) in policy.choices(step, state) {
                    if left >= 0.0 {
                        (left, chosen) = (left - chance, Some(action));
                    }
                }
                Ok(chosen)
            }
            Self::Function(function) => {
                let label = labels.state(state);
                let action = function.choose(&label).map_err(Error::External)?;
                let found = labels.find_action(state, &kwik_table::label(&action));
                found.map(Some).ok_or_else(|| {
                    let (name, action) = (function.name(), safe(&action));
                    invalid!(
                        "{name} chose `{action}`, which is no action of state `{}`",
                        safe(&label)
                    )
                })
            }
        }
    }
}

/// Refuses an action that the environment masks.
struct Guarded<'a> {
    instance: Instance,
    labels: &'a Labels,
    state: usize,
}

impl Environment for Guarded<'_> {
    type Error = Error;

    fn spec(&self) -> &Spec {
        self.instance.spec()
    }

    fn reset(&mut self) -> Result<usize> {
        self.instance.reset().inspect(|&state| self.state = state)
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        ensure!(
            self.instance.action_mask().is_none_or(|mask| mask.get(action) != Some(&false)),
            invalid!(
                "the policy takes what the environment does not allow: {}",
                self.labels.describe(self.state, action)
            )
        );
        self.instance.step(action).inspect(|step| self.state = step.next_state)
    }
}
