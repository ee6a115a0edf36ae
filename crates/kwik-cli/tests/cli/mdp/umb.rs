//! Models in the UMB format: those that Storm wrote, and damaged ones made here.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_close, assert_contains, number, repository, unwrapped};

fn stored(name: &str) -> Vec<u8> {
    fs::read(repository().join("crates/kwik-cli/tests/fixtures/umb").join(name)).unwrap()
}

#[test]
fn questions_about_storms_files_have_their_closed_forms() {
    let scratch = Scratch::new();
    let arrive = "--reach over --reach '!lost'";
    for file in ["courier.umb", "courier-named.umb"] {
        scratch.write("m.umb", stored(file));
        for (question, truth) in [
            (arrive.to_owned(), 1.0),
            (format!("{arrive} --avoid road"), 0.75),
            (format!("{arrive} --minimize"), 0.0),
            (format!("{arrive} --horizon 5"), 65.0 / 81.0),
            // Waiting is free and flying is cheap, but neither is sure to arrive.
            (format!("{arrive} --reward-model hours --minimize"), 10.0),
            ("--reach over --reward-model hours --minimize".into(), 0.5),
            ("--reach init".into(), 1.0),
            ("--steps-to over --minimize".into(), 1.0),
            ("--steps-to over --steps-to '!lost' --minimize --relative".into(), 4.0),
        ] {
            let result = scratch.json(&format!("solve m.umb {question}"));
            assert_close(number(&result, "value"), truth, 1e-9);
        }
        let endless = scratch.fails("solve m.umb --reach over --reward-model hours");
        assert_contains(&unwrapped(&endless), "infinite: from state `0`");
        assert_contains(&scratch.fails("solve m.umb --reach home"), "`lost`, `over`, `road`");
    }
    assert_contains(&scratch.ok(&format!("solve m.umb {arrive} --avoid road")), "fly");
    scratch.misused("solve riverswim --reach over");
}

#[test]
fn the_worst_start_is_named_and_is_the_slowest_or_the_least_likely() {
    let scratch = Scratch::new();
    scratch.write("m.umb", stored("courier.umb"));
    let steps = "solve m.umb --steps-to over --minimize --start 0,3";
    assert_close(number(&scratch.json(steps), "value"), 2.0, 1e-9);
    let worst = scratch.json(&format!("{steps} --worst-start"));
    assert_close(number(&worst, "value"), 3.0, 1e-9);
    assert_eq!(worst["worst_start"], "3");
    let summary = unwrapped(&scratch.ok(&format!("{steps} --worst-start")));
    assert_contains(&summary, "takes 3.000000 steps on average to reach the goal, from the worst");
    let soon = scratch.json("solve m.umb --reach over --horizon 1 --start 0,3 --worst-start");
    assert_close(number(&soon, "value"), 1.0 / 3.0, 1e-9);
    assert_contains(&scratch.fails("solve m.umb --steps-to over"), "number of steps");
    scratch.misused("solve m.umb --steps-to over --reward-model hours");
    scratch.misused("solve riverswim --steps-to over");
}

#[test]
fn a_solve_that_misses_its_tolerance_leads_with_that_and_a_range() {
    let scratch = Scratch::new();
    let short = "solve riverswim --iteration-limit 1";
    let summary = unwrapped(&scratch.ok(short));
    assert!(summary.starts_with("The tolerance of 1e-6 was not reached."), "{summary}");
    assert!(summary.contains("earns between") && !summary.contains('±'), "{summary}");
    let result = scratch.json(short);
    assert!(number(&result, "lower") < 8027.107 && 8027.107 < number(&result, "upper"));
    let relative = scratch.json("solve riverswim --relative --tolerance 1e-3");
    assert_eq!(relative["stopped"], "converged");
    assert!(number(&relative, "start_error_bound") < 8.03);
    assert_close(number(&relative, "value"), 8027.107, 8.03);
}

/// From state 0, at a cost of -3, the goal comes with chance 1/4. From there, at 5, it goes back.
#[test]
fn a_file_from_umbi_has_its_closed_forms_under_each_objective() {
    let scratch = Scratch::new();
    scratch.write("m.umb", stored("umbi-int.umb"));
    for (question, truth) in [
        ("--reach goal --reward-model cost", -12.0),
        ("--reach goal --average", 0.2),
        ("--reach '!goal' --average", 0.8),
        ("--reward-model cost --average", 0.8 * -3.0 + 0.2 * 5.0),
        ("--reach goal --gamma 0.5", 0.25 / (1.0 - 0.75 * 0.5)),
    ] {
        assert_close(
            number(&scratch.json(&format!("solve m.umb {question}")), "value"),
            truth,
            1e-6,
        );
    }
    scratch.misused("solve m.umb --reach goal --reward-model cost --average");
}

#[test]
fn values_that_are_left_out_are_zeros_but_those_cut_off_are_missed() {
    let scratch = Scratch::new();
    let whole = chain(&json!({}), &[0, 1, 1]);
    // The rewards come last: a header and one block, before the two blocks that close the archive.
    let cut = &whole[..whole.len() - 4 * 512];
    scratch.write("m.umb", [cut, &[0; 1024]].concat());
    assert_close(number(&scratch.json("solve m.umb --gamma 1"), "value"), 0.0, 0.0);
    scratch.write("m.umb", cut);
    assert_contains(&scratch.fails("solve m.umb --gamma 1"), "cut short");
}

/// A chain that tosses a coin until heads, as a plain archive, after `change` to its index.
fn chain(change: &Value, targets: &[u64]) -> Vec<u8> {
    let mut index = json!({
        "format-version": 1,
        "transition-system": {
            "time": "discrete", "#players": 0, "#states": 2, "#choices": 2, "#branches": 3,
            "branch-probability-type": {"type": "double"},
        },
        "annotations": {"rewards": {"gain": {"applies-to": ["branches"], "type": {"type": "rational"}}}},
    });
    for (key, value) in change.as_object().unwrap() {
        index["transition-system"][key] = value.clone();
    }
    let words =
        |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in [
        ("state-is-initial.bin", words(&[1])),
        ("index.json", index.to_string().into_bytes()),
        ("choice-to-branches.bin", words(&[0, 2, 3])),
        ("branch-to-target.bin", words(targets)),
        ("branch-to-probability.bin", words(&[0.5, 0.5, 1.0].map(f64::to_bits))),
        ("annotations/rewards/gain/branches/values.bin", words(&[-3_i64 as u64, 2, 4, 1, 0, 1])),
    ] {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn a_chain_is_read_and_other_kinds_are_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write("m.umb", chain(&json!({}), &[0, 1, 1]));
    assert_close(number(&scratch.json("solve m.umb --gamma 1"), "value"), 2.5, 1e-9);
    for (change, name) in [
        (json!({"time": "stochastic"}), "CTMC"),
        (json!({"time": "urgent-stochastic", "#players": 1}), "Markov automaton"),
        (json!({"#players": 2}), "game"),
        (json!({"#players": 1, "#observations": 2}), "POMDP"),
        (json!({"branch-probability-type": null}), "LTS"),
        (json!({"branch-probability-type": {"type": "double-interval"}}), "interval"),
        (json!({"#states": u64::MAX}), "too large"),
        (json!({"#choices": u64::MAX}), "too large"),
        (json!({"#branches": 4}), "damaged"),
    ] {
        scratch.write("m.umb", chain(&change, &[0, 1, 1]));
        assert_contains(&unwrapped(&scratch.fails("solve m.umb")), name);
    }
}

#[test]
fn a_damaged_or_oversized_archive_is_refused() {
    let scratch = Scratch::new();
    scratch.write("m.umb", chain(&json!({}), &[0, 2, 1]));
    assert_contains(&unwrapped(&scratch.fails("solve m.umb")), "leads to state 2 of 2");
    let mut huge = tar::Header::new_ustar();
    huge.set_path("padding.bin").unwrap();
    huge.set_size(1 << 40);
    huge.set_cksum();
    scratch.write("m.umb", huge.as_bytes());
    assert_contains(&unwrapped(&scratch.fails("solve m.umb")), "far more than its model needs");
    for whole in [stored("courier.umb"), stored("courier-named.umb")] {
        for place in [0, whole.len() / 3, whole.len() / 2, whole.len() - 6] {
            let mut flipped = whole.clone();
            flipped[place] ^= 0x10;
            for bytes in [&whole[..place], &flipped] {
                scratch.write("m.umb", bytes);
                scratch.fails("solve m.umb --reach over");
            }
        }
    }
}
