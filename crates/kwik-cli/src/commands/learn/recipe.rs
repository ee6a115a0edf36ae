//! Everything that fixes a learner before it sees a label. It is saved with the labels.

use std::fmt;

use clap::ValueEnum;
use kwik_core::{Delta, Epsilon};
use serde::{Deserialize, Serialize};

use super::hypotheses::Hypotheses;

/// The share of epsilon set aside so that 2.9999999999999996 can be printed as 3.
const PRINTING_SHARE: f64 = 1e-6;
/// A flip is within this of the middle of its range.
const FLIP_NOISE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    /// Any function of inputs that repeat
    #[value(alias = "memorise")]
    Memorize,
    /// One of the hypotheses in --hypotheses
    Enumerate,
    /// A weighted sum of the inputs
    Linear,
    /// The distance from the inputs to an unknown point
    Distance,
    /// Any function no steeper than --lipschitz
    Lipschitz,
    /// The chance that the label is 1, yes or true
    Coin,
    /// The chance of each label
    Dice,
    /// The mean of labels with --noise
    Mean,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| value.get_name().fmt(formatter))
    }
}

/// How cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Number,
    Flip,
    Text,
    NumberOrText,
}

/// What holds of the answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Promise {
    Exact,
    WithinEpsilon,
    ProbablyWithinEpsilon,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Recipe {
    pub(super) learners: Vec<Kind>,
    pub(super) target: String,
    pub(super) inputs: Vec<String>,
    pub(super) by: Option<String>,
    pub(super) groups: Option<u64>,
    pub(super) epsilon: Epsilon,
    pub(super) delta: Delta,
    pub(super) weight_bound: f64,
    pub(super) input_bound: f64,
    /// Whether the input bound is only a default, to be raised when a row passes it.
    #[serde(default)]
    pub(super) input_bound_grows: bool,
    pub(super) intercept: bool,
    pub(super) noise: f64,
    pub(super) label_error: f64,
    pub(super) lipschitz: f64,
    pub(super) misspecification: f64,
    pub(super) hoeffding: bool,
    pub(super) faces: Vec<String>,
    pub(super) hypotheses: Hypotheses,
}

impl Recipe {
    pub(super) fn name(&self) -> String {
        self.learners.iter().map(Kind::to_string).collect::<Vec<_>>().join(",")
    }

    pub(super) fn has(&self, kinds: &[Kind]) -> bool {
        self.learners.iter().any(|kind| kinds.contains(kind))
    }

    pub(super) fn only(&self, kinds: &[Kind]) -> bool {
        self.learners.iter().all(|kind| kinds.contains(kind))
    }

    pub(super) fn takes_inputs(&self) -> bool {
        !self.only(&[Kind::Coin, Kind::Dice, Kind::Mean])
    }

    pub(super) fn input_reading(&self) -> Reading {
        if self.has(&[Kind::Linear, Kind::Distance, Kind::Lipschitz]) {
            Reading::Number
        } else if self.has(&[Kind::Enumerate]) {
            Reading::NumberOrText
        } else {
            // Versions 1.1 and 1.10 must stay two inputs. At worst 0.5 and 0.50 cost a label each.
            Reading::Text
        }
    }

    /// How the target's own values are read, as in `--hypotheses`.
    pub(super) fn output_reading(&self) -> Reading {
        if self.promise() == Promise::Exact { Reading::NumberOrText } else { Reading::Number }
    }

    pub(super) fn label_reading(&self) -> Reading {
        if self.has(&[Kind::Coin]) {
            Reading::Flip
        } else if self.has(&[Kind::Dice]) {
            Reading::Text
        } else {
            self.output_reading()
        }
    }

    pub(super) fn promise(&self) -> Promise {
        let noise_is_bounded = matches!(self.learners[..], [Kind::Distance | Kind::Lipschitz]);
        if self.has(&[Kind::Coin, Kind::Dice]) || (self.noise > 0.0 && !noise_is_bounded) {
            Promise::ProbablyWithinEpsilon
        } else if self.only(&[Kind::Memorize, Kind::Enumerate])
            && self.label_error == 0.0
            && self.misspecification == 0.0
        {
            Promise::Exact
        } else {
            Promise::WithinEpsilon
        }
    }

    /// The scale of the noise, which flips have whether or not it was declared.
    pub(super) fn noise(&self) -> f64 {
        if self.has(&[Kind::Coin]) { FLIP_NOISE } else { self.noise }
    }

    /// The radius of the ball that holds the distance learner's point and inputs.
    pub(super) fn radius(&self) -> f64 {
        self.weight_bound.max(self.input_bound)
    }

    /// The recipe for inputs of this size, unless the user has ruled them out.
    pub(super) fn widened(&self, size: f64) -> Option<Self> {
        // A noisy union might rule other classes out on a second pass, and so spend delta twice.
        let is_noisy_union = self.learners.len() > 1 && self.noise() > 0.0;
        let input_bound = (4..=30).map(|power| 10f64.powi(power)).find(|&bound| bound >= size)?;
        (self.input_bound_grows && !is_noisy_union && input_bound > self.input_bound)
            .then(|| Self { input_bound, ..self.clone() })
    }

    /// How far an answer, or the chances of one together, may be moved to make it short.
    pub(super) fn printing_error(&self) -> f64 {
        let computed =
            self.has(&[Kind::Linear, Kind::Distance, Kind::Coin, Kind::Dice, Kind::Mean]);
        if computed { PRINTING_SHARE * self.epsilon.get() } else { 0.0 }
    }

    /// Why these learners and assumptions do not go together, if they do not.
    pub(super) fn conflict(&self) -> Option<&'static str> {
        let is_union = self.learners.len() > 1;
        let biased = self.label_error > 0.0 || self.misspecification > 0.0;
        let amounts = [self.noise, self.label_error, self.misspecification];
        let conflicts = [
            (self.learners.is_empty(), "no learner is named"),
            (amounts.iter().any(|&amount| amount < 0.0), "an assumption is negative"),
            (self.noise > 0.0 && self.label_error > 0.0, "--noise excludes --label-error"),
            (self.groups.is_some() && self.by.is_none(), "--groups needs --by"),
            (
                is_union && self.has(&[Kind::Dice]),
                "dice answers with a distribution, so it cannot be in a union",
            ),
            (
                self.has(&[Kind::Memorize]) && self.noise() > 0.0,
                "memorize needs labels without noise; for noisy ones use mean or coin, with --by",
            ),
            (
                self.has(&[Kind::Coin, Kind::Dice]) && biased,
                "coin and dice take neither --label-error nor --misspecification",
            ),
        ];
        conflicts.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }
}
