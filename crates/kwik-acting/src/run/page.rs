//! The report of a run.

use std::collections::BTreeMap;

use kwik_findings::refuted;
use kwik_report::{LineChart, Page, Series, numbers};

use super::curve::{Curve, Sample};
use super::result::RunResult;
use super::summary;

pub(super) fn build(result: &RunResult) -> Page {
    let (first, several) = (result.first(), result.outcomes.len() > 1);
    let finding = if several { summary::mean_reward(result) } else { first.claim() };
    let mut page = Page::new(format!("kwik run {}", result.environment), finding);
    page.paragraph(summary::heading(result));
    if several {
        page.table(&summary::SPREAD_HEADER, summary::spread(result));
        page.paragraph(format!("{} {}", summary::first_of_many(result), first.claim()));
    }
    let steps = ("steps", numbers::count(result.outcomes[0].steps));
    page.highlights(first.highlights().into_iter().chain([steps]));

    refuted::describe(&first.refutations(), &mut page);

    let curves: Vec<&Curve> = result.outcomes.iter().filter_map(|run| run.curve.as_ref()).collect();
    if let Some(curve) = curves.first() {
        match first.certificate.has_interval() {
            true => add_certificate(&mut page, result, curve),
            false if first.certificate.bounds() == (None, None) => {}
            false => add_policy_bound(&mut page, result, curve),
        }
        add_learning(&mut page, result, &curves);
    }
    first.describe(&mut page, result.map.as_ref());
    for remark in summary::remarks(result) {
        page.paragraph(remark);
    }
    page
}

fn add_learning(page: &mut Page, result: &RunResult, curves: &[&Curve]) {
    let (first, several) = (result.first(), result.outcomes.len() > 1);
    page.section("Learning");
    let spread = if several {
        " The line is the mean over the runs; the band holds the middle 80%."
    } else {
        ""
    };
    let chart = |y_title: &str| {
        let chart = LineChart::new("steps", y_title);
        if result.is_open_ended { chart.log_x() } else { chart }
    };
    let noun = if first.settings.objective().minimizes() { "cost" } else { "reward" };
    let aim = if first.settings.epsilon().is_some() && result.guarantee.is_none() {
        format!("The agent explored to close its certificate, whatever the {noun}.")
    } else {
        format!("The {noun} while learning, exploration included.")
    };
    let rewards = over_runs(chart(&format!("{noun} a step")), curves, |sample| sample.reward_rate);
    page.chart("The learning curve", format!("{aim}{spread}"), &rewards);
    let (title, meaning) = match result.guarantee.filter(|_| result.certificate().is_markov()) {
        Some(guarantee) => ("Pairs known", summary::what_tries_buy(result, guarantee)),
        None if result.guarantee.is_some() => ("Pairs known", String::new()),
        None => (
            "Pairs tried",
            "The interval agent never stops learning a pair. Some pairs may be out of reach."
                .into(),
        ),
    };
    let is_unlisted = first.experience.spec().has_unlisted_states();
    let share = if is_unlisted { "% of the pairs met" } else { "% of declared pairs" };
    let known =
        over_runs(chart(share).y_range(0.0, 100.0), curves, |sample| 100.0 * sample.known_share);
    page.chart(title, format!("{meaning}{spread}"), &known);
}

fn add_certificate(page: &mut Page, result: &RunResult, curve: &Curve) {
    let first = result.first();
    let points = || curve.bounds.iter().map(|bounds| (bounds.steps as f64, bounds));
    let mut values = LineChart::new("steps", first.axis())
        .log_x()
        .with(Series::band("certified interval", points().map(|(x, b)| (x, b.lower, b.upper))))
        .with(Series::line("estimated value", points().filter_map(|(x, b)| Some((x, b.value?)))));
    // The first intervals can be thousands of times wider than the last, which would hide it.
    let (lower, upper) = (first.certificate.lower(), first.certificate.upper());
    let reach = (2.0 * (upper - lower)).max(1.5 * lower.abs().max(upper.abs()));
    let least = points().map(|(_, b)| b.lower).fold(lower, f64::min).max(lower - reach);
    let most = points().map(|(_, b)| b.upper).fold(upper, f64::max).min(upper + reach);
    if least < most {
        values = values.y_range(least, most);
    }
    let mut widths = LineChart::new("steps", "upper - lower")
        .log_x()
        .log_y()
        .with(Series::line("width", points().map(|(x, b)| (x, b.upper - b.lower))));
    if let Some(epsilon) = first.settings.epsilon() {
        widths = widths.with(Series::level("epsilon", epsilon.get()));
    }
    page.section("The certificate");
    page.chart(
        "The certificate closing",
        "At each time, the policy of that time and the best policy both have a value in the \
         band. The confidence covers all times at once. Early intervals may run off the chart.",
        &values,
    );
    page.chart("Its width", "Both axes are logarithmic.", &widths);
}

fn add_policy_bound(page: &mut Page, result: &RunResult, curve: &Curve) {
    let (first, points) = (result.first(), || curve.bounds.iter().map(|b| (b.steps as f64, b)));
    let minimizes = first.settings.objective().minimizes();
    let bounds = points().map(|(x, b)| (x, if minimizes { b.upper } else { b.lower }));
    let values = LineChart::new("steps", first.axis())
        .log_x()
        .with(Series::line("certified bound", bounds))
        .with(Series::line("estimated value", points().filter_map(|(x, b)| Some((x, b.value?)))));
    let caption =
        "Each bound is for the policy of its time. The confidence covers all times at once.";
    page.section("The certificate").chart("The policy's bound", caption, &values);
}

/// Adds the mean of a figure over the runs, with its spread if there are several.
fn over_runs(chart: LineChart, curves: &[&Curve], figure: impl Fn(&Sample) -> f64) -> LineChart {
    let mut by_step: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for sample in curves.iter().flat_map(|curve| &curve.samples) {
        by_step.entry(sample.steps).or_default().push(figure(sample));
    }
    // Runs that stop early end at steps of their own, which say nothing about the others.
    by_step.retain(|_, figures| 2 * figures.len() > curves.len());
    by_step.values_mut().for_each(|figures| figures.sort_by(f64::total_cmp));
    let columns = || by_step.iter().map(|(&steps, figures)| (steps as f64, figures));
    let means =
        columns().map(|(x, figures)| (x, figures.iter().sum::<f64>() / figures.len() as f64));
    if curves.len() == 1 {
        return chart.with(Series::line("", means));
    }
    let band = columns().map(|(x, figures)| {
        let tenth = figures.len() / 10;
        (x, figures[tenth], figures[figures.len() - 1 - tenth])
    });
    chart.with(Series::band("", band)).with(Series::line("", means))
}
