//! The options of certifying from logs.

use std::path::PathBuf;

use kwik_declare::StructureOptions;
use kwik_logs::LogOptions;
use kwik_rmax::Bounds;
use kwik_runtime::Input;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_task::ObjectiveOptions;
#[cfg(feature = "clap")]
use kwik_task::parse_bounds;
use serde::Deserialize;

use crate::certificate::CertificateOptions;

/// The options of [`certify()`](crate::certify()). A log cannot show what was never
/// tried, so bounds need the states, the actions and the reward range declared.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CertifyOptions {
    /// The least and the greatest reward possible, seen or not; bounds need it, and estimates do not
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse_bounds))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub reward_range: Option<Bounds>,
    /// The states, the actions and the start, and how to read the logs.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub logs: LogOptions,
    /// Which policy to certify [default: safest; with no range of rewards, best]
    #[cfg_attr(feature = "clap", arg(long))]
    pub choose: Option<Choose>,
    /// Look for a policy that is proved better than the logged one; needs episodes, or one
    /// decision a row
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "choose"))]
    pub improve: bool,
    /// What a rule from a log with one decision a row must beat, such as always:ACTION
    /// [default: logged]
    #[cfg_attr(feature = "clap", arg(long, value_name = "POLICY"))]
    pub baseline: Option<Input>,
    /// The most levels of a rule over `features`, up to 5 [default: 3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub depth: Option<usize>,
    /// What a value measures.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub objective: ObjectiveOptions,
    /// What the certificate is about.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub certificate: CertificateOptions,
    /// What is known of how the environment moves.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub structure: StructureOptions,
    /// Take the possible outcomes and their rewards from this environment's table, never their
    /// chances
    #[cfg_attr(feature = "clap", arg(long, value_name = "ENV", help_heading = flags::KNOWN))]
    pub known_support: Option<PathBuf>,
}

impl CertifyOptions {
    /// Whether they limit the rewards, other than by a structure.
    pub(super) fn has_range(&self) -> bool {
        self.reward_range.or(self.objective.return_range).is_some()
            || self.objective.rewards.is_some()
    }
}

/// Which policy a certificate is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Choose {
    /// The policy with the highest lower bound
    Safest,
    /// The policy with the highest estimate on rows held out
    Best,
}
