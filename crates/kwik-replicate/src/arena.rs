//! An environment with the policies that play in it, and one worker's copy of it.

use std::num::NonZeroU64;
use std::sync::OnceLock;

use kwik_env::{Env, EnvOptions, Instance, Source};
use kwik_evaluate::ReturnRange;
use kwik_mdp::{Bounds, Environment, Objective, Policy, Spec, Step};
use kwik_report::safe;
use kwik_runtime::{Context, Error, Input, Result, ensure, invalid, usage};
use kwik_task::option_names::{AVERAGE, WORKERS};
use kwik_task::{ObjectiveOptions, read_action_bins, read_cuts};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::actor::{Actor, Player};
use crate::replication::Replication;

/// An environment with the policies that are to play in it.
pub struct Arena<'a> {
    pub(crate) source: Source,
    /// Each with its name.
    pub(crate) actors: Vec<(String, Actor)>,
    pub(crate) objective: ObjectiveOptions,
    pub(crate) context: &'a Context,
    /// Set once the user has been told that a policy lacks a row.
    has_noted_gap: OnceLock<()>,
}

impl<'a> Arena<'a> {
    /// Loads `env`, and reads the named policies for it.
    ///
    /// # Errors
    /// If either cannot be read, or they do not fit each other.
    pub fn new(
        env: &Env,
        players: &[(String, Player)],
        (options, objective, reward_range): (&EnvOptions, &ObjectiveOptions, Option<Bounds>),
        context: &'a Context,
    ) -> Result<Self> {
        let (objective, mut options) = (options.complete(objective), options.clone());
        let actors = players.iter().map(|(_, player)| Actor::ready(player, context));
        let actors = actors.collect::<Result<Vec<_>>>()?;
        for actor in &actors {
            if let Ok(Actor::Saved(policy)) = actor {
                options.action_bins = options.action_bins.or(policy.interface().forms.action_bins);
            }
        }
        // A policy over bins means nothing without the cuts that it was learnt with.
        for input in actors.iter().filter_map(|actor| actor.as_ref().err()) {
            options.action_bins = options.action_bins.or(read_action_bins(input, context)?);
            if let Some(cuts) = read_cuts(input, context)? {
                ensure!(
                    *options.cuts.get_or_insert_with(|| cuts.clone()) == cuts,
                    invalid!(
                        "{input} cuts observations into other bins; evaluate each policy alone"
                    )
                );
            }
        }
        let source = env.source(
            &options,
            &objective.undiscounted_unless_given(),
            reward_range,
            None,
            context,
        )?;
        let read = |((name, _), actor): (&(String, _), Result<_, Input>)| {
            let actor = actor.or_else(|input| {
                ensure!(
                    !source.is_continuous(),
                    invalid!("the observations of {} are continuous, and {input} is a table with no cuts for them", source.name())
                );
                Actor::of_table(&input, &source, context)
            });
            Ok((safe(name).into(), actor?))
        };
        let actors = players.iter().zip(actors).map(read).collect::<Result<_>>()?;
        Ok(Self { source, actors, objective, context, has_noted_gap: OnceLock::new() })
    }

    /// The environment.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The objective as it was given, with what the environment's options imply.
    pub fn objective(&self) -> &ObjectiveOptions {
        &self.objective
    }

    /// What messages call a policy.
    pub fn name(&self, candidate: usize) -> &str {
        self.actors.get(candidate).map_or("", |(name, _)| name)
    }

    /// A policy, if it is a table of listed states.
    pub fn table(&self, candidate: usize) -> Option<&Policy> {
        if let (_, Actor::Table(policy)) = self.actors.get(candidate)? {
            Some(policy)
        } else {
            None
        }
    }

    /// Any ranges of rewards and of returns under `goal`, from the user or the environment.
    pub fn declared(&self, goal: Objective) -> (Option<Bounds>, Option<Bounds>) {
        let returns =
            self.objective.return_range.or_else(|| self.source.return_range(goal, self.context));
        (self.source.spec().declared_rewards(), returns)
    }

    /// What an episode can earn under `goal`.
    ///
    /// # Errors
    /// If the declared ranges are too large, or contradict each other.
    pub fn return_range(&self, goal: Objective) -> Result<ReturnRange, kwik_evaluate::Error> {
        let (rewards, returns) = self.declared(goal);
        ReturnRange::new(goal, rewards, returns)
    }

    /// Says that so many threads will each have a [`stage`](Self::stage).
    ///
    /// # Errors
    /// If there are several, and the environment is in this process.
    pub fn share_among(&self, threads: Option<NonZeroU64>) -> Result<()> {
        if threads.is_some_and(|it| it.get() > 1) {
            let name = self.source.name();
            ensure!(
                self.source.is_parallel(),
                usage!("{WORKERS} cannot share {name}, which is in this process")
            );
            self.source.program().inspect(|program| program.share());
        }
        Ok(())
    }

    /// A copy of the environment, which starts with its first replication. Its steps report the
    /// `info` with these keys.
    pub fn stage<'b>(&'b self, info: &'b [String]) -> Stage<'b> {
        Stage {
            arena: self,
            info,
            instance: None,
            candidate: 0,
            rng: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }
}

/// One worker's copy of an [`Arena`].
pub struct Stage<'a> {
    arena: &'a Arena<'a>,
    info: &'a [String],
    instance: Option<Instance>,
    candidate: usize,
    /// For a policy that is random.
    rng: Xoshiro256PlusPlus,
}

impl<'a> Stage<'a> {
    /// What it is a copy of.
    pub fn arena(&self) -> &'a Arena<'a> {
        self.arena
    }

    /// Whether the user has asked to stop, as a function that does not hold the stage.
    pub fn should_stop(&self) -> impl Fn() -> bool + use<'a> {
        let context = self.arena.context;
        || context.should_stop()
    }

    /// Has the next `reset` begin this replication. Later ones go on with its random numbers.
    ///
    /// # Errors
    /// If the environment cannot be started, or the policy fails.
    pub fn begin(&mut self, at: Replication) -> Result<()> {
        let (_, actor) =
            self.arena.actors.get(at.candidate).ok_or_else(|| invalid!("no such policy"))?;
        let instance = match &mut self.instance {
            Some(instance) => instance,
            closed => {
                // A program may heed only its first seed, so no two copies have the same.
                let seed = Replication::new(0, at.candidate as u64, at.seed).seed;
                let instance = closed.insert(self.arena.source.open_untabled(seed)?);
                instance.reset()?;
                instance
            }
        };
        instance.replicate(at.seed, at.candidate > 0, self.info);
        (self.candidate, self.rng) = (at.candidate, Xoshiro256PlusPlus::seed_from_u64(!at.seed));
        if let Actor::Function(function) = actor {
            function.begin(at.seed).map_err(Error::External)?;
        }
        Ok(())
    }

    /// The action of the replication's policy at `step` of an episode.
    ///
    /// # Errors
    /// If it has none, or one that is not allowed.
    pub fn act(&mut self, step: usize, state: usize) -> Result<usize> {
        let (name, actor) = &self.arena.actors[self.candidate];
        let instance = self.instance.as_ref().ok_or(kwik_mdp::Error::NoEpisode)?;
        if let (Actor::Named(policy), None) = (actor, self.arena.has_noted_gap.get())
            && let label = instance.labels().state(state)
            && !policy.has_row(&label)
            && self.arena.has_noted_gap.set(()).is_ok()
        {
            self.arena.context.note(format_args!(
                "{name} has no row for state `{}`; in such a state a policy takes its most usual action",
                safe(&label)
            ));
        }
        actor.act(name, (step, state), instance, &mut self.rng)
    }

    /// Plays `steps` steps of a long run, with a new episode after any time limit, and shows `watch` each step.
    /// False if the user asked to stop first.
    ///
    /// # Errors
    /// If the environment or the policy fails, or the task ends.
    pub fn play_on(&mut self, steps: u64, mut watch: impl FnMut(&Self, Step)) -> Result<bool> {
        let mut place = None;
        for _ in 0..steps {
            if self.arena.context.should_stop() {
                return Ok(false);
            }
            let (age, state) = place.map_or_else(|| self.reset().map(|state| (0, state)), Ok)?;
            let action = self.act(age, state)?;
            let step = self.step(action)?;
            ensure!(
                !step.terminated,
                invalid!(
                    "an episode ended, and earns nothing in the long run; leave out {AVERAGE} to judge its total"
                )
            );
            place = (!step.truncated).then_some((age + 1, step.next_state));
            watch(self, step);
        }
        Ok(true)
    }

    /// The number that the last step's `info` had under `key`.
    pub fn info(&self, key: &str) -> Option<f64> {
        self.instance.as_ref()?.info(key)
    }
}

impl Environment for Stage<'_> {
    type Error = Error;

    fn spec(&self) -> &Spec {
        self.instance.as_ref().map_or(self.arena.source.spec(), Instance::spec)
    }

    fn reset(&mut self) -> Result<usize> {
        self.instance.as_mut().ok_or(kwik_mdp::Error::NoEpisode)?.reset()
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        self.instance.as_mut().ok_or(kwik_mdp::Error::NoEpisode)?.step(action)
    }
}
