//! Where every run begins: a new agent, or a saved one.

use std::fmt::Display;
use std::num::NonZeroU64;

use anyhow::{bail, ensure};
use kwik_mdp::Position;
use kwik_rmax::{Agent, Bounds, Experience, Guarantee, Run, Settings, Spec};

use super::saved::SavedRun;
use super::{AgentKind, Args};
use crate::commands::certificate::explain;
use crate::env::Source;
use crate::print;

const STEPS: u64 = 100_000;
const KNOWN_AFTER: u64 = 20;

pub(super) struct Setup {
    pub(super) run: Run,
    pub(super) seed: u64,
    /// `None` runs until certified.
    pub(super) steps: Option<u64>,
    /// The limit that the user chose, if any.
    pub(super) episode_limit: Option<NonZeroU64>,
    /// Where a resumed simulator stood.
    pub(super) position: Option<Position>,
    /// What R-max's number of tries buys.
    pub(super) guarantee: Option<Guarantee>,
}

impl Setup {
    pub(super) fn new(args: &Args, source: &Source) -> anyhow::Result<Self> {
        let settings = args.flags.settings()?;
        let usual = if args.flags.deterministic { 1 } else { KNOWN_AFTER };
        let known_after = match args.agent() {
            Some(AgentKind::Rmax) => Some(tries(args, source, &settings)?.unwrap_or(usual)),
            _ => None,
        };
        let experience = args.flags.blank_experience(source.spec().clone());
        let run = Run::new(agent(experience, settings, known_after, source)?);
        let steps = args.steps.or(settings.epsilon().is_none().then_some(STEPS));
        Self::of(run, args.seed.unwrap_or(0), steps, args.episode_limit, None)
    }

    pub(super) fn resume(args: &Args, source: &Source, saved: SavedRun) -> anyhow::Result<Self> {
        saved.environment.check(&source.identity())?;
        check_declarations(saved.run.agent().experience().spec(), source.spec())?;
        check_flags(args, source, &saved)?;
        let SavedRun { mut run, mut steps, seed, episode_limit, mut position, .. } = saved;
        let old = run.agent();
        if let Some(epsilon) =
            args.flags.epsilon.filter(|&new| Some(new) != old.settings().epsilon())
        {
            let settings = old.settings().with_epsilon(epsilon);
            let new = agent(old.experience().clone(), settings, old.known_after(), source)?;
            (run, steps, position) = (run.with_agent(new), None, None);
        }
        // A run that now acts differently draws new random numbers, as a program always must.
        position.take_if(|_| args.episode_limit.is_some_and(|new| Some(new) != episode_limit));
        if position.is_none() {
            run.cut_episode();
        }
        let steps = args.steps.or(steps);
        if run.agent().is_certified() {
            print::note("the saved run is certified already; a smaller --epsilon takes it further");
        } else if steps.is_some_and(|steps| steps <= run.steps()) {
            print::note(format!(
                "the saved run has taken {} already, and --steps counts from its beginning",
                print::plural(run.steps(), "step")
            ));
        }
        Self::of(run, seed, steps, args.episode_limit.or(episode_limit), position)
    }

    fn of(
        mut run: Run,
        seed: u64,
        steps: Option<u64>,
        episode_limit: Option<NonZeroU64>,
        position: Option<Position>,
    ) -> anyhow::Result<Self> {
        if let Some(limit) = episode_limit {
            run = run.with_episode_limit(limit);
        }
        let (agent, spec) = (run.agent(), run.agent().experience().spec());
        let guarantee =
            agent.known_after().map(|tries| Guarantee::of_tries(spec, agent.settings(), tries));
        Ok(Self { guarantee: guarantee.transpose()?, run, seed, steps, episode_limit, position })
    }

    /// Says beforehand when the settings cannot give what they ask for.
    pub(super) fn warn_if_futile(&self) {
        let Some(guarantee) = self.guarantee else { return };
        match self.steps {
            Some(steps) if guarantee.known_after > steps => print::warning(format!(
                "R-max needs {} tries of each pair, so none becomes known in {}",
                print::count(guarantee.known_after),
                print::plural(steps, "step"),
            )),
            None if !self.run.agent().experience().is_deterministic() => print::warning(
                "R-max stops exploring, so it may never reach --epsilon; Ctrl-C stops and reports",
            ),
            _ => {}
        }
    }
}

fn agent(
    experience: Experience,
    settings: Settings,
    known_after: Option<u64>,
    source: &Source,
) -> anyhow::Result<Agent> {
    let agent = match known_after {
        Some(tries) => Agent::rmax(experience, settings, tries),
        None => Agent::interval(experience, settings),
    };
    agent.map_err(|error| explain(error, source.labels()))
}

/// The tries that `--known-after` or `--accuracy` asks for.
fn tries(args: &Args, source: &Source, settings: &Settings) -> anyhow::Result<Option<u64>> {
    let Some(accuracy) = args.accuracy else { return Ok(args.known_after.map(NonZeroU64::get)) };
    let guarantee = Guarantee::of_accuracy(source.spec(), settings, accuracy)
        .map_err(|error| explain(error, source.labels()))?;
    ensure!(
        guarantee.known_after < u64::MAX,
        "for --accuracy {accuracy} the theory asks for over 10^19 tries of each pair; \
         --agent interval with --epsilon certifies a policy from far fewer"
    );
    Ok(Some(guarantee.known_after))
}

fn range(bounds: Bounds) -> String {
    format!("{},{}", bounds.lower(), bounds.upper())
}

fn check_declarations(saved: &Spec, now: &Spec) -> anyhow::Result<()> {
    same("--reward-range", Some(range(saved.reward_range())), Some(range(now.reward_range())))?;
    ensure!(saved == now, "the saved run's environment declared other states, actions or starts");
    Ok(())
}

fn check_flags(args: &Args, source: &Source, saved: &SavedRun) -> anyhow::Result<()> {
    let (agent, flags) = (saved.run.agent(), &args.flags);
    let settings = agent.settings();
    let name = |is_rmax| if is_rmax { "rmax" } else { "interval" };
    let asked = args.agent().map(|kind| name(kind == AgentKind::Rmax));
    same("--agent", Some(name(agent.known_after().is_some())), asked)?;
    same("--known-after", agent.known_after(), tries(args, source, settings)?)?;
    same("--seed", Some(saved.seed), args.seed)?;
    same("--gamma", Some(settings.gamma().get()), flags.gamma.map(|gamma| gamma.get()))?;
    same("--delta", Some(settings.delta()), flags.delta)?;
    same("--value-range", settings.value_range().map(range), flags.value_range.map(range))?;
    let was_deterministic = agent.experience().is_deterministic();
    same("--deterministic", was_deterministic.then_some(true), flags.deterministic.then_some(true))
}

/// A flag may be left out when resuming, but not changed.
fn same<T: PartialEq + Display>(
    flag: &str,
    saved: Option<T>,
    given: Option<T>,
) -> anyhow::Result<()> {
    match (saved, given) {
        (Some(saved), Some(given)) if saved != given => {
            bail!("the saved run has {flag} {saved}, and cannot go on with {given}")
        }
        (None, Some(_)) => bail!("the saved run has no {flag}, and cannot go on with it"),
        _ => Ok(()),
    }
}
