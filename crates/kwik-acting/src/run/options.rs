//! The options of a run.

use std::num::NonZeroU64;
use std::path::PathBuf;

use kwik_declare::StructureOptions;
use kwik_env::EnvOptions;
use kwik_rmax::{Bounds, Epsilon};
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use kwik_runtime::{Result, ensure, usage};
use kwik_task::ObjectiveOptions;
use kwik_task::option_names::{
    ACCURACY, AGENT, KNOWN_AFTER, LOG, POLICY, RESUME, RUNS, SAVE, WORKERS,
};
#[cfg(feature = "clap")]
use kwik_task::parse_bounds;
use serde::Deserialize;

use crate::certificate::CertificateOptions;

const MOST_WORKERS: u64 = 4096;

/// The options of [`run()`](crate::run()).
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunOptions {
    /// How to start the environment.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub env: EnvOptions,
    /// The least and the greatest reward of one step, which bounds need [default: what the
    /// environment declares]
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse_bounds))]
    #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
    #[cfg_attr(feature = "clap", arg(help_heading = flags::ENVIRONMENT))]
    pub reward_range: Option<Bounds>,
    /// The agent [default: kernel for floats and for vectors that seldom repeat; otherwise interval]
    #[cfg_attr(feature = "clap", arg(long))]
    pub agent: Option<AgentKind>,
    /// Steps in all, a resumed run's earlier ones included. On floats the kernel agent takes 10000
    /// [default: 100000; with `epsilon`, until certified]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::count::<u64>))]
    pub steps: Option<u64>,
    /// The seed of the first run; each further run takes the next [default: 0]
    #[cfg_attr(feature = "clap", arg(long))]
    pub seed: Option<u64>,
    /// Independent runs, in parallel [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_parser = flags::count::<NonZeroU64>))]
    pub runs: Option<NonZeroU64>,
    /// Share the steps among this many copies of a slow environment, in rounds
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub workers: Option<NonZeroU64>,
    /// Cut episodes after this many steps [default: none; with `epsilon`, where the rest of an
    /// episode no longer matters]
    #[cfg_attr(feature = "clap", arg(long, value_name = "STEPS"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub episode_limit: Option<NonZeroU64>,
    /// R-max: a pair is known after this many tries [default: 20; 1 with `deterministic`]
    #[cfg_attr(feature = "clap", arg(long, value_name = "M"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::count::<NonZeroU64>))]
    pub known_after: Option<NonZeroU64>,
    /// R-max: derive `known_after` from the theory, so that values in the learned model are this
    /// accurate
    #[cfg_attr(feature = "clap", arg(long, value_name = "A"))]
    #[cfg_attr(feature = "clap", arg(value_parser = flags::checked::<Epsilon>))]
    #[cfg_attr(feature = "clap", arg(conflicts_with = "known_after"))]
    pub accuracy: Option<Epsilon>,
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
    /// Take the possible outcomes and their rewards from the environment's table, never their chances
    #[cfg_attr(feature = "clap", arg(long, help_heading = flags::KNOWN))]
    pub known_support: bool,
    /// Write every transition as CSV, for `kwik certify`
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::FILES))]
    pub log: Option<PathBuf>,
    /// Save the run as it goes, at the end and on Ctrl-C
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::FILES))]
    pub save: Option<PathBuf>,
    /// Go on from a saved run, given the same environment, `env_arg` and `reward_range`; its other
    /// settings are restored, and only `steps`, `epsilon` and `episode_limit` may change
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub resume: Option<PathBuf>,
    /// Keep the history that the result's page charts, as `report` does. That costs a certificate
    /// now and then
    #[cfg_attr(feature = "clap", arg(skip))]
    pub history: bool,
}

/// A way to explore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AgentKind {
    /// Optimism that fades with evidence; needs no tuning
    Interval,
    /// Classic R-max, which stops learning a pair once it is known
    Rmax,
    /// Generalises between states that are numbers; bounds only its own policy
    Kernel,
}

impl RunOptions {
    /// # Errors
    /// If the options do not go together.
    pub fn check(&self) -> Result<()> {
        let files = [
            (POLICY, &self.certificate.policy),
            (LOG, &self.log),
            (SAVE, &self.save),
            (RESUME, &self.resume),
        ];
        if let Some((option, _)) = files.iter().find(|(_, path)| path.is_some())
            && self.runs() > 1
        {
            return Err(usage!("{option} needs a single run; leave out {RUNS}"));
        }
        if let Some(workers) = self.workers.map(NonZeroU64::get) {
            ensure!(workers <= MOST_WORKERS, usage!("{WORKERS} is at most {MOST_WORKERS}"));
            ensure!(
                self.log.is_none(),
                usage!("{WORKERS} return counts and not steps, so there can be no {LOG}")
            );
        }
        if self.agent == Some(AgentKind::Interval) && self.tunes_rmax() {
            return Err(usage!("{KNOWN_AFTER} and {ACCURACY} are for {}", AGENT.set_to("rmax")));
        }
        ensure!(
            self.known_after.is_none() || self.accuracy.is_none(),
            usage!("give {KNOWN_AFTER} or {ACCURACY}, not both")
        );
        if let (Some(_), Some(log)) = (&self.resume, &self.log)
            && log.is_file()
        {
            return Err(usage!(
                "{LOG} {} exists, and a resumed run logs only its new steps; name a new file, and \
                 give both to `{}`",
                log.display(),
                kwik_report::JobName::new("certify")
            ));
        }
        Ok(())
    }

    /// How many runs there are to be.
    pub fn runs(&self) -> u64 {
        self.runs.map_or(1, NonZeroU64::get)
    }

    pub(super) fn keeps_history(&self) -> bool {
        self.history || self.certificate.report.is_some()
    }

    fn tunes_rmax(&self) -> bool {
        self.known_after.is_some() || self.accuracy.is_some()
    }

    /// The agent asked for, by name or by an option that only R-max has.
    pub(super) fn agent(&self) -> Option<AgentKind> {
        self.agent.or(self.tunes_rmax().then_some(AgentKind::Rmax))
    }
}
