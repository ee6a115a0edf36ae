//! Worked examples of the rewards.

use crate::global::Global;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Demo {}

pub(crate) fn execute(demo: &Demo, _global: &Global) -> anyhow::Result<()> {
    match *demo {}
}
