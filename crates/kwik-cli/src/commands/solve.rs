//! `kwik solve`.

use crate::global::Global;

/// Plan exactly in a known table
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik solve` is not built yet")
}
