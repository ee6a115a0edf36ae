//! Everything that fixes a learner before it sees a label. It is saved with the labels.

use kwik_core::{Delta, Epsilon};
use kwik_report::OptionName;

use crate::hypotheses::Hypotheses;
use crate::kind::Kind;
use crate::options::{BY, GROUPS, LABEL_ERROR, MISSPECIFICATION, NOISE};
use crate::value::CellType;

/// Where a bound that follows the data starts: narrow enough to leave rounding near 1e-8.
const DEFAULT_BOUND: f64 = 1000.0;
/// The share of epsilon set aside so that 2.9999999999999996 can be printed as 3.
const PRINTING_SHARE: f64 = 1e-6;
/// A flip is within this of the middle of its range.
const FLIP_NOISE: f64 = 0.5;

/// What holds of the answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Promise {
    Exact,
    WithinEpsilon,
    ProbablyWithinEpsilon,
    /// Nothing but what the spot checks show.
    SpotChecked,
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) learners: Vec<Kind>,
    pub(super) target: String,
    pub(super) inputs: Vec<String>,
    pub(super) by: Option<String>,
    pub(super) groups: Option<u64>,
    pub(super) epsilon: Epsilon,
    pub(super) delta: Delta,
    pub(super) weight_bound: f64,
    /// Whether no weight bound was given, so that none is assumed.
    pub(super) any_weights: bool,
    pub(super) input_bound: f64,
    /// Whether the input bound is only a default, to be raised when a row passes it.
    pub(super) input_bound_grows: bool,
    pub(super) intercept: bool,
    pub(super) noise: f64,
    pub(super) label_error: f64,
    pub(super) lipschitz: f64,
    pub(super) misspecification: f64,
    pub(super) hoeffding: bool,
    pub(super) faces: Vec<String>,
    pub(super) hypotheses: Hypotheses,
    pub(super) length_scale: f64,
    /// The options that the user gave, which advice must not ask for.
    pub(super) given: Vec<OptionName>,
}

impl Settings {
    pub(super) fn defaults() -> Result<Self, kwik_core::Error> {
        Ok(Self {
            learners: Vec::new(),
            target: "y".into(),
            inputs: Vec::new(),
            by: None,
            groups: None,
            epsilon: Epsilon::new(0.1)?,
            delta: Delta::new(0.05)?,
            weight_bound: DEFAULT_BOUND,
            any_weights: true,
            input_bound: DEFAULT_BOUND,
            input_bound_grows: true,
            intercept: false,
            noise: 0.0,
            label_error: 0.0,
            lipschitz: 0.0,
            misspecification: 0.0,
            hoeffding: false,
            faces: Vec::new(),
            hypotheses: Hypotheses::default(),
            length_scale: 0.0,
            given: Vec::new(),
        })
    }

    pub(super) fn name(&self) -> String {
        self.learners.iter().map(Kind::to_string).collect::<Vec<_>>().join(",")
    }

    pub(super) fn has(&self, kinds: &[Kind]) -> bool {
        self.learners.iter().any(|kind| kinds.contains(kind))
    }

    pub(super) fn only(&self, kinds: &[Kind]) -> bool {
        self.learners.iter().all(|kind| kinds.contains(kind))
    }

    /// Whether the learner is a kernel that finds its own scales.
    pub(super) fn is_tuned(&self) -> bool {
        let has_class = self.length_scale != 0.0 || !self.any_weights;
        self.learners == [Kind::Kernel] && !has_class && self.noise + self.misspecification == 0.0
    }

    pub(super) fn takes_inputs(&self) -> bool {
        !self.only(&[Kind::Coin, Kind::Dice, Kind::Mean])
    }

    pub(super) fn input_type(&self) -> CellType {
        if self.has(&[Kind::Linear, Kind::Distance, Kind::Lipschitz, Kind::Kernel]) {
            CellType::Number
        } else if self.has(&[Kind::Enumerate]) {
            CellType::NumberOrText
        } else {
            // Versions 1.1 and 1.10 must stay two inputs. At worst 0.5 and 0.50 cost a label each.
            CellType::Text
        }
    }

    /// How the target's own values are read, as in the table of hypotheses.
    pub(super) fn output_type(&self) -> CellType {
        if self.promise() == Promise::Exact { CellType::NumberOrText } else { CellType::Number }
    }

    pub(super) fn label_type(&self) -> CellType {
        if self.has(&[Kind::Coin]) {
            CellType::Flip
        } else if self.has(&[Kind::Dice]) {
            CellType::Text
        } else {
            self.output_type()
        }
    }

    pub(super) fn promise(&self) -> Promise {
        let noise_is_bounded = matches!(self.learners[..], [Kind::Distance | Kind::Lipschitz]);
        if self.is_tuned() {
            Promise::SpotChecked
        } else if self.has(&[Kind::Coin, Kind::Dice]) || (self.noise > 0.0 && !noise_is_bounded) {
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

    /// Whether answers are numbers with an error, so that an interval says something.
    pub(super) fn has_intervals(&self) -> bool {
        !matches!(self.promise(), Promise::Exact | Promise::SpotChecked) && !self.has(&[Kind::Dice])
    }

    /// Whether learning the same labels again under `other`'s bounds would risk delta a second
    /// time. With noise, the weight bound sets the confidence interval, and either bound can change
    /// which classes a union rules out.
    pub(super) fn spends_delta_again(&self, other: &Self) -> bool {
        let is_union = self.learners.len() > 1;
        let new_weights = self.weight_bound != other.weight_bound;
        let new_inputs = self.input_bound != other.input_bound;
        self.promise() == Promise::ProbablyWithinEpsilon
            && self.has(&[Kind::Linear, Kind::Kernel, Kind::Distance, Kind::Lipschitz])
            && (new_weights || (is_union && new_inputs))
    }

    /// The scale of the noise, which flips have whether or not it was declared.
    pub(super) fn noise(&self) -> f64 {
        if self.has(&[Kind::Coin]) { FLIP_NOISE } else { self.noise }
    }

    /// The radius of the ball that holds the distance learner's point and inputs.
    pub(super) fn radius(&self) -> f64 {
        self.weight_bound.max(self.input_bound)
    }

    /// Whether nothing depends on the size of the inputs.
    pub(super) fn is_scale_free(&self) -> bool {
        self.is_tuned()
            || self.any_weights && !self.has(&[Kind::Distance, Kind::Lipschitz, Kind::Kernel])
    }

    /// The settings for inputs of this size, unless the user has ruled them out.
    pub(super) fn widened(&self, size: f64) -> Option<Self> {
        let input_bound = (4..=30).map(|power| 10f64.powi(power)).find(|&bound| bound >= size)?;
        let wider = Self { input_bound, ..self.clone() };
        let is_allowed = self.input_bound_grows && !self.spends_delta_again(&wider);
        (is_allowed && input_bound > self.input_bound).then_some(wider)
    }

    /// How far an answer, or the chances of one together, may be moved to make it short.
    pub(super) fn printing_error(&self) -> f64 {
        let computed = !self.only(&[Kind::Memorize, Kind::Enumerate, Kind::Lipschitz]);
        if computed { PRINTING_SHARE * self.epsilon.get() } else { 0.0 }
    }

    /// Why these learners and assumptions do not go together, if they do not.
    pub(super) fn conflict(&self) -> Option<String> {
        let is_union = self.learners.len() > 1;
        let biased = self.label_error > 0.0 || self.misspecification > 0.0;
        let amounts = [self.noise, self.label_error, self.misspecification];
        let conflict = if self.learners.is_empty() {
            "no learner is named".into()
        } else if amounts.iter().any(|&amount| amount < 0.0) {
            "an assumption is negative".into()
        } else if self.noise > 0.0 && self.label_error > 0.0 {
            format!("{NOISE} excludes {LABEL_ERROR}")
        } else if self.groups.is_some() && self.by.is_none() {
            format!("{GROUPS} needs {BY}")
        } else if is_union && self.has(&[Kind::Dice]) {
            "dice answers with a distribution, so it cannot be in a union".into()
        } else if self.has(&[Kind::Memorize]) && self.noise() > 0.0 {
            format!(
                "memorize needs labels without noise; for noisy ones use mean or coin, with {BY}"
            )
        } else if self.has(&[Kind::Coin, Kind::Dice]) && biased {
            format!("coin and dice take neither {LABEL_ERROR} nor {MISSPECIFICATION}")
        } else if self.has(&[Kind::Kernel]) && self.noise() > 0.0 && biased {
            format!("kernel takes {NOISE} or {MISSPECIFICATION}, but not both")
        } else {
            return None;
        };
        Some(conflict)
    }
}
