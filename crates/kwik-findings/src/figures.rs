//! Bounds and estimates in words, tables, charts and JSON, for every job that judges a policy.

use kwik_core::Delta;
use kwik_evaluate::{Assessment, ValueEstimate};
use kwik_mdp::{Criterion, Objective};
use kwik_report::{IntervalPlot, numbers};
use kwik_task::option_names::{RETURN_RANGE, REWARD_RANGE};
use serde::Serialize;

/// The caption of a [`plot`].
pub const HOW_TO_READ: &str = "The dot is the estimate. Each line is a range that holds the true \
    figure, at the confidence given above.";

/// `1 - delta` as a percentage, rounded down.
pub fn confidence(delta: Delta) -> String {
    let millionths = ((1.0 - delta.get()) * 1e8 + 1e-7).floor().min(1e8 - 1.0);
    format!("{}%", millionths / 1e6)
}

/// An estimate, with its interval if that has two ends.
pub fn likely(estimate: Option<ValueEstimate>) -> Option<(f64, f64)> {
    estimate.filter(|it| it.width().is_finite())?.approximate
}

/// An [`Assessment`] in JSON. A bound that is infinite is written as `null`.
#[derive(Serialize)]
pub struct Figures {
    lower: f64,
    upper: f64,
    value: Option<f64>,
    approximate: Option<(f64, f64)>,
}

impl From<Assessment> for Figures {
    fn from(found: Assessment) -> Self {
        let Assessment { lower, upper, estimate, .. } = found;
        Self { lower, upper, value: found.value(), approximate: likely(estimate) }
    }
}

/// The estimate, to the digits that its interval supports.
pub fn shown(found: &Assessment) -> Option<String> {
    Some(numbers::estimate(found.value()?, likely(found.estimate)))
}

/// The bounds, to the digits that their distance from each other or from the estimate supports.
pub fn ends(found: &Assessment) -> (String, String) {
    let or_else =
        |end: f64, other: f64| if end.is_finite() { end } else { found.value().unwrap_or(other) };
    let (lower, upper) =
        numbers::interval(or_else(found.lower, found.upper), or_else(found.upper, found.lower));
    let shown = |end: f64, text: String| if end.is_finite() { text } else { "none".into() };
    (shown(found.lower, lower), shown(found.upper, upper))
}

/// "between 1 and 2", without an end that only restates the range from `least` to `most`.
pub fn between(found: &Assessment, (least, most): (f64, f64)) -> Option<String> {
    let (lower, upper) = ends(found);
    let slack = Some(1e-6 * (most - least)).filter(|it| it.is_finite()).unwrap_or(0.0);
    match (found.lower > least + slack, found.upper < most - slack) {
        (true, true) => Some(format!("between {lower} and {upper}")),
        (true, false) => Some(format!("at least {lower}")),
        (false, true) => Some(format!("at most {upper}")),
        (false, false) => None,
    }
}

/// Three digits of a figure above 0, and never more than it.
pub fn toward_zero(figure: f64) -> String {
    let grain = 10_f64.powf(figure.log10().floor() - 2.0);
    numbers::significant((figure / grain * (1.0 - 1e-12)).floor() * grain, 3)
}

/// The text with a capital. It must begin with an ASCII letter.
pub fn sentence(mut text: String) -> String {
    text[..1].make_ascii_uppercase();
    text
}

/// What to say where nothing limits the rewards. Their range alone would not limit a total.
pub fn ask_for_range(objective: Option<Objective>) -> String {
    let (what, option) = match objective.map(|it| it.criterion()) {
        Some(Criterion::Total) => ("that an episode can earn", RETURN_RANGE),
        _ => ("reward of one step", REWARD_RANGE),
    };
    format!("For bounds, give the least and the greatest {what} with {}.", option.set_to("LO,HI"))
}

/// The header and the rows of a table of named quantities, with their bounds if they have any.
pub fn table(rows: &[(String, Assessment)]) -> (Vec<String>, Vec<Vec<String>>) {
    let has_bounds = rows.iter().any(|(_, it)| it.lower.is_finite() || it.upper.is_finite());
    let kept = |[name, lower, upper, estimate, likely]: [String; 5]| match has_bounds {
        true => vec![name, lower, upper, estimate, likely],
        false => vec![name, estimate, likely],
    };
    let row = |(name, found): &(String, Assessment)| {
        let (lower, upper) = ends(found);
        let likely = likely(found.estimate).map_or("none".into(), numbers::span);
        kept([name.clone(), lower, upper, shown(found).unwrap_or("none".into()), likely])
    };
    let header = ["", "lower", "upper", "estimate", "approximate 95% (not a bound)"];
    (kept(header.map(String::from)), rows.iter().map(row).collect())
}

/// A chart of named quantities, if each has both of its bounds.
pub fn plot(title: String, rows: &[(String, Assessment)]) -> Option<IntervalPlot> {
    let mut plot = IntervalPlot::new(title);
    for (name, found) in rows {
        found.width().is_finite().then_some(())?;
        plot.add(name, "", found.value().unwrap_or(f64::NAN), found.lower, found.upper);
    }
    (!rows.is_empty()).then_some(plot)
}
