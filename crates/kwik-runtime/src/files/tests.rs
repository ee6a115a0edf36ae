use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use tempfile::TempDir;

use super::draft::Destination;
use super::*;
use crate::claims::{SAVE, Use};
use crate::{Context, Error, Result, Spelling, invalid, option_names};

option_names!(LOG = "log", POLICY = "policy");

fn put(output: &Output, text: &str) {
    output.write(|file| Ok(file.write_all(text.as_bytes())?)).unwrap();
}

#[track_caller]
fn check_error<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = Spelling::Flags.spell(&result.unwrap_err().to_string()).into_owned();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing_else() {
    let (folder, context) = (TempDir::new().unwrap(), &Context::default());
    let path = folder.path().join("out");
    let output = Output::claim(LOG, &path, context).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    put(&output, "old");
    let failed = output.write(|file| {
        file.write_all(&[b'x'; 200_000])?;
        Err(invalid!("stopped"))
    });
    check_error(failed, "stopped");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_unwritable_path_is_refused_when_claimed() {
    let (folder, context) = (TempDir::new().unwrap(), &Context::default());
    check_error(Output::claim(LOG, folder.path(), context), "it is a folder");
    check_error(Output::claim(LOG, &folder.path().join("new/"), context), "it is a folder");
    check_error(
        Output::claim(LOG, &folder.path().join("no/out"), context),
        "cannot open the folder",
    );
    check_error(
        Output::claim(LOG, &folder.path().join("x".repeat(300)), context),
        "cannot write --log",
    );
}

#[test]
fn outputs_keep_off_inputs_and_each_other_in_either_order() {
    let (folder, context) = (TempDir::new().unwrap(), &Context::default());
    let path = |name| folder.path().join(name);
    for name in ["first", "second", "state"] {
        fs::write(path(name), "").unwrap();
    }
    context.claims.register(&path("first"), Use::Input).unwrap();
    assert!(matches!(Output::claim(LOG, &path("./first"), context), Err(Error::Usage(_))));
    Output::claim(LOG, &path("second"), context).unwrap();
    check_error(context.claims.register(&path("second"), Use::Input), "--log would overwrite");
    Output::claim(LOG, &path("new"), context).unwrap();
    check_error(Output::claim(POLICY, &path("./new"), context), "the output of --log");
    context.claims.register(&path("state"), Use::State).unwrap();
    check_error(Output::claim(POLICY, &path("state"), context), "an input");
    Output::claim(SAVE, &path("state"), context).unwrap();
}

#[cfg(unix)]
#[test]
fn links_devices_and_permissions_survive() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    let (folder, context) = (TempDir::new().unwrap(), &Context::default());
    let path = |name| folder.path().join(name);
    symlink("target", path("link")).unwrap();
    let output = Output::claim(LOG, &path("link"), context).unwrap();
    put(&output, "one");
    fs::set_permissions(path("target"), fs::Permissions::from_mode(0o640)).unwrap();
    put(&output, "two");
    assert!(path("link").is_symlink());
    assert_eq!(fs::read_to_string(path("target")).unwrap(), "two");
    assert_eq!(path("target").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    fs::hard_link(path("target"), path("twin")).unwrap();
    check_error(context.claims.register(&path("twin"), Use::Input), "would overwrite");

    let _socket = std::os::unix::net::UnixListener::bind(path("special")).unwrap();
    assert!(matches!(Destination::of(&path("special")), Ok(Destination::Stream(_))));
    assert!(path("special").metadata().unwrap().file_type().is_socket());
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct State {
    values: BTreeMap<u32, f64>,
}

const SAVED: &str = "{\"format\":1,\"kind\":\"toy\",\"values\":{\"3\":0.30000000000000004}}\n";

fn parse(json: impl Into<Vec<u8>>) -> Result<State> {
    Saved::from_json("s.json".into(), json.into())?.parse("toy")
}

#[test]
fn saved_state_comes_back_exactly() {
    let (folder, context) = (TempDir::new().unwrap(), &Context::default());
    let path = folder.path().join("s.json");
    let state = State { values: [(3, 0.1 + 0.2)].into() };
    save(&Output::claim(SAVE, &path, context).unwrap(), "toy", &state).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), SAVED);
    assert_eq!(load::<State>(&path, "toy", context).unwrap(), state);
    fs::write(&path, format!("\u{feff}{SAVED}")).unwrap();
    assert_eq!(load::<State>(&path, "toy", context).unwrap(), state);
}

#[test]
fn the_wrong_file_is_refused_with_the_reason() {
    check_error(parse(SAVED.replace(":1,", ":2,")), "has format 2");
    check_error(parse(SAVED.replace("toy", "other")), "kind `other`, and this command needs `toy`");
    check_error(parse(&SAVED[..40]), "damaged or incomplete");
    check_error(parse(SAVED.replace("values", "lost")), "missing field `values`");
    for foreign in ["", "state,action\n", "{}", "[1,\"toy\"]"] {
        check_error(parse(foreign), "not a JSON file that kwik saved");
    }
}

#[test]
fn an_estimate_over_the_cap_is_refused_by_name() {
    let context = Context::default().with_max_memory("1GB".parse().ok());
    assert!(context.check_memory("the model", 1e9).is_ok());
    check_error(
        context.check_memory("the model", 2.5e9),
        "the model would need about 2.5 GB of memory, and --max-memory allows 1 GB",
    );
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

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
