//! Boltzmann beside LESS.

mod fits;
mod options;
mod posteriors;

pub use options::CompareOptions;

use kwik_report::numbers;
use kwik_runtime::{Context, Input, Output, Result, ensure, option_names, usage};
use less_boltzmann::{ChoiceModel, Options};
use serde::Serialize;
use serde_json::Value;

use crate::account::{Account, short, told_by_account};
use crate::data::{self, Layout, Names, Purpose};
use crate::method::FitMethod;
use crate::options::{REPORT, check_delta};
use crate::posterior::candidates::Candidates;
use fits::Fits;
use posteriors::Posteriors;

option_names!(FOLDS = "folds");

/// Both models on the same choices. The parts that are not fields are in its JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CompareResult {
    boltzmann: Option<Value>,
    /// How many rows repeat an earlier row of their situation.
    pub duplicate_rows: u64,
    held_out: Option<Value>,
    less: Option<Value>,
    most_duplicated: Vec<CrowdedOption>,
    posteriors: Option<Value>,
    strength: Option<Value>,
    /// The model that predicts clearly better: `less`, `boltzmann`, `neither` or `unknown`.
    pub verdict: &'static str,
    #[serde(skip)]
    account: Account,
}

told_by_account!(CompareResult);

/// Fits both models to a table of choices, and says whether LESS helps.
///
/// # Errors
/// If an option is out of range, a table cannot be read, or there is neither a best fit nor a
/// posterior to compare.
pub fn compare(
    input: &Input,
    options: &CompareOptions,
    context: &Context,
) -> Result<CompareResult> {
    check_delta(options.delta)?;
    ensure!(options.folds >= 2, usage!("{FOLDS} must be at least 2, not {}", options.folds));
    let method = FitMethod::new(options.prior, options.robust, &options.data)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let survey = data::read_choices(input, &options.data, None, Purpose::Comparison, context)?;
    let names = &survey.names;
    let method = method.for_survey(&survey);
    let named = !options.data.features.is_empty();
    let candidates = options
        .hypotheses
        .as_ref()
        .map(|input| Candidates::read(input, names, named, context))
        .transpose()?;
    let posteriors = candidates
        .map(|candidates| Posteriors::new(candidates, &survey, options, context))
        .transpose()?;

    // A few demonstrations often have no best fit, and still have posteriors worth comparing.
    let (finding, model, fits) = match (Fits::new(&survey, method, options, context), &posteriors) {
        (Ok(fits), _) => (fits.finding(), fits.less.fit.model().clone(), Some(fits)),
        (Err(error), Some(posteriors)) => {
            context.warning(format_args!("the weights are left out: {error}"));
            (posteriors.finding(), posteriors.less.model().clone(), None)
        }
        (Err(error), None) => return Err(error),
    };
    let crowded = Crowded::new(&model, survey.offered(), names)?;

    let mut account = Account::new(format!("Boltzmann beside LESS on {}", names.file), finding);
    if let Some(fits) = &fits {
        fits.tell(&mut account, &survey, method, options);
    }
    crowded.tell(&mut account, &names.layout);
    if let Some(posteriors) = &posteriors {
        posteriors.tell(&mut account, &survey);
    }
    account.write(report)?;
    let fits = fits.as_ref();
    Ok(CompareResult {
        boltzmann: fits.map(|fits| fits::json(&fits.boltzmann)),
        duplicate_rows: crowded.duplicate_rows,
        held_out: fits.and_then(|fits| fits.held_out_json(options.folds)),
        less: fits.map(|fits| fits::json(&fits.less)),
        most_duplicated: crowded.most,
        posteriors: posteriors.map(|posteriors| posteriors.json(&survey)),
        strength: fits.and_then(Fits::strength_json),
        verdict: fits.map_or("unknown", Fits::verdict),
        account,
    })
}

const MOST_SHOWN: usize = 5;

/// The options that LESS discounts most.
struct Crowded {
    /// Rows that repeat an earlier row of their situation.
    duplicate_rows: u64,
    most: Vec<CrowdedOption>,
}

#[derive(Clone, Debug, Serialize)]
struct CrowdedOption {
    copies: usize,
    crowding: f64,
    option: String,
    situation: String,
}

impl Crowded {
    fn new(model: &ChoiceModel, options: &Options, names: &Names) -> Result<Self> {
        let (originals, crowding) = (options.originals(), model.crowding(options)?);
        let mut copies = vec![0; originals.len()];
        originals.iter().for_each(|&original| copies[original] += 1);
        let mut rows: Vec<usize> = (0..copies.len()).filter(|&row| copies[row] > 0).collect();
        let duplicate_rows = (copies.len() - rows.len()) as u64;
        rows.retain(|&row| crowding[row] > 1.01);
        rows.sort_by(|&a, &b| crowding[b].total_cmp(&crowding[a]));
        let entry = |&row: &usize| CrowdedOption {
            situation: names.situations.get(row).to_owned(),
            option: names.options.get(row).to_owned(),
            copies: copies[row],
            crowding: crowding[row],
        };
        Ok(Self { duplicate_rows, most: rows.iter().take(MOST_SHOWN).map(entry).collect() })
    }

    fn tell(&self, account: &mut Account, layout: &Layout) {
        account.heading("The most duplicated options");
        if self.most.is_empty() {
            return account.paragraph("No option has a copy, or a neighbour within the bandwidth.");
        }
        let copies = match self.duplicate_rows {
            0 if layout.similarity_is_coarser() => format!(
                "No row repeats another in full, but LESS also takes options as alike where those {}.",
                layout.likeness()
            ),
            0 => "The file has no exact duplicates.".to_owned(),
            rows => format!(
                "The file has {}. Whichever model predicts better, copies move Boltzmann's \
                 weights and not those of LESS.",
                numbers::plural(rows, "exact duplicate")
            ),
        };
        account.paragraph(format!(
            "{copies} LESS divides an option's chance by its crowding, which counts its copies \
             and near neighbours."
        ));
        let skipped = usize::from(self.most[0].situation.is_empty());
        let row = |entry: &CrowdedOption| {
            [
                entry.situation.clone(),
                entry.option.clone(),
                entry.copies.to_string(),
                short(entry.crowding),
            ][skipped..]
                .to_vec()
        };
        account.table(
            &["situation", "option", "copies", "crowding"][skipped..],
            self.most.iter().map(row),
        );
    }
}
