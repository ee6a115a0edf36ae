//! Saved state: the recipe, and the labelled rows that the learner needed.
//!
//! Resuming teaches those rows to a new learner, so the file holds nothing of a learner's insides.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

use super::model::{self, RecordedModel};
use super::recipe::Recipe;
use super::value::Value;
use crate::global::Global;
use crate::output::{self, Output};
use crate::{limits, print};

const KIND: &str = "learner";

#[derive(Debug, Serialize, Deserialize)]
struct Observation {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    group: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<Value>,
    label: Value,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct State {
    #[serde(rename = "settings")]
    pub(super) recipe: Recipe,
    observations: Vec<Observation>,
}

impl State {
    pub(super) fn save(
        output: &Output,
        recipe: &Recipe,
        learner: &RecordedModel,
    ) -> anyhow::Result<()> {
        let observations = (learner.observations().iter().cloned())
            .map(|((group, inputs), label)| Observation { group, inputs, label });
        output::save(
            output,
            KIND,
            &Self { recipe: recipe.clone(), observations: observations.collect() },
        )
    }

    pub(super) fn load(path: &Path, global: &Global) -> anyhow::Result<Self> {
        let state: Self = output::load(path, KIND, global)?;
        state.check().with_context(|| format!("{} is damaged", path.display()))?;
        Ok(state)
    }

    fn check(&self) -> anyhow::Result<()> {
        if let Some(conflict) = self.recipe.conflict() {
            bail!(conflict);
        }
        limits::FEATURES.check(self.recipe.inputs.len() as u64)?;
        let fits = |seen: &Observation| {
            seen.inputs.len() == self.recipe.inputs.len()
                && seen.group.is_empty() == self.recipe.by.is_none()
        };
        ensure!(self.observations.iter().all(fits), "an observation does not match the columns");
        Ok(())
    }

    /// Checks that `wanted` only widens the saved bounds, as an input that broke one calls for.
    pub(super) fn continued(&self, wanted: Recipe, path: &Path) -> anyhow::Result<Recipe> {
        let (saved, file) = (&self.recipe, path.display());
        ensure!(
            saved.learners == wanted.learners,
            "{file} holds the learner {}, not {}",
            saved.name(),
            wanted.name()
        );
        ensure!(
            saved.hypotheses.agrees_with(&wanted.hypotheses),
            "{file} was saved with other --hypotheses"
        );
        let comparable = Recipe {
            target: saved.target.clone(),
            weight_bound: wanted.weight_bound.min(saved.weight_bound),
            input_bound: wanted.input_bound.min(saved.input_bound),
            input_bound_grows: saved.input_bound_grows,
            hypotheses: saved.hypotheses.clone(),
            ..wanted.clone()
        };
        let (old, new) = (serde_json::to_value(saved)?, serde_json::to_value(comparable)?);
        if let Some((key, old)) =
            old.as_object().into_iter().flatten().find(|(key, old)| new[key] != **old)
        {
            let (flag, old) = (key.replace('_', "-"), old.to_string());
            match old.as_str() {
                "null" | "false" => bail!("{file} was saved without --{flag}"),
                _ => bail!(
                    "{file} was saved with --{flag} {}; leave the flag out",
                    print::safe(&old)
                ),
            }
        }
        Ok(wanted)
    }

    pub(super) fn replay(self, recipe: &Recipe, global: &Global) -> anyhow::Result<RecordedModel> {
        let rows =
            self.observations.into_iter().map(|seen| ((seen.group, seen.inputs), seen.label));
        model::replay(recipe, rows, global)
    }
}
