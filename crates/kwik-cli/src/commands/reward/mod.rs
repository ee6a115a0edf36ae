//! `kwik reward`: the reward behind choices or demonstrations.

mod account;
mod beliefs;
mod candidates;
mod compare;
mod data;
mod explain;
mod fit;
mod flags;
mod labels;
mod layout;
mod posterior;
mod predict;
mod reader;
mod saved;
mod spinner;
mod suspicions;
mod weights;

use crate::global::Global;

/// Infer rewards from choices, without being misled by duplicate options
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kwik reward fit examples/travelmode.csv --save model.json
  kwik reward predict model.json examples/trips.csv
  kwik reward compare examples/trajectories.csv --hypotheses examples/rewards.csv")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Fit(fit::Args),
    Posterior(posterior::Args),
    Compare(compare::Args),
    Predict(predict::Args),
}

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    match &args.command {
        Command::Fit(args) => fit::execute(args, global),
        Command::Posterior(args) => posterior::execute(args, global),
        Command::Compare(args) => compare::execute(args, global),
        Command::Predict(args) => predict::execute(args, global),
    }
}
