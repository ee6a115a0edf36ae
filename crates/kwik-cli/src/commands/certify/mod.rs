//! `kwik certify`.

use crate::global::Global;

/// Get a policy and its certificate from logged transitions
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik certify` is not built yet")
}
