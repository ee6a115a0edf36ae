//! `--report FILE.html`: one page with its charts inside, no scripts and no use of the network.

mod axis;
mod canvas;
mod lines;
mod page;
mod rows;

use std::path::PathBuf;

pub(crate) use self::canvas::Chart;
pub(crate) use self::lines::{LineChart, Series};
pub(crate) use self::page::Page;
pub(crate) use self::rows::{BarChart, IntervalPlot};
use crate::output::Output;

#[derive(Debug, clap::Args)]
pub(crate) struct Flag {
    /// Write a self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Flag {
    pub(crate) fn claim(&self) -> anyhow::Result<Option<Output>> {
        Output::claim_if("--report", self.report.as_deref())
    }
}

#[cfg(test)]
mod tests;
