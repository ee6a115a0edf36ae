//! What a run came to: in figures, in sentences, and as a page of abstentions against the bound.

use kwik_core::{Delta, Epsilon, Interval};
use kwik_report::{JobName, LineChart, Page, Series, Summary, numbers};
use kwik_runtime::{JobResult, Result};
use serde::Serialize;

use crate::advice::EpsilonAdvice;
use crate::check::SpotChecks;
use crate::options::SPOT_CHECK;
use crate::outcome::RowResults;
use crate::refuted::Refuted;
use crate::session::Session;
use crate::settings::Promise;
use crate::value::{Answer, Value};
use crate::{assumptions, model};

/// What [`learn`](super::learn) found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LearnResult {
    /// The learner's name, or the names in a union.
    pub learner: String,
    /// The input columns.
    pub inputs: Vec<String>,
    /// The rows of this run.
    pub rows: u64,
    /// Those that were not answered.
    pub unknown: u64,
    /// The labels learnt in this run.
    pub labels: u64,
    /// The same, with those resumed.
    pub total_labels: u64,
    /// The limit on `total_labels`, if there is one.
    pub bound: Option<u64>,
    /// The groups that have had a label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<u64>,
    /// How often the oracle was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle_calls: Option<u64>,
    /// The rows answered without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls_saved: Option<u64>,
    /// The answers that were compared with a label.
    pub checked: u64,
    /// Those of a tuned kernel's that their row's own label showed to be wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong: Option<u64>,
    /// The assumption that the labels refute, if any. The result then has no answer, interval or bound.
    pub refuted: Vec<Refuted>,
    /// The row at which they did.
    pub doubtful_from: Option<u64>,
    /// Whether a resumed run seems to have counted noisy labels twice.
    pub repeated: bool,
    /// The largest error of an answer, unless answers are exact.
    pub epsilon: Option<Epsilon>,
    /// The chance that any is further off, unless answers are certain.
    pub delta: Option<Delta>,
    /// The guarantee, in words.
    pub promise: String,
    /// What it rests on.
    pub assumptions: Vec<String>,
    /// Whether the run stopped before the end of the data.
    pub interrupted: bool,
    /// What the spot checks show, if any were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spot_check: Option<SpotChecks>,
    /// What would have served, if nothing was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub half_answered_at: Option<EpsilonAdvice>,
    #[serde(flatten)]
    outcomes: RowResults,
    /// What the bound is limited to, where more could come.
    #[serde(skip)]
    pub(super) scope: &'static str,
    #[serde(skip)]
    pub(super) labelled_rows: Vec<u64>,
}

impl LearnResult {
    pub(super) fn new(
        session: &Session,
        mut outcomes: RowResults,
        interrupted: bool,
    ) -> Result<Self> {
        let Session { settings, learner, counts, .. } = session;
        let finding = session.evidence.refuted.as_ref();
        let stands = finding.is_none();
        if !stands {
            outcomes.rows.iter_mut().for_each(|row| (row.answer, row.interval) = (None, None));
        }
        let has_oracle = outcomes.has_oracle;
        let answers = counts.rows - counts.unknown;
        let spot_checker = session.spot_checker.as_ref();
        let spot_check = spot_checker.map(|checker| checker.report(settings, counts));
        let passed = |checks: &SpotChecks| checks.calls.saturating_sub(checks.failed.unwrap_or(0));
        let spot_calls = spot_check.as_ref().map_or(0, passed).min(answers);
        Ok(Self {
            learner: settings.name(),
            inputs: settings.inputs.clone(),
            rows: counts.rows,
            unknown: counts.unknown,
            labels: counts.labels,
            total_labels: learner.observations().len() as u64,
            bound: model::bound_so_far(learner, settings)?.filter(|_| stands),
            groups: settings.by.as_ref().map(|_| learner.learner().groups()),
            oracle_calls: has_oracle.then_some(counts.oracle_calls),
            calls_saved: has_oracle.then_some(answers - spot_calls),
            checked: counts.checked,
            wrong: settings.is_tuned().then_some(counts.wrong),
            refuted: finding
                .iter()
                .map(|finding| finding.told(settings, &session.context))
                .collect(),
            doubtful_from: finding.map(|finding| finding.row),
            repeated: counts.repeated,
            epsilon: (settings.promise() != Promise::Exact).then_some(settings.epsilon),
            delta: (settings.promise() == Promise::ProbablyWithinEpsilon).then_some(settings.delta),
            promise: if stands { assumptions::promise(settings) } else { "withdrawn".into() },
            assumptions: assumptions::list(settings),
            interrupted,
            outcomes,
            labelled_rows: counts.labelled_rows.clone(),
            scope: model::scope_of_bound(settings),
            spot_check,
            half_answered_at: None,
        })
    }

    /// Each row's answer, if it had one.
    pub fn predictions(&self) -> impl ExactSizeIterator<Item = Option<&Answer>> {
        self.outcomes.rows.iter().map(|outcome| outcome.answer.as_ref())
    }

    /// For each row, a range that holds the target's value, if the learner had one.
    pub fn intervals(&self) -> impl ExactSizeIterator<Item = Option<Interval>> {
        self.outcomes.rows.iter().map(|outcome| outcome.interval)
    }
}

impl LearnResult {
    /// The finding, in one sentence.
    fn finding(&self) -> String {
        if !self.refuted.is_empty() {
            return format!(
                "The labels refute an assumption of the {} learner, so all its answers and \
                 intervals are withdrawn.",
                self.learner
            );
        }
        let answered = numbers::count(self.rows - self.unknown);
        let (rows, labels) =
            (numbers::plural(self.rows, "row"), numbers::plural(self.labels, "label"));
        let in_all = match self.total_labels {
            total if total == self.labels => String::new(),
            total => format!(" ({} with those saved)", numbers::count(total)),
        };
        let bound = match self.bound {
            Some(bound) => format!("the bound{} is {}", self.scope, numbers::count(bound)),
            None if self.wrong.is_some() => "it tunes itself, so it has no bound".into(),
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
    fn details(&self) -> Vec<String> {
        if !self.refuted.is_empty() {
            return self
                .refuted
                .iter()
                .map(Refuted::sentences)
                .chain(self.spot_check_bound())
                .collect();
        }
        let queries = self.unknown + self.wrong.unwrap_or(0) - self.labels;
        let failed = self.spot_check.as_ref().and_then(|checks| checks.failed).unwrap_or(0);
        let oracle = self.oracle_calls.zip(self.calls_saved).map(|(calls, saved)| {
            let share = numbers::percent(saved as f64 / (calls + saved).max(1) as f64);
            let (calls, saved) = (numbers::plural(calls, "time"), numbers::plural(saved, "call"));
            format!("The oracle was called {calls}: {saved} saved ({share}).")
        });
        let details = [
            self.interrupted.then(|| "It stopped before the end of the data.".into()),
            self.groups.map(|groups| format!("It has learnt from {}.", numbers::plural(groups, "group"))),
            oracle,
            self.half_answered_at.map(|advice| {
                let rows = if advice.rows < self.rows { "the first" } else { "these" };
                format!(
                    "An epsilon of {} would have answered half of {rows} {}.",
                    Value::Number(advice.epsilon),
                    numbers::plural(advice.rows, "row")
                )
            }),
            (queries > 0).then(|| {
                let rows = numbers::plural(queries, "unknown row");
                format!("{rows} had no label; such rows teach nothing, and the bound does not count them.")
            }),
            (self.checked == 0 && self.unknown < self.rows).then(|| {
                let remedy = if self.oracle_calls.is_some() && self.spot_check.is_none() {
                    format!(" {} asks the oracle about one answer in N.", SPOT_CHECK.set_to("N"))
                } else {
                    String::new()
                };
                format!("No answer was compared with a label, so a false assumption would not show.{remedy}")
            }),
            (self.checked > 0).then(|| {
                let answers = numbers::plural(self.checked, "answer");
                match self.wrong {
                    Some(wrong @ 1..) => format!("{answers} had a label to compare with, which showed {} wrong.", numbers::count(wrong)),
                    _ => format!("{answers} had a label to compare with, and none contradicts the assumptions."),
                }
            }),
            (failed > 0).then(|| {
                let checks = numbers::plural(failed, "further spot check");
                format!("{checks} found a wrong answer, which gave way to the oracle's label.")
            }),
            self.spot_check_bound(),
        ];
        details.into_iter().flatten().collect()
    }

    fn spot_check_bound(&self) -> Option<String> {
        let checks = self.spot_check.as_ref().filter(|_| self.unknown < self.rows)?;
        let wrong = match checks.tolerance? {
            0.0 => "differ from the oracle's label".into(),
            tolerance => {
                format!("are more than {} from the oracle's label", numbers::upper(tolerance))
            }
        };
        let Some(most_wrong) = checks.most_wrong else {
            return Some(
                "A spot check failed, so the checks put no limit on wrong answers.".into(),
            );
        };
        Some(format!(
            "Spot checks: whatever the target is, at most {} of the {} ({}%) {wrong}, except with probability {}.",
            numbers::count(most_wrong),
            numbers::plural(self.rows - self.unknown, "answer"),
            (checks.most_wrong_share? * 1e4).ceil() / 100.0,
            Value::Number(checks.delta)
        ))
    }
}

/// Rows after the last label would squeeze the steps into a corner if they were this many times more.
const LONG_TAIL: u64 = 10;
/// A bound this many times the labels used would flatten their curve.
const FAR_BOUND: u64 = 20;
const LABELS: &str = "labels needed";

impl JobResult for LearnResult {
    fn summary(&self) -> Summary {
        let mut words = Summary::new();
        words.line(self.finding());
        for detail in self.details() {
            words.line(detail);
        }
        words.line(format!("Guarantee: {}. It assumes that", self.promise));
        for assumption in &self.assumptions {
            words.line(format!("  - {assumption}"));
        }
        words
    }

    fn page(&self) -> Option<Page> {
        Some(page(self))
    }
}

pub(super) fn page(result: &LearnResult) -> Page {
    let mut page =
        Page::new(format!("{} {}", JobName::new("learn"), result.learner), result.finding());
    let answered = (result.rows - result.unknown) as f64 / result.rows.max(1) as f64;
    page.highlights([
        ("rows", numbers::count(result.rows)),
        ("answered", numbers::percent(answered)),
        (LABELS, numbers::count(result.total_labels)),
        ("bound", result.bound.map_or_else(|| "none".into(), numbers::count)),
    ]);
    for detail in result.details() {
        page.paragraph(detail);
    }
    result.refuted.iter().for_each(|refuted| refuted.chart(&mut page));
    if result.rows > 0 {
        let (title, caption) = match result.wrong {
            Some(_) => ("Labels needed", "Each step is a row that was unknown, or found wrong."),
            None => (
                "Abstentions against the bound",
                "Each step is a row at which the learner said unknown and was given the label. \
                 Under the assumptions below, no order of rows can push the curve past the bound.",
            ),
        };
        page.chart(title, caption, &chart(result));
    }
    let guarantee = if result.refuted.is_empty() {
        format!("If these assumptions hold, {}.", result.promise)
    } else {
        "There is none. It rested on these assumptions.".into()
    };
    page.section("Guarantee").paragraph(guarantee);
    result.assumptions.iter().for_each(|it| _ = page.paragraph(format!("• {it}")));
    page
}

fn chart(result: &LearnResult) -> LineChart {
    let earlier = result.total_labels.saturating_sub(result.labels);
    let steps = (result.labelled_rows.iter().copied().zip(earlier + 1..))
        .map(|(row, labels)| (row as f64, labels as f64));
    let start = (result.labelled_rows.first() != Some(&1)).then_some((1.0, earlier as f64));
    let end = (result.rows as f64, result.total_labels as f64);
    let mut chart = LineChart::new("row", LABELS)
        .with(Series::steps(LABELS, start.into_iter().chain(steps).chain([end])));
    if let Some(bound) = result.bound {
        chart = chart.with(Series::level("bound", bound as f64));
    }
    if result.labelled_rows.last().is_some_and(|last| result.rows > LONG_TAIL * last) {
        chart = chart.log_x();
    }
    let far = result.bound.is_some_and(|bound| bound / FAR_BOUND > result.total_labels);
    if far && result.total_labels > 0 { chart.log_y() } else { chart.y_from_zero() }
}
