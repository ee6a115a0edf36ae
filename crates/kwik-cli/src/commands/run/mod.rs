//! `kwik run`.

mod curve;
mod drive;
mod outcome;
mod page;
mod saved;
mod setup;
mod stall;
mod stream;
mod summary;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use kwik_rmax::Epsilon;
use rayon::prelude::*;

use self::drive::Driver;
use self::outcome::Results;
use self::setup::Setup;
use super::certificate::{self, Flags, parse_as, parse_count};
use crate::env::EnvArgs;
use crate::global::Global;
use crate::output::Output;
use crate::{interrupt, print, report, usage};

const EXAMPLES: &str = "\
Examples:
  kwik run riverswim --epsilon 200             Explore until the certificate is that narrow
  kwik run riverswim --steps 5000 --runs 100   Earn reward, over 100 seeds
  kwik run gym:Taxi-v4 --deterministic --epsilon 0.001 --policy taxi.csv
  kwik run gym:FrozenLake-v1 --save lake.json --report lake.html
  kwik run gym:FrozenLake-v1 --resume lake.json --save lake.json --steps 1e6
  kwik run 'exec:python3 examples/corridor.py' --agent rmax --known-after 10";

/// Learn to act in an unknown environment, and certify the policy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    env: EnvArgs,
    /// The agent [default: interval]
    #[arg(long, value_enum)]
    agent: Option<AgentKind>,
    /// Steps in all, a resumed run's earlier ones included [default: 100000; with --epsilon,
    /// until certified]
    #[arg(long, value_parser = parse_count::<u64>)]
    steps: Option<u64>,
    /// The seed of the first run; each further run takes the next [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Independent runs, in parallel
    #[arg(long, default_value = "1", value_parser = parse_count::<NonZeroU64>)]
    runs: NonZeroU64,
    /// Cut episodes after this many steps [default: none; with --epsilon, where the rest of an
    /// episode no longer matters]
    #[arg(long, value_name = "STEPS", value_parser = parse_count::<NonZeroU64>)]
    episode_limit: Option<NonZeroU64>,
    /// R-max: a pair is known after this many tries [default: 20; 1 with --deterministic]
    #[arg(long, value_name = "M", value_parser = parse_count::<NonZeroU64>)]
    known_after: Option<NonZeroU64>,
    /// R-max: derive M from the theory, so that values in the learned model are this accurate
    #[arg(long, value_name = "A", value_parser = parse_as::<Epsilon>, conflicts_with = "known_after")]
    accuracy: Option<Epsilon>,
    #[command(flatten)]
    flags: Flags,
    /// Write every transition as CSV, for `kwik certify`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Save the run as it goes, at the end and on Ctrl-C
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved run, given the same ENV, --env-arg and --reward-range; its other settings
    /// are restored, and only --steps, --epsilon and --episode-limit may change
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    report: report::Flag,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum AgentKind {
    /// Optimism that fades with evidence; needs no tuning
    Interval,
    /// Classic R-max, which stops learning a pair once it is known
    Rmax,
}

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    args.check_usage()?;
    let policy = Output::claim_if("--policy", args.flags.policy.as_deref())?;
    let log = Output::claim_if("--log", args.log.as_deref())?;
    let save = Output::claim_if("--save", args.save.as_deref())?;
    let page = args.report.claim()?;
    let saved = args.resume.as_deref().map(|path| saved::load(path, global)).transpose()?;
    let source = args.env.load(global)?;

    let runs = args.runs.get();
    let outcomes = source.mdp().map_or(source.spec().pairs(), |mdp| mdp.outcome_count());
    let at_once = runs.min(rayon::current_num_threads() as u64) + 2;
    let each = if page.is_some() { 16_000.0 } else { 1500.0 };
    let one = certificate::memory(source.spec().states(), source.spec().pairs(), outcomes);
    let agents = at_once as f64 / 2.0 * one;
    global.check_memory("the runs", agents + each * runs as f64)?;

    let setup = match saved {
        Some(saved) => Setup::resume(args, &source, saved)?,
        None => Setup::new(args, &source)?,
    };
    setup.warn_if_futile();

    let began = Instant::now();
    let left =
        setup.steps.map(|steps| steps.saturating_sub(setup.run.steps()).saturating_mul(runs));
    let driver = Driver {
        setup: &setup,
        source: &source,
        log: log.as_ref(),
        save: save.as_ref(),
        keeps_curve: page.is_some(),
        progress: print::Progress::new("steps", left),
        failed: u64::MAX.into(),
    };
    interrupt::watch();
    let outcomes: Vec<_> =
        (0..runs).into_par_iter().filter_map(|index| driver.drive(index)).collect();
    drop(driver);
    // The first failure in seed order, so that the message is the same at any thread count.
    let outcomes = outcomes.into_iter().collect::<anyhow::Result<_>>()?;
    let results = Results::new(&setup, &source, outcomes, began.elapsed())?;

    if let Some(output) = &policy {
        results.first().write_policy(output)?;
    }
    if let Some(output) = &page {
        page::build(&results).write(output)?;
    }
    if global.json {
        return print::json(&results.json());
    }
    summary::print(&results, save.as_ref());
    Ok(())
}

impl Args {
    fn check_usage(&self) -> anyhow::Result<()> {
        let files = [
            ("--policy", &self.flags.policy),
            ("--log", &self.log),
            ("--save", &self.save),
            ("--resume", &self.resume),
        ];
        if let Some((flag, _)) = files.iter().find(|(_, path)| path.is_some())
            && self.runs.get() > 1
        {
            return Err(usage!("{flag} needs a single run; leave out --runs"));
        }
        if self.agent == Some(AgentKind::Interval) && self.tunes_rmax() {
            return Err(usage!("--known-after and --accuracy are for --agent rmax"));
        }
        if let (Some(_), Some(log)) = (&self.resume, &self.log)
            && log.is_file()
        {
            return Err(usage!(
                "--log {} exists, and a resumed run logs only its new steps; name a new file, and \
                 give both to `kwik certify`",
                log.display()
            ));
        }
        Ok(())
    }

    fn tunes_rmax(&self) -> bool {
        self.known_after.is_some() || self.accuracy.is_some()
    }

    /// The agent asked for, by name or by a flag that only R-max has.
    fn agent(&self) -> Option<AgentKind> {
        self.agent.or(self.tunes_rmax().then_some(AgentKind::Rmax))
    }
}
