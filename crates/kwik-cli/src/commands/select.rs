//! `kwik select`.

use kwik_jobs::acting::{Env, Player};
use kwik_jobs::select::{Candidates, SelectOptions, select};
use kwik_jobs::{Context, Error, Input};

use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  kwik select old.csv new.csv rule.csv --env gym:Taxi-v4 --epsilon 0.5
  kwik select staffing.csv --simulate 'python3 day.py' --metric cost --minimize --epsilon 10
  kwik select staffing.csv --simulate ./day --metric cost --minimize --constraint 'abandoned<=0.02'
  kwik select staffing.csv --simulate ./day --workers 8 --save days.json --report days.html";

/// Choose the best of several policies or simulated designs
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("average", |it| it.hide(false)))]
#[group(skip)]
pub(crate) struct Args {
    /// Policy files; or, with `simulate`, one table with a row of parameters for each candidate
    #[arg(required = true, value_name = "CANDIDATES")]
    candidates: Vec<Input>,
    #[arg(long = "env", value_name = "ENV")]
    #[arg(help = format!("Where the policies play: {}", Env::CHOICES))]
    environment: Option<Env>,
    /// A program that reads a line of JSON with a candidate and a seed, and prints a number or an
    /// object of metrics
    #[arg(long, value_name = "COMMAND", conflicts_with = "environment")]
    simulate: Option<String>,
    #[command(flatten)]
    options: SelectOptions,
}

pub(super) fn execute(args: Args, context: &Context) -> anyhow::Result<()> {
    let candidates = match (args.environment, args.simulate, &args.candidates[..]) {
        (Some(env), _, files) => {
            let policies = files.iter().map(|file| (file.to_string(), Player::from(file.clone())));
            Candidates::Policies { env, policies: policies.collect() }
        }
        (None, Some(command), [table]) => Candidates::Command { table: table.clone(), command },
        _ => {
            let forms = "give policy files and --env ENV, or one table of candidates and --simulate COMMAND";
            return Err(Error::Usage(forms.into()).into());
        }
    };
    terminal::show(&select(&candidates, &args.options, None, context)?, context)
}
