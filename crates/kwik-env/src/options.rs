//! How a job is told of its environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use kwik_mdp::Bounds;
use kwik_report::safe;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Input, Result, ensure, usage};
use kwik_task::option_names::ENV_ARG;
use kwik_task::{Bins, Cuts, ObjectiveOptions, Task};
use serde::Deserialize;
use serde_json::Value;

use super::program::Responder;

/// An environment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Env {
    /// One of [`Env::CHOICES`], as on the command line.
    Named(OsString),
    /// A table with the columns `state`, `action`, `next_state`, `probability` and `reward`.
    Rows(Input),
    /// A table that is built already.
    Task(Task),
    /// An environment in this process.
    Hosted(Arc<dyn Responder>),
}

impl Env {
    /// What a name can be.
    pub const CHOICES: &str = "riverswim, sixarms, chain, deepsea:N, grid:N, inventory, sysadmin:N, the path of a table or \
         a .umb model, gym:ID or exec:COMMAND";
}

impl From<OsString> for Env {
    fn from(name: OsString) -> Self {
        Self::Named(name)
    }
}

impl From<&str> for Env {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

/// How to start and hear an environment that is a program.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct EnvOptions {
    /// The Python that runs gym: environments [default: $KWIK_PYTHON, or python3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH", help_heading = flags::ENVIRONMENT))]
    pub python: Option<PathBuf>,
    /// An argument for a gym: or exec: environment, such as is_slippery=false; may be repeated
    #[serde(deserialize_with = "kwik_task::pairs")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "KEY=VALUE", value_parser = parse_env_arg))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub env_arg: Vec<(String, Value)>,
    /// How many seconds a gym: or exec: environment may take over one answer; 0 waits for ever
    /// [default: 60]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = flags::seconds))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub env_timeout: Option<f64>,
    /// The goal in a .umb model; of several all must hold, and !LABEL negates
    #[cfg_attr(feature = "clap", arg(long, value_name = "LABEL"))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub reach: Vec<String>,
    /// A label of a .umb model that ends an episode in failure; may be repeated
    #[cfg_attr(feature = "clap", arg(long, value_name = "LABEL"))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub avoid: Vec<String>,
    /// Add up these rewards of a .umb model, in place of the chance of reaching the goal
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = flags::ENVIRONMENT))]
    pub reward_model: Option<String>,
    /// Count the steps until this goal of a .umb model, which is given as for `reach`
    #[cfg_attr(feature = "clap", arg(long, value_name = "LABEL", help_heading = flags::ENVIRONMENT))]
    pub steps_to: Vec<String>,
    /// Cut each continuous observation of a gym: environment into N parts, or N1,N2,...
    // Only a run has a use for it, and shows it.
    #[cfg_attr(feature = "clap", arg(long, hide = true, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub bins: Option<Bins>,
    /// Take N evenly spaced values for each number of a Gymnasium Box action [default: 5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = flags::ENVIRONMENT))]
    pub action_bins: Option<NonZeroU64>,
    /// Whether the job needs the states listed, even if there are a great many
    #[serde(skip)]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub needs_list: bool,
    /// Whether the job picks its own start, so that the chances of the task's starts do not matter
    #[serde(skip)]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub picks_start: bool,
    /// The very cuts to use, as an earlier result gives them, in place of `bins`
    #[cfg_attr(feature = "clap", arg(skip))]
    pub cuts: Option<Cuts>,
}

impl EnvOptions {
    pub(crate) fn arguments(&self) -> Result<BTreeMap<String, Value>> {
        let mut arguments = BTreeMap::new();
        for (key, value) in &self.env_arg {
            let is_new = arguments.insert(key.clone(), value.clone()).is_none();
            ensure!(is_new, usage!("{ENV_ARG} gives `{}` twice", safe(key)));
        }
        Ok(arguments)
    }

    /// Fills in what a goal implies: no discount and, for its chance, returns from 0 to 1.
    pub fn complete(&self, objective: &ObjectiveOptions) -> ObjectiveOptions {
        let mut options = objective.clone();
        if !(self.reach.is_empty() && self.steps_to.is_empty()) {
            options.gamma.get_or_insert(1.0);
        }
        if !self.reach.is_empty() && self.reward_model.is_none() && objective.rewards.is_none() {
            options.return_range = objective.return_range.or(Bounds::new(0.0, 1.0).ok());
        }
        options
    }
}

/// The value is JSON if it can be. Python's `False` would otherwise be a string, and so true.
#[cfg(feature = "clap")]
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
#[cfg(feature = "clap")]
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
}
