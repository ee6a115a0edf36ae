//! Where every run begins: its environment, and a new agent or a saved one.

use std::fmt::Display;
use std::num::NonZeroU64;

use kwik_declare::{Declaration, StructureTable, with_implied_returns};
use kwik_env::{Env, Source};
use kwik_mdp::Position;
use kwik_report::{OptionName, numbers};
use kwik_rmax::{Agent, Bounds, Experience, Guarantee, Refuted, Run, Settings, Spec, Structured};
use kwik_runtime::{Context, Error, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::{
    ACCURACY, AGENT, AVERAGE, BINS, DELTA, DETERMINISTIC, EPSILON, GAMMA, HORIZON, KNOWN_AFTER,
    MINIMIZE, RETURN_RANGE, REWARD_RANGE, ROLLS, SEED, STEPS, VALUE_RANGE,
};

use super::log::LogLength;
use super::options::{AgentKind, RunOptions};
use super::saved::SavedRun;
use crate::certificate::explain;

const USUAL_STEPS: u64 = 100_000;
const USUAL_KNOWN_AFTER: u64 = 20;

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
    pub(super) fn new(
        options: &RunOptions,
        source: &Source,
        structured: Option<Experience>,
        context: &Context,
    ) -> Result<Self> {
        let settings = options
            .certificate
            .settings(&options.env.complete(&options.objective))?
            .with_markov(source.cuts().is_none());
        check_binned(options, source)?;
        check_bounded(options, source.spec(), &settings)?;
        if options.certificate.deterministic {
            check_deterministic(source, context)?;
        }
        let experience = structured
            .unwrap_or_else(|| options.certificate.blank_experience(source.spec().clone()));
        let mut settings = with_implied_returns(settings, &experience);
        if settings.return_range().is_none()
            && settings.gives_bounds(source.spec())
            && let Some(range) = source.return_range(settings.objective(), context)
        {
            settings = settings.with_return_range(range);
        }
        let usual = if options.certificate.deterministic { 1 } else { USUAL_KNOWN_AFTER };
        let known_after = match options.agent() {
            Some(AgentKind::Rmax) => {
                Some(tries(options, source, &experience, &settings)?.unwrap_or(usual))
            }
            Some(AgentKind::Kernel) => {
                return Err(usage!("the kernel agent keeps no table, and only `run` takes it"));
            }
            _ => None,
        };
        let run = Run::new(agent(experience, settings, known_after, source)?);
        let steps = options.steps.or(settings.epsilon().is_none().then_some(USUAL_STEPS));
        Self::of(run, options.seed.unwrap_or(0), steps, options.episode_limit, None)
    }

    pub(super) fn resume(
        options: &RunOptions,
        source: &Source,
        saved: SavedRun,
        context: &Context,
    ) -> Result<Self> {
        if let Some((program, opening)) = source.program().zip(saved.opening.as_ref()) {
            program.compare(opening)?;
        }
        check_declarations(saved.run.agent().experience(), source.spec())?;
        check_options(options, source, &saved)?;
        check_binned(options, source)?;
        check_bounded(options, source.spec(), saved.run.agent().settings())?;
        let SavedRun { mut run, mut steps, seed, episode_limit, mut position, log, .. } = saved;
        let old = run.agent();
        if let Some(epsilon) =
            options.certificate.epsilon.filter(|&new| Some(new) != old.settings().epsilon())
        {
            let settings = old.settings().with_epsilon(epsilon);
            let new = agent(old.experience().clone(), settings, old.known_after(), source)?;
            (run, steps, position) = (run.with_agent(new), None, None);
        }
        // A run that now acts differently draws new random numbers, as a program always must.
        position.take_if(|_| options.episode_limit.is_some_and(|new| Some(new) != episode_limit));
        if let Some(log) = log.filter(LogLength::is_passed) {
            // The same random numbers would log those steps again.
            position = None;
            context.warning(format!(
                "{} has steps that the saved run lacks, and a kill may have cut its last row \
                 short; this run goes on with new random numbers",
                log.path.display()
            ));
        }
        if position.is_none() {
            run.cut_episode();
        }
        if let Some(reason) = source.hidden_state().filter(|_| run.agent().refuted().is_empty()) {
            run.refute(Refuted::Declared(reason.into()));
        }
        let steps = options.steps.or(steps);
        if run.agent().is_certified() {
            context.note(format!(
                "the saved run is certified already; a smaller {EPSILON} takes it further"
            ));
        } else if steps.is_some_and(|steps| steps <= run.steps()) {
            context.note(format!(
                "the saved run has taken {} already, and {STEPS} counts from its beginning",
                numbers::plural(run.steps(), "step")
            ));
        }
        Self::of(run, seed, steps, options.episode_limit.or(episode_limit), position)
    }

    fn of(
        mut run: Run,
        seed: u64,
        steps: Option<u64>,
        episode_limit: Option<NonZeroU64>,
        position: Option<Position>,
    ) -> Result<Self> {
        if let Some(limit) = episode_limit {
            run = run.with_episode_limit(limit);
        }
        let agent = run.agent();
        let guarantee = agent
            .known_after()
            .map(|tries| Guarantee::of_tries(agent.experience(), agent.settings(), tries));
        Ok(Self { guarantee: guarantee.transpose()?, run, seed, steps, episode_limit, position })
    }

    /// Says beforehand when the settings cannot give what they ask for.
    pub(super) fn warn_if_futile(&self, context: &Context) {
        let Some(guarantee) = self.guarantee else { return };
        match self.steps {
            Some(steps) if guarantee.known_after > steps => context.warning(format!(
                "R-max needs {} tries of each pair, so none becomes known in {}",
                numbers::count(guarantee.known_after),
                numbers::plural(steps, "step"),
            )),
            None if !self.run.agent().experience().is_deterministic() => context.warning(format!(
                "R-max stops exploring, so it may never reach {EPSILON}; Ctrl-C stops and reports"
            )),
            _ => {}
        }
    }
}

fn agent(
    experience: Experience,
    settings: Settings,
    known_after: Option<u64>,
    source: &Source,
) -> Result<Agent> {
    let agent = match known_after {
        Some(tries) => Agent::rmax(experience, settings, tries),
        None => Agent::interval(experience, settings),
    };
    let mut agent = agent.map_err(|error| explain(error, source.labels()))?;
    if let Some(reason) = source.hidden_state().filter(|_| settings.is_markov()) {
        agent.refute(Refuted::Declared(reason.into()));
    }
    Ok(agent)
}

/// An agent that is told that one try is enough would never find out that it is not.
fn check_deterministic(source: &Source, context: &Context) -> Result<()> {
    let Some(table) = source.exact_table(context) else { return Ok(()) };
    match table.spec().each_pair().find(|&(state, action)| table.outcomes(state, action).len() > 1)
    {
        Some((state, action)) => Err(Error::Contradiction(format!(
            "{} is not deterministic: its table gives {} a second outcome; leave out {DETERMINISTIC}",
            source.name(),
            source.labels().describe(state, action),
        ))),
        None => Ok(()),
    }
}

/// The tries that `known_after` or `accuracy` asks for.
fn tries(
    options: &RunOptions,
    source: &Source,
    experience: &Experience,
    settings: &Settings,
) -> Result<Option<u64>> {
    let Some(accuracy) = options.accuracy else {
        return Ok(options.known_after.map(NonZeroU64::get));
    };
    let guarantee = Guarantee::of_accuracy(experience, settings, accuracy)
        .map_err(|error| explain(error, source.labels()))?;
    ensure!(
        guarantee.known_after < u64::MAX,
        invalid!(
            "for {ACCURACY} {accuracy} the theory asks for over 10^19 tries of each pair; \
         {} with {EPSILON} certifies a policy from far fewer",
            AGENT.set_to("interval")
        )
    );
    Ok(Some(guarantee.known_after))
}

/// Refuses the options that need Markov states, if the states are bins.
fn check_binned(options: &RunOptions, source: &Source) -> Result<()> {
    let given = [
        (EPSILON, options.certificate.epsilon.is_some()),
        (DETERMINISTIC, options.certificate.deterministic),
        (ACCURACY, options.accuracy.is_some()),
        (VALUE_RANGE, options.certificate.value_range.is_some()),
    ];
    match given.into_iter().find(|&(_, is_given)| is_given && source.cuts().is_some()) {
        Some((option, _)) => Err(usage!(
            "{option} needs Markov states, which {BINS} are not; leave it out, and give more \
             {STEPS} for a better policy and a tighter bound"
        )),
        None => Ok(()),
    }
}

/// Refuses the options that need bounds on values, or all the states, if there are none to be had.
fn check_bounded(options: &RunOptions, spec: &Spec, settings: &Settings) -> Result<()> {
    let rmax = (options.agent() == Some(AgentKind::Rmax)).then(|| AGENT.set_to("rmax").to_string());
    if let Some(rmax) = rmax.as_ref().filter(|_| spec.has_unlisted_states()) {
        return Err(usage!("{rmax} needs the states listed in advance; leave it out"));
    }
    let declared = [
        (EPSILON, options.certificate.epsilon.is_some()),
        (VALUE_RANGE, options.certificate.value_range.is_some()),
        (RETURN_RANGE, options.objective.return_range.is_some()),
    ];
    match declared.into_iter().find(|it| it.1).map(|it| it.0.to_string()).or(rmax) {
        Some(option) if settings.is_average() => {
            Err(usage!("no sample can bound a long-run average, so {AVERAGE} takes no {option}"))
        }
        Some(option) if !spec.declares_rewards() => Err(usage!(
            "{option} needs the least and the greatest reward of one step; give them with {}",
            REWARD_RANGE.set_to("LO,HI")
        )),
        _ => Ok(()),
    }
}

fn range(bounds: Bounds) -> String {
    format!("{},{}", bounds.lower(), bounds.upper())
}

fn check_declarations(experience: &Experience, now: &Spec) -> Result<()> {
    let saved = experience.spec();
    let declared = |spec: &Spec| spec.declared_rewards().map(range);
    // A structure has its own reward range.
    if experience.structure().is_none() {
        same(REWARD_RANGE, declared(saved), declared(now))?;
    }
    let [saved, now] = [saved, now].map(|spec| spec.clone().without_reward_range());
    ensure!(
        saved == now,
        invalid!("the saved run's environment declared other states, actions or starts")
    );
    Ok(())
}

fn check_options(options: &RunOptions, source: &Source, saved: &SavedRun) -> Result<()> {
    let (agent, given) = (saved.run.agent(), &options.certificate);
    let settings = agent.settings();
    let name = |is_rmax| if is_rmax { "rmax" } else { "interval" };
    let asked = options.agent().map(|kind| match kind {
        AgentKind::Kernel => "kernel",
        _ => name(kind == AgentKind::Rmax),
    });
    same(AGENT, Some(name(agent.known_after().is_some())), asked)?;
    same(KNOWN_AFTER, agent.known_after(), tries(options, source, agent.experience(), settings)?)?;
    same(SEED, Some(saved.seed), options.seed)?;
    let (objective, asked) = (settings.objective(), options.env.complete(&options.objective));
    asked.for_table()?;
    same(AVERAGE, settings.is_average().then_some(true), asked.average.then_some(true))?;
    same(GAMMA, Some(objective.gamma()), options.objective.gamma)?;
    same(HORIZON, objective.steps(), asked.horizon.map(usize::from))?;
    same(MINIMIZE, objective.minimizes().then_some(true), asked.minimize.then_some(true))?;
    same(DELTA, Some(settings.delta()), given.delta)?;
    same(VALUE_RANGE, settings.value_range().map(range), given.value_range.map(range))?;
    let returns = options.objective.return_range;
    same(RETURN_RANGE, settings.return_range().map(range), returns.map(range))?;
    let was_deterministic = agent.experience().is_deterministic();
    same(DETERMINISTIC, was_deterministic.then_some(true), given.deterministic.then_some(true))
}

/// An option may be left out when resuming, but not changed.
///
/// # Errors
/// If it was.
pub fn same<T: PartialEq + Display>(
    option: OptionName,
    saved: Option<T>,
    given: Option<T>,
) -> Result<()> {
    match (saved, given) {
        (Some(saved), Some(given)) if saved != given => {
            Err(invalid!("the saved run has {option} {saved}, and cannot go on with {given}"))
        }
        (None, Some(_)) => Err(invalid!("the saved run has no {option}, and cannot go on with it")),
        _ => Ok(()),
    }
}

/// The range of rewards that a declared range of returns implies.
pub(super) fn implied_rewards(options: &RunOptions, saved: Option<&SavedRun>) -> Option<Bounds> {
    let settings = match saved {
        Some(saved) => *saved.run.agent().settings(),
        None => options.certificate.settings(&options.env.complete(&options.objective)).ok()?,
    };
    settings.objective().rewards_within(settings.return_range()?).ok()
}

/// The environment, and the experience to begin with if the options declare a structure. A saved
/// run has its own, which the options may repeat but not change.
pub(super) fn open_source(
    env: &Env,
    options: &RunOptions,
    saved: Option<&SavedRun>,
    context: &Context,
) -> Result<(Source, Option<Experience>)> {
    let deterministic = options.certificate.deterministic;
    let declaration =
        Declaration::read(&options.structure, options.known_support, deterministic, context)?;
    let earlier = saved.map(|saved| saved.run.agent().experience());
    let rewards = (declaration.as_ref().and_then(|it| it.sheet.as_ref()))
        .and_then(StructureTable::reward_range)
        .or_else(|| Some(earlier?.structure()?.reward_range()))
        .or_else(|| implied_rewards(options, saved));
    let mut env_options = options.env.clone();
    env_options.needs_list |= declaration.is_some();
    saved.inspect(|saved| saved.environment.complete(&mut env_options));
    let mut source =
        env.source(&env_options, &options.objective, options.reward_range, rewards, context)?;
    let option = declaration.as_ref().map(|declaration| declaration.option);
    let blank = declaration.map(|it| it.for_run(&mut source, context)).transpose()?;

    let Some((saved, earlier)) = saved.zip(earlier) else { return Ok((source, blank)) };
    if let Some((option, blank)) = option.zip(blank) {
        ensure!(
            blank.structure() == earlier.structure(),
            invalid!("the saved run was not made with this {option}, and cannot go on with it")
        );
        ensure!(
            options.structure.rolls.is_none() || blank.recorded_rolls() == earlier.recorded_rolls(),
            invalid!("the saved run was not made with these {ROLLS}, and cannot go on with them")
        );
    }
    let faces = earlier.recorded_rolls().iter().map(Vec::len);
    ensure!(
        faces.eq(saved.dice.iter().map(|die| die.faces.len())),
        invalid!("the saved names of the dice are damaged")
    );
    saved.environment.check(&source.identity())?;
    source.renumber(saved.states.as_ref()).at("the saved states")?;
    source.name_dice(saved.dice.clone());
    Ok((source, None))
}
