//! The protocol, played over the rows.

use std::time::{Duration, Instant};

use kwik_core::{Error, Learner, Prediction};

use super::check::{Checker, Finding};
use super::explain;
use super::model::{self, RecordedModel};
use super::oracle::Oracle;
use super::printer::{Outcome, Printer, shortened};
use super::recipe::Recipe;
use super::repeat::{Novelty, RepeatWatch};
use super::rows::{DataRow, Rows};
use super::saved::State;
use super::value::{Answer, Value};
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
    /// Whether labels were learnt that the resumed state seems to have counted already.
    pub(super) repeated: bool,
    /// The number of each row whose label was learnt.
    pub(super) labelled_rows: Vec<u64>,
}

pub(super) struct Session<'a> {
    pub(super) recipe: Recipe,
    pub(super) learner: RecordedModel,
    pub(super) oracle: Option<Oracle<'a>>,
    pub(super) tally: Tally,
    checker: Option<Checker<'a>>,
    repeat_watch: Option<RepeatWatch>,
    global: &'a Global,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        recipe: &'a Recipe,
        learner: RecordedModel,
        oracle: Option<Oracle<'a>>,
        check: bool,
        global: &'a Global,
    ) -> Result<Self, Error> {
        Ok(Self {
            recipe: recipe.clone(),
            checker: check.then(|| Checker::new(recipe)),
            repeat_watch: RepeatWatch::new(recipe, learner.observations())?,
            tally: Tally::default(),
            learner,
            oracle,
            global,
        })
    }

    /// Goes through the rows. Where labels can be `read_once` only, it saves them as it goes.
    pub(super) fn run(
        &mut self,
        rows: &mut Rows,
        printer: &mut Printer<'_>,
        save: Option<&Output>,
        read_once: bool,
    ) -> anyhow::Result<()> {
        let (mut saved_at, mut saved_labels) = (Instant::now(), 0);
        let progress = (!printer.prints_lines()).then(|| print::Progress::new("rows", None));
        while !interrupt::requested() && (save.is_some() || !print::closed()) {
            let Some(row) = rows.next()? else {
                self.tally.finished = !interrupt::requested();
                break;
            };
            let labels = self.tally.labels;
            let outcome = self.step(&row)?;
            printer.row(&row, outcome)?;
            self.watch_for_repeat(&row);
            let is_due = self.oracle.is_some() || self.tally.rows.is_multiple_of(PROGRESS_EVERY);
            if let Some(progress) = progress.as_ref().filter(|_| is_due) {
                progress.set(self.tally.rows);
            }
            if self.tally.labels > labels {
                model::check_memory(&self.learner, &self.recipe, self.global)?;
            }
            if let Some(save) = save.filter(|_| read_once && self.tally.labels > saved_labels)
                && saved_at.elapsed() > CHECKPOINT_EVERY
            {
                self.save(save)?;
                (saved_at, saved_labels) = (Instant::now(), self.tally.labels);
            }
        }
        Ok(())
    }

    pub(super) fn save(&self, output: &Output) -> anyhow::Result<()> {
        State::save(output, &self.recipe, &self.learner)
    }

    fn step(&mut self, row: &DataRow<'_>) -> anyhow::Result<Outcome> {
        self.tally.rows += 1;
        if let Prediction::Known(answer) = self.predict(row)? {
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
            self.learner.observe(&row.input, &label).map_err(|error| self.refusal(row, &error))?;
            self.tally.labels += 1;
            self.tally.labelled_rows.push(self.tally.rows);
        }
        Ok(outcome)
    }

    /// Asks the learner, first rebuilding it with a wider input bound if the row needs that.
    fn predict(&mut self, row: &DataRow<'_>) -> anyhow::Result<Prediction<Answer>> {
        let error = match self.learner.predict(&row.input) {
            Ok(prediction) => return Ok(prediction),
            Err(error) => error,
        };
        let wider = match error {
            Error::InputTooLarge { size, .. } => self.recipe.widened(size),
            _ => None,
        };
        let wider = wider.ok_or_else(|| self.refusal(row, &error))?;
        let need = format!("these inputs need --input-bound {}", Value::Number(wider.input_bound));
        let observations = self.learner.observations().iter().cloned();
        self.learner = model::replay(&wider, observations, self.global).map_err(|error| {
            let remedy = "centre and rescale the largest column, or raise --epsilon";
            row.row.line_error(format_args!("{need}, but then {error:#}; {remedy}"))
        })?;
        self.recipe = wider;
        print::note(row.row.line_error(format_args!("{need}, which holds from here on")));
        self.predict(row)
    }

    fn watch_for_repeat(&mut self, row: &DataRow<'_>) {
        let Some(watch) = &mut self.repeat_watch else { return };
        let Ok(Some(label)) = row.label() else { return };
        match watch.see(&row.input, &label, self.learner.observations()) {
            Novelty::Undecided => return,
            Novelty::Repeated => self.tally.repeated = self.tally.labels > 0,
            Novelty::New => {}
        }
        self.repeat_watch = None;
        if self.tally.repeated {
            print::warning(row.row.line_error(
                "the rows up to here repeat those in the resumed state; give it new rows only",
            ));
        }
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
                        let answer = shortened(answer, &self.recipe).to_string();
                        format!("the answer is {}, but the label is {label}", print::safe(&answer))
                    }
                    Answer::Chances(_) => format!("`{label}` is not among the faces"),
                };
                let message = explain::contradiction(&cause, self.tally.rows, &self.recipe);
                return Err(row.row.line_error(message));
            }
        }
        Ok(())
    }

    fn refusal(&self, row: &DataRow<'_>, error: &Error) -> anyhow::Error {
        row.row.line_error(explain::refusal(error, self.tally.rows, &self.recipe))
    }
}
