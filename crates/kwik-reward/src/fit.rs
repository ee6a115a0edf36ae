//! The reward's weights with standard errors, and in units of one of them: willingness to pay.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use kwik_report::numbers;
use kwik_runtime::{Context, Input, Output, Result, SAVE, ensure, option_names, usage};
use less_boltzmann::{Bandwidth, Fit, Model};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::account::{Account, model_fields, model_name, quoted, told_by_account};
use crate::data::{self, Layout, Purpose, Survey};
use crate::estimates::Estimates;
use crate::method::{FitMethod, explain};
use crate::options::{self, DEFAULT_DELTA, DataOptions, MODEL, ModelName, REPORT};
use crate::ranking::{Ranked, Ranking};
use crate::saved::{RewardModel, SavedFit, SavedModel};
use crate::selection::{BoltzmannFit, Selection};
use crate::weights::{self, Estimate, Weights};

option_names!(FIT_STRENGTH = "fit_strength");

/// The options of [`fit`].
#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FitOptions {
    /// The choice model; auto is Boltzmann, unless the choices clearly favour LESS
    #[default(ModelName::Auto)]
    #[cfg_attr(feature = "clap", arg(long, default_value = "auto", ignore_case = true))]
    pub model: ModelName,
    /// What the columns hold.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub data: DataOptions,
    /// Standard deviation of a normal prior on each weight, in the weight's own units
    #[cfg_attr(feature = "clap", arg(long, value_name = "SD"))]
    #[cfg_attr(feature = "clap", arg(value_parser = options::parse::positive))]
    #[cfg_attr(feature = "clap", arg(allow_negative_numbers = true))]
    pub prior: Option<f64>,
    /// Standard errors that hold even if the model is wrong (`person` and `weight` imply it)
    #[cfg_attr(feature = "clap", arg(long))]
    pub robust: bool,
    /// Estimate how strongly crowding counts (0 is Boltzmann, 1 is LESS) in place of assuming 1
    #[cfg_attr(feature = "clap", arg(long))]
    pub fit_strength: bool,
    /// Also give each weight in units of this feature's, as for willingness to pay
    #[cfg_attr(feature = "clap", arg(long, value_name = "FEATURE"))]
    pub per: Option<String>,
    /// Chance that an interval misses its weight, or that any of a ranking misses its rank
    #[default(DEFAULT_DELTA)]
    #[cfg_attr(feature = "clap", arg(long, default_value_t = DEFAULT_DELTA))]
    #[cfg_attr(feature = "clap", arg(value_parser = options::parse::delta))]
    pub delta: f64,
    /// Save the model, for `kwik reward predict`
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub save: Option<PathBuf>,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html"))]
    pub report: Option<PathBuf>,
}

/// Fitted weights.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitResult {
    /// The weights, and the figures of their fit.
    #[serde(flatten)]
    pub estimates: Estimates,
    /// The weights in units of one of them, if that was asked for.
    pub per: Option<Per>,
    /// For pairs in which each name has a constant, the names from the highest score to the lowest.
    pub ranking: Option<Vec<Ranked>>,
    /// What [`predict`](super::predict()) takes.
    #[serde(skip)]
    pub reward_model: RewardModel,
    #[serde(skip)]
    account: Account,
}

told_by_account!(FitResult);

impl std::ops::Deref for FitResult {
    type Target = Estimates;

    fn deref(&self) -> &Estimates {
        &self.estimates
    }
}

/// Estimates the weights of the reward behind a table of choices.
///
/// # Errors
/// If an option is out of range, the table cannot be read, or the choices have no best fit.
pub fn fit(input: &Input, options: &FitOptions, context: &Context) -> Result<FitResult> {
    options::check_delta(options.delta)?;
    ensure!(
        !options.fit_strength || options.model != ModelName::Boltzmann,
        usage!("{FIT_STRENGTH} needs {}: Boltzmann is strength 0", MODEL.set_to("less"))
    );
    let save = Output::claim_if(SAVE, options.save.as_deref(), context)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let method = FitMethod::new(options.prior, options.robust, &options.data)?;
    let shapes_less = options.fit_strength
        || options.data.bandwidth != Bandwidth::Auto
        || !options.data.similarity.is_empty();
    let model = match options.model {
        ModelName::Auto => shapes_less.then_some(Model::Less(options.data.bandwidth)),
        named => Some(named.with(options.data.bandwidth, context)),
    };
    let survey = data::read_choices(input, &options.data, None, Purpose::Fit, context)?;
    let (choices, names, delta) = (&survey.choices, &survey.names, options.delta);
    let features = names.layout.weights();
    let unit = options.per.as_ref().map(|feature| find_unit(feature, &features)).transpose()?;
    let method = method.for_survey(&survey);

    let (start, busy) = (Instant::now(), context.busy("fitting"));
    let (fit, selection, ranking) = find(model, method, &survey, options, context)?;
    let used = ModelName::of(fit.model());
    let fit_seconds = start.elapsed().as_secs_f64();
    let weights = Weights::new(fit.clone(), features.clone(), delta)?;
    let rival = method.fitter(Model::Boltzmann, &survey)?;
    let boltzmann = match (used == ModelName::Less).then(|| rival.fit(choices)) {
        Some(Ok(rival)) => {
            let rival = Weights::new(rival, features.clone(), delta)?;
            Some(BoltzmannFit::new((&rival.named, rival.fit.log_likelihood()), &weights.named))
        }
        _ => None,
    };
    drop(busy);
    let saved = SavedFit { columns: names.layout.clone(), fit };
    let reward_model = RewardModel::new(SavedModel::Fit(saved), save)?;

    let fit = &weights.fit;
    let chose_bandwidth = model
        .map_or(fit.model().bandwidth() > Some(0.0), |model| model == Model::Less(Bandwidth::Auto));
    let parameters =
        features.len() + usize::from(options.fit_strength) + usize::from(chose_bandwidth);
    let finding = match (&ranking, &selection) {
        (Some(ranking), Some(selection)) => format!("{} {}", ranking.finding(), selection.text),
        (Some(ranking), None) => ranking.finding(),
        (None, _) => Selection::introduce(
            selection.as_ref(),
            weights::finding(model_name(fit.model()), &weights.named, delta),
        ),
    };
    let estimates = Estimates {
        aic: 2.0 * (parameters as f64 - fit.log_likelihood()),
        bandwidth: fit.model().bandwidth(),
        boltzmann,
        choices: choices.total(),
        delta,
        features,
        fit_seconds,
        log_likelihood: fit.log_likelihood(),
        model: used,
        selection,
        null_log_likelihood: choices.null_log_likelihood(),
        situations: names.situation_count(),
        std_errors: method.errors_key(),
        strength: weights.strength,
        weights: weights.by_name(),
    };
    let mut account = Account::new(format!("The reward behind {}", names.file), finding);
    if let Some(rival) = &estimates.boltzmann {
        rival.tell(
            &mut account,
            (&weights.named, estimates.log_likelihood),
            model.map(|_| context),
        );
    }
    let per = unit.map(|unit| Per::new(&weights, unit, delta)).transpose()?;
    let mut result = FitResult { estimates, per, ranking: None, reward_model, account };
    result.tell(&weights, &survey, method, ranking.as_ref());
    result.ranking = ranking.map(|ranking| ranking.places);
    result.account.write(report)?;
    Ok(result)
}

/// Fits this model, or else the one that the choices call for.
fn find(
    model: Option<Model>,
    method: FitMethod,
    survey: &Survey,
    options: &FitOptions,
    context: &Context,
) -> Result<(Fit, Option<Selection>, Option<Ranking>)> {
    let Survey { choices, names, .. } = survey;
    let fitter = method.fitter(model.unwrap_or(Model::Boltzmann), survey)?;
    let fitter = fitter.with_fitted_strength(options.fit_strength);
    let found = if names.layout.pairs && !names.layout.constants.is_empty() && !options.fit_strength
    {
        let fitter = fitter.with_std_errors(method.std_errors);
        fitter.rank(choices, &names.options.of_row, options.delta).map(|found| {
            let ranking = Ranking::new(&found, &names.layout.constants, options.delta, context);
            let selection =
                Selection::new(ModelName::Boltzmann, "default", "for pairs LESS is the same", 0.0);
            (found.fit, model.is_none().then_some(selection), Some(ranking))
        })
    } else if model.is_some() {
        fitter.fit(choices).map(|fit| (fit, None, None))
    } else {
        fitter.select(choices, survey.option_names.as_deref()).map(|selected| {
            let selection = Selection::of_choices(&selected);
            (selected.fit, Some(selection), None)
        })
    };
    found.map_err(|error| explain(error, names))
}

impl FitResult {
    fn tell(
        &mut self,
        weights: &Weights,
        survey: &Survey,
        method: FitMethod,
        ranking: Option<&Ranking>,
    ) {
        let (account, fit, layout) = (&mut self.account, &self.estimates, &survey.names.layout);
        let mut fields = model_fields(weights.fit.model());
        fields.extend([
            ("choices", numbers::count(fit.choices)),
            ("situations", numbers::count(fit.situations as u64)),
        ]);
        fields.extend(fit.likelihood_fields());
        account.fields(fields);
        let mut named = &weights.named[..];
        if let Some(ranking) = ranking {
            ranking.tell(account, survey, method.prior.is_some());
            // The scores stand for the constants.
            named = &named[..named.len() + 1 - ranking.places.len()];
            if named.is_empty() && self.per.is_none() {
                return;
            }
        }
        weights::chart(account, &[("", named)], fit.delta);
        let strength = weights.strength.map(|strength| strength.row("(strength of LESS)"));
        account.table(
            &Estimate::HEADER,
            named.iter().map(|(name, weight)| weight.row(name)).chain(strength),
        );
        if let Some(text) = bases(layout, ranking.is_none()) {
            account.paragraph(text);
        }
        if let Some(per) = &self.per {
            per.tell(account, weights);
        }
        if fit.bandwidth == Some(0.0) {
            account.paragraph(format!(
                "At bandwidth 0, LESS differs from Boltzmann only where options {}.",
                layout.likeness()
            ));
        }
        account.paragraph(method.assumptions(survey));
    }
}

/// What the constants and the dummies are measured against.
fn bases(layout: &Layout, shows_constants: bool) -> Option<String> {
    let constants = layout
        .constants
        .first()
        .filter(|_| shows_constants)
        .map(|base| format!("Constants are measured against {}.", quoted(&[base])));
    let levels = layout.levels.iter().map(|(name, levels)| {
        format!("The levels of {} are measured against {}.", quoted(&[name]), quoted(&[&levels[0]]))
    });
    constants.into_iter().chain(levels).reduce(|text, next| format!("{text} {next}"))
}

option_names!(PER = "per");

/// Each weight divided by that of one feature.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Per {
    /// The feature whose weight is the unit.
    pub feature: String,
    /// The ratios of the others. The intervals are Fieller's, and infinite if the unit's own includes
    /// zero. The p-values are those of the weights.
    pub weights: BTreeMap<String, Estimate>,
}

/// The place of the feature among the weights' names.
fn find_unit(feature: &str, names: &[String]) -> Result<usize> {
    let exact = names.iter().position(|name| name == feature);
    exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(feature))).ok_or_else(
        || {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            usage!("{PER} names {}, but the features are {}", quoted(&[feature]), quoted(&names))
        },
    )
}

impl Per {
    fn new(weights: &Weights, unit: usize, delta: f64) -> Result<Self> {
        let others = weights.named.iter().enumerate().filter(|&(index, _)| index != unit);
        let ratios = others.map(|(index, (name, weight))| {
            let ratio = weights.fit.ratio(index, unit, delta)?;
            let (estimate, std_error, (lower, upper)) =
                (ratio.estimate.value, ratio.estimate.std_error, ratio.interval);
            Ok((
                name.clone(),
                Estimate { estimate, lower, p_value: weight.p_value, std_error, upper },
            ))
        });
        Ok(Self { feature: weights.named[unit].0.clone(), weights: ratios.collect::<Result<_>>()? })
    }

    fn tell(&self, account: &mut Account, weights: &Weights) {
        let unit = quoted(&[&self.feature]);
        let is_unbounded = self.weights.values().any(|ratio| ratio.upper.is_infinite());
        account.paragraph(format!(
            "One unit of each feature changes the reward as much as this many units of {unit}.{}",
            if is_unbounded {
                format!(" The weight of {unit} may be zero, so the intervals have no ends.")
            } else {
                String::new()
            }
        ));
        let rows = weights
            .named
            .iter()
            .filter_map(|(name, _)| Some(self.weights.get(name)?.row(name)[..5].to_vec()));
        account.table(&["feature", "ratio", "std error", "lower", "upper"], rows);
    }
}
