//! Files that kwik writes.
//!
//! A path is claimed before the long work starts, and its contents appear all at once: they are
//! written beside it and renamed, so a kill at any moment leaves the old file or the new one.

mod claims;
mod csv;
mod draft;
mod saved;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;

pub(crate) use self::claims::{claim_stdout, protect};
pub(crate) use self::csv::{CsvWriter, without_formula_guard};
use self::draft::Destination;
pub(crate) use self::draft::Draft;
pub(crate) use self::saved::{Saved, load, save};
use crate::print;

/// A path that could be written when it was claimed, and is no input and no other output.
#[derive(Debug)]
pub(crate) struct Output {
    path: PathBuf,
    destination: Destination,
}

impl Output {
    /// `flag` names the output in messages. The path `-` is standard output.
    pub(crate) fn claim(flag: &'static str, path: &Path) -> anyhow::Result<Self> {
        let context = || format!("cannot write {flag} {}", path.display());
        let destination = Destination::of(path).with_context(context)?;
        match &destination {
            Destination::File(file) => claims::claim(flag, file)?,
            Destination::Stdout => claim_stdout(flag).map(|()| print::divert())?,
            Destination::Stream(_) => {}
        }
        destination.probe().with_context(context)?;
        Ok(Self { path: path.into(), destination })
    }

    pub(crate) fn claim_if(
        flag: &'static str,
        path: Option<&Path>,
    ) -> anyhow::Result<Option<Self>> {
        path.map(|path| Self::claim(flag, path)).transpose()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a second version would replace the first. On a pipe it would follow it.
    pub(crate) fn is_replaceable(&self) -> bool {
        matches!(self.destination, Destination::File(_))
    }

    /// Starts a new version of the file. The old one stands until the draft is committed.
    pub(crate) fn create(&self) -> anyhow::Result<Draft> {
        Ok(Draft::new(&self.path, &self.destination)?)
    }

    /// Replaces the file with what `contents` writes, or leaves it alone if that fails.
    pub(crate) fn write(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut draft = self.create()?;
        contents(&mut draft)?;
        draft.commit()
    }

    pub(crate) fn csv(&self, header: &[impl AsRef<str>]) -> anyhow::Result<CsvWriter> {
        CsvWriter::new(self.create()?, header)
    }
}

#[cfg(test)]
mod tests;
