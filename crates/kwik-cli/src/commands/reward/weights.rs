//! Fitted weights in words, charts and JSON.

use less_boltzmann::{Choices, Estimate, Fit, StdErrors};
use serde_json::{Map, Value, json};

use super::account::{Account, confidence, model_name, short};
use crate::print;
use crate::report::IntervalPlot;

/// Below this many, errors by person are known to run small.
const ENOUGH_PERSONS: usize = 30;

/// An estimate with its interval.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(super) struct Ranged {
    pub(super) estimate: f64,
    pub(super) std_error: f64,
    pub(super) lower: f64,
    pub(super) upper: f64,
}

impl Ranged {
    pub(super) fn new(estimate: Estimate, delta: f64) -> anyhow::Result<Self> {
        let (lower, upper) = estimate.interval(delta)?;
        Ok(Self { estimate: estimate.value, std_error: estimate.std_error, lower, upper })
    }

    /// 1 or -1 if the whole interval has that sign, and otherwise 0.
    pub(super) fn sign(&self) -> i8 {
        i8::from(self.lower > 0.0) - i8::from(self.upper < 0.0)
    }

    pub(super) fn with_error(&self) -> String {
        format!("{} ± {}", short(self.estimate), print::significant(self.std_error, 2))
    }

    pub(super) fn row(&self, name: &str) -> Vec<String> {
        let numbers = [self.estimate, self.std_error, self.lower, self.upper].map(short);
        [name.to_owned()].into_iter().chain(numbers).collect()
    }
}

/// A fit with its weights' names and intervals.
pub(super) struct Weights {
    pub(super) fit: Fit,
    pub(super) named: Vec<(String, Ranged)>,
    pub(super) strength: Option<Ranged>,
}

impl Weights {
    pub(super) fn new(fit: Fit, names: Vec<String>, delta: f64) -> anyhow::Result<Self> {
        let named = names.into_iter().zip(fit.estimates());
        let named = named.map(|(name, estimate)| Ok((name, Ranged::new(estimate, delta)?)));
        let strength = fit.strength().map(|strength| Ranged::new(strength, delta)).transpose()?;
        Ok(Self { named: named.collect::<anyhow::Result<_>>()?, strength, fit })
    }

    pub(super) fn json(&self) -> Value {
        let weights: Map<_, _> =
            self.named.iter().map(|(name, weight)| (name.clone(), json!(weight))).collect();
        json!({
            "model": model_name(self.fit.model()).to_lowercase(),
            "bandwidth": self.fit.model().bandwidth(),
            "log_likelihood": self.fit.log_likelihood(),
            "weights": weights,
        })
    }
}

pub(super) fn chart(account: &mut Account, fits: &[&Weights], delta: f64) {
    let (mut raw, mut scaled) =
        (IntervalPlot::new("weight"), IntervalPlot::new("weight, in standard errors"));
    for weights in fits {
        let series = if fits.len() > 1 { model_name(weights.fit.model()) } else { "" };
        for ((name, weight), (_, first)) in weights.named.iter().zip(&fits[0].named) {
            raw.add(name, series, weight.estimate, weight.lower, weight.upper);
            let [estimate, lower, upper] =
                [weight.estimate, weight.lower, weight.upper].map(|x| x / first.std_error);
            scaled.add(name, series, estimate, lower, upper);
        }
    }
    let caption =
        format!("Reward for one unit of each feature, with {} intervals.", confidence(delta));
    account.intervals("Weights", &caption, &raw);
    // On one axis, the weights of features in small units shrink to dots.
    let errors = || fits[0].named.iter().map(|(_, weight)| weight.std_error);
    if errors().fold(0.0, f64::max) > 10.0 * errors().fold(f64::INFINITY, f64::min) {
        let caption = "The same, free of units. An interval clear of zero is a clear effect.";
        account.intervals("Weights on a common scale", caption, &scaled);
    }
}

pub(super) fn errors_key(kind: StdErrors) -> &'static str {
    match kind {
        StdErrors::Robust => "robust",
        StdErrors::ByPerson => "person",
        _ => "classical",
    }
}

pub(super) fn warn_of_few_persons(choices: &Choices) {
    if (2..ENOUGH_PERSONS).contains(&choices.persons()) {
        let persons = choices.persons();
        print::warning(format_args!(
            "with only {persons} persons, errors clustered by person are often too small"
        ));
    }
}

pub(super) fn assumptions(kind: StdErrors, prior: Option<f64>, choices: &Choices) -> String {
    let assumed = match kind {
        StdErrors::Robust => "are robust: they assume independent choices, but not that the model is right".into(),
        StdErrors::ByPerson => format!("are clustered: they assume that the {} are independent", print::plural(choices.persons() as u64, "person")),
        _ => "assume independent choices and that the model is right (--robust and --person assume less)".into(),
    };
    let prior = prior.map(|deviation| {
        format!(" Each weight has a normal prior with deviation {}.", short(deviation))
    });
    format!(
        "Standard errors are large-sample approximations. They {assumed}.{}",
        prior.unwrap_or_default()
    )
}
