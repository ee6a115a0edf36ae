//! `kwik run`.

use crate::global::Global;

/// Learn to act in an unknown environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik run` is not built yet")
}
