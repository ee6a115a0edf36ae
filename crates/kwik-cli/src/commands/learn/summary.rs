//! What a run came to, for a person and for `--json`.

use std::io::Write;

use kwik_core::{Delta, Epsilon};
use serde::Serialize;

use super::recipe::{Kind, Promise};
use super::session::Session;
use super::{assumptions, model};
use crate::print;

#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub(super) learner: String,
    inputs: Vec<String>,
    pub(super) rows: u64,
    pub(super) unknown: u64,
    pub(super) labels: u64,
    pub(super) total_labels: u64,
    pub(super) bound: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) oracle_calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls_saved: Option<u64>,
    checked: u64,
    doubtful_from: Option<u64>,
    repeated: bool,
    epsilon: Option<Epsilon>,
    delta: Option<Delta>,
    pub(super) promise: String,
    pub(super) assumptions: Vec<String>,
    interrupted: bool,
    /// What the bound is limited to, where more could come.
    #[serde(skip)]
    scope: &'static str,
}

impl Summary {
    pub(super) fn of(session: &Session<'_>, file: &str) -> anyhow::Result<Self> {
        let Session { recipe, learner, tally, .. } = session;
        let interrupted = !tally.finished;
        if tally.rows == 0 && !interrupted {
            print::warning(format_args!("{file} has no rows"));
        }
        let has_oracle = session.oracle.is_some();
        Ok(Self {
            learner: recipe.name(),
            inputs: recipe.inputs.clone(),
            rows: tally.rows,
            unknown: tally.unknown,
            labels: tally.labels,
            total_labels: learner.observations().len() as u64,
            bound: model::bound_so_far(learner, recipe)?,
            groups: recipe.by.as_ref().map(|_| learner.learner().groups()),
            oracle_calls: has_oracle.then_some(tally.oracle_calls),
            calls_saved: has_oracle.then_some(tally.rows - tally.unknown),
            checked: tally.checked,
            doubtful_from: tally.doubtful_from,
            repeated: tally.repeated,
            epsilon: (recipe.promise() != Promise::Exact).then_some(recipe.epsilon),
            delta: (recipe.promise() == Promise::ProbablyWithinEpsilon).then_some(recipe.delta),
            promise: assumptions::promise(recipe),
            assumptions: assumptions::list(recipe),
            interrupted,
            scope: match (recipe.has(&[Kind::Memorize]), &recipe.by, recipe.groups) {
                (true, ..) => " for the inputs seen",
                (false, Some(_), None) => " for the groups seen",
                _ => "",
            },
        })
    }

    /// The finding, in one sentence.
    pub(super) fn finding(&self) -> String {
        let answered = print::count(self.rows - self.unknown);
        let (rows, labels) = (print::plural(self.rows, "row"), print::plural(self.labels, "label"));
        let in_all = match self.total_labels {
            total if total == self.labels => String::new(),
            total => format!(" ({} with those saved)", print::count(total)),
        };
        let bound = match self.bound {
            Some(bound) => format!("the bound{} is {}", self.scope, print::count(bound)),
            None => {
                "a useful bound needs a larger epsilon, or tighter bounds on weights and inputs"
                    .into()
            }
        };
        format!(
            "The {} learner answered {answered} of {rows} and needed {labels}{in_all}; {bound}.",
            self.learner
        )
    }

    /// Further facts that apply to this run, a sentence each.
    pub(super) fn details(&self) -> Vec<String> {
        let queries = self.unknown - self.labels;
        let oracle = self.oracle_calls.zip(self.calls_saved).map(|(calls, saved)| {
            let share = print::percent(saved as f64 / (calls + saved).max(1) as f64);
            let (calls, saved) = (print::plural(calls, "time"), print::plural(saved, "call"));
            format!("The oracle was called {calls}: {saved} saved ({share}).")
        });
        let details = [
            self.interrupted.then(|| "It stopped before the end of the data.".into()),
            self.groups.map(|groups| format!("It has learnt from {}.", print::plural(groups, "group"))),
            oracle,
            (queries > 0).then(|| {
                let rows = print::plural(queries, "unknown row");
                format!("{rows} had no label; such rows teach nothing, and the bound does not count them.")
            }),
            self.doubtful_from.map(|row| {
                format!(
                    "Do not trust these answers: by row {} the labels had strayed too far from them. \
                     An assumption is false, or this is one of the runs that delta allows to fail.",
                    print::count(row)
                )
            }),
            self.repeated.then(|| {
                "Do not trust these answers: the first rows repeat those in the resumed state, so \
                 their labels seem to count twice."
                    .into()
            }),
            (self.checked == 0 && self.unknown < self.rows).then(|| {
                "No answer was compared with a label, so a false assumption would not show.".into()
            }),
            (self.checked > 0 && self.doubtful_from.is_none() && !self.repeated).then(|| {
                let answers = print::plural(self.checked, "answer");
                format!("{answers} had a label to compare with, and none contradicts the assumptions.")
            }),
        ];
        details.into_iter().flatten().collect()
    }

    /// Goes to standard error, so that standard output is one line a row and nothing else.
    pub(super) fn print(&self) {
        let mut lines = vec![String::new(), self.finding()];
        lines.extend(self.details());
        lines.push(format!("Guarantee: {}. It assumes that", self.promise));
        lines.extend(self.assumptions.iter().map(|assumption| format!("  - {assumption}")));
        print::flush();
        _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
    }
}
