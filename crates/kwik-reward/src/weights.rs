//! Fitted weights in words, charts and JSON.

use std::collections::BTreeMap;

use kwik_report::{IntervalPlot, numbers};
use kwik_runtime::Result;
use less_boltzmann::Fit;
use serde::Serialize;

use super::account::{Account, confidence, quoted, short};

/// An estimate with its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub estimate: f64,
    /// The lower end of its interval, which is a large-sample approximation.
    pub lower: f64,
    /// The chance of an estimate this far from zero if the truth is zero, by the same approximation.
    pub p_value: f64,
    /// Its standard error.
    pub std_error: f64,
    /// The upper end of its interval.
    pub upper: f64,
}

impl Estimate {
    pub(crate) const HEADER: [&str; 6] =
        ["feature", "weight", "std error", "lower", "upper", "p-value"];

    pub(crate) fn new(estimate: less_boltzmann::Estimate, delta: f64) -> Result<Self> {
        let (lower, upper) = estimate.interval(delta)?;
        Ok(Self {
            estimate: estimate.value,
            p_value: estimate.p_value(),
            std_error: estimate.std_error,
            lower,
            upper,
        })
    }

    /// 1 or -1 if the whole interval has that sign, and otherwise 0.
    pub(crate) fn sign(&self) -> i8 {
        i8::from(self.lower > 0.0) - i8::from(self.upper < 0.0)
    }

    pub(crate) fn with_error(&self) -> String {
        format!("{} ± {}", short(self.estimate), numbers::significant(self.std_error, 2))
    }

    pub(crate) fn row(&self, name: &str) -> Vec<String> {
        let numbers = [self.estimate, self.std_error, self.lower, self.upper].map(short);
        let p_value =
            if self.p_value < 0.001 { "<0.001".into() } else { format!("{:.3}", self.p_value) };
        [name.to_owned()].into_iter().chain(numbers).chain([p_value]).collect()
    }
}

/// Gives each estimate its name and its interval.
pub(crate) fn named(
    names: &[String],
    estimates: Vec<less_boltzmann::Estimate>,
    delta: f64,
) -> Result<Vec<(String, Estimate)>> {
    let pairs = names.iter().zip(estimates);
    pairs.map(|(name, estimate)| Ok((name.clone(), Estimate::new(estimate, delta)?))).collect()
}

/// The sentence that ends the assumptions, if there is a prior.
pub(crate) fn prior_in_words(prior: Option<f64>) -> String {
    let words =
        |deviation| format!(" Each weight has a normal prior with deviation {}.", short(deviation));
    prior.map(words).unwrap_or_default()
}

/// A fit with its weights' names and intervals.
pub(crate) struct Weights {
    pub(crate) fit: Fit,
    pub(crate) named: Vec<(String, Estimate)>,
    pub(crate) strength: Option<Estimate>,
}

impl Weights {
    pub(crate) fn new(fit: Fit, names: Vec<String>, delta: f64) -> Result<Self> {
        let strength = fit.strength().map(|strength| Estimate::new(strength, delta)).transpose()?;
        Ok(Self { named: named(&names, fit.estimates(), delta)?, strength, fit })
    }

    pub(crate) fn by_name(&self) -> BTreeMap<String, Estimate> {
        self.named.iter().cloned().collect()
    }
}

/// What the intervals say of each weight's sign.
pub(crate) fn finding(model: &str, weights: &[(String, Estimate)], delta: f64) -> String {
    let clause = |sign: i8, verb: &str| {
        let with_sign = weights.iter().filter(|(_, weight)| weight.sign() == sign);
        let names: Vec<&str> = with_sign.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{verb} {}", quoted(&names)))
    };
    let clauses =
        [clause(1, "rises with"), clause(-1, "falls with"), clause(0, "shows no clear effect of")];
    let clauses: Vec<String> = clauses.into_iter().flatten().collect();
    format!("Under {model}, at {} confidence, reward {}.", confidence(delta), clauses.join("; it "))
}

/// Draws one series of weights or several, each with its name.
pub(crate) fn chart(account: &mut Account, fits: &[(&str, &[(String, Estimate)])], delta: f64) {
    let (mut raw, mut scaled) =
        (IntervalPlot::new("weight"), IntervalPlot::new("weight, in standard errors"));
    for (series, weights) in fits {
        for ((name, weight), (_, first)) in weights.iter().zip(fits[0].1) {
            raw.add(name, series, weight.estimate, weight.lower, weight.upper);
            let [estimate, lower, upper] =
                [weight.estimate, weight.lower, weight.upper].map(|x| x / first.std_error);
            scaled.add(name, series, estimate, lower, upper);
        }
    }
    let caption =
        format!("Reward for one unit of each feature, with {} intervals.", confidence(delta));
    account.chart("Weights", &caption, &raw);
    // On one axis, the weights of features in small units shrink to dots.
    let errors = || fits[0].1.iter().map(|(_, weight)| weight.std_error);
    if errors().fold(0.0, f64::max) > 10.0 * errors().fold(f64::INFINITY, f64::min) {
        let caption = "The same, free of units. An interval clear of zero is a clear effect.";
        account.chart("Weights on a common scale", caption, &scaled);
    }
}
