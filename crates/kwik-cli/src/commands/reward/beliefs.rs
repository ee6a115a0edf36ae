//! Posteriors in words, charts and JSON.

use less_boltzmann::{Choices, Model, Posterior};
use serde_json::{Map, Value, json};

use super::account::{Account, confidence, model_name, short};
use super::candidates::Candidates;
use super::data::Names;
use super::explain::{explain, quoted};
use super::spinner::spinner;
use crate::print;
use crate::report::BarChart;

const MOST_SHOWN: usize = 20;

pub(super) fn infer(
    candidates: &Candidates,
    model: Model,
    (choices, names): (&Choices, &Names),
    delta: f64,
) -> anyhow::Result<Posterior> {
    let _spinner = spinner("weighing the hypotheses");
    Posterior::infer(candidates.hypotheses.clone(), model, choices, delta)
        .map_err(|error| explain(error, names))
}

pub(super) fn misses_truth(posterior: &Posterior) -> bool {
    posterior.shortfall().is_some_and(|shortfall| shortfall.misses_truth())
}

pub(super) fn plausible_count(posterior: &Posterior) -> u64 {
    posterior.plausible().into_iter().map(u64::from).sum()
}

pub(super) fn finding(posterior: &Posterior, candidates: &Candidates) -> String {
    let (top, model) = (posterior.ranking()[0], model_name(posterior.model()));
    let name = quoted(&[&candidates.names[top]]);
    if let Some(shortfall) = posterior.shortfall().filter(|shortfall| shortfall.misses_truth()) {
        return format!(
            "Under {model}, the candidates miss the truth: even the best, {name}, has a log-likelihood {} \
             below that of freely fitted weights.",
            short(shortfall.gap())
        );
    }
    let plausible = plausible_count(posterior);
    format!(
        "Under {model}, the most probable reward is {name}, with probability {}, and {} of the {} \
         candidates {} plausible.",
        print::significant(posterior.probabilities()[top], 3),
        print::count(plausible),
        print::count(candidates.names.len() as u64),
        if plausible == 1 { "is" } else { "are" },
    )
}

/// What may be claimed of the plausible set.
pub(super) fn guarantee(posterior: &Posterior, generated: bool) -> String {
    let delta = posterior.delta();
    let rule = format!(
        "A candidate is plausible while its probability is over {} times its prior.",
        short(delta)
    );
    let claim = if misses_truth(posterior) {
        "None of these explains the choices, so being plausible means little here, and the best option is \
         unknown. Add candidates, or use `kwik reward fit`."
            .to_owned()
    } else if generated {
        "These candidates were generated and do not contain the true reward, so nothing is guaranteed. \
         Give your own with --hypotheses."
            .to_owned()
    } else {
        format!(
            "If the true reward is among them, and choices are independent draws from this model, it stays \
             plausible at all times with probability {}.",
            confidence(delta)
        )
    };
    format!("{rule} {claim}")
}

/// The hypotheses worth showing: the favourites of each posterior, in the order of the first.
pub(super) fn shown(posteriors: &[&Posterior]) -> Vec<usize> {
    let rankings: Vec<Vec<usize>> =
        posteriors.iter().map(|posterior| posterior.ranking()).collect();
    let each =
        if rankings[0].len() <= MOST_SHOWN { MOST_SHOWN } else { MOST_SHOWN / rankings.len() };
    let is_favourite = |index: &usize| {
        rankings.iter().any(|ranking| ranking.iter().take(each).any(|top| top == index))
    };
    rankings[0].iter().copied().filter(is_favourite).collect()
}

pub(super) fn note_those_left_out(account: &mut Account, shown: usize, candidates: &Candidates) {
    if shown < candidates.names.len() {
        account.paragraph(format!("These are the {shown} most probable; --json lists all."));
    }
}

pub(super) fn chart(account: &mut Account, posteriors: &[&Posterior], candidates: &Candidates) {
    let mut bars = BarChart::new("probability");
    let shown = shown(posteriors);
    for posterior in posteriors {
        let probabilities = posterior.probabilities();
        for &index in &shown {
            bars.add(&candidates.names[index], model_name(posterior.model()), probabilities[index]);
        }
    }
    account.bars(
        "Belief in each reward",
        "The posterior of each model, from the same choices.",
        &bars,
    );
}

pub(super) fn probability(value: f64) -> String {
    print::significant(value, 3)
}

pub(super) fn yes_or_no(answer: bool) -> String {
    if answer { "yes" } else { "no" }.to_owned()
}

pub(super) fn json(posterior: &Posterior, candidates: &Candidates, features: &[String]) -> Value {
    let (probabilities, plausible) = (posterior.probabilities(), posterior.plausible());
    let priors = candidates.hypotheses.priors();
    let hypothesis = |(index, name): (usize, &String)| {
        let weights =
            features.iter().zip(candidates.hypotheses.weights(index).into_iter().flatten());
        json!({
            "name": name,
            "probability": probabilities[index],
            "plausible": plausible[index],
            "prior": priors[index],
            "log_likelihood": posterior.log_likelihoods()[index],
            "weights": weights.map(|(name, weight)| (name.clone(), json!(weight))).collect::<Map<_, _>>(),
        })
    };
    let mut json = json!({
        "model": model_name(posterior.model()).to_lowercase(),
        "bandwidth": posterior.model().bandwidth(),
        "delta": posterior.delta(),
        "choices": posterior.choices(),
        "generated": candidates.generated,
        "misses_truth": misses_truth(posterior),
        "shortfall": posterior.shortfall().map(|shortfall| shortfall.gap()),
    });
    json["hypotheses"] = candidates.names.iter().enumerate().map(hypothesis).collect();
    json
}
