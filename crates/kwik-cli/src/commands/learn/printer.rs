//! Where each row's outcome goes: a line, a row of CSV, or an entry of the JSON.

use serde::Serialize;
use serde::ser::Serializer;

use super::recipe::Recipe;
use super::rows::DataRow;
use super::summary::Summary;
use super::value::{Answer, Value};
use crate::global::Global;
use crate::output::{CsvWriter, Output};
use crate::{print, say};

#[derive(Debug)]
pub(super) enum Outcome {
    Known(Answer),
    Unknown,
    /// Unknown to the learner, so the oracle was asked.
    Oracle(Value),
}

pub(super) struct Printer<'a> {
    recipe: &'a Recipe,
    global: &'a Global,
    csv: Option<CsvWriter>,
    /// Kept only for `--json`.
    outcomes: Vec<Outcome>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        recipe: &'a Recipe,
        output: Option<&Output>,
        global: &'a Global,
    ) -> anyhow::Result<Self> {
        let chances = recipe.faces.iter().map(|face| format!("chance_{face}"));
        let header: Vec<_> = (recipe.by.iter().chain(&recipe.inputs).cloned())
            .chain(["line", "status", "prediction"].map(String::from))
            .chain(chances)
            .collect();
        let csv = output.map(|output| output.csv(&header)).transpose()?;
        Ok(Self { recipe, global, csv, outcomes: Vec::new() })
    }

    pub(super) fn prints_lines(&self) -> bool {
        !self.global.json && self.csv.is_none()
    }

    pub(super) fn row(&mut self, row: &DataRow<'_>, outcome: Outcome) -> anyhow::Result<()> {
        if let Some(csv) = &mut self.csv {
            write_row(csv, row, &outcome, self.recipe)?;
        }
        if self.global.json {
            self.outcomes.push(outcome);
            if self.outcomes.len().is_multiple_of(1024) {
                let each = 100 + 50 * self.recipe.faces.len();
                self.global.check_memory("--json", self.outcomes.len() as f64 * each as f64)?;
            }
        } else if self.prints_lines() {
            say!("{}", line(&outcome, self.recipe));
        }
        Ok(())
    }

    pub(super) fn finish(self, summary: &Summary) -> anyhow::Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            summary: &'a Summary,
            predictions: Vec<Option<JsonAnswer<'a>>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            oracle_labels: Option<Vec<Option<&'a Value>>>,
        }

        self.csv.map(CsvWriter::finish).transpose()?;
        if !self.global.json {
            summary.print();
            return Ok(());
        }
        let predictions = self.outcomes.iter().map(|outcome| match outcome {
            Outcome::Known(answer) => Some(JsonAnswer { answer, faces: &self.recipe.faces }),
            _ => None,
        });
        let labels = self.outcomes.iter().map(|outcome| match outcome {
            Outcome::Oracle(label) => Some(label),
            _ => None,
        });
        let oracle_labels = summary.oracle_calls.map(|_| labels.collect());
        print::json(&Json { summary, predictions: predictions.collect(), oracle_labels })
    }
}

struct JsonAnswer<'a> {
    answer: &'a Answer,
    faces: &'a [String],
}

impl Serialize for JsonAnswer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.answer {
            Answer::Value(value) => value.serialize(serializer),
            Answer::Chances(chances) => serializer.collect_map(self.faces.iter().zip(chances)),
        }
    }
}

/// An answer without its meaningless digits, moved by less than the recipe set aside.
pub(super) fn shortened(answer: &Value, recipe: &Recipe) -> Value {
    answer.number().map_or_else(|_| answer.clone(), |number| Value::Number(short(number, recipe)))
}

fn short(number: f64, recipe: &Recipe) -> f64 {
    let allowed @ 1e-300.. = recipe.printing_error() / recipe.faces.len().max(1) as f64 else {
        return number;
    };
    let scale = 10f64.powi(-allowed.log10().floor() as i32);
    let rounded = (number * scale).round() / scale;
    if (rounded - number).abs() <= allowed { rounded } else { number }
}

fn line(outcome: &Outcome, recipe: &Recipe) -> String {
    let one_line = |value: &Value| match value {
        Value::Text(text) if text == "unknown" || text.contains(char::is_control) => {
            format!("{text:?}")
        }
        _ => value.to_string(),
    };
    match outcome {
        Outcome::Unknown => "unknown".into(),
        Outcome::Oracle(label) => format!("{}\toracle", one_line(label)),
        Outcome::Known(Answer::Value(answer)) => one_line(&shortened(answer, recipe)),
        Outcome::Known(Answer::Chances(chances)) => {
            let chance = |(face, &chance): (&String, _)| {
                format!("{}: {}", print::safe(face), short(chance, recipe))
            };
            recipe.faces.iter().zip(chances).map(chance).collect::<Vec<_>>().join(", ")
        }
    }
}

fn write_row(
    csv: &mut CsvWriter,
    row: &DataRow<'_>,
    outcome: &Outcome,
    recipe: &Recipe,
) -> anyhow::Result<()> {
    let (group, inputs) = &row.input;
    if recipe.by.is_some() {
        csv.label(group)?;
    }
    inputs.iter().try_for_each(|input| csv.label(&input.to_string()))?;
    csv.integer(row.row.line())?;
    let (status, value, chances) = match outcome {
        Outcome::Unknown => ("unknown", None, &[][..]),
        Outcome::Oracle(label) => ("oracle", Some(label.clone()), &[][..]),
        Outcome::Known(Answer::Value(answer)) => {
            ("known", Some(shortened(answer, recipe)), &[][..])
        }
        Outcome::Known(Answer::Chances(chances)) => ("known", None, &chances[..]),
    };
    csv.label(status)?;
    csv.label(&value.as_ref().map(Value::to_string).unwrap_or_default())?;
    for face in 0..recipe.faces.len() {
        csv.number(chances.get(face).map_or(f64::NAN, |&chance| short(chance, recipe)))?;
    }
    csv.end_row()
}
