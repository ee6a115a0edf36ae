//! `kwik export`.

use crate::global::Global;

/// Print a task's table as CSV
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik export` is not built yet")
}
