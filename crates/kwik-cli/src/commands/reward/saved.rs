//! Saved models.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use less_boltzmann::{Fit, Posterior};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use crate::global::Global;
use crate::output::{self, Output, Saved};
use crate::print;

const FIT: &str = "reward-fit";
const POSTERIOR: &str = "reward-posterior";

#[derive(Serialize, Deserialize)]
pub(super) struct SavedFit {
    pub(super) columns: Layout,
    pub(super) fit: Fit,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedPosterior {
    pub(super) columns: Layout,
    pub(super) names: Vec<String>,
    /// Whether kwik made the hypotheses up, in which case there is no guarantee.
    pub(super) generated: bool,
    pub(super) posterior: Posterior,
}

pub(super) enum SavedModel {
    Fit(SavedFit),
    Posterior(SavedPosterior),
}

impl SavedModel {
    pub(super) fn save(&self, output: &Output) -> anyhow::Result<()> {
        match self {
            Self::Fit(saved) => output::save(output, FIT, saved),
            Self::Posterior(saved) => output::save(output, POSTERIOR, saved),
        }
    }

    pub(super) fn open(path: &Path, global: &Global) -> anyhow::Result<Self> {
        let saved = Saved::open(path, global)?;
        let model = match saved.kind() {
            FIT => Self::Fit(saved.parse(FIT)?),
            POSTERIOR => Self::Posterior(saved.parse(POSTERIOR)?),
            other => bail!(
                "{} holds saved state of the kind `{}`, not a model from `kwik reward fit` or `posterior`",
                path.display(),
                print::safe(other)
            ),
        };
        model.check().with_context(|| format!("{} is damaged", path.display()))?;
        Ok(model)
    }

    pub(super) fn columns(&self) -> &Layout {
        match self {
            Self::Fit(saved) => &saved.columns,
            Self::Posterior(saved) => &saved.columns,
        }
    }

    fn check(&self) -> anyhow::Result<()> {
        self.columns().check()?;
        let weights = match self {
            Self::Fit(saved) => saved.fit.weights().len(),
            Self::Posterior(saved) => {
                let hypotheses = saved.posterior.hypotheses();
                ensure!(
                    saved.names.len() == hypotheses.count(),
                    "it does not have one name a hypothesis"
                );
                hypotheses.features()
            }
        };
        ensure!(weights == self.columns().weights().len(), "it does not have one weight a feature");
        Ok(())
    }
}
