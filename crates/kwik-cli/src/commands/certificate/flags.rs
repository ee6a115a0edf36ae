//! The flags that say what a certificate means.

use std::path::PathBuf;

use kwik_rmax::{Bounds, Delta, Discount, Epsilon, Experience, Settings, Spec};

use crate::env::{parse_bounds, parse_gamma};

const GAMMA: f64 = 0.95;
const DELTA: f64 = 0.05;

// The defaults are applied late, so that a resumed run can tell which flags were given.
#[derive(Debug, clap::Args)]
pub(crate) struct Flags {
    /// The discount that values are measured with [default: 0.95]
    #[arg(long, value_parser = parse_gamma, allow_hyphen_values = true)]
    pub(crate) gamma: Option<Discount>,
    /// The chance that the certificate is wrong [default: 0.05]
    #[arg(long, value_parser = parse_as::<Delta>, allow_hyphen_values = true)]
    pub(crate) delta: Option<Delta>,
    /// The width of certificate (upper - lower) to aim for; a run stops when it is reached
    #[arg(long, value_parser = parse_as::<Epsilon>, allow_hyphen_values = true)]
    pub(crate) epsilon: Option<Epsilon>,
    /// Declare that each action in each state has one outcome, so that one try settles it
    #[arg(long)]
    pub(crate) deterministic: bool,
    /// Declare where every policy's value lies in every state, which saves samples
    #[arg(long, value_name = "LO,HI", value_parser = parse_bounds, allow_hyphen_values = true)]
    pub(crate) value_range: Option<Bounds>,
    /// Write the policy as CSV: state, action, value, lower, upper
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
}

impl Flags {
    pub(crate) fn settings(&self) -> anyhow::Result<Settings> {
        let gamma = self.gamma.map_or_else(|| Discount::new(GAMMA), Ok)?;
        let delta = self.delta.map_or_else(|| Delta::new(DELTA), Ok)?;
        let settings = Settings::new(gamma, delta);
        let settings = self.epsilon.map_or(settings, |epsilon| settings.with_epsilon(epsilon));
        Ok(self.value_range.map_or(settings, |range| settings.with_value_range(range)))
    }

    pub(crate) fn blank_experience(&self, spec: Spec) -> Experience {
        if self.deterministic { Experience::deterministic(spec) } else { Experience::new(spec) }
    }
}

pub(crate) fn parse_as<T: TryFrom<f64, Error = kwik_core::Error>>(text: &str) -> anyhow::Result<T> {
    Ok(T::try_from(text.trim().parse::<f64>()?)?)
}

/// A whole number, also as `1_000_000` or `1e6`.
pub(crate) fn parse_count<T: TryFrom<u64>>(text: &str) -> anyhow::Result<T> {
    let text = text.trim().replace('_', "");
    let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..1e19).contains(number);
    let count =
        text.parse().ok().or_else(|| text.parse().ok().filter(is_whole).map(|x: f64| x as u64));
    let count =
        count.ok_or_else(|| anyhow::anyhow!("expected a whole number, such as 5000 or 1e6"))?;
    T::try_from(count).map_err(|_| anyhow::anyhow!("{count} is out of range"))
}
