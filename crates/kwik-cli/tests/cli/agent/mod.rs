//! `kwik run` and `kwik certify`.

mod certify;
mod evaluate;
mod gymnasium;
mod judging;
mod kernel;
mod logs;
mod questions;
mod resume;
mod run;
mod select;
#[cfg(unix)]
mod signals;
mod structure;
mod trials;

use serde_json::Value;

use crate::support::*;

fn assert_brackets(certificate: &Value, truth: f64) {
    let (lower, upper) = (number(certificate, "lower"), number(certificate, "upper"));
    assert!(lower <= truth && truth <= upper, "{truth} is outside [{lower}, {upper}]");
}
