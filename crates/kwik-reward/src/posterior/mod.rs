//! Weighing candidate rewards.

pub(super) mod belief;
pub(super) mod candidates;
mod options;
mod repeats;

pub use belief::{Belief, Hypothesis};
pub use options::PosteriorOptions;

use kwik_report::{Page, Summary, numbers};
use kwik_runtime::{Context, Input, JobResult, Output, Result, SAVE, invalid};
use less_boltzmann::{Model, Posterior};
use serde::Serialize;

use crate::account::{Account, model_fields, yes_or_no};
use crate::data::{self, Purpose, Survey};
use crate::options::{PERSON, REPORT, RESUME};
use crate::saved::{RewardModel, SavedModel, SavedPosterior};
use belief::{Guarantee, guarantee_in_words};
use candidates::Candidates;

/// A posterior over candidate rewards.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PosteriorResult {
    /// The belief in each candidate.
    #[serde(flatten)]
    pub belief: Belief,
    /// What [`predict`](super::predict()) takes.
    #[serde(skip)]
    pub reward_model: RewardModel,
    #[serde(skip)]
    inference: Inference,
}

impl JobResult for PosteriorResult {
    fn summary(&self) -> Summary {
        self.inference.tell(false).summary
    }

    fn page(&self) -> Option<Page> {
        Some(self.inference.tell(true).page)
    }
}

/// Weighs candidate rewards against a table of choices, and says which are still plausible.
///
/// # Errors
/// If an option is out of range, or a table cannot be read.
pub fn posterior(
    input: &Input,
    options: &PosteriorOptions,
    context: &Context,
) -> Result<PosteriorResult> {
    options.check()?;
    let save = Output::claim_if(SAVE, options.save.as_deref(), context)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let (saved, inference) = match &options.resume {
        Some(model) => resume(model, input, options, context)?,
        None => begin(input, options, context)?,
    };
    if options.data.person.is_some() {
        context.note(format_args!(
            "a posterior takes every choice as independent, so {PERSON} changes nothing in it"
        ));
    }
    let Inference { posterior, candidates, survey, guarantee, .. } = &inference;
    let belief = Belief::new(posterior, candidates, &survey.names.layout.weights(), *guarantee);
    let reward_model = RewardModel::new(SavedModel::Posterior(saved), save)?;
    if report.is_some() {
        inference.tell(true).write(report)?;
    }
    Ok(PosteriorResult { belief, reward_model, inference })
}

fn begin(
    input: &Input,
    options: &PosteriorOptions,
    context: &Context,
) -> Result<(SavedPosterior, Inference)> {
    let survey = data::read_choices(input, &options.data, None, Purpose::Posterior, context)?;
    let candidates = match &options.hypotheses {
        Some(input) => {
            Candidates::read(input, &survey.names, !options.data.features.is_empty(), context)?
        }
        None => Candidates::generate(
            survey.offered(),
            options.directions as usize,
            &options.rationality,
            options.seed,
            context,
        )?,
    };
    let model = options.model.with(options.data.bandwidth, context);
    let posterior = belief::infer(&candidates, model, &survey, options.delta, context)?;
    let saved = SavedPosterior {
        columns: survey.names.layout.clone(),
        names: candidates.names.clone(),
        generated: candidates.generated,
        posterior: posterior.clone(),
        approximate: survey.is_weighted || survey.has_ties,
        batches: vec![repeats::fingerprints(&survey)],
        unrecorded: false,
    };
    let other = if model == Model::Boltzmann {
        Model::Less(options.data.bandwidth)
    } else {
        Model::Boltzmann
    };
    let guarantee = Guarantee::of_new(&posterior, &candidates, &survey);
    Ok((saved, Inference { posterior, candidates, survey, guarantee, other: Some(other) }))
}

fn resume(
    model: &RewardModel,
    input: &Input,
    options: &PosteriorOptions,
    context: &Context,
) -> Result<(SavedPosterior, Inference)> {
    let SavedModel::Posterior(mut saved) = model.open(context)? else {
        return Err(invalid!("{} is a fit, and {RESUME} needs a posterior", model.name()));
    };
    options.check_against(&saved)?;
    let survey = data::read_choices(
        input,
        &options.data,
        Some(&saved.columns),
        Purpose::Posterior,
        context,
    )?;
    let fingerprints = repeats::fingerprints(&survey);
    repeats::check(&saved.batches, &fingerprints, &survey.names, context)?;
    let _busy = context.busy("weighing the hypotheses");
    let before = saved.posterior.clone();
    saved.posterior.extend(&survey.choices)?;
    saved.unrecorded |= saved.batches.is_empty();
    if saved.unrecorded {
        repeats::check_unrecorded(&before, &saved.posterior, &survey.names.file, context)?;
    }
    saved.batches.push(fingerprints);
    saved.approximate |= survey.is_weighted || survey.has_ties;
    let (posterior, guarantee) = (saved.posterior.clone(), Guarantee::of_saved(&saved));
    let candidates = Candidates {
        names: saved.names.clone(),
        hypotheses: posterior.hypotheses().clone(),
        generated: saved.generated,
    };
    Ok((saved, Inference { posterior, candidates, survey, guarantee, other: None }))
}

/// With more features than this, the table leaves the weights to the JSON.
const MOST_WEIGHTS: usize = 6;

/// The page sets the other model beside this one. That doubles the work, so it waits to be asked.
#[derive(Clone, Debug)]
struct Inference {
    posterior: Posterior,
    candidates: Candidates,
    survey: Survey,
    guarantee: Guarantee,
    /// There is none once earlier choices are no longer at hand.
    other: Option<Model>,
}

impl Inference {
    fn tell(&self, with_chart: bool) -> Account {
        let Self { posterior, candidates, survey, guarantee, other } = self;
        let names = &survey.names;
        let title = format!("Candidate rewards for {}", names.file);
        let mut account = Account::new(title, belief::finding(posterior, candidates));
        let mut fields = model_fields(posterior.model());
        fields.push(("choices", numbers::count(posterior.choices())));
        if other.is_none() {
            fields.push(("new choices", numbers::count(survey.choices.total())));
        }
        fields.push(("plausible", numbers::count(belief::plausible_count(posterior))));
        account.fields(fields);
        if with_chart {
            let infer = |model| {
                belief::infer(candidates, model, survey, posterior.delta(), &Context::default())
            };
            let other = other.and_then(|model| infer(model).ok());
            let both: Vec<_> = [posterior].into_iter().chain(&other).collect();
            belief::chart(&mut account, &both, candidates);
        }
        table(&mut account, posterior, candidates, &names.layout.weights());
        account.paragraph(guarantee_in_words(posterior, *guarantee));
        account
    }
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
        let mut row =
            vec![name, belief::probability(probabilities[index]), yes_or_no(plausible[index])];
        let weights =
            candidates.hypotheses.weights(index).into_iter().flatten().take(features.len());
        row.extend(weights.map(|&weight| numbers::significant(weight, 3)));
        row
    };
    let shown = belief::shown(&[posterior]);
    account.table(&header, shown.iter().map(row));
    belief::note_those_left_out(account, shown.len(), candidates);
}
