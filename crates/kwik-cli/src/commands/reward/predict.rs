//! `kwik reward predict`.

use std::path::PathBuf;

use anyhow::Context;
use less_boltzmann::Predictions;
use serde::Serialize;

use super::account::{Account, confidence, model_name};
use super::beliefs;
use super::data::{self, Names};
use super::explain::quoted;
use super::flags::{self, LabelFlags};
use super::saved::SavedModel;
use super::spinner::spinner;
use crate::env::label_order;
use crate::global::Global;
use crate::output::Output;
use crate::report::{self, IntervalPlot};
use crate::{print, usage};

const DEFAULT_DELTA: f64 = 0.05;
const MOST_SHOWN: usize = 40;
const UNKNOWN: &str = "unknown";

/// Give each option's probability, and name the best or say unknown
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kwik reward fit examples/travelmode.csv --save model.json
  kwik reward predict model.json examples/trips.csv
  kwik reward predict model.json examples/trips.csv --output predictions.csv")]
pub(super) struct Args {
    /// What `kwik reward fit` or `posterior` saved
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// One row an option, with the columns that the model was made from (- is standard input)
    #[arg(value_name = "OPTIONS.csv")]
    options: PathBuf,

    #[command(flatten)]
    labels: LabelFlags,

    /// For a fit, the chance that an interval misses or a named option is not best [default: 0.05]
    #[arg(long, value_parser = flags::delta)]
    delta: Option<f64>,

    /// Write every row's prediction as CSV
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    report: report::Flag,
}

#[derive(Serialize)]
struct Answer<'a> {
    source: &'static str,
    model: String,
    delta: f64,
    /// Whether the intervals and best options are promised, and not approximate.
    guaranteed: bool,
    situations: Vec<Situation<'a>>,
}

#[derive(Serialize)]
struct Situation<'a> {
    situation: &'a str,
    best: Option<&'a str>,
    options: Vec<Predicted<'a>>,
}

#[derive(Serialize)]
struct Predicted<'a> {
    option: &'a str,
    probability: f64,
    lower: f64,
    upper: f64,
    best: Option<bool>,
    #[serde(skip)]
    row: usize,
}

pub(super) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let (output, report) =
        (Output::claim_if("--output", args.output.as_deref())?, args.report.claim()?);
    let saved = SavedModel::open(&args.model, global)?;
    let (source, model, delta) = match &saved {
        SavedModel::Fit(saved) => ("fit", saved.fit.model(), args.delta.unwrap_or(DEFAULT_DELTA)),
        SavedModel::Posterior(saved) => {
            ("posterior", saved.posterior.model(), saved.posterior.delta())
        }
    };
    if args.delta.is_some_and(|asked| asked != delta) {
        return Err(usage!(
            "this posterior was saved at delta {delta}; give --delta to `kwik reward posterior`"
        ));
    }
    let (options, names) =
        data::read_options(&args.options, saved.columns(), &args.labels, global)?;
    let spinner = spinner("predicting");
    let predictions = match &saved {
        SavedModel::Fit(saved) => saved.fit.predict(&options, delta),
        SavedModel::Posterior(saved) => saved.posterior.predict(&options),
    };
    let predictions =
        predictions.with_context(|| format!("{} is damaged", args.model.display()))?;
    drop(spinner);
    if let Some(output) = output {
        write_csv(&output, &predictions, &names)?;
    }

    let (guaranteed, basis) = basis(&saved, delta);
    let situations = situations(&predictions, &names);
    let mut account = Account::new(format!("Predictions for {}", names.file), finding(&situations));
    tell(&mut account, &situations, &predictions, &names);
    account.paragraph(basis);
    let model = model_name(model).to_lowercase();
    account.deliver(report, global, || Answer { source, model, delta, guaranteed, situations })
}

/// In the order of the file.
fn situations<'a>(predictions: &Predictions, names: &'a Names) -> Vec<Situation<'a>> {
    let situation =
        |label: &'a String| Situation { situation: label, best: None, options: Vec::new() };
    let mut situations: Vec<_> = names.situations.distinct.iter().map(situation).collect();
    for (row, &id) in names.situations.of_row.iter().enumerate() {
        let [probability, lower, upper] = numbers(predictions, row);
        let (option, best) = (names.options.get(row), is_best(predictions, names, row));
        // Of options that tie, the one named must not depend on the order of the rows.
        if best == Some(true)
            && situations[id].best.is_none_or(|other| label_order(option, other).is_lt())
        {
            situations[id].best = Some(option);
        }
        situations[id].options.push(Predicted { option, best, probability, lower, upper, row });
    }
    situations.sort_by_key(|situation| situation.options[0].row);
    situations
}

fn numbers(predictions: &Predictions, row: usize) -> [f64; 3] {
    [predictions.probabilities()[row], predictions.lower()[row], predictions.upper()[row]]
}

fn is_best(predictions: &Predictions, names: &Names, row: usize) -> Option<bool> {
    predictions.best()[names.situations.of_row[row]].map(|_| predictions.is_best()[row])
}

fn finding(situations: &[Situation]) -> String {
    if let [only] = situations {
        let best = only.options.iter().filter(|option| option.best == Some(true));
        return match best.map(|option| option.option).collect::<Vec<_>>()[..] {
            [] => format!("The best option is {UNKNOWN}."),
            [best] => format!("The best option is {}.", quoted(&[best])),
            ref tied => format!("The best options are {}, which tie.", quoted(tied)),
        };
    }
    let known = situations.iter().filter(|situation| situation.best.is_some()).count();
    let (known, all) = (print::count(known as u64), print::count(situations.len() as u64));
    format!("The best option is known in {known} of {all} situations.")
}

fn tell(account: &mut Account, situations: &[Situation], predictions: &Predictions, names: &Names) {
    let by_probability = |situation: &Situation| {
        let mut options: Vec<_> =
            situation.options.iter().map(|option| (option.probability, option.row)).collect();
        options.sort_by(|a, b| b.0.total_cmp(&a.0));
        options.into_iter().map(|(_, row)| row)
    };
    let skipped = usize::from(names.layout.situation.is_empty());
    let (mut plot, mut rows) = (IntervalPlot::new("probability"), Vec::new());
    for row in situations.iter().flat_map(by_probability).take(MOST_SHOWN) {
        let labels = [names.situations.get(row), names.options.get(row)];
        let [probability, lower, upper] = numbers(predictions, row);
        plot.add(&labels[skipped..].join(": "), "", probability, lower, upper);
        let best = is_best(predictions, names, row).map_or(UNKNOWN.into(), beliefs::yes_or_no);
        let cells = [print::number(probability), print::lower(lower), print::upper(upper), best];
        rows.push(labels[skipped..].iter().map(|&label| label.to_owned()).chain(cells).collect());
    }
    account.intervals(
        "The chance of each option",
        "Within its situation, with its interval.",
        &plot,
    );
    account
        .table(&["situation", "option", "probability", "lower", "upper", "best"][skipped..], rows);
    if names.options.of_row.len() > MOST_SHOWN {
        account.paragraph(format!(
            "These are the first {MOST_SHOWN} rows; --output FILE and --json give all."
        ));
    }
}

/// Whether the answer is guaranteed, and what it rests on.
fn basis(saved: &SavedModel, delta: f64) -> (bool, String) {
    let SavedModel::Posterior(saved) = saved else {
        let text = format!(
            "This is a large-sample approximation, not a guarantee. Each interval has about {} confidence \
             if the model is right. The best option is the one with the highest reward, and is named only \
             if it is clearly ahead of every option that differs from it.",
            confidence(delta)
        );
        return (false, text);
    };
    let misses = beliefs::misses_truth(&saved.posterior);
    let text = format!(
        "{}Each interval spans the plausible candidates, and an option is named best only if they all \
         give it the highest reward. {}",
        if misses { "The candidates miss the truth. " } else { "" },
        beliefs::guarantee(&saved.posterior, saved.generated)
    );
    (!saved.generated && !misses, text)
}

fn write_csv(output: &Output, predictions: &Predictions, names: &Names) -> anyhow::Result<()> {
    let skipped = usize::from(names.layout.situation.is_empty());
    let mut csv =
        output.csv(&["situation", "option", "probability", "lower", "upper", "best"][skipped..])?;
    for row in 0..names.options.of_row.len() {
        for label in &[names.situations.get(row), names.options.get(row)][skipped..] {
            csv.label(label)?;
        }
        for number in numbers(predictions, row) {
            csv.number(number)?;
        }
        csv.label(&is_best(predictions, names, row).map_or(UNKNOWN.into(), beliefs::yes_or_no))?;
        csv.end_row()?;
    }
    csv.finish()
}
