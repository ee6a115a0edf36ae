//! Saved state: one JSON object that begins with its `format` and its `kind`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Output, claims};
use crate::global::Global;
use crate::{print, table};

/// The newest format. Every earlier one must still open.
const FORMAT: u64 = 1;

/// Writes the fields of `state` after `format` and `kind`.
pub(crate) fn save(output: &Output, kind: &str, state: &impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        format: u64,
        kind: &'a str,
        #[serde(flatten)]
        state: &'a T,
    }
    output.write(|file| {
        serde_json::to_writer(&mut *file, &Envelope { format: FORMAT, kind, state })?;
        Ok(writeln!(file)?)
    })
}

pub(crate) fn load<T: DeserializeOwned>(
    path: &Path,
    kind: &str,
    global: &Global,
) -> anyhow::Result<T> {
    Saved::open(path, global)?.parse(kind)
}

/// A saved file of a format that this release reads.
#[derive(Debug)]
pub(crate) struct Saved {
    name: String,
    kind: String,
    json: Vec<u8>,
}

impl Saved {
    pub(crate) fn open(path: &Path, global: &Global) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let context = || format!("cannot read {name}");
        let file = File::open(path).with_context(context)?;
        claims::protect_state(path)?;
        let check_size = |bytes: u64| global.check_memory(&name, 2.0 * bytes as f64);
        check_size(file.metadata().with_context(context)?.len())?;
        // A pipe or a device has no length to check beforehand.
        let (mut text, mut json) = (table::decode(file, None), Vec::new());
        while text.by_ref().take(1 << 20).read_to_end(&mut json).with_context(context)? > 0 {
            check_size(json.len() as u64)?;
        }
        Self::from_json(name, json)
    }

    pub(super) fn from_json(name: String, json: Vec<u8>) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Heading {
            format: Option<u64>,
            kind: Option<String>,
        }
        let foreign = || anyhow!("{name} is not a file that kwik's --save wrote");
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(foreign());
        }
        let heading: Heading = serde_json::from_slice(&json).with_context(|| damaged(&name))?;
        let format = heading.format.filter(|&format| format > 0).ok_or_else(foreign)?;
        ensure!(
            format <= FORMAT,
            "{name} has format {format}, and this kwik reads up to format {FORMAT}; update kwik"
        );
        let kind = heading.kind.ok_or_else(foreign)?;
        Ok(Self { name, kind, json })
    }

    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, kind: &str) -> anyhow::Result<T> {
        ensure!(
            self.kind == kind,
            "{} holds saved state of the kind `{}`, and this command needs `{kind}`",
            self.name,
            print::safe(&self.kind),
        );
        serde_json::from_slice(&self.json).with_context(|| damaged(&self.name))
    }
}

fn damaged(name: &str) -> String {
    format!("{name} is damaged or incomplete")
}
