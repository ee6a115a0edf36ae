//! What a fit to choices and a fit to demonstrations both give.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::options::ModelName;
use crate::selection::{BoltzmannFit, Selection};
use crate::weights::Estimate;

/// Fitted weights, with the figures of their fit. A result's fields include these.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimates {
    /// Akaike's criterion. A bandwidth that the fit chose counts as a parameter.
    pub aic: f64,
    /// The bandwidth that LESS used. For demonstrations it is 0, which merges only exact copies.
    pub bandwidth: Option<f64>,
    /// The Boltzmann fit, if this one is of LESS. Demonstrations have it only if actions have copies.
    pub boltzmann: Option<BoltzmannFit>,
    /// How many choices were made.
    pub choices: u64,
    /// The chance that an interval misses its weight.
    pub delta: f64,
    /// The names of the weights, in the order of the table.
    pub features: Vec<String>,
    /// How long the fit took, without the reading.
    pub fit_seconds: f64,
    /// The log probability of the choices.
    pub log_likelihood: f64,
    /// The choice model.
    pub model: ModelName,
    /// The log-likelihood if every option is equally likely.
    pub null_log_likelihood: f64,
    /// Why that model, if the choice was left to the fit.
    pub selection: Option<Selection>,
    /// How many situations there were, or how many states were demonstrated in.
    pub situations: usize,
    /// The kind of standard errors: `classical`, `robust` or `person`.
    pub std_errors: &'static str,
    /// The strength of LESS, if it was fitted.
    pub strength: Option<Estimate>,
    /// Each feature's weight.
    pub weights: BTreeMap<String, Estimate>,
}

impl Estimates {
    /// The figures by which fits are compared.
    pub(crate) fn likelihood_fields(&self) -> [(&'static str, String); 3] {
        [
            ("log-likelihood", format!("{:.3}", self.log_likelihood)),
            ("null log-likelihood", format!("{:.3}", self.null_log_likelihood)),
            ("AIC", format!("{:.2}", self.aic)),
        ]
    }
}
