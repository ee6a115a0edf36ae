//! `kwik reward posterior`.

use std::path::PathBuf;

use less_boltzmann::{Model, Posterior};

use super::account::{Account, model_fields};
use super::candidates::Candidates;
use super::flags::{self, DataFlags, ModelName};
use super::saved::{SavedModel, SavedPosterior};
use super::{beliefs, data};
use crate::global::Global;
use crate::output::Output;
use crate::{print, report};

/// With more features than this, the table leaves the weights to the JSON.
const MOST_WEIGHTS: usize = 6;

/// Weigh candidate rewards, and say which are still plausible
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kwik reward posterior examples/trajectories.csv --hypotheses examples/rewards.csv
  kwik reward posterior examples/trajectories.csv --directions 36 --rationality 0.5,1,2
  kwik reward posterior examples/trajectories.csv --model boltzmann --save belief.json")]
pub(super) struct Args {
    /// The choice model
    #[arg(long, default_value = "less", ignore_case = true)]
    model: ModelName,

    #[command(flatten)]
    data: DataFlags,

    /// Candidate rewards: name, optionally prior, then one weight a feature [default: generated]
    #[arg(long, value_name = "FILE")]
    hypotheses: Option<PathBuf>,

    /// How many directions of reward to generate
    #[arg(long, value_name = "N", default_value_t = 200, conflicts_with = "hypotheses")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    directions: u32,

    /// Lengths to give each generated direction, with features in standard deviations
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "hypotheses")]
    #[arg(default_value = "0.25,0.5,1,2,4,8", value_parser = flags::positive)]
    rationality: Vec<f64>,

    /// Seed of the generated directions
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// Chance that the true reward is ever ruled out
    #[arg(long, default_value_t = 0.05, value_parser = flags::delta)]
    delta: f64,

    /// Save the posterior, for `kwik reward predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    report: report::Flag,
}

pub(super) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let (save, report) = (Output::claim_if("--save", args.save.as_deref())?, args.report.claim()?);
    let (choices, names) = data::read_choices(&args.data, global)?;
    if args.data.person.is_some() {
        print::note(
            "a posterior takes every choice as independent, so --person changes nothing in it",
        );
    }
    let candidates = match &args.hypotheses {
        Some(path) => Candidates::read(path, &names, !args.data.features.is_empty(), global)?,
        None => Candidates::generate(
            choices.options(),
            args.directions as usize,
            &args.rationality,
            args.seed,
            global,
        )?,
    };
    let infer = |model| beliefs::infer(&candidates, model, (&choices, &names), args.delta);
    let posterior = infer(args.model.with(args.data.bandwidth))?;
    if let Some(output) = save {
        let saved = SavedPosterior {
            columns: names.layout.clone(),
            names: candidates.names.clone(),
            generated: candidates.generated,
            posterior: posterior.clone(),
        };
        SavedModel::Posterior(saved).save(&output)?;
    }

    let title = format!("Candidate rewards for {}", names.file);
    let mut account = Account::new(title, beliefs::finding(&posterior, &candidates));
    let mut fields = model_fields(posterior.model());
    fields.push(("choices", print::count(choices.total())));
    fields.push(("plausible", print::count(beliefs::plausible_count(&posterior))));
    account.fields(fields);
    if report.is_some() {
        let is_less = args.model == ModelName::Less;
        let other =
            infer(if is_less { Model::Boltzmann } else { Model::Less(args.data.bandwidth) })?;
        beliefs::chart(&mut account, &[&posterior, &other], &candidates);
    }
    let features = names.layout.weights();
    table(&mut account, &posterior, &candidates, &features);
    account.paragraph(beliefs::guarantee(&posterior, candidates.generated));
    account.deliver(report, global, || beliefs::json(&posterior, &candidates, &features))
}

fn table(
    account: &mut Account,
    posterior: &Posterior,
    candidates: &Candidates,
    features: &[String],
) {
    let features = if features.len() <= MOST_WEIGHTS { features } else { &[] };
    let mut header = vec!["hypothesis", "probability", "plausible"];
    header.extend(features.iter().map(String::as_str));
    let (probabilities, plausible) = (posterior.probabilities(), posterior.plausible());
    let row = |&index: &usize| {
        let name = candidates.names[index].clone();
        let mut row = vec![
            name,
            beliefs::probability(probabilities[index]),
            beliefs::yes_or_no(plausible[index]),
        ];
        let weights =
            candidates.hypotheses.weights(index).into_iter().flatten().take(features.len());
        row.extend(weights.map(|&weight| print::significant(weight, 3)));
        row
    };
    let shown = beliefs::shown(&[posterior]);
    account.table(&header, shown.iter().map(row));
    beliefs::note_those_left_out(account, shown.len(), candidates);
}
