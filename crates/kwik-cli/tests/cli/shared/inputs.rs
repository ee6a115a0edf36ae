//! Every command reads files as people save them, and explains those that it cannot read.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::cases::*;
use crate::support::*;

/// Rewrites each line from its number, which is 0 for the header, and its cells.
fn relined(text: &str, line: impl Fn(usize, Vec<&str>) -> String) -> String {
    let lines = text.lines().enumerate();
    lines.map(|(number, cells)| line(number, cells.split(',').collect()) + "\n").collect()
}

fn forms(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, rows) = clean.split_once('\n').unwrap();
    let from_pandas = relined(clean, |number, cells| match number {
        0 => format!(",{header}"),
        _ => format!("{},{}", number - 1, cells.join(",")),
    });
    let from_r = relined(clean, |number, cells| match number {
        0 => format!("\"\",\"{}\"", cells.join("\",\"")),
        _ => format!("\"{number}\",{}", cells.join(",").replace("false", "FALSE")),
    });
    let texts = [
        ("a byte-order mark and CRLF", format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        ("tabs", clean.replace(',', "\t")),
        ("semicolons and decimal commas", clean.replace(',', ";").replace('.', ",")),
        ("a padded header in capitals", format!(" {}\n{rows}", capitals(header))),
        ("empty rows", clean.replace('\n', "\n\n,,\n")),
        ("a title", format!("Results, second try\nExported on 1 May\n\n{clean}")),
        ("an index from pandas", from_pandas),
        ("row names from R", from_r),
    ];
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(|(form, text)| (form, text.into())).chain([("UTF-16", utf16)]).collect()
}

/// The names that kwik expects, in capitals. A user's own names are echoed as they are spelled.
fn capitals(header: &str) -> String {
    let is_own = |name: &str| [MARKUP, FORMULA, ESCAPE].contains(&name);
    let spell = |name: &str| if is_own(name) { name.into() } else { name.to_uppercase() };
    header.split(',').map(spell).collect::<Vec<_>>().join(" , ")
}

#[test]
fn every_table_reads_the_same_however_it_was_saved() {
    each_reader(|case, scratch| {
        let folded = || result(scratch, case.command).to_string().to_lowercase();
        let expected = folded();
        for table in case.tables() {
            let clean = scratch.read(table);
            for (form, bytes) in forms(&clean) {
                scratch.write(table, bytes);
                assert_eq!(folded(), expected, "kwik {}: {table} with {form}", case.command);
            }
            scratch.write(table, clean);
        }
    });
}

#[test]
fn a_missing_or_empty_input_fails_by_name() {
    each_reader(|case, scratch| {
        for input in case.inputs() {
            let clean = scratch.read(input);
            fs::remove_file(scratch.path(input)).unwrap();
            assert_contains(&scratch.fails(case.command), &format!("cannot read {input}"));
            scratch.write(input, "");
            assert_contains(&scratch.fails(case.command), input);
            scratch.write(input, clean);
        }
    });
}

#[test]
fn a_word_in_place_of_a_number_is_an_error_with_its_line_and_column() {
    each_reader(|case, scratch| {
        for table in case.tables() {
            let clean = scratch.read(table);
            let rows: Vec<Vec<_>> = clean.lines().map(|line| line.split(',').collect()).collect();
            let Some(column) = rows[2].iter().position(|cell| cell.contains('.')) else { continue };
            let broken = relined(&clean, |number, mut cells| {
                cells[column] = if number == 2 { "1.5 kg" } else { cells[column] };
                cells.join(",")
            });
            scratch.write(table, broken);
            let place = format!("{table}, line 3, column `{}`", rows[0][column]);
            assert_contains(&scratch.fails(case.command), &place);
            scratch.write(table, &clean);
        }
    });
}

/// The JSON pointer of everything inside `value`, taking two items from each list.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => (0..2).map(|index| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let inner = inner.into_iter().flat_map(|(key, value)| pointers(value, &format!("{at}/{key}")));
    inner.chain([at.into()]).collect()
}

#[test]
fn saved_state_with_any_one_value_changed_never_panics() {
    let odd =
        [json!(0), json!(-1), json!(7), json!(1e308), json!(u64::MAX), json!([]), json!(null)];
    each_reader(|case, scratch| {
        for file in case.inputs().filter(|input| input.ends_with(".json")) {
            let saved: Value = serde_json::from_str(&scratch.read(file)).unwrap();
            let edits =
                (prop::sample::select(pointers(&saved, "")), prop::sample::select(odd.to_vec()));
            let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
            let config = Config { cases: 100, rng_seed, failure_persistence, ..Config::default() };
            let outcome = TestRunner::new(config).run(&edits, |(pointer, value)| {
                let mut edited = saved.clone();
                *edited.pointer_mut(&pointer).unwrap() = value;
                scratch.write(file, edited.to_string());
                let Run { code, stderr, .. } = scratch.run(case.command);
                prop_assert!(code == 0 || ((1..=2).contains(&code) && stderr.contains("error: ")));
                Ok(())
            });
            assert_eq!(outcome, Ok(()), "kwik {}", case.command);
        }
    });
}
