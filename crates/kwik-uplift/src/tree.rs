//! A rule: tests of features, with an arm at each leaf.

use serde::{Deserialize, Serialize};

use crate::trial::Feature;

/// A decision tree whose features, categories and arms are known by an `L`: a number or a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a test or an action")]
pub enum Tree<L = u32> {
    /// All who get here get one arm.
    Leaf {
        /// That arm.
        action: L,
    },
    /// Two branches.
    Split {
        /// What is tested.
        feature: L,
        /// How.
        test: Test<L>,
        /// For those who pass.
        then: Box<Self>,
        /// For all others, and so for a blank or a category that the test does not name.
        #[serde(rename = "else")]
        otherwise: Box<Self>,
    },
}

/// A test of one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test<L = u32> {
    /// The number is no greater.
    AtMost(f64),
    /// It is no greater, or is blank.
    AtMostOrBlank(f64),
    /// It is blank.
    Blank,
    /// The category is one of these.
    OneOf(Vec<L>),
}

impl<L> Test<L> {
    /// Whether a cell passes that holds `number`, NaN for a blank, or the category that it `is`.
    pub fn passes(&self, number: f64, is: impl Fn(&L) -> bool) -> bool {
        match self {
            Self::AtMost(most) => number <= *most,
            Self::AtMostOrBlank(most) => number <= *most || number.is_nan(),
            Self::Blank => number.is_nan(),
            Self::OneOf(categories) => categories.iter().any(is),
        }
    }
}

impl<L> Tree<L> {
    /// The arm of a person, given whether each feature of theirs `passes` a test.
    pub fn action(&self, passes: &impl Fn(&L, &Test<L>) -> bool) -> &L {
        match self {
            Self::Leaf { action } => action,
            Self::Split { feature, test, then, .. } if passes(feature, test) => then.action(passes),
            Self::Split { otherwise, .. } => otherwise.action(passes),
        }
    }

    /// The same tree in other names. `category` is given the feature too.
    pub fn renamed<M>(
        &self,
        feature: &impl Fn(&L) -> M,
        category: &impl Fn(&L, &L) -> M,
        arm: &impl Fn(&L) -> M,
    ) -> Tree<M> {
        let (own, test, then, otherwise) = match self {
            Self::Leaf { action } => return Tree::Leaf { action: arm(action) },
            Self::Split { feature, test, then, otherwise } => (feature, test, then, otherwise),
        };
        let test = match test {
            Test::AtMost(most) => Test::AtMost(*most),
            Test::AtMostOrBlank(most) => Test::AtMostOrBlank(*most),
            Test::Blank => Test::Blank,
            Test::OneOf(all) => Test::OneOf(all.iter().map(|it| category(own, it)).collect()),
        };
        let [then, otherwise] =
            [then, otherwise].map(|it| it.renamed(feature, category, arm).into());
        Tree::Split { feature: feature(own), test, then, otherwise }
    }

    /// The leaves' arms, those under `then` first.
    pub fn leaves(&self) -> Vec<&L> {
        match self {
            Self::Leaf { action } => vec![action],
            Self::Split { then, otherwise, .. } => [then.leaves(), otherwise.leaves()].concat(),
        }
    }

    /// Each test with its feature, from the root down.
    pub fn tests(&self) -> Vec<(&L, &Test<L>)> {
        let Self::Split { feature, test, then, otherwise } = self else { return Vec::new() };
        [vec![(feature, test)], then.tests(), otherwise.tests()].concat()
    }
}

impl Tree {
    /// The arm of `row`, as one of the [`leaves`](Self::leaves).
    pub(crate) fn action_in(&self, features: &[Feature], row: u32) -> &u32 {
        self.action(&|&feature, test| {
            let value = features[feature as usize].at(row as usize);
            test.passes(value, |&category| f64::from(category) == value)
        })
    }
}
