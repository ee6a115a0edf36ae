use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::exit::Usage;
use crate::global::Global;
use crate::table::{Name, Table};

fn put(output: &Output, text: &str) {
    output.write(|file| Ok(file.write_all(text.as_bytes())?)).unwrap();
}

#[track_caller]
fn check_error<T: std::fmt::Debug>(result: anyhow::Result<T>, expected: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing_else() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out");
    let output = Output::claim("--log", &path).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    put(&output, "old");
    let failed = output.write(|file| {
        file.write_all(&[b'x'; 200_000])?;
        anyhow::bail!("stopped")
    });
    check_error(failed, "stopped");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_unwritable_path_is_refused_when_claimed() {
    let folder = TempDir::new().unwrap();
    check_error(Output::claim("--log", folder.path()), "it is a folder");
    check_error(Output::claim("--log", &folder.path().join("new/")), "it is a folder");
    check_error(Output::claim("--log", &folder.path().join("no/out")), "cannot open the folder");
    check_error(Output::claim("--log", &folder.path().join("x".repeat(300))), "cannot write --log");
}

#[test]
fn outputs_keep_off_inputs_and_each_other_in_either_order() {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    for name in ["first", "second", "state"] {
        fs::write(path(name), "").unwrap();
    }
    protect(&path("first")).unwrap();
    assert!(Output::claim("--log", &path("./first")).unwrap_err().is::<Usage>());
    Output::claim("--log", &path("second")).unwrap();
    check_error(protect(&path("second")), "--log would overwrite");
    Output::claim("--log", &path("new")).unwrap();
    check_error(Output::claim("--policy", &path("./new")), "the output of --log");
    claims::protect_state(&path("state")).unwrap();
    check_error(Output::claim("--policy", &path("state")), "an input");
    Output::claim("--save", &path("state")).unwrap();
}

#[cfg(unix)]
#[test]
fn links_devices_and_permissions_survive() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    symlink("target", path("link")).unwrap();
    let output = Output::claim("--log", &path("link")).unwrap();
    put(&output, "one");
    fs::set_permissions(path("target"), fs::Permissions::from_mode(0o640)).unwrap();
    put(&output, "two");
    assert!(path("link").is_symlink());
    assert_eq!(fs::read_to_string(path("target")).unwrap(), "two");
    assert_eq!(path("target").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    fs::hard_link(path("target"), path("twin")).unwrap();
    check_error(protect(&path("twin")), "would overwrite");

    let _socket = std::os::unix::net::UnixListener::bind(path("special")).unwrap();
    assert!(matches!(Destination::of(&path("special")), Ok(Destination::Stream(_))));
    assert!(path("special").metadata().unwrap().file_type().is_socket());
}

#[test]
fn labels_stay_text_and_everything_reads_back() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out.csv");
    let rows = [("=1+1", -1.5), ("-3", 1e-300), ("@a,b", 0.1 + 0.2), ("'=x", 1e21), ("'a", 0.0)];
    let mut csv = Output::claim("--policy", &path).unwrap().csv(&["-name", "value"]).unwrap();
    for (label, value) in rows {
        csv.label(label).and(csv.number(value)).and(csv.end_row()).unwrap();
    }
    csv.finish().unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "'-name,value\n'=1+1,-1.5\n-3,1e-300\n\"'@a,b\",0.30000000000000004\n''=x,1e21\n'a,0\n"
    );
    let copy = folder.path().join("copy.csv");
    fs::copy(path, &copy).unwrap();
    let mut table = Table::open(&copy, &[Name::required("-name")], &Global::default()).unwrap();
    let (name, value) = (table.column("-name").unwrap(), table.column("value").unwrap());
    for expected in rows {
        let row = table.next_row().unwrap().unwrap();
        assert_eq!((&*row.label(name).unwrap(), row.number(value).unwrap()), expected);
    }
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct State {
    values: BTreeMap<u32, f64>,
}

const SAVED: &str = "{\"format\":1,\"kind\":\"toy\",\"values\":{\"3\":0.30000000000000004}}\n";

fn parse(json: impl Into<Vec<u8>>) -> anyhow::Result<State> {
    Saved::from_json("s.json".into(), json.into())?.parse("toy")
}

#[test]
fn saved_state_comes_back_exactly() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("s.json");
    let state = State { values: [(3, 0.1 + 0.2)].into() };
    save(&Output::claim("--save", &path).unwrap(), "toy", &state).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), SAVED);
    assert_eq!(load::<State>(&path, "toy", &Global::default()).unwrap(), state);
    fs::write(&path, format!("\u{feff}{SAVED}")).unwrap();
    assert_eq!(load::<State>(&path, "toy", &Global::default()).unwrap(), state);
}

#[test]
fn the_wrong_file_is_refused_with_the_reason() {
    check_error(parse(SAVED.replace(":1,", ":2,")), "has format 2");
    check_error(parse(SAVED.replace("toy", "other")), "kind `other`, and this command needs `toy`");
    check_error(parse(&SAVED[..40]), "damaged or incomplete");
    check_error(parse(SAVED.replace("values", "lost")), "missing field `values`");
    for foreign in ["", "state,action\n", "{}", "[1,\"toy\"]"] {
        check_error(parse(foreign), "not a file that kwik's --save wrote");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_label_once_read_survives_writing_and_never_starts_a_formula(
        typed in "'{0,2} ?[=+@＝-]?(3|3\\.0|a|e\u{301}|1\\+1|inf)",
    ) {
        let label = crate::table::label(typed.trim());
        let cell = super::csv::with_formula_guard(&label).into_owned();
        prop_assert_eq!(crate::table::label(cell.trim()), label);
        let is_number = cell.parse().is_ok_and(f64::is_finite);
        prop_assert!(is_number || !cell.trim().starts_with(['=', '+', '-', '@', '＝']), "{cell}");
    }

    #[test]
    fn a_broken_saved_file_gives_an_error_that_names_it(
        at in 0..SAVED.len(),
        length in 0..8_usize,
        insert in prop_oneof![prop::collection::vec(any::<u8>(), 0..4), "[\\[{}\":,e9-]{1,200}".prop_map(String::into_bytes)],
    ) {
        let mut json = SAVED.as_bytes().to_vec();
        json.splice(at..(at + length).min(SAVED.len()), insert);
        if let Err(error) = parse(json) {
            prop_assert!(error.to_string().starts_with("s.json "), "{error}");
        }
    }
}
