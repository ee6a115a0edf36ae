//! How to read logs, and what they cannot show.

use std::path::Path;

use kwik_runtime::Input;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_task::LabelList;
use serde::Deserialize;

/// What is declared about logs and about the environment behind them.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct LogOptions {
    /// How many states there are, seen or not; a file given to `actions` says so itself
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = flags::count::<usize>))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::LOGS))]
    pub states: Option<usize>,
    /// The actions that every state has, or a CSV file with a state and an action in each row
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B|FILE", allow_hyphen_values = true))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::LOGS))]
    pub actions: Option<Actions>,
    /// Where episodes start.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub start: Starts,
    /// The column that says how often each row happened
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN", help_heading = flags::LOGS))]
    pub count: Option<String>,
    /// What the logs call a column, such as episode=patient; may be repeated
    #[serde(deserialize_with = "kwik_task::pairs")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "ROLE=NAME", value_parser = parse_column))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::LOGS))]
    pub column: Vec<(String, String)>,
    /// In a log with one decision a row, the columns that were known before it: numbers or text
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::LOGS))]
    pub features: Vec<String>,
    /// The policy that wrote the logs, in place of a propensity column; with one decision a row it
    /// may be "uniform"
    #[cfg_attr(feature = "clap", arg(long, value_name = "POLICY", help_heading = flags::LOGS))]
    pub logged_policy: Option<Input>,
}

#[cfg(feature = "clap")]
fn parse_column(text: &str) -> Result<(String, String), &'static str> {
    let (role, name) = text.split_once('=').ok_or("expected ROLE=NAME, such as episode=patient")?;
    Ok((role.trim().into(), name.trim().into()))
}

/// A [`LabelList`] of starts, whose flag may be repeated.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(from = "LabelList")]
pub struct Starts {
    /// The states that episodes start in, all equally likely, or a CSV file of state,weight
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B|FILE", allow_hyphen_values = true))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::LOGS))]
    start: Vec<String>,
}

impl Starts {
    /// All that were given.
    pub fn list(&self) -> LabelList {
        self.start.iter().collect()
    }
}

impl<T: Into<LabelList>> From<T> for Starts {
    fn from(list: T) -> Self {
        Self { start: list.into().into() }
    }
}

/// The actions on offer. Text converts to [`Actions::Pairs`] if it names a file or ends in `.csv`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "GivenActions")]
#[non_exhaustive]
pub enum Actions {
    /// Every state has these.
    Shared(LabelList),
    /// A table with a `state` and an `action` in each row.
    Pairs(Input),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of labels or a table")]
enum GivenActions {
    Labels(LabelList),
    Table(Input),
}

impl From<GivenActions> for Actions {
    fn from(given: GivenActions) -> Self {
        match given {
            GivenActions::Labels(list) => list.into(),
            GivenActions::Table(input) => Self::Pairs(input),
        }
    }
}

impl From<LabelList> for Actions {
    fn from(list: LabelList) -> Self {
        let text = list.joined();
        let path = Path::new(&text);
        if path.is_file() || path.extension().is_some_and(|extension| extension == "csv") {
            Self::Pairs(path.into())
        } else {
            Self::Shared(list)
        }
    }
}

impl From<&str> for Actions {
    fn from(text: &str) -> Self {
        LabelList::from(text).into()
    }
}
