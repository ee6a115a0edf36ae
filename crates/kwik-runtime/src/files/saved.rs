//! Saved state: one JSON object that begins with its `format` and its `kind`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use kwik_report::safe;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::output::Output;
use crate::claims::Use;
use crate::context::Context;
use crate::error::{Error, Located, Result};
use crate::{ensure, invalid};

/// The newest format. Every earlier one must still open.
const FORMAT: u64 = 4;

/// The format in which state of this kind is written.
fn format_of(kind: &str) -> u64 {
    match kind {
        "run" => FORMAT,
        "agent" => 3,
        _ => 1,
    }
}

#[derive(Deserialize)]
pub(super) struct Heading {
    pub(super) format: Option<u64>,
    pub(super) kind: Option<String>,
}

/// Writes the fields of `state` after `format` and `kind`.
///
/// # Errors
/// If the file holds other work, or cannot be written.
pub fn save(output: &Output, kind: &str, state: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        format: u64,
        kind: &'a str,
        #[serde(flatten)]
        state: &'a T,
    }
    output.check_state(Some(kind))?;
    output.write(|file| {
        serde_json::to_writer(&mut *file, &Envelope { format: format_of(kind), kind, state })
            .map_err(io::Error::from)?;
        Ok(writeln!(file)?)
    })
}

/// Reads what [`save`] wrote.
///
/// # Errors
/// As [`Saved::open`] and [`Saved::parse`].
pub fn load<T: DeserializeOwned>(path: &Path, kind: &str, context: &Context) -> Result<T> {
    Saved::open(path, context)?.parse(kind)
}

/// A saved file of a format that this release reads.
#[derive(Debug)]
pub struct Saved {
    name: String,
    kind: String,
    json: Vec<u8>,
}

impl Saved {
    /// Reads a file, whatever its kind.
    ///
    /// # Errors
    /// If it cannot be read, is too large, or is no saved state of a known format.
    pub fn open(path: &Path, context: &Context) -> Result<Self> {
        let name = path.display().to_string();
        let action = format!("cannot read {name}");
        let file = File::open(path).at(&action)?;
        context.claims.register(path, Use::State)?;
        let check_size = |bytes: u64| context.check_memory(&name, 2.0 * bytes as f64);
        check_size(file.metadata().at(&action)?.len())?;
        // A pipe or a device has no length to check beforehand.
        let (mut text, mut json) = (kwik_table::decode(file, None), Vec::new());
        while text.by_ref().take(1 << 20).read_to_end(&mut json).at(&action)? > 0 {
            check_size(json.len() as u64)?;
        }
        Self::from_json(name, json)
    }

    /// Takes a file's contents. Messages call it `name`.
    ///
    /// # Errors
    /// If they are no saved state of a known format.
    pub fn from_json(name: String, json: Vec<u8>) -> Result<Self> {
        let foreign = || invalid!("{name} is not a JSON file that kwik saved");
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(foreign());
        }
        let heading: Heading =
            serde_json::from_slice(&json).map_err(|cause| damaged(&name, &cause))?;
        let format = heading.format.filter(|&format| format > 0).ok_or_else(foreign)?;
        let newest = heading.kind.as_deref().map_or(FORMAT, format_of);
        ensure!(
            format <= newest,
            invalid!(
                "{name} has format {format}, and this kwik reads up to format {newest}; update kwik"
            )
        );
        let kind = heading.kind.ok_or_else(foreign)?;
        Ok(Self { name, kind, json })
    }

    /// The kind of state that it holds.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The state itself.
    ///
    /// # Errors
    /// If it is of another kind, or damaged.
    pub fn parse<T: DeserializeOwned>(&self, kind: &str) -> Result<T> {
        ensure!(
            self.kind == kind,
            invalid!(
                "{} holds saved state of the kind `{}`, and this command needs `{kind}`",
                self.name,
                safe(&self.kind)
            ),
        );
        serde_json::from_slice(&self.json).map_err(|cause| damaged(&self.name, &cause))
    }
}

fn damaged(name: &str, cause: &serde_json::Error) -> Error {
    invalid!("{name} is damaged or incomplete: {cause}")
}
