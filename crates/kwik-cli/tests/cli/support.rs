//! Running `kwik` in a scratch folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub(crate) const KWIK: &str = env!("CARGO_BIN_EXE_kwik");

/// A temporary folder that holds a copy of `examples/`.
pub(crate) struct Scratch(TempDir);

#[derive(Debug)]
pub(crate) struct Run {
    /// The exit status, or -1 after a signal.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        let examples = repository().join("examples");
        if examples.is_dir() {
            copy_folder(&examples, &scratch.path("examples"));
        }
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `kwik` with these arguments, which are split as a shell would split them.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(KWIK);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, "")
    }

    pub(crate) fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(arguments), stdin.as_ref())
    }

    /// Runs a bash script that stops at its first failure, with `kwik` and the tests' Python on
    /// its `PATH` and this folder as its home.
    pub(crate) fn shell(&self, script: &str) -> Run {
        let programs = [PathBuf::from(KWIK), python().into()];
        let ours = programs.iter().filter_map(|program| program.parent().map(PathBuf::from));
        let path = env::var_os("PATH").unwrap();
        let folders = ours.filter(|folder| folder.is_dir()).chain(env::split_paths(&path));
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script]).current_dir(self.0.path());
        bash.env("PATH", env::join_paths(folders).unwrap()).env("HOME", self.0.path());
        Run::of(bash, b"")
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> String {
        self.expect(arguments, 0).stdout
    }

    /// The one value that a command prints under `--json`.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Standard error of a command that must fail with status 1.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str) -> String {
        self.expect(arguments, 1).stderr
    }

    /// Standard error of a command that must be refused as wrong usage, with status 2.
    #[track_caller]
    pub(crate) fn misused(&self, arguments: &str) -> String {
        self.expect(arguments, 2).stderr
    }

    #[track_caller]
    fn expect(&self, arguments: &str, code: i32) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "kwik {arguments}\n{}\n{}", run.stdout, run.stderr);
        run
    }
}

impl Run {
    pub(crate) fn of(mut command: Command, stdin: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command may rightly exit before it has read everything.
            scope.spawn(move || _ = input.write_all(stdin));
            child.wait_with_output().unwrap()
        });
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// A Python that has Gymnasium. `cargo xtask test` makes one and names it in `KWIK_PYTHON`.
pub(crate) fn python() -> String {
    env::var("KWIK_PYTHON").unwrap_or_else(|_| "python3".into())
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn fixture(name: &str) -> String {
    fs::read_to_string(repository().join("crates/kwik-cli/tests/fixtures").join(name)).unwrap()
}

#[track_caller]
pub(crate) fn number(value: &serde_json::Value, key: &str) -> f64 {
    value[key].as_f64().unwrap_or_else(|| panic!("no number {key} in {value}"))
}

/// The text on one line, so that tests do not depend on where it wraps.
pub(crate) fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
