//! `kwik learn`.

use crate::global::Global;

/// Predict a stream of rows, or say unknown
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: &Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`kwik learn` is not built yet")
}
