//! `kwik completions`.

use crate::global::Global;

/// Print a shell completion script
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik completions` is not built yet")
}
