//! An axis with round ticks. plotters' own can loop for ever on an empty or extreme range.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::numbers;

/// Keeps differences of values finite, and steps between ticks normal.
const LARGEST: f64 = 1e300;
const SMALLEST: f64 = 1e-290;

#[derive(Clone, Debug)]
pub(super) struct Axis {
    start: f64,
    end: f64,
    is_log: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Covers those of `values` that it can show, with `margin` times their span to spare.
    pub(super) fn covering(values: impl Iterator<Item = f64>, is_log: bool, margin: f64) -> Self {
        let mut axis = Self { start: 0.0, end: 1.0, is_log, ticks: Vec::new() };
        let values = values.filter(|&value| axis.shows(value)).map(|value| axis.scaled(value));
        let span = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = span.unwrap_or((0.0, 1.0));
        if high - low <= (1e-9 * high.abs()).max(SMALLEST) {
            let spread = if is_log || high.abs() < 1e-280 { 1.0 } else { 0.1 * high.abs() };
            (low, high) = (if low == 0.0 { 0.0 } else { low - spread }, high + spread);
        }
        // An axis that starts or ends at zero does so exactly.
        let spare = |end: f64| if end == 0.0 { 0.0 } else { margin * (high - low) };
        (axis.start, axis.end) = (low - spare(low), high + spare(high));
        axis.ticks = if is_log {
            log_ticks(axis.start, axis.end)
        } else {
            linear_ticks(axis.start, axis.end)
        };
        axis
    }

    /// Row `i` of `labels` is at `i`, counted from the top.
    pub(super) fn rows(labels: impl Iterator<Item = String>) -> Self {
        let ticks: Vec<_> = labels.enumerate().map(|(row, label)| (row as f64, label)).collect();
        Self { start: ticks.len() as f64 - 0.5, end: -0.5, is_log: false, ticks }
    }

    pub(super) fn without_ticks(self) -> Self {
        Self { ticks: Vec::new(), ..self }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_log)
    }

    /// Where `value` falls, from 0 to 1. Anything beyond an end is at that end.
    pub(super) fn share(&self, value: f64) -> f64 {
        ((self.scaled(value) - self.start) / (self.end - self.start)).clamp(0.0, 1.0)
    }

    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        self.ticks.iter().map(|(_, label)| label.as_str())
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.is_log {
            value.clamp(SMALLEST, LARGEST).log10()
        } else {
            value.clamp(-LARGEST, LARGEST)
        }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().map(|&(value, _)| value);
        if hint.weight().allow_light_points() { Vec::new() } else { ticks.collect() }
    }

    fn range(&self) -> Range<f64> {
        let value = |scaled| if self.is_log { 10_f64.powf(scaled) } else { scaled };
        value(self.start)..value(self.end)
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|tick| tick.0 == *value)
            .map(|tick| tick.1.clone())
            .unwrap_or_default()
    }
}

/// Three to eight multiples of 1, 2 or 5 times a power of ten.
fn linear_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let least = (high - low) / 7.0;
    let power = 10_f64.powf(least.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= least).unwrap_or(10.0);
    let first = (low / step - 1e-6).ceil();
    let values = (0..9).map(|index| (first + f64::from(index)) * step);
    let largest = low.abs().max(high.abs());
    // A suffix would only lengthen ticks that differ in their last digits.
    let scale = if step * 100.0 >= largest { largest } else { 0.0 };
    values
        .filter(|value| *value <= high + 1e-6 * step)
        .map(|value| (value, label(value, scale)))
        .collect()
}

/// `low` and `high` are exponents.
fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    if high - low < 1.0 {
        return linear_ticks(10_f64.powf(low), 10_f64.powf(high));
    }
    let multiples: &[f64] = if high - low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let exponents =
        (low.floor() as i32..=high.ceil() as i32).step_by(((high - low) / 8.0).ceil() as usize);
    exponents
        .flat_map(|exponent| multiples.iter().map(move |multiple| multiple * 10_f64.powi(exponent)))
        .filter(|value| (low - 1e-9..=high + 1e-9).contains(&value.log10()))
        .map(|value| (value, label(value, value)))
        .collect()
}

/// A tick in the unit that suits numbers the size of `scale`.
fn label(value: f64, scale: f64) -> String {
    let (unit, suffix) = match scale {
        _ if value == 0.0 => (1.0, ""),
        1e4..1e6 => (1e3, "k"),
        1e6..1e9 => (1e6, "M"),
        1e9..1e12 => (1e9, "G"),
        _ => (1.0, ""),
    };
    numbers::significant(value / unit, 12).replace('-', "−") + suffix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(values: [f64; 2], is_log: bool, expected: &str) {
        let axis = Axis::covering(values.into_iter(), is_log, 0.0);
        assert_eq!(axis.labels().collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn ticks_are_round() {
        check([0.0, 1.0], false, "0 0.2 0.4 0.6 0.8 1");
        check([-0.3, 0.3], false, "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
        check([0.0, 2.2e6], false, "0 0.5M 1M 1.5M 2M");
        check([1.0, 1e5], true, "1 10 100 1000 10k 100k");
        check([3.0, 60.0], true, "5 10 20 50");
        check([5.0, 5.0], false, "4.6 4.8 5 5.2 5.4");
    }
}
