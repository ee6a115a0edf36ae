//! `kwik learn --report`: abstentions against the bound.

use super::session::Tally;
use super::summary::Summary;
use crate::output::Output;
use crate::print;
use crate::report::{LineChart, Page, Series};

/// Rows after the last label would squeeze the steps into a corner if they were this many times more.
const LONG_TAIL: u64 = 10;
/// A bound this many times the labels used would flatten their curve.
const FAR_BOUND: u64 = 20;
const LABELS: &str = "labels needed";

pub(super) fn write(output: &Output, summary: &Summary, tally: &Tally) -> anyhow::Result<()> {
    let mut page = Page::new(format!("kwik learn {}", summary.learner), summary.finding());
    let answered = (summary.rows - summary.unknown) as f64 / summary.rows.max(1) as f64;
    page.highlights([
        ("rows", print::count(summary.rows)),
        ("answered", print::percent(answered)),
        (LABELS, print::count(summary.total_labels)),
        ("bound", summary.bound.map_or_else(|| "none".into(), print::count)),
    ]);
    for detail in summary.details() {
        page.paragraph(detail);
    }
    if summary.rows > 0 {
        let caption = "Each step is a row at which the learner said unknown and was given the label. \
                       Under the assumptions below, no order of rows can push the curve past the bound.";
        page.chart("Abstentions against the bound", caption, &chart(summary, tally));
    }
    page.section("Guarantee")
        .paragraph(format!("If these assumptions hold, {}.", summary.promise))
        .table(
            &["assumption"],
            summary.assumptions.iter().map(|assumption| vec![assumption.clone()]),
        );
    page.write(output)
}

fn chart(summary: &Summary, tally: &Tally) -> LineChart {
    let earlier = summary.total_labels.saturating_sub(summary.labels);
    let steps = (tally.labelled_rows.iter().copied().zip(earlier + 1..))
        .map(|(row, labels)| (row as f64, labels as f64));
    let start = (tally.labelled_rows.first() != Some(&1)).then_some((1.0, earlier as f64));
    let end = (summary.rows as f64, summary.total_labels as f64);
    let mut chart = LineChart::new("row", LABELS)
        .with(Series::steps(LABELS, start.into_iter().chain(steps).chain([end])));
    if let Some(bound) = summary.bound {
        chart = chart.with(Series::level("bound", bound as f64));
    }
    if tally.labelled_rows.last().is_some_and(|last| summary.rows > LONG_TAIL * last) {
        chart = chart.log_x();
    }
    let far = summary.bound.is_some_and(|bound| bound / FAR_BOUND > summary.total_labels);
    if far && summary.total_labels > 0 { chart.log_y() } else { chart.y_from_zero() }
}
