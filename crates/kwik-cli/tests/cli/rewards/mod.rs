//! `kwik reward` and its demos.

mod analysis;
mod arenas;
mod ask;
mod compare;
mod demos;
mod faults;
mod fit;
mod irl;
mod posterior;
mod predict;
mod resume;
mod surveys;

use serde_json::Value;

use crate::support::*;

const TRAVEL: &str = "examples/travelmode.csv";
const PATHS: &str = "examples/trajectories.csv --hypotheses examples/rewards.csv";

fn weight(fit: &Value, feature: &str) -> f64 {
    number(&fit["weights"][feature], "estimate")
}

/// A folder with `c.csv`, whose lines are the words of `rows`.
fn table(rows: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("c.csv", rows.split_whitespace().collect::<Vec<_>>().join("\n"));
    scratch
}

/// Rewrites the rows of the travel data into `changed.csv`. A row may become several.
fn change_travel(scratch: &Scratch, change: impl Fn(Vec<String>) -> Vec<Vec<String>>) {
    let text = scratch.read(TRAVEL);
    let (header, rows) = text.split_once('\n').unwrap();
    let rows = rows.lines().flat_map(|row| change(row.split(',').map(String::from).collect()));
    let rows: Vec<String> = rows.map(|cells| cells.join(",")).collect();
    scratch.write("changed.csv", format!("{header}\n{}\n", rows.join("\n")));
}

/// Lists every other traveller's bus ten times, with the copies unchosen.
fn duplicate_buses(scratch: &Scratch) {
    change_travel(scratch, |row| {
        let copies = if row[1] == "bus" && row[0].parse::<u32>().unwrap() % 2 == 1 { 9 } else { 0 };
        let mut copy = row.clone();
        copy[2] = "0".into();
        [vec![row], vec![copy; copies]].concat()
    });
}
