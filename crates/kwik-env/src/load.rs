//! From an environment's name to its table or its program.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use kwik_mdp::Bounds;
use kwik_report::safe;
use kwik_runtime::{Context, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::{
    ACTION_BINS, AVOID, BINS, ENV_ARG, ENV_TIMEOUT, REACH, REWARD_MODEL, REWARDS, START, STEPS_TO,
};
use kwik_task::{KnownRewards, LabelList, ObjectiveOptions, Task};

use super::builtin::Builtin;
use super::options::{Env, EnvOptions};
use super::program::{Launcher, Program, ProgramKind, fetch_table};
use super::source::Source;
use super::{table, umb};

const CHOICES: &str = Env::CHOICES;
const TIMEOUT_SECONDS: f64 = 60.0;

enum Loaded {
    Task(Task),
    Program(Box<Program>),
}

impl Env {
    /// The environment, to act in. Its rewards lie in `reward_range`, or else in the range that it
    /// declares, or else in `fallback`, if there is any of these.
    ///
    /// # Errors
    /// If it cannot be read or started, or the options do not fit it.
    pub fn source(
        &self,
        options: &EnvOptions,
        objective: &ObjectiveOptions,
        reward_range: Option<Bounds>,
        fallback: Option<Bounds>,
        context: &Context,
    ) -> Result<Source> {
        let needs_list = options.needs_list || objective.rewards.is_some();
        match self.load(&EnvOptions { needs_list, ..options.clone() }, objective, context)? {
            Loaded::Task(task) => {
                let task = task.posed(objective, context)?;
                Source::simulated(task, objective.rewards.is_some(), reward_range)
            }
            Loaded::Program(program) => {
                let labels = &program.declared().labels;
                ensure!(
                    objective.rewards.is_none() || !labels.is_unlisted(),
                    usage!("{REWARDS} needs listed states, which {} lacks", program.name())
                );
                let read = |input| KnownRewards::read(input, context)?.by_pair(labels, context);
                let known = objective.rewards.as_ref().map(read).transpose()?;
                Source::live(program, known, reward_range, fallback, context)
            }
        }
    }

    /// The environment's table. `objective` decides what a model's goal stands for. If `start` names
    /// any states, they replace its start distribution.
    ///
    /// # Errors
    /// If it has no table, or the options do not fit it.
    pub fn task(
        &self,
        objective: &ObjectiveOptions,
        options: &EnvOptions,
        start: &LabelList,
        context: &Context,
    ) -> Result<Task> {
        let picks_start = options.picks_start || !start.is_empty();
        let options = EnvOptions { needs_list: true, picks_start, ..options.clone() };
        let task = match self.load(&options, objective, context)? {
            Loaded::Task(task) => task,
            Loaded::Program(program) => fetch_table(program.into(), start.is_empty(), context)?,
        };
        if start.is_empty() { Ok(task) } else { task.starting_in(start, context).at(START) }
    }

    /// The name of a built-in task, without its size.
    pub fn builtin_name(&self) -> Option<String> {
        let Self::Named(name) = self else { return None };
        let name = name.to_str()?.to_ascii_lowercase();
        Builtin::parse(&name).ok()??;
        name.split(':').next().map(Into::into)
    }

    fn load(
        &self,
        options: &EnvOptions,
        objective: &ObjectiveOptions,
        context: &Context,
    ) -> Result<Loaded> {
        let model = match self {
            Self::Named(name) if program_named(&name.to_string_lossy(), options)?.is_none() => {
                Some(Path::new(name)).filter(|path| umb::is_named(path))
            }
            _ => None,
        };
        let asks_of_model = options.reward_model.is_some()
            || [&options.reach, &options.avoid, &options.steps_to].iter().any(|it| !it.is_empty());
        ensure!(
            model.is_some() || !asks_of_model,
            usage!("{REACH}, {AVOID}, {STEPS_TO} and {REWARD_MODEL} apply only to a .umb model")
        );
        let launch = |kind| {
            let (args, timeout) = (options.arguments()?, timeout(options)?);
            let (options, context) = (options.clone(), context.clone());
            let horizon = objective.horizon.map_or(1, usize::from);
            let launcher = Launcher { kind, args, options, timeout, horizon, context };
            Ok(Loaded::Program(Box::new(Program::start(launcher)?)))
        };
        let has_no_arguments = || match options.env_arg.is_empty() {
            true if options.bins.is_some() || options.cuts.is_some() => {
                Err(usage!("{BINS} applies only to Gymnasium environments"))
            }
            true if options.action_bins.is_some() => {
                Err(usage!("{ACTION_BINS} applies only to Gymnasium environments"))
            }
            true => Ok(()),
            false => Err(usage!("{ENV_ARG} applies only to gym: and exec: environments")),
        };
        let task = match self {
            Self::Hosted(responder) => return launch(ProgramKind::Hosted(responder.clone())),
            Self::Named(name) => match program_named(&name.to_string_lossy(), options)? {
                Some(kind) => return launch(kind),
                None => has_no_arguments().and_then(|()| match model {
                    Some(path) => umb::read(path, options, objective, context),
                    None => task_named(name, context),
                }),
            },
            Self::Rows(input) => has_no_arguments().and_then(|()| table::read(input, context)),
            Self::Task(task) => has_no_arguments().map(|()| task.clone()),
        };
        task.map(Loaded::Task)
    }
}

fn program_named(text: &str, options: &EnvOptions) -> Result<Option<ProgramKind>> {
    Ok(match text.split_once(':') {
        Some((prefix @ ("gym" | "exec"), rest)) if rest.trim().is_empty() => {
            return Err(usage!("nothing follows `{prefix}:`; ENV is {CHOICES}"));
        }
        Some(("gym", id)) => Some(ProgramKind::Gym { id: id.into(), python: python(options) }),
        Some(("exec", command)) => Some(ProgramKind::Exec { command: command.into() }),
        _ => None,
    })
}

fn task_named(name: &OsStr, context: &Context) -> Result<Task> {
    let (text, path) = (name.to_string_lossy(), Path::new(name));
    if let Some(builtin) = Builtin::parse(&text)? {
        return builtin.load(&text, context);
    }
    if text == "-" || text.contains(['.', '/', '\\']) || path.exists() {
        return table::read(&path.into(), context);
    }
    let text = safe(&text);
    let hint = if text.contains("-v") { format!("; try gym:{text}") } else { String::new() };
    Err(invalid!("there is no task or file `{text}`; ENV is {CHOICES}{hint}"))
}

fn python(options: &EnvOptions) -> OsString {
    let from_variable = || std::env::var_os("KWIK_PYTHON").filter(|path| !path.is_empty());
    let usual = if cfg!(windows) { "python" } else { "python3" };
    options.python.clone().map(Into::into).or_else(from_variable).unwrap_or_else(|| usual.into())
}

fn timeout(options: &EnvOptions) -> Result<Option<Duration>> {
    let seconds = options.env_timeout.unwrap_or(TIMEOUT_SECONDS);
    let timeout = Duration::try_from_secs_f64(seconds).map_err(|_| {
        usage!("{ENV_TIMEOUT} must be a number of seconds from 0 up, not {seconds}")
    })?;
    Ok(Some(timeout).filter(|timeout| !timeout.is_zero()))
}
