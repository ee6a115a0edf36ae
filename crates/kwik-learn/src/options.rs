//! What a caller can say about learning.

use std::path::PathBuf;

use kwik_core::{Delta, Epsilon};
use kwik_report::OptionName;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Input, Result, ensure, option_names, usage};
use serde::Deserialize;

use super::kind::Kind;

option_names!(
    BY = "by",
    FACES = "faces",
    EPSILON = "epsilon",
    GROUPS = "groups",
    HOEFFDING = "hoeffding",
    HYPOTHESES = "hypotheses",
    INPUTS = "inputs",
    INPUT_BOUND = "input_bound",
    INTERCEPT = "intercept",
    LABEL_ERROR = "label_error",
    LENGTH_SCALE = "length_scale",
    LIPSCHITZ = "lipschitz",
    MISSPECIFICATION = "misspecification",
    NOISE = "noise",
    NO_CHECK = "no_check",
    ORACLE = "oracle",
    ORACLE_TIMEOUT = "oracle_timeout",
    OUTPUT = "output",
    REPORT = "report",
    SAVE = "save",
    SPOT_CHECK = "spot_check",
    TARGET = "target",
    WEIGHT_BOUND = "weight_bound",
);

/// The options of [`learn`](super::learn). With `resume`, those left out keep their saved values.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LearnOptions {
    /// What the target is assumed to be; a comma-separated list means any one of them
    #[cfg_attr(feature = "clap", arg(value_name = "LEARNER", value_delimiter = ',', num_args = 1))]
    #[cfg_attr(feature = "clap", arg(required = true, action = clap::ArgAction::Set))]
    #[cfg_attr(feature = "clap", arg(ignore_case = true))]
    pub learners: Vec<Kind>,
    /// The column of labels [default: y]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub target: Option<String>,
    /// The input columns [default: all others but index and id columns]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub inputs: Option<Vec<String>>,
    /// Learn a separate target for each value of this column
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub by: Option<String>,
    /// The largest error allowed in an answer [default: 0.1]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Epsilon>))]
    pub epsilon: Option<Epsilon>,
    /// The chance allowed that any answer is further off [default: 0.05]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Delta>))]
    pub delta: Option<Delta>,
    /// Ask this program for the labels that are needed and missing: it is started once, reads a
    /// row of inputs a line, and prints a label a line
    #[cfg_attr(feature = "clap", arg(long, value_name = "COMMAND"))]
    pub oracle: Option<String>,
    /// Give up on an oracle that takes more seconds than this over one label [default: no limit]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", requires = "oracle"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::positive_seconds))]
    pub oracle_timeout: Option<f64>,
    /// Ask the oracle about one in N answered rows too, at random, and bound the wrong answers
    /// [default: none; 20 for a kernel that tunes itself]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::value_parser!(u64).range(1..)))]
    pub spot_check: Option<u64>,
    /// The seed of the spot checks; without it each run draws its own
    #[cfg_attr(feature = "clap", arg(long))]
    pub seed: Option<u64>,
    /// Do not test the assumptions or the answers against labels
    #[cfg_attr(feature = "clap", arg(long))]
    pub no_check: bool,
    /// For coin: always take Hoeffding's number of flips, and answer their frequency
    #[cfg_attr(feature = "clap", arg(long))]
    pub hoeffding: bool,
    /// Write the inputs, predictions and intervals as CSV, in place of printing the predictions
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.csv"))]
    pub output: Option<PathBuf>,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html"))]
    pub report: Option<PathBuf>,
    /// Save what was learnt, at the end and on Ctrl-C
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub save: Option<PathBuf>,
    /// Go on from saved state, with its settings
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub resume: Option<PathBuf>,
    /// The most that the norm of the linear weights, the distance learner's point or the kernel
    /// learner's target can be [default: no limit; kernel tunes itself]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W", value_parser = flags::positive))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub weight_bound: Option<f64>,
    /// The most that the norm of a row's inputs can be; for lipschitz, any one input
    /// [default: whatever the rows need]
    #[cfg_attr(feature = "clap", arg(long, value_name = "L", value_parser = flags::positive))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub input_bound: Option<f64>,
    /// The linear target has a constant term, which counts as a weight
    #[cfg_attr(feature = "clap", arg(long, help_heading = flags::ASSUMPTIONS))]
    pub intercept: bool,
    /// The scale of random noise in a label: a normal standard deviation, or half the width of the
    /// noise's range. For distance and lipschitz, the most that it can be
    #[cfg_attr(feature = "clap", arg(long, value_name = "S", value_parser = flags::non_negative))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub noise: Option<f64>,
    /// The most that a label without noise is off, such as 0.005 if rounded to two decimals
    #[cfg_attr(feature = "clap", arg(long, value_name = "E", value_parser = flags::non_negative))]
    #[cfg_attr(feature = "clap", arg(conflicts_with = "noise", help_heading = flags::ASSUMPTIONS))]
    pub label_error: Option<f64>,
    /// The most that the target changes for each unit of distance between inputs
    #[cfg_attr(feature = "clap", arg(long, value_name = "K", value_parser = flags::non_negative))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub lipschitz: Option<f64>,
    /// For kernel: a distance between inputs over which the target changes little [default: one
    /// for each input, chosen from the labels]
    #[cfg_attr(feature = "clap", arg(long, value_name = "L", value_parser = flags::positive))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub length_scale: Option<f64>,
    /// The most that the target differs anywhere from the best function of the class
    #[cfg_attr(feature = "clap", arg(long, value_name = "D", value_parser = flags::non_negative))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub misspecification: Option<f64>,
    /// For enumerate: a table of the input columns, then a column of outputs for each hypothesis
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::ASSUMPTIONS))]
    pub hypotheses: Option<Input>,
    /// For dice: the faces, or N for 1 to N [default: the labels in the file]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub faces: Option<Vec<String>>,
    /// The most values that the `by` column takes, to share delta out evenly [default: no limit]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = clap::value_parser!(u64).range(1..)))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ASSUMPTIONS))]
    pub groups: Option<u64>,
}

impl LearnOptions {
    pub(super) fn check(&self) -> Result<()> {
        let positive = [
            (WEIGHT_BOUND, self.weight_bound),
            (INPUT_BOUND, self.input_bound),
            (ORACLE_TIMEOUT, self.oracle_timeout),
            (LENGTH_SCALE, self.length_scale),
            (SPOT_CHECK, self.spot_check.map(|every| every as f64)),
            (GROUPS, self.groups.map(|groups| groups as f64)),
        ];
        for (name, value) in positive {
            let Some(value) = value else { continue };
            let is_valid = value > 0.0 && value.is_finite();
            ensure!(is_valid, usage!("{name} must be a number above 0, not {value}"));
        }
        let non_negative = [
            (NOISE, self.noise),
            (LABEL_ERROR, self.label_error),
            (LIPSCHITZ, self.lipschitz),
            (MISSPECIFICATION, self.misspecification),
        ];
        for (name, value) in non_negative {
            let Some(value) = value else { continue };
            let is_valid = value >= 0.0 && value.is_finite();
            ensure!(is_valid, usage!("{name} must be a number from 0 up, not {value}"));
        }
        ensure!(
            self.spot_check.is_none() || !self.no_check,
            usage!("{SPOT_CHECK} excludes {NO_CHECK}")
        );
        Ok(())
    }

    /// Those of the assumptions that were given.
    pub(super) fn given(&self) -> Vec<OptionName> {
        let options = [
            (WEIGHT_BOUND, self.weight_bound.is_some()),
            (INPUT_BOUND, self.input_bound.is_some()),
            (INTERCEPT, self.intercept),
            (NOISE, self.noise.is_some()),
            (LIPSCHITZ, self.lipschitz.is_some()),
            (LENGTH_SCALE, self.length_scale.is_some()),
            (HYPOTHESES, self.hypotheses.is_some()),
            (HOEFFDING, self.hoeffding),
            (FACES, self.faces.is_some()),
            (INPUTS, self.inputs.is_some()),
            (LABEL_ERROR, self.label_error.is_some()),
            (MISSPECIFICATION, self.misspecification.is_some()),
        ];
        options.into_iter().filter_map(|(name, is_given)| is_given.then_some(name)).collect()
    }
}
