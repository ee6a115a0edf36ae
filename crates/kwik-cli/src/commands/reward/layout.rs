//! Which columns a model reads. It is saved with the model, so that `predict` reads the same.

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{limits, print};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layout {
    /// Together they name the situation. With none, all rows are one set.
    pub(super) situation: Vec<String>,
    pub(super) option: Option<String>,
    pub(super) features: Vec<String>,
    pub(super) similarity: Vec<String>,
    /// With `--constants`, every option. The first is the base, and each other has a constant.
    pub(super) constants: Vec<String>,
}

impl Layout {
    /// The name of each weight: the features, then the constants.
    pub(super) fn weights(&self) -> Vec<String> {
        let constants = self.constants.iter().skip(1).map(|option| format!("constant_{option}"));
        self.features.iter().cloned().chain(constants).collect()
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        let mut weights = self.weights();
        limits::FEATURES.check(weights.len().max(self.similarity.len()) as u64)?;
        ensure!(
            !weights.is_empty(),
            "there are no features: add numeric columns, or pass --constants"
        );
        weights.sort_unstable();
        if let Some(pair) = weights.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!("two features are both named `{}`", print::safe(&pair[0]));
        }
        Ok(())
    }
}
