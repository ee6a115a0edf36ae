//! `learn kernel`, and intervals.

use serde_json::Value;

use super::{assert_accurate, csv, predictions, wave};
use crate::support::*;

const KERNEL: &str = "learn kernel data.csv --length-scale 0.7 --weight-bound 5";

fn point(row: usize) -> (f64, f64) {
    (2020.0 + wave(row, 1.3) / 2.0, wave(row, 2.9) / 2.0)
}

/// One bump, so its norm is its height.
fn bump(row: usize) -> f64 {
    let (a, b) = point(row);
    4.0 * (-((a - 2020.2).powi(2) + b * b) / (2.0 * 0.49)).exp()
}

fn with_data(rows: usize, label: impl Fn(usize) -> f64) -> Scratch {
    let scratch = Scratch::new();
    let row = |row| format!("{},{},{}", point(row).0, point(row).1, label(row));
    scratch.write("data.csv", csv("a,b,y", rows, row));
    scratch
}

/// Checks each interval, and returns how many unknown rows had one.
fn assert_enclosed(result: &Value, truth: impl Fn(usize) -> f64) -> usize {
    let mut unknown = 0;
    for (row, answer) in predictions(result).iter().enumerate() {
        let Some((lower, upper)) = result["lower"][row].as_f64().zip(result["upper"][row].as_f64())
        else {
            assert!(answer.is_none(), "row {row} has an answer and no interval");
            continue;
        };
        assert!((lower..=upper).contains(&truth(row)), "row {row}: {lower} to {upper}");
        unknown += usize::from(answer.is_none());
    }
    unknown
}

#[test]
fn a_smooth_function_takes_few_labels_wherever_its_inputs_lie() {
    let result = with_data(1000, bump).json(&format!("{KERNEL} --epsilon 0.05"));
    assert_accurate(&result, 0.05, bump);
    assert!(number(&result, "labels") <= 30.0 && number(&result, "bound") < 1000.0);
    assert_eq!(assert_enclosed(&result, bump) as f64, number(&result, "labels"));
}

#[test]
fn noise_and_misspecification_widen_the_intervals() {
    let scratch = with_data(400, |row| bump(row) + 0.03 * wave(row, 7.7));
    let result = scratch.json(&format!("{KERNEL} --noise 0.03 --epsilon 0.3"));
    assert_accurate(&result, 0.3, bump);
    assert_enclosed(&result, bump);
    let result = scratch.json(&format!("{KERNEL} --misspecification 0.03 --epsilon 0.3"));
    assert_enclosed(&result, |row| bump(row) + 0.03 * wave(row, 7.7));
}

#[test]
fn the_file_has_the_intervals_of_the_json() {
    let scratch = Scratch::new();
    scratch.write("data.csv", "x,y\n0,1\n2,\n0.05,\n");
    let result = scratch.json("learn lipschitz data.csv --lipschitz 1 --output out.csv");
    let written = scratch.read("out.csv");
    let rows: Vec<Vec<_>> = written.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((&rows[0][4..], &rows[1][4..]), (&["lower", "upper"][..], &["", ""][..]));
    for (row, ends) in [(1, [-1.0, 3.0]), (2, [0.95, 1.05])] {
        for (place, key) in ["lower", "upper"].into_iter().enumerate() {
            assert_eq!(rows[row + 1][4 + place].parse().ok(), result[key][row].as_f64());
            assert_close(result[key][row].as_f64().unwrap(), ends[place], 1e-9);
        }
    }
}

#[test]
fn a_contradiction_gives_the_norm_needed() {
    let scratch = Scratch::new();
    // The inputs are too far apart to interact, so the norm is that of (3, 4, 12). The second file's
    // last row is answered; its labels differ by 0.5 where the bumps differ by 0.001 / 0.7.
    for (rows, norm) in
        [("0,3\n100,4\n200,12", "at least 12.99"), ("0,0\n0.001,0.5", "at least 350,")]
    {
        scratch.write("data.csv", format!("x,y\n{rows}\n"));
        let message = scratch.fails("learn kernel data.csv --length-scale 0.7 --weight-bound 6");
        assert_contains(&message, &format!("need a norm of {norm}"));
    }
}

#[test]
fn a_saved_kernel_opens_and_keeps_its_length_scale() {
    let scratch = Scratch::new();
    scratch.write("state.json", include_str!("../../fixtures/learner-1-kernel.json"));
    scratch.write("data.csv", "x\n0.001\n0.5\n");
    let result = scratch.json("learn kernel data.csv --resume state.json");
    assert_close(result["predictions"][0].as_f64().unwrap(), 2.0, 1e-4);
    assert!(result["predictions"][1].is_null());
    let message = scratch.fails("learn kernel data.csv --resume state.json --length-scale 2");
    assert_contains(&message, "saved with --length-scale 0.7");
}

#[test]
fn with_no_scale_it_tunes_itself_and_claims_no_bound_or_interval() {
    let scratch = with_data(600, bump);
    let result = scratch.json("learn kernel data.csv --epsilon 0.05");
    assert_accurate(&result, 0.05, bump);
    assert!(number(&result, "labels") <= 40.0 && result["wrong"] == 0);
    assert!(result["bound"].is_null() && result["lower"].is_null());
    assert!(result["spot_check"].is_null(), "there is no oracle to check with");
    assert_contains(&scratch.misused("learn kernel data.csv --noise 0.1"), "needs --length-scale");
    assert_contains(&scratch.misused("learn kernel data.csv --length-scale 1"), "--weight-bound");
}

#[test]
fn a_tuned_kernel_counts_and_learns_its_wrong_answers_and_resumes_as_if_unbroken() {
    // The first rows give no sign of the jump.
    let input = |row: usize| if row < 40 { wave(row, 1.3) } else { 1.3 * wave(row, 1.3) };
    let target = |row| input(row).sin() + f64::from(input(row) > 1.1);
    let rows = |first: usize, count| {
        csv("x,y", count, |row| format!("{},{}", input(first + row), target(first + row)))
    };
    let scratch = Scratch::new();
    for (name, first, count) in [("all.csv", 0, 120), ("early.csv", 0, 80), ("late.csv", 80, 40)] {
        scratch.write(name, rows(first, count));
    }
    let whole = scratch.json("learn kernel all.csv");
    let is_wrong = |&(row, answer): &(usize, &Option<f64>)| {
        answer.is_some_and(|answer| (answer - target(row)).abs() > 0.1)
    };
    let wrong = predictions(&whole).iter().enumerate().filter(is_wrong).count();
    assert!(wrong > 0 && whole["wrong"] == wrong, "{wrong}");
    assert_eq!(number(&whole, "labels"), number(&whole, "unknown") + wrong as f64);

    assert!(number(&scratch.json("learn kernel early.csv --save state.json"), "wrong") > 0.0);
    let resumed = scratch.json("learn kernel late.csv --resume state.json");
    assert_eq!(predictions(&resumed), predictions(&whole)[80..]);
    assert_eq!(resumed["total_labels"], whole["total_labels"]);
    let message = scratch.fails("learn kernel late.csv --resume state.json --length-scale 2");
    assert_contains(&message, "saved without --length-scale");
}
