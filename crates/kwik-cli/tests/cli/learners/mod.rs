//! `kwik learn`, and the learners' demos.

mod advice;
mod demos;
mod faults;
mod kernel;
mod learn;
mod oracle;
mod saved;
mod spot_check;
mod streams;

use serde_json::Value;

/// Each row's prediction, or `None` where it was unknown.
fn predictions(result: &Value) -> Vec<Option<f64>> {
    result["predictions"].as_array().unwrap().iter().map(Value::as_f64).collect()
}

/// Checks every answer against the truth at its row, counted from 0, and that there was one.
#[track_caller]
fn assert_accurate(result: &Value, epsilon: f64, truth: impl Fn(usize) -> f64) {
    let predictions = predictions(result);
    for (row, answer) in predictions.iter().enumerate() {
        answer.inspect(|&answer| crate::support::assert_close(answer, truth(row), epsilon));
    }
    let unknown = predictions.iter().filter(|answer| answer.is_none()).count();
    assert_eq!(
        (result["rows"].clone(), result["unknown"].clone()),
        (predictions.len().into(), unknown.into())
    );
    assert!(unknown < predictions.len(), "nothing was answered");
    // Only a kernel that tunes itself counts its wrong answers, and only it has no bound.
    if result["wrong"].is_null() {
        assert!(result["labels"].as_u64().unwrap() <= result["bound"].as_u64().unwrap());
    }
}

fn csv(header: &str, rows: usize, row: impl FnMut(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

/// Spreads over -1 to 1 without repeating.
fn wave(row: usize, frequency: f64) -> f64 {
    (frequency * (row + 1) as f64).sin()
}
