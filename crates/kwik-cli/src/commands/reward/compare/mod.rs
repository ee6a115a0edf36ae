//! `kwik reward compare`.

mod crowded;
mod fits;
mod posteriors;

use std::path::PathBuf;

use serde_json::json;

use self::crowded::Crowded;
use self::fits::Fits;
use self::posteriors::Posteriors;
use super::account::Account;
use super::candidates::Candidates;
use super::flags::{self, DataFlags, FitFlags};
use super::{data, weights};
use crate::global::Global;
use crate::{print, report};

/// Set Boltzmann beside LESS, and say whether LESS helps
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kwik reward compare examples/travelmode.csv --report both.html
  kwik reward compare examples/trajectories.csv --hypotheses examples/rewards.csv")]
pub(super) struct Args {
    #[command(flatten)]
    data: DataFlags,

    #[command(flatten)]
    fit: FitFlags,

    /// Candidate rewards, to compare the posteriors too
    #[arg(long, value_name = "FILE")]
    hypotheses: Option<PathBuf>,

    /// Folds of the cross-validation
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..))]
    folds: u16,

    /// Seed that deals the choices into folds
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// Chance that an interval misses, or that the true reward is ruled out
    #[arg(long, default_value_t = 0.05, value_parser = flags::delta)]
    delta: f64,

    #[command(flatten)]
    report: report::Flag,
}

pub(super) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let report = args.report.claim()?;
    let (choices, names) = data::read_choices(&args.data, global)?;
    weights::warn_of_few_persons(&choices);
    let named = !args.data.features.is_empty();
    let candidates = args
        .hypotheses
        .as_ref()
        .map(|path| Candidates::read(path, &names, named, global))
        .transpose()?;
    let posteriors = candidates
        .map(|candidates| Posteriors::new(candidates, &choices, &names, args))
        .transpose()?;

    // A few demonstrations often have no best fit, and still have posteriors worth comparing.
    let (finding, model, fits) = match (Fits::new(&choices, &names, args), &posteriors) {
        (Ok(fits), _) => (fits.finding(), fits.less.fit.model().clone(), Some(fits)),
        (Err(error), Some(posteriors)) => {
            print::warning(format_args!("the weights are left out: {error}"));
            (posteriors.finding(), posteriors.less.model().clone(), None)
        }
        (Err(error), None) => return Err(error),
    };
    let crowded = Crowded::new(&model, choices.options(), &names)?;

    let mut account = Account::new(format!("Boltzmann beside LESS on {}", names.file), finding);
    if let Some(fits) = &fits {
        fits.tell(&mut account, &choices, args);
    }
    crowded.tell(&mut account);
    if let Some(posteriors) = &posteriors {
        posteriors.tell(&mut account);
    }
    account.deliver(report, global, || {
        let fits = fits.as_ref();
        json!({
            "less": fits.map(|fits| fits.less.json()),
            "boltzmann": fits.map(|fits| fits.boltzmann.json()),
            "verdict": fits.map_or("unknown", Fits::verdict),
            "held_out": fits.and_then(|fits| fits.held_out_json(args.folds)),
            "strength": fits.and_then(Fits::strength_json),
            "duplicate_rows": crowded.duplicate_rows,
            "most_duplicated": crowded.most,
            "posteriors": posteriors.as_ref().map(|posteriors| posteriors.json(&names.layout.weights())),
        })
    })
}
