//! Python's keywords are written from the jobs' options. `cargo xtask keywords` rewrites them.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Args, Command};
use kwik_jobs::acting::*;
use kwik_jobs::learners::LearnOptions;
use kwik_jobs::rewards::*;
use kwik_jobs::select::SelectOptions;
use kwik_jobs::{Encoding, Input, MemoryLimit};

const MODULE: &str = "../../python/kwiklearn/_options.py";

const PREAMBLE: &str = r#""""The keywords of every job, with their documentation.

`cargo xtask keywords` writes this file from the jobs' options in Rust. Change those, not this.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from ._frames import Data, Path
from ._policy_tables import PolicyTable

Range: TypeAlias = tuple[float, float]
Labels: TypeAlias = int | str | Iterable[Any]
"""One state or action, or a list of them. A state that is a tuple goes in a list."""

# fmt: off
"#;

/// The keywords that are no flags: the class, the name, the type and the documentation.
const PYTHON_ONLY: [[&str; 4]; 3] = [
    ["Common", "progress", "bool", "Show progress [default: in terminals and notebooks]"],
    ["Run", "cuts", "list[list[float] | None]", "An earlier result's cuts, in place of `bins`"],
    ["Run", "history", "bool", "Keep the certificates that the report charts [default: True]"],
];

/// The options that take more in Python than on a command line.
fn wider_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "evaluate" => "PolicyTable",
        "logged_policy" | "baseline" => "Any",
        "rolls" => "Data | Iterable[Any]",
        "start" => "Labels | Path",
        "inputs" => "int | str | Sequence[str]",
        "faces" => "int | str | Sequence[Any]",
        _ => return None,
    })
}

fn python_type(flag: &Arg) -> String {
    macro_rules! types {
        ($($($rust:ty),+ => $python:literal;)*) => { [$($((TypeId::of::<$rust>(), $python),)+)*] };
    }
    let types = types! {
        bool => "bool";
        u16, u32, u64, usize, NonZeroU64, NonZeroUsize => "int";
        f64, Delta, Epsilon => "float";
        String, Encoding => "str";
        PathBuf => "Path";
        Input => "Data";
        Bounds => "Range";
        LabelList => "Labels";
        Actions => "Labels | Data";
        Bins => "int | Iterable[int]";
        Bandwidth => r#"Literal["auto", "kde"] | float"#;
        MemoryLimit => "int | str";
        (String, Bounds) => "Mapping[str, Range]";
        (String, String) => "Mapping[str, str]";
        (String, serde_json::Value) => "Mapping[str, Any]";
    };
    if let Some(wider) = wider_type(flag.get_id().as_str()) {
        return wider.into();
    }
    let known = types.iter().find(|(id, _)| flag.get_value_parser().type_id() == *id);
    match (known.map(|known| known.1), flag.get_action()) {
        (Some("str"), ArgAction::Append) => "str | Iterable[str]".into(),
        (Some(one @ ("int" | "float")), ArgAction::Append) => format!("Sequence[{one}]"),
        (Some(python), _) => python.into(),
        (None, _) => {
            let values = flag.get_possible_values();
            assert!(!values.is_empty(), "say here what the type of {} is in Python", flag.get_id());
            format!("Literal{:?}", values.iter().map(|it| it.get_name()).collect::<Vec<_>>())
        }
    }
}

fn documentation(flag: &Arg) -> String {
    let help = flag.get_long_help().or(flag.get_help()).unwrap().to_string();
    let defaults: Vec<_> =
        flag.get_default_values().iter().map(|it| it.to_string_lossy()).collect();
    let help = help.replace("\n\n", ". ").replace("; may be repeated", "");
    if defaults.is_empty() { help } else { format!("{help} [default: {}]", defaults.join(", ")) }
}

fn flags<T: Args>() -> Command {
    T::augment_args(Command::new(""))
}

/// The module's text, and each class's keywords.
struct Module {
    text: String,
    keywords: BTreeMap<&'static str, Vec<String>>,
}

impl Module {
    /// Adds the `TypedDict` with those of the flags that `is_wanted` and that its bases lack.
    fn class(
        &mut self,
        name: &'static str,
        bases: &[&str],
        flags: Command,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        let mut all: Vec<_> = bases.iter().flat_map(|base| self.keywords[base].clone()).collect();
        let bases: Vec<_> = bases.iter().map(|base| format!("{base}Options")).collect();
        let bases = if bases.is_empty() { "TypedDict".into() } else { bases.join(", ") };
        self.text += &format!("\n\nclass {name}Options({bases}, total=False):\n");
        for flag in flags.get_arguments().filter(|flag| !flag.is_positional()) {
            let key = flag.get_id().to_string();
            assert_eq!(flag.get_long(), Some(&*key.replace('_', "-")));
            // An option that only one job has a use for is hidden, and asked for by name.
            let is_shown = !flag.is_hide_set()
                || [
                    ("Run", "bins"),
                    ("Agent", "average"),
                    ("Solve", "average"),
                    ("Evaluate", "average"),
                    ("Select", "average"),
                ]
                .contains(&(name, &key));
            if is_shown && is_wanted(&key) && !all.contains(&key) {
                self.keyword(&key, &python_type(flag), &documentation(flag));
                all.push(key);
            }
        }
        for [_, key, python, text] in PYTHON_ONLY.iter().filter(|extra| extra[0] == name) {
            self.keyword(key, python, text);
        }
        self.keywords.insert(name, all);
    }

    fn keyword(&mut self, name: &str, python: &str, documentation: &str) {
        let head = format!("    {name}: Annotated[{python} | None,");
        let line = format!("{head} {documentation:?}]");
        if line.len() <= 100 {
            self.text += &(line + "\n");
            return;
        }
        let mut lines = vec![String::new()];
        for word in documentation.split_inclusive(' ') {
            match lines.last_mut().filter(|line| line.len() + word.len() <= 88) {
                Some(line) => *line += word,
                None => lines.push(word.into()),
            }
        }
        let lines: String = lines.iter().map(|line| format!("\n        {line:?}")).collect();
        self.text += &format!("{head}{lines}]\n");
    }
}

fn module() -> String {
    let any = |_: &str| true;
    let only = |names: &'static str| move |name: &str| names.split(' ').any(|it| it == name);
    // A function that takes an option as a parameter of its own leaves it out here.
    let but = |names: &'static str| move |name: &str| !only(names)(name);
    let of_agent = only(
        "agent known_after accuracy epsilon delta reward_range value_range deterministic average",
    );

    let mut it = Module { text: PREAMBLE.into(), keywords: BTreeMap::new() };
    it.class("Common", &[], kwik_cli::command(), but("json"));
    it.class("Env", &["Common"], flags::<EnvOptions>(), any);
    it.class("Objective", &[], flags::<ObjectiveOptions>(), any);
    it.class("Structure", &[], flags::<StructureOptions>(), any);
    it.class("Log", &[], flags::<LogOptions>(), any);
    it.class("Agent", &["Env", "Objective"], flags::<RunOptions>(), of_agent);
    it.class("Run", &["Agent", "Structure"], flags::<RunOptions>(), any);
    it.class(
        "Certify",
        &["Common", "Objective", "Structure", "Log"],
        flags::<CertifyOptions>(),
        any,
    );
    it.class("Evaluate", &["Env", "Objective", "Log"], flags::<EvaluateOptions>(), but("baseline"));
    it.class("Select", &["Env", "Objective"], flags::<SelectOptions>(), but("constraint"));
    it.class("Solve", &["Env", "Objective"], flags::<SolveOptions>(), any);
    it.class("Export", &["Env"], flags::<ExportOptions>(), but("structure parents"));
    let of_learner = but("oracle oracle_timeout output report save");
    it.class("Learner", &["Common"], flags::<LearnOptions>(), of_learner);
    it.class("Learn", &["Learner"], flags::<LearnOptions>(), but("oracle"));
    it.class("Choice", &["Common"], flags::<DataOptions>(), any);
    it.class("Fit", &["Choice"], flags::<FitOptions>(), any);
    it.class("Posterior", &["Choice"], flags::<PosteriorOptions>(), but("resume"));
    it.class("Compare", &["Choice"], flags::<CompareOptions>(), any);
    it.class("Predict", &["Common"], flags::<PredictOptions>(), any);
    it.class("Irl", &["Env"], flags::<IrlOptions>(), but("env"));
    it.class("Ask", &["Common"], flags::<AskOptions>(), any);
    it.text
}

#[test]
fn python_has_the_keywords_of_the_jobs_options() {
    let (path, module) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(MODULE), module());
    if std::env::var("INSTA_UPDATE").is_ok_and(|policy| policy == "always") {
        std::fs::write(&path, &module).unwrap();
    }
    let saved = std::fs::read_to_string(path).unwrap();
    assert!(saved.lines().eq(module.lines()), "{MODULE} is stale; run `cargo xtask keywords`");
}

#[test]
fn every_flag_that_a_help_names_exists() {
    fn all_flags(command: &Command) -> Vec<Arg> {
        let inner = command.get_subcommands().flat_map(all_flags);
        command.get_arguments().cloned().chain(inner).collect()
    }
    let flags = all_flags(&kwik_cli::command());
    let helps = flags.iter().filter_map(|flag| flag.get_long_help().or(flag.get_help()));
    let helps: Vec<_> = helps.map(ToString::to_string).collect();
    assert!(helps.iter().any(|help| help.contains("derive --known-after from")));
    for named in helps.iter().flat_map(|help| help.split("--").skip(1)) {
        let name = named.split(|it: char| !it.is_alphabetic() && it != '-').next();
        assert!(flags.iter().any(|flag| flag.get_long() == name), "there is no --{named}");
    }
}
