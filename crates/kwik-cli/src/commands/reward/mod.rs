//! `kwik reward`.

use crate::global::Global;

/// Infer rewards from choices
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik reward` is not built yet")
}
