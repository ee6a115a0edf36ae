//! How weights are fitted, whichever the model: what their errors assume, and why a fit can fail.

use kwik_report::{numbers, safe};
use kwik_runtime::{Result, invalid};
use less_boltzmann::{Error, Fitter, Model, StdErrors};

use crate::account::quoted;
use crate::data::{Names, Survey};
use crate::options::{
    BANDWIDTH, DataOptions, FEATURES, PERSON, PRIOR, ROBUST, WEIGHT, check_positive,
};
use crate::weights::prior_in_words;

#[derive(Clone, Copy)]
pub(crate) struct FitMethod {
    pub(crate) prior: Option<f64>,
    pub(crate) std_errors: StdErrors,
}

impl FitMethod {
    pub(crate) fn new(prior: Option<f64>, robust: bool, data: &DataOptions) -> Result<Self> {
        prior.map(|deviation| check_positive(PRIOR, deviation)).transpose()?;
        let std_errors = match (&data.person, robust || data.weight.is_some()) {
            (Some(_), _) => StdErrors::ByPerson,
            (None, true) => StdErrors::Robust,
            (None, false) => StdErrors::Classical,
        };
        Ok(Self { prior, std_errors })
    }

    pub(crate) fn fitter(self, model: Model, survey: &Survey) -> Result<Fitter> {
        // Where situations stand in for persons, each ranking or tie is one observation.
        let by_situation = self.std_errors == StdErrors::Robust && survey.choices.persons() > 1;
        let std_errors = if by_situation { StdErrors::ByPerson } else { self.std_errors };
        let fitter = Fitter::new(model).with_std_errors(std_errors);
        Ok(match self.prior {
            Some(deviation) => fitter.with_prior(deviation)?,
            None => fitter,
        })
    }

    pub(crate) fn errors_key(self) -> &'static str {
        match self.std_errors {
            StdErrors::Robust => "robust",
            StdErrors::ByPerson => "person",
            _ => "classical",
        }
    }

    /// Clusters the errors if the table itself shows that persons chose several times.
    pub(crate) fn for_survey(self, survey: &Survey) -> Self {
        if survey.has_persons { Self { std_errors: StdErrors::ByPerson, ..self } } else { self }
    }

    pub(crate) fn assumptions(self, survey: &Survey) -> String {
        let assumed = match self.std_errors {
            StdErrors::Robust => {
                "are robust: they assume independent choices, but not that the model is right"
                    .into()
            }
            StdErrors::ByPerson => format!(
                "are clustered: they assume that the {} are independent",
                numbers::plural(survey.choices.persons() as u64, "person")
            ),
            _ => format!(
                "assume independent choices and that the model is right ({ROBUST} and {PERSON} assume less)"
            ),
        };
        let mut text = format!("Standard errors are large-sample approximations. They {assumed}.");
        text += &prior_in_words(self.prior);
        if survey.is_ranked() {
            text += " A ranking counts as a choice among all its options, then one among the rest, and so on.";
        }
        if survey.is_ranked() && survey.has_ties {
            text += " Options of equal rank are each chosen from the same set, which shrinks the weights if ties are common.";
        }
        if survey.is_weighted {
            text += " Sampling weights are scaled to a mean of 1.";
        }
        text
    }
}

/// Names the columns, and the option that helps.
pub(crate) fn explain(error: Error, names: &Names) -> kwik_runtime::Error {
    invalid!("{}: {}", names.file, reason(&error, names))
}

pub(crate) fn reason(error: &Error, names: &Names) -> String {
    let weights = names.layout.weights();
    let list =
        |features: &[usize]| quoted(&features.iter().map(|&k| &*weights[k]).collect::<Vec<_>>());
    match error {
        Error::Constant { features } => format!(
            "{} {} constant within every situation, so the choices say nothing about that; use \
             {FEATURES} to leave such a column out, or multiply it by a dummy for one option, as in `income:option`{}",
            list(features),
            if features.len() == 1 { "is" } else { "are" },
            match features.iter().find(|&&k| weights[k].to_lowercase().contains("weight")) {
                Some(&k) => format!(
                    "; if it is a sampling weight, give {}",
                    WEIGHT.set_to(safe(&weights[k]))
                ),
                None => String::new(),
            }
        ),
        Error::Collinear { features } => format!(
            "{} are collinear within situations, so their weights cannot be told apart; use \
             {FEATURES} to leave one out, or set a prior with {}",
            list(features),
            PRIOR.set_to("SD")
        ),
        Error::Separated { features } => format!(
            "{} {} chosen from unchosen options perfectly, so the likelihood keeps rising with \
             the weights and no best fit exists; set a prior, such as {}, or add choices",
            list(features),
            if features.len() == 1 { "separates" } else { "together separate" },
            PRIOR.set_to(10),
        ),
        Error::Unconnected { names: apart } => format!(
            "{} never met the other names, even through others, so their scores cannot be compared; \
             fit each group by itself, or add contests between them",
            quoted(&apart.iter().map(|&name| &*names.layout.constants[name]).collect::<Vec<_>>())
        ),
        Error::StrengthUndetermined => format!(
            "{error}: that needs options that differ in crowding, some chosen and some not; try \
             another {BANDWIDTH}"
        ),
        other => other.to_string(),
    }
}
