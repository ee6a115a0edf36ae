//! Which columns a model reads. It is saved with the model, so that `predict` reads the same.

use std::collections::BTreeMap;

use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid};
use kwik_table::{Interner, limits};
use serde::{Deserialize, Serialize};

use crate::account::quoted;
use crate::options::CONSTANTS;

/// A *term* is a variable, or a product of variables written `a:b`. A *variable* is a column, or in
/// a wide table one column for each option.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Together they name the situation. With none, all rows of a long table are one set.
    pub(crate) situation: Vec<String>,
    pub(crate) option: Option<String>,
    /// The terms of the reward.
    pub(crate) features: Vec<String>,
    /// The terms that make options alike.
    pub(crate) similarity: Vec<String>,
    /// With constants, every option. The first is the base, and each other has a constant.
    pub(crate) constants: Vec<String>,
    /// The terms that are products. Any other colon is part of a column's name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) products: Vec<String>,
    /// The levels of each categorical variable. The first is the base, and each other has a dummy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The options of a wide table, each as `name` or `name=code`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) wide: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) available: Option<String>,
    /// Whether a row was a contest between two names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) pairs: bool,
}

impl Layout {
    /// The name of each weight: the features, then the constants.
    pub(crate) fn weights(&self) -> Vec<String> {
        let constants = self.constants.iter().skip(1).map(|option| format!("constant_{option}"));
        self.features.iter().flat_map(|term| self.regressors(term)).chain(constants).collect()
    }

    /// Whether options that differ in some weighted feature can still count as wholly alike.
    pub(crate) fn similarity_is_coarser(&self) -> bool {
        let unseen = |term| !self.similarity.contains(term);
        !self.similarity.is_empty()
            && (!self.constants.is_empty() || self.features.iter().any(unseen))
    }

    /// What makes options wholly alike, as the end of a sentence about them.
    pub(crate) fn likeness(&self) -> String {
        if !self.similarity_is_coarser() {
            return "are exact duplicates".into();
        }
        let terms: Vec<&str> = self.similarity.iter().map(String::as_str).collect();
        format!("of a situation have the same {}, whatever else sets them apart", quoted(&terms))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let constants = self.constants.len().saturating_sub(1) as u64;
        let width = self.width(&self.features).saturating_add(constants);
        limits::FEATURES.check(width.max(self.width(&self.similarity)))?;
        if let Some((name, _)) = self.levels.iter().find(|(_, levels)| levels.len() < 2) {
            return Err(invalid!("`{}` has only one level, so it cannot be a feature", safe(name)));
        }
        ensure!(
            width > 0,
            invalid!("there are no features: add numeric columns, or pass {CONSTANTS}")
        );
        let mut weights = self.weights();
        weights.sort_unstable();
        if let Some(pair) = weights.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(invalid!("two features are both named `{}`", safe(&pair[0])));
        }
        Ok(())
    }

    pub(super) fn factors<'a>(&self, term: &'a String) -> Vec<&'a str> {
        if self.products.contains(term) { term.split(':').collect() } else { vec![term] }
    }

    pub(super) fn variables(&self) -> Interner {
        let mut variables = Interner::default();
        for factor in
            self.features.iter().chain(&self.similarity).flat_map(|term| self.factors(term))
        {
            variables.intern(factor);
        }
        variables
    }

    /// How many dummies a variable has, if it is categorical.
    pub(super) fn dummies(&self, variable: &str) -> Option<usize> {
        Some(self.levels.get(variable)?.len().max(1) - 1)
    }

    /// How many regressors the terms make.
    pub(super) fn width(&self, terms: &[String]) -> u64 {
        let columns = |factor| self.dummies(factor).unwrap_or(1);
        let each =
            |term| self.factors(term).into_iter().map(columns).fold(1, usize::saturating_mul);
        terms.iter().map(each).fold(0, usize::saturating_add) as u64
    }

    /// The names of a term's products of numbers and dummies. The last factor varies fastest.
    fn regressors(&self, term: &String) -> Vec<String> {
        let parts = |factor: &str| match self.levels.get(factor) {
            None => vec![factor.to_owned()],
            Some(levels) => {
                levels.iter().skip(1).map(|level| format!("{factor}_{level}")).collect()
            }
        };
        let multiply = |left: Vec<String>, right: Vec<String>| {
            left.iter()
                .flat_map(|left| right.iter().map(move |right| format!("{left}:{right}")))
                .collect()
        };
        self.factors(term).into_iter().map(parts).reduce(multiply).unwrap_or_default()
    }
}
