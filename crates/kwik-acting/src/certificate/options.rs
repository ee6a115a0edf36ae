//! The options that say what a certificate means.

use std::path::PathBuf;

use kwik_rmax::{Bounds, Delta, Epsilon, Experience, Settings, Spec};
use kwik_runtime::Result;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_task::ObjectiveOptions;
#[cfg(feature = "clap")]
use kwik_task::parse_bounds;
use serde::Deserialize;

/// What a certificate is about, and what it may assume.
// The defaults are applied late, so that a resumed run can tell which options were given.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct CertificateOptions {
    /// The chance that the certificate is wrong [default: 0.05]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Delta>))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub delta: Option<Delta>,
    /// The width of certificate (upper - lower) to aim for; a run stops when it is reached
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::checked::<Epsilon>))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    pub epsilon: Option<Epsilon>,
    /// Declare that each action in each state has one outcome, so that one try settles it
    #[cfg_attr(feature = "clap", arg(long, help_heading = flags::KNOWN))]
    pub deterministic: bool,
    /// Declare where every policy's value lies in every state, which saves samples
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse_bounds))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true, help_heading = flags::KNOWN))]
    pub value_range: Option<Bounds>,
    /// Write the policy as CSV: state, action, value, lower, upper. The kernel agent's is JSON, and
    /// so is a rule
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::FILES))]
    pub policy: Option<PathBuf>,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html", help_heading = flags::FILES))]
    pub report: Option<PathBuf>,
}

impl CertificateOptions {
    pub(crate) fn settings(&self, objective: &ObjectiveOptions) -> Result<Settings> {
        let delta = self.delta.unwrap_or(Delta::USUAL);
        let settings = Settings::new(objective.for_table()?, delta);
        let settings =
            objective.return_range.map_or(settings, |range| settings.with_return_range(range));
        let settings = self.epsilon.map_or(settings, |epsilon| settings.with_epsilon(epsilon));
        Ok(self.value_range.map_or(settings, |range| settings.with_value_range(range)))
    }

    pub(crate) fn blank_experience(&self, spec: Spec) -> Experience {
        if self.deterministic { Experience::deterministic(spec) } else { Experience::new(spec) }
    }
}
