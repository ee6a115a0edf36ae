//! `--help`: every command has examples, and they work.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;

use super::cases::CASES;
use crate::support::*;

/// Examples with one of these take long or never end, so only their flags are checked.
const ENDLESS: [&str; 3] = ["tail -n +1 -f", "--steps 1e6", "MountainCar"];

/// The indented lines under a heading.
fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| *line != heading).skip(1);
    lines.map_while(|line| line.strip_prefix("  ")).filter(|line| !line.starts_with(' '))
}

/// Each command at or under `command`, with its help.
fn helps(command: &str) -> Vec<(String, String)> {
    let help = Scratch::new().ok(&format!("{command} --help"));
    let names = section(&help, "Commands:").filter_map(|line| line.split(' ').next());
    let inner = names.filter(|name| *name != "help");
    let mut all: Vec<_> =
        inner.flat_map(|name| helps(format!("{command} {name}").trim())).collect();
    all.push((command.into(), help));
    all
}

/// Runs one command's examples in order, in one folder.
fn run_examples(help: &str) -> Result<(), String> {
    let scratch = Scratch::new();
    for folder in [".local/share/bash-completion/completions", ".zfunc", ".config/fish/completions"]
    {
        fs::create_dir_all(scratch.path(folder)).unwrap();
    }
    for line in section(help, "Examples:") {
        // Two spaces set a remark apart from the command.
        let example = line.split("  ").next().unwrap();
        let run = if ENDLESS.iter().any(|part| example.contains(part)) {
            scratch.run(&format!("{} --help", example.rsplit("kwik ").next().unwrap()))
        } else {
            scratch.shell(example)
        };
        // An example may stand for a file of the reader's own. It then gets as far as opening it.
        let lacks_own_file = example.split(' ').any(|word| {
            !word.contains('/') && run.stderr.starts_with(&format!("error: cannot read {word}: "))
        });
        if run.code != 0 && !lacks_own_file {
            return Err(format!("{example}\nstatus {}\n{}", run.code, run.stderr));
        }
    }
    Ok(())
}

#[test]
fn the_examples_in_every_help_run() {
    let helps = helps("");
    assert!(helps.iter().any(|(command, _)| command == "demo coin"));
    let failures: Vec<_> =
        helps.par_iter().filter_map(|(_, help)| run_examples(help).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_command_that_takes_arguments_has_examples() {
    for (command, help) in helps("").iter().filter(|(_, help)| help.contains("\nArguments:")) {
        assert!(section(help, "Examples:").count() > 0, "kwik {command} --help has no examples");
    }
}

/// Each flag of a command, with its entry in the help on one line.
fn flags(help: &str) -> Vec<(String, String)> {
    let options = help.split("\nExamples:").next().unwrap();
    let entries = options.split("\n      --").skip(1).map(|entry| {
        let words: Vec<_> = entry.split_whitespace().collect();
        (format!("--{}", words[0]), words.join(" "))
    });
    entries.collect()
}

#[test]
fn a_flag_has_one_default_in_every_command() {
    let mut defaults = BTreeMap::new();
    for (command, help) in helps("") {
        for (flag, entry) in flags(&help) {
            let Some((_, rest)) = entry.split_once("[default: ") else { continue };
            // A posterior's model must be fixed before the choices are seen.
            if flag == "--model" && command.ends_with("posterior") {
                continue;
            }
            let default = rest.split(']').next().unwrap().to_owned();
            let first = defaults.entry(flag.clone()).or_insert((default.clone(), command.clone()));
            assert_eq!(first.0, default, "{flag} in kwik {} and kwik {command}", first.1);
        }
    }
    for (flag, default) in [("--gamma", "0.95"), ("--delta", "0.05"), ("--seed", "0")] {
        assert_eq!(defaults[flag].0, default);
    }
}

#[test]
fn the_shared_cases_use_every_flag_that_names_a_file() {
    for (command, help) in helps("") {
        for (flag, _) in flags(&help).iter().filter(|(_, entry)| entry.contains(" <FILE")) {
            let mut cases = CASES.iter().filter(|case| case.command.starts_with(&command));
            let is_used = cases.any(|case| case.writing_all().contains(flag));
            assert!(is_used, "no case in cases.rs has kwik {command} {flag}");
        }
    }
}
