//! `kwik certify`.

mod count;
mod declared;
mod endings;
mod log;
mod repeats;

use std::path::PathBuf;

use anyhow::ensure;
use kwik_rmax::{Bounds, Certificate};
use serde_json::json;

use self::declared::Declared;
use self::log::Log;
use super::certificate::{self, Certified, Flags, Origin, explain, parse_count};
use crate::env::parse_bounds;
use crate::global::Global;
use crate::output::Output;
use crate::report::{self, Page};
use crate::{print, say};

const EXAMPLES: &str = "\
Examples:
  kwik certify log.csv --states 6 --actions 0,1 --reward-range 0,10000 --start 1,2
  kwik certify monday.csv tuesday.csv --actions pairs.csv --reward-range -1,1 --policy policy.csv

A log cannot show what was never tried, so the states, actions and reward range must be declared.";

/// Get a policy and its certificate from logged transitions, with no simulator
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Tables of state, action, reward, next_state and optionally terminal, in any row order
    #[arg(required = true, value_name = "LOG.csv")]
    logs: Vec<PathBuf>,
    /// The least and the greatest reward possible, seen or not
    #[arg(long, value_name = "LO,HI", value_parser = parse_bounds, allow_hyphen_values = true)]
    reward_range: Bounds,
    /// How many states there are, seen or not; a file given to --actions says so itself
    #[arg(long, value_name = "N", value_parser = parse_count::<usize>)]
    states: Option<usize>,
    /// The actions that every state has, or a CSV file with a state and an action in each row
    #[arg(long, value_name = "A,B|FILE", allow_hyphen_values = true)]
    actions: String,
    /// The states that episodes start in, all equally likely
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    start: Vec<String>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    report: report::Flag,
}

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let policy = Output::claim_if("--policy", args.flags.policy.as_deref())?;
    let page = args.report.claim()?;
    let settings = args.flags.settings()?;
    let mut declared = Declared::new(args, global)?;
    let (states, pairs) = declared.size();
    global.check_memory("the model", certificate::memory(states, pairs, 0))?;
    let mut logs: Vec<Log> = Vec::new();
    for path in &args.logs {
        let rows_before = logs.iter().map(|log| log.rows.len()).sum();
        logs.push(Log::read(path, &mut declared, rows_before, global)?);
    }
    ensure!(logs.iter().any(|log| !log.rows.is_empty()), "the logs hold no transitions");
    repeats::refuse(&logs, args.flags.deterministic)?;

    let (spec, labels, order) = declared.finish(&args.start)?;
    let mut experience = args.flags.blank_experience(spec);
    count::count(&logs, &order, &labels, &mut experience)?;
    let certificate =
        Certificate::new(&experience, &settings).map_err(|error| explain(error, &labels))?;
    let certified = Certified {
        certificate: &certificate,
        experience: &experience,
        settings: &settings,
        labels: &labels,
        origin: Origin::Logs,
    };

    let heading = format!(
        "From {} in {}.",
        print::plural(experience.steps(), "transition"),
        print::plural(logs.len() as u64, "log")
    );
    if let Some(output) = &policy {
        certified.write_policy(output)?;
        if let unnamed @ 1.. = experience.spec().states() - labels.states() {
            print::note(format!(
                "the policy has no rows for {} that no log names; an --actions file names them all",
                print::plural(unnamed as u64, "state")
            ));
        }
    }
    if let Some(output) = &page {
        let mut page = Page::new("kwik certify", certified.claim());
        page.paragraph(&heading).highlights(certified.highlights());
        certified.describe(&mut page, None);
        page.write(output)?;
    }
    if global.json {
        let mut report = serde_json::to_value(certified.json())?;
        report["steps"] = json!(experience.steps());
        report["gamma"] = json!(settings.gamma());
        report["delta"] = json!(settings.delta());
        report["certified"] = json!(settings.epsilon().map(|aim| certificate.width() <= aim.get()));
        report["assumptions"] = json!(certified.assumptions());
        return print::json(&report);
    }
    say!("{heading}\n");
    certified.print(Vec::new());
    Ok(())
}
