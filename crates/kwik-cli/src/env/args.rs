//! The flags that name an environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow};
use kwik_mdp::{Bounds, Discount};
use serde_json::Value;

use super::builtin::Builtin;
use super::program::{Kind, Launcher, Program};
use super::{Known, Source, table};
use crate::global::Global;
use crate::{print, usage};

const CHOICES: &str =
    "riverswim, sixarms, chain, deepsea:N, grid:N, the path of a table, gym:ID or exec:COMMAND";

/// An environment to act in.
#[derive(Debug, clap::Args)]
pub(crate) struct EnvArgs {
    #[command(flatten)]
    task: TaskArgs,

    /// The least and the greatest reward of one step [default: what the environment declares]
    #[arg(long, value_name = "LO,HI", allow_hyphen_values = true, value_parser = parse_bounds)]
    reward_range: Option<Bounds>,
}

impl EnvArgs {
    pub(crate) fn load(&self, global: &Global) -> anyhow::Result<Source> {
        match self.task.load(global)? {
            Loaded::Known(known) => Source::simulated(*known, self.reward_range),
            Loaded::Program(program) => Source::live(program, self.reward_range),
        }
    }
}

/// An environment whose table is wanted.
#[derive(Debug, clap::Args)]
pub(crate) struct TableArgs {
    #[command(flatten)]
    task: TaskArgs,

    /// Start in these states, with equal chances [default: the task's start distribution]
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    start: Option<String>,
}

impl TableArgs {
    pub(crate) fn load(&self, global: &Global) -> anyhow::Result<Known> {
        let known = match self.task.load(global)? {
            Loaded::Known(known) => *known,
            Loaded::Program(program) => program.into_table(self.start.is_none(), global)?,
        };
        match &self.start {
            Some(states) => known.starting_in(states).context("--start"),
            None => Ok(known),
        }
    }
}

#[derive(Debug, clap::Args)]
struct TaskArgs {
    #[arg(value_name = "ENV", help = CHOICES)]
    env: OsString,

    /// The Python that runs gym: environments [default: $KWIK_PYTHON, or python3]
    #[arg(long, value_name = "PATH")]
    python: Option<OsString>,

    /// An argument for a gym: or exec: environment, such as is_slippery=false; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_env_arg)]
    env_arg: Vec<(String, Value)>,

    /// How long a gym: or exec: environment may take over one answer; 0 waits for ever
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    env_timeout: Duration,
}

enum Loaded {
    Known(Box<Known>),
    Program(Box<Program>),
}

impl TaskArgs {
    fn load(&self, global: &Global) -> anyhow::Result<Loaded> {
        let text = self.env.to_string_lossy();
        let kind = match text.split_once(':') {
            Some((prefix @ ("gym" | "exec"), rest)) if rest.trim().is_empty() => {
                return Err(usage!("nothing follows `{prefix}:`; ENV is {CHOICES}"));
            }
            Some(("gym", id)) => Kind::Gym { id: id.into(), python: self.python() },
            Some(("exec", command)) => Kind::Exec { command: command.into() },
            _ => return self.load_known(&text, global).map(Box::new).map(Loaded::Known),
        };
        let timeout = Some(self.env_timeout).filter(|timeout| !timeout.is_zero());
        let launcher = Launcher { kind, args: self.arguments()?, timeout };
        Ok(Loaded::Program(Box::new(Program::start(launcher, global)?)))
    }

    fn load_known(&self, text: &str, global: &Global) -> anyhow::Result<Known> {
        if !self.env_arg.is_empty() {
            return Err(usage!("--env-arg applies only to gym: and exec: environments"));
        }
        if let Some(builtin) = Builtin::parse(text)? {
            return builtin.load(text, global);
        }
        let path = Path::new(&self.env);
        if text == "-" || text.contains(['.', '/', '\\']) || path.exists() {
            return table::read(path, global);
        }
        let text = print::safe(text);
        let hint = if text.contains("-v") { format!("; try gym:{text}") } else { String::new() };
        Err(anyhow!("there is no task or file `{text}`; ENV is {CHOICES}{hint}"))
    }

    fn python(&self) -> OsString {
        let from_variable = || std::env::var_os("KWIK_PYTHON").filter(|path| !path.is_empty());
        let usual = if cfg!(windows) { "python" } else { "python3" };
        self.python.clone().or_else(from_variable).unwrap_or_else(|| usual.into())
    }

    fn arguments(&self) -> anyhow::Result<BTreeMap<String, Value>> {
        let mut arguments = BTreeMap::new();
        for (key, value) in &self.env_arg {
            if arguments.insert(key.clone(), value.clone()).is_some() {
                return Err(usage!("--env-arg gives `{}` twice", print::safe(key)));
            }
        }
        Ok(arguments)
    }
}

/// Reads `LO,HI`.
pub(crate) fn parse_bounds(text: &str) -> Result<Bounds, String> {
    let ends = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    let numbers = ends.split_once(',').map(|(lo, hi)| (lo.trim().parse(), hi.trim().parse()));
    let Some((Ok(lower), Ok(upper))) = numbers else {
        return Err("expected two numbers with a comma between them, such as -1,1".into());
    };
    Bounds::new(lower, upper).map_err(|error| error.to_string())
}

pub(crate) fn parse_gamma(text: &str) -> Result<Discount, String> {
    let gamma = text.trim().parse().map_err(|_| "expected a number such as 0.95")?;
    Discount::new(gamma).map_err(|error| error.to_string())
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds from 0 up")
}

/// The value is JSON if it can be. Python's `False` would otherwise be a string, and so true.
fn parse_env_arg(text: &str) -> Result<(String, Value), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    let (key, value) = pair.ok_or("expected KEY=VALUE, such as is_slippery=false")?;
    let value = match value.trim() {
        "None" => Value::Null,
        word if word.eq_ignore_ascii_case("true") => true.into(),
        word if word.eq_ignore_ascii_case("false") => false.into(),
        word => serde_json::from_str(word).unwrap_or_else(|_| {
            // JSON has no .5 or +1.
            let number = word.parse().ok().filter(|_| word.starts_with(['.', '-', '+']));
            number.and_then(serde_json::Number::from_f64).map_or_else(|| value.into(), Value::from)
        }),
    };
    Ok((key.trim().into(), value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_argument_is_json_or_python_or_text() {
        for (text, value) in [
            ("False", json!(false)),
            ("None", json!(null)),
            ("3", json!(3)),
            (".5", json!(0.5)),
            ("8x8", json!("8x8")),
            ("a=b", json!("a=b")),
            (r#""3""#, json!("3")),
            (r#"["SF", "HG"]"#, json!(["SF", "HG"])),
        ] {
            assert_eq!(parse_env_arg(&format!("key={text}")), Ok(("key".into(), value)));
        }
        assert!(parse_env_arg("key").is_err() && parse_env_arg("=1").is_err());
    }

    #[test]
    fn a_range_has_two_ordered_finite_ends() {
        assert_eq!(parse_bounds("[-1, 2.5]").ok(), Bounds::new(-1.0, 2.5).ok());
        for text in ["1", "2,1", "0,inf", "0,5,1", "nan,1"] {
            assert!(parse_bounds(text).is_err(), "{text}");
        }
    }
}
