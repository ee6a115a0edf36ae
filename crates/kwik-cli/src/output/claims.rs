//! Which files this run reads and writes, so that no output lands on another of them.
//!
//! Readers and writers each register here, in any order, so a command cannot forget the check.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::usage;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Input,
    /// Saved state, which `--save` may replace with its continuation.
    State,
    Output(&'static str),
}

static FILES: Mutex<Vec<(PathBuf, Use)>> = Mutex::new(Vec::new());

/// Marks a file as an input.
pub(crate) fn protect(path: &Path) -> anyhow::Result<()> {
    // With `>>`, a command would read its own answers as further rows.
    if path.is_file() && is_stdout(path) {
        return Err(usage!("standard output goes to {}, which is an input", path.display()));
    }
    register(path, Use::Input)
}

/// Gives standard output to one flag, so that it carries that flag's file or value alone.
pub(crate) fn claim_stdout(flag: &'static str) -> anyhow::Result<()> {
    static OWNER: OnceLock<&str> = OnceLock::new();
    match *OWNER.get_or_init(|| flag) {
        owner if owner == flag => Ok(()),
        owner => Err(usage!("{owner} and {flag} both want standard output; give {flag} a file")),
    }
}

pub(super) fn protect_state(path: &Path) -> anyhow::Result<()> {
    register(path, Use::State)
}

pub(super) fn claim(flag: &'static str, path: &Path) -> anyhow::Result<()> {
    register(path, Use::Output(flag))
}

fn register(path: &Path, purpose: Use) -> anyhow::Result<()> {
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    for (other, other_purpose) in files.iter() {
        let clash = |flag: &str, victim: &str, path: &Path| {
            let path = path.display();
            Err(usage!("{flag} would overwrite {path}, which is {victim}; choose another path"))
        };
        match ((purpose, path), (*other_purpose, other.as_path())) {
            ((Use::Output("--save"), _), (Use::State, _))
            | ((Use::State, _), (Use::Output("--save"), _)) => {}
            ((Use::Output(flag), _), (Use::Output(first), _)) if is_same_file(path, other) => {
                return clash(flag, &format!("the output of {first}"), path);
            }
            ((Use::Output(flag), output), _) | (_, (Use::Output(flag), output))
                if is_same_file(path, other) =>
            {
                return clash(flag, "an input", output);
            }
            _ => {}
        }
    }
    if !files.iter().any(|known| known.0 == path && known.1 == purpose) {
        files.push((path.into(), purpose));
    }
    Ok(())
}

/// Whether standard output has been sent to `path`.
pub(super) fn is_stdout(path: &Path) -> bool {
    is_same_file(path, Path::new("/dev/stdout"))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || identity(one).is_some_and(|one| identity(other) == Some(one))
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}
