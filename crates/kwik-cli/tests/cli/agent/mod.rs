//! `kwik run` and `kwik certify`.

mod certify;
mod gymnasium;
mod resume;
mod run;

use serde_json::Value;

fn number(value: &Value, key: &str) -> f64 {
    value[key].as_f64().unwrap_or_else(|| panic!("no number {key} in {value}"))
}

fn assert_brackets(certificate: &Value, truth: f64) {
    let (lower, upper) = (number(certificate, "lower"), number(certificate, "upper"));
    assert!(lower <= truth && truth <= upper, "{truth} is outside [{lower}, {upper}]");
}

/// The summary on one line, so that tests do not depend on where it wraps.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
