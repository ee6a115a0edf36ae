//! The protocol, played over the rows.

use std::time::{Duration, Instant};

use kwik_core::{Error, Learner, Prediction};

use super::check::{Checker, Finding};
use super::model::{self, RecordedModel};
use super::oracle::Oracle;
use super::printer::{Outcome, Printer, shortened};
use super::recipe::{Kind, Recipe};
use super::rows::{DataRow, Rows};
use super::saved::State;
use super::value::Answer;
use crate::global::Global;
use crate::output::Output;
use crate::{interrupt, print};

const PROGRESS_EVERY: u64 = 1024;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(10);

/// What happened in this run.
#[derive(Debug, Default)]
pub(super) struct Tally {
    /// Whether it reached the end of the data.
    pub(super) finished: bool,
    pub(super) rows: u64,
    pub(super) unknown: u64,
    pub(super) labels: u64,
    pub(super) oracle_calls: u64,
    /// The answers that were compared with a label.
    pub(super) checked: u64,
    /// The row at which the labels first strayed too far from the answers on average.
    pub(super) doubtful_from: Option<u64>,
    /// The number of each row whose label was learnt.
    pub(super) labelled_rows: Vec<u64>,
}

pub(super) struct Session<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) learner: RecordedModel,
    pub(super) oracle: Option<Oracle<'a>>,
    pub(super) tally: Tally,
    checker: Option<Checker<'a>>,
    global: &'a Global,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        recipe: &'a Recipe,
        learner: RecordedModel,
        oracle: Option<Oracle<'a>>,
        check: bool,
        global: &'a Global,
    ) -> Self {
        let checker = check.then(|| Checker::new(recipe));
        Self { recipe, learner, oracle, tally: Tally::default(), checker, global }
    }

    pub(super) fn run(
        &mut self,
        rows: &mut Rows,
        printer: &mut Printer<'_>,
        save: Option<&Output>,
    ) -> anyhow::Result<()> {
        let mut last_saved = Instant::now();
        let progress = (!printer.prints_lines()).then(|| print::Progress::new("rows", None));
        while !interrupt::requested() && (save.is_some() || !print::closed()) {
            let Some(row) = rows.next()? else {
                self.tally.finished = !interrupt::requested();
                break;
            };
            let labels = self.tally.labels;
            let outcome = self.step(&row)?;
            printer.row(&row, outcome)?;
            let is_due = self.oracle.is_some() || self.tally.rows.is_multiple_of(PROGRESS_EVERY);
            if let Some(progress) = progress.as_ref().filter(|_| is_due) {
                progress.set(self.tally.rows);
            }
            if self.tally.labels > labels {
                self.global
                    .check_memory("the learner", model::memory(&self.learner, self.recipe))?;
                if let Some(save) = save
                    .filter(|_| self.oracle.is_some() && last_saved.elapsed() > CHECKPOINT_EVERY)
                {
                    self.save(save)?;
                    last_saved = Instant::now();
                }
            }
        }
        Ok(())
    }

    pub(super) fn save(&self, output: &Output) -> anyhow::Result<()> {
        State::save(output, self.recipe, &self.learner)
    }

    fn step(&mut self, row: &DataRow<'_>) -> anyhow::Result<Outcome> {
        self.tally.rows += 1;
        let prediction =
            self.learner.predict(&row.input).map_err(|error| self.explain(row, &error))?;
        if let Prediction::Known(answer) = prediction {
            self.compare(row, &answer)?;
            return Ok(Outcome::Known(answer));
        }
        self.tally.unknown += 1;
        let (label, outcome) = match (row.label()?, &mut self.oracle) {
            (None, Some(oracle)) => {
                let label = (oracle.ask(&row.input, self.recipe.label_reading()))
                    .map_err(|error| row.row.line_error(format_args!("{error:#}")))?;
                self.tally.oracle_calls += u64::from(label.is_some());
                (label.clone(), label.map_or(Outcome::Unknown, Outcome::Oracle))
            }
            (label, _) => (label, Outcome::Unknown),
        };
        if let Some(label) = label {
            self.learner.observe(&row.input, &label).map_err(|error| self.explain(row, &error))?;
            self.tally.labels += 1;
            self.tally.labelled_rows.push(self.tally.rows);
        }
        Ok(outcome)
    }

    fn compare(&mut self, row: &DataRow<'_>, answer: &Answer) -> anyhow::Result<()> {
        let Some(checker) = &mut self.checker else { return Ok(()) };
        let Some(label) = row.label()? else { return Ok(()) };
        self.tally.checked += 1;
        match checker.compare(&row.input.0, answer, &label) {
            Finding::Doubtful if self.tally.doubtful_from.is_none() => {
                self.tally.doubtful_from = Some(self.tally.rows);
                print::warning(row.row.line_error(
                    "the labels now stray from the answers by more than epsilon on average; \
                     are the rows sorted, or has the target changed?",
                ));
            }
            Finding::Consistent | Finding::Doubtful => {}
            Finding::Contradiction => {
                let label = print::safe(&label.to_string()).into_owned();
                let cause = match answer {
                    Answer::Value(answer) => {
                        let answer = shortened(answer, self.recipe).to_string();
                        format!("the answer is {}, but the label is {label}", print::safe(&answer))
                    }
                    Answer::Chances(_) => format!("`{label}` is not among the faces"),
                };
                return Err(self.contradiction(row, &cause));
            }
        }
        Ok(())
    }

    fn explain(&self, row: &DataRow<'_>, error: &Error) -> anyhow::Error {
        match error {
            Error::Contradiction(cause) => self.contradiction(row, &cause.to_string()),
            Error::InputTooLarge { size, bound } => row.row.line_error(format_args!(
                "the inputs have size {}, above the bound of {}; raise --input-bound",
                print::upper(*size),
                print::number(*bound)
            )),
            Error::TooManyInputs { limit } => {
                row.row.line_error(format_args!("this is one group more than --groups {limit}"))
            }
            _ => row.row.line_error(error),
        }
    }

    fn contradiction(&self, row: &DataRow<'_>, cause: &str) -> anyhow::Error {
        let recipe = self.recipe;
        let suspects = [
            ("--intercept", recipe.has(&[Kind::Linear]) && !recipe.intercept),
            ("--weight-bound", recipe.has(&[Kind::Linear, Kind::Distance])),
            ("--lipschitz", recipe.has(&[Kind::Lipschitz])),
            ("--faces", recipe.has(&[Kind::Dice])),
            ("--label-error", recipe.noise() == 0.0 && !recipe.has(&[Kind::Dice])),
            ("--noise", !recipe.has(&[Kind::Memorize, Kind::Dice])),
            ("--misspecification", !recipe.only(&[Kind::Memorize, Kind::Dice])),
        ];
        let suspects: Vec<_> = suspects.iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        row.row.line_error(format_args!(
            "contradiction in row {}: {cause}. The data does not meet the assumptions of {}, so no \
             answer is guaranteed; see {}",
            self.tally.rows,
            recipe.name(),
            suspects.join(", ")
        ))
    }
}
