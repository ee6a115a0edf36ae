//! Numbers as people read them. Bounds are rounded outward, so a printed bound is still true.

use thousands::Separable;

const DIGITS: usize = 6;
/// Up to this many digits, a decimal survives the trip through an `f64`.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy)]
enum Rounding {
    Nearest,
    Down,
    Up,
}

/// Six significant digits.
pub fn number(value: f64) -> String {
    significant(value, DIGITS)
}

/// That many significant digits, or all those before the point if they are more.
pub fn significant(value: f64, digits: usize) -> String {
    round(value, digits, Rounding::Nearest)
}

/// A lower bound, rounded down.
pub fn lower(value: f64) -> String {
    round(value, DIGITS, Rounding::Down)
}

/// An upper bound, rounded up.
pub fn upper(value: f64) -> String {
    round(value, DIGITS, Rounding::Up)
}

/// Both ends of an interval, rounded outward, with enough digits to show its width.
pub fn bounds(lower: f64, upper: f64) -> (String, String) {
    let shared = (lower.abs().max(upper.abs()) / (upper - lower)).log10().ceil();
    let digits = if shared.is_finite() { DIGITS.max(shared as usize + 2) } else { DIGITS };
    (round(lower, digits, Rounding::Down), round(upper, digits, Rounding::Up))
}

/// An estimate, to the digits that its approximate interval supports, or else to four.
pub fn estimate(value: f64, interval: Option<(f64, f64)>) -> String {
    let digits = interval.map_or(4, |(lower, upper)| digits_within(value, upper - lower));
    significant(value, digits)
}

/// Both ends of an interval, rounded outward to about two digits of its width.
pub fn interval(lower: f64, upper: f64) -> (String, String) {
    let end = |end: f64, rounding| round(end, digits_within(end, upper - lower), rounding);
    (end(lower, Rounding::Down), end(upper, Rounding::Up))
}

/// An [`interval`] as "1.2 to 3.4".
pub fn span((lower, upper): (f64, f64)) -> String {
    let (lower, upper) = interval(lower, upper);
    format!("{lower} to {upper}")
}

/// The significant digits of `value` down to the second of `width`.
fn digits_within(value: f64, width: f64) -> usize {
    match value.abs().log10().floor() - width.log10().floor() {
        shared if shared.is_finite() => (shared + 2.0).max(2.0) as usize,
        _ => DIGITS,
    }
}

fn round(value: f64, digits: usize, rounding: Rounding) -> String {
    if value == 0.0 || !value.is_finite() {
        return (value + 0.0).to_string();
    }
    let plain = (1e-4..1e12).contains(&value.abs());
    let whole_digits = if plain { value.abs().log10() as usize + 1 } else { 1 };
    let decimals = digits.max(whole_digits).min(EXACT_DIGITS) - 1;
    let nearest = |value: f64| format!("{value:.decimals$e}").parse().unwrap_or(value);
    let mut rounded = nearest(value);
    let last_digit = 10_f64.powf(value.abs().log10().floor() - decimals as f64);
    let is_safe = |rounded: f64| match rounding {
        Rounding::Nearest => true,
        Rounding::Down => rounded <= value,
        Rounding::Up => rounded >= value,
    };
    if !is_safe(rounded) {
        rounded = nearest(rounded + last_digit.copysign(value - rounded));
    }
    // At the very ends of the range there may be no shorter number on the safe side.
    if !is_safe(rounded) || !rounded.is_finite() {
        rounded = value;
    }
    if plain { rounded.to_string() } else { format!("{rounded:e}") }
}

/// A whole number with its thousands apart: 1,234,567.
pub fn count(amount: u64) -> String {
    amount.separate_with_commas()
}

/// A forecast of a [`count`], rounded up to two digits.
pub fn rough_count(amount: u64) -> String {
    let grain = 10_u64.pow(amount.max(10).ilog10() - 1);
    count(amount.div_ceil(grain) * grain)
}

/// A sum that may run into millions, with its thousands apart.
pub fn total(value: f64) -> String {
    if !(1e4..1e15).contains(&value.abs()) {
        return number(value);
    }
    format!("{}{}", if value < 0.0 { "-" } else { "" }, count(value.abs().round() as u64))
}

/// "1 step" or "2,000 steps".
pub fn plural(amount: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(amount), if amount == 1 { "" } else { "s" })
}

/// A share of one as a percentage, which reads 100% only if it is.
pub fn percent(share: f64) -> String {
    let shown = (3..EXACT_DIGITS)
        .map(|digits| significant(100.0 * share, digits))
        .find(|text| text != "100" || share >= 1.0);
    format!("{}%", shown.as_deref().unwrap_or("100"))
}

/// A duration, in the unit that suits it.
pub fn seconds(seconds: f64) -> String {
    let (amount, unit) = match seconds {
        ..1.0 => (seconds * 1e3, "ms"),
        ..120.0 => (seconds, "s"),
        ..7200.0 => (seconds / 60.0, "min"),
        _ => (seconds / 3600.0, "h"),
    };
    format!("{} {unit}", significant(amount, 3))
}

/// A size, in the decimal unit that suits it.
pub fn bytes(bytes: f64) -> String {
    let units = ["bytes", "kB", "MB", "GB", "TB"];
    let power = ((bytes.log10() / 3.0) as usize).min(units.len() - 1);
    format!("{} {}", significant(bytes / 1000_f64.powi(power as i32), 3), units[power])
}

/// Whether most of a column's cells begin like a number.
#[cfg(any(feature = "pages", feature = "summaries"))]
pub(crate) fn looks_numeric<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let (mut numbers, mut words) = (0, 0);
    for cell in cells {
        match cell.trim_start_matches(['-', '+', '±', '<', '>', ' ']).chars().next() {
            Some('0'..='9') => numbers += 1,
            Some(_) => words += 1,
            None => {}
        }
    }
    numbers > 0 && numbers >= words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn numbers_are_short_and_keep_their_whole_part() {
        for (value, text) in [
            (8_027.107_3, "8027.11"),
            (-0.0, "0"),
            (0.5, "0.5"),
            (2_981_234.56, "2981235"),
            (1.234_567_8e-7, "1.23457e-7"),
            (3e20, "3e20"),
            (f64::NEG_INFINITY, "-inf"),
        ] {
            assert_eq!(number(value), text);
        }
        assert_eq!([total(-2_981_234.56), total(12.5)], ["-2,981,235", "12.5"]);
        assert_eq!(plural(1_234_567, "step"), "1,234,567 steps");
        assert_eq!([percent(0.95), percent(0.99999), percent(1.0)], ["95%", "99.999%", "100%"]);
        assert_eq!([seconds(0.0123), seconds(600.0)], ["12.3 ms", "10 min"]);
    }

    #[test]
    fn bounds_round_outward() {
        assert_eq!([lower(0.999_999_9), upper(0.999_999_9)], ["0.999999", "1"]);
        assert_eq!([lower(-1.000_000_1), upper(-1.000_000_1)], ["-1.00001", "-1"]);
        assert_eq!([lower(0.25), upper(0.25)], ["0.25", "0.25"]);
        let (low, high) = bounds(8_027.107_01, 8_027.107_33);
        assert_eq!([low, high], ["8027.10701", "8027.10733"]);
    }

    #[test]
    fn figures_have_the_digits_that_their_interval_supports() {
        assert_eq!(estimate(0.181_234, Some((0.17, 0.195))), "0.181");
        assert_eq!(estimate(-188.734, Some((-197.0, -181.0))), "-189");
        assert_eq!(interval(0.004_321, 0.987_65), ("0.0043".into(), "0.99".into()));
        assert_eq!(interval(7_919.95, 7_922.876), ("7919.9".into(), "7922.9".into()));
    }

    proptest! {
        #![proptest_config(crate::seeded(4000))]

        #[test]
        fn a_printed_bound_is_true_and_close(value in prop_oneof![any::<f64>(), -1e4..1e4]) {
            let (low, high): (f64, f64) = (lower(value).parse()?, upper(value).parse()?);
            prop_assert!(low <= value && value <= high);
            prop_assert!(!value.is_normal() || high - low <= 2e-5 * value.abs());
        }
    }
}
