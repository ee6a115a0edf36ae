//! `kwik reward fit`.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use super::account::{Account, confidence, model_fields, model_name};
use super::data;
use super::explain::{explain, quoted};
use super::flags::{self, DataFlags, FitFlags, ModelName};
use super::saved::{SavedFit, SavedModel};
use super::spinner::spinner;
use super::weights::{self, Weights};
use crate::global::Global;
use crate::output::Output;
use crate::{print, report, usage};

/// Estimate the reward's weights, with standard errors
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kwik reward fit examples/travelmode.csv
  kwik reward fit examples/travelmode.csv --features gcost,wait --constants --robust
  kwik reward fit examples/travelmode.csv --model boltzmann --save model.json --report fit.html")]
pub(super) struct Args {
    /// The choice model
    #[arg(long, default_value = "less", ignore_case = true)]
    model: ModelName,

    #[command(flatten)]
    data: DataFlags,

    #[command(flatten)]
    fit: FitFlags,

    /// Estimate how strongly crowding counts (0 is Boltzmann, 1 is LESS) in place of assuming 1
    #[arg(long)]
    fit_strength: bool,

    /// Chance that an interval misses its weight
    #[arg(long, default_value_t = 0.05, value_parser = flags::delta)]
    delta: f64,

    /// Save the model, for `kwik reward predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    report: report::Flag,
}

pub(super) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    if args.fit_strength && args.model == ModelName::Boltzmann {
        return Err(usage!("--fit-strength needs --model less: Boltzmann is strength 0"));
    }
    let (save, report) = (Output::claim_if("--save", args.save.as_deref())?, args.report.claim()?);
    let fitter = args.fit.fitter(args.model.with(args.data.bandwidth), &args.data)?;
    let (choices, names) = data::read_choices(&args.data, global)?;
    weights::warn_of_few_persons(&choices);

    let (start, spinner) = (Instant::now(), spinner("fitting"));
    let fit = fitter
        .with_fitted_strength(args.fit_strength)
        .fit(&choices)
        .map_err(|error| explain(error, &names))?;
    let seconds = start.elapsed().as_secs_f64();
    drop(spinner);
    if let Some(output) = save {
        SavedModel::Fit(SavedFit { columns: names.layout.clone(), fit: fit.clone() })
            .save(&output)?;
    }

    let weights = Weights::new(fit, names.layout.weights(), args.delta)?;
    let (kind, situations) =
        (args.fit.std_errors(&args.data), choices.options().situations().len());
    let mut account =
        Account::new(format!("The reward behind {}", names.file), finding(&weights, args.delta));
    let mut fields = model_fields(weights.fit.model());
    fields.extend([
        ("choices", print::count(choices.total())),
        ("situations", print::count(situations as u64)),
        ("log-likelihood", format!("{:.3}", weights.fit.log_likelihood())),
    ]);
    account.fields(fields);
    weights::chart(&mut account, &[&weights], args.delta);
    let strength = weights.strength.map(|strength| strength.row("(strength of LESS)"));
    let rows = weights.named.iter().map(|(name, weight)| weight.row(name)).chain(strength);
    account.table(&["feature", "weight", "std error", "lower", "upper"], rows);
    if let Some(base) = names.layout.constants.first() {
        account.paragraph(format!("Constants are measured against {}.", quoted(&[base])));
    }
    if weights.fit.model().bandwidth() == Some(0.0) {
        account.paragraph(
            "At bandwidth 0, LESS differs from Boltzmann only where options are exact duplicates.",
        );
    }
    account.paragraph(weights::assumptions(kind, args.fit.prior, &choices));
    account.deliver(report, global, || {
        let mut json = weights.json();
        json["fit_seconds"] = json!(seconds);
        json["strength"] = json!(weights.strength);
        json["std_errors"] = json!(weights::errors_key(kind));
        json["delta"] = json!(args.delta);
        json["choices"] = json!(choices.total());
        json["situations"] = json!(situations);
        json
    })
}

fn finding(weights: &Weights, delta: f64) -> String {
    let clause = |sign: i8, verb: &str| {
        let with_sign = weights.named.iter().filter(|(_, weight)| weight.sign() == sign);
        let names: Vec<&str> = with_sign.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{verb} {}", quoted(&names)))
    };
    let clauses =
        [clause(1, "rises with"), clause(-1, "falls with"), clause(0, "shows no clear effect of")];
    let clauses: Vec<String> = clauses.into_iter().flatten().collect();
    let model = model_name(weights.fit.model());
    format!("Under {model}, at {} confidence, reward {}.", confidence(delta), clauses.join("; it "))
}
