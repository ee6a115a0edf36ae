//! The commands about acting. Their flags are the jobs' own options.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context as _;
use clap::Arg;
use kwik_jobs::acting::{
    self, CertifyOptions, Env, EvaluateOptions, Evidence, ExportOptions, Player, RunOptions,
    SolveOptions,
};
use kwik_jobs::trials::{Question, Rule};
use kwik_jobs::{Context, Input, control};

use crate::{print, terminal};

const RUN: &str = "\
Examples:
  kwik run riverswim --epsilon 200             Explore until the certificate is that narrow
  kwik run riverswim --steps 5000 --runs 100   Earn reward, over 100 seeds
  kwik run gym:Taxi-v4 --deterministic --epsilon 0.001 --policy taxi.csv
  kwik run gym:MountainCar-v0 --steps 5000 --policy car.json
  kwik run riverswim --average --steps 20000   Learn the best reward a step
  kwik run gym:CartPole-v1 --bins 6 --gamma 0.99 --policy pole.csv
  kwik run gym:FrozenLake-v1 --horizon 100 --return-range 0,1
  kwik run gym:FrozenLake-v1 --save lake.json --report lake.html
  kwik run gym:FrozenLake-v1 --resume lake.json --save lake.json --steps 1e6
  kwik run 'exec:python3 examples/corridor.py' --agent rmax --known-after 10";

const CERTIFY: &str = "\
Examples:
  kwik certify log.csv --states 6 --actions 0,1 --reward-range 0,10000 --start 1,2
  kwik certify monday.csv tuesday.csv --actions pairs.csv --reward-range -1,1 --policy policy.csv
  kwik certify log.csv --states 2 --actions wait,treat --gamma 1 --return-range 0,1 --improve
  kwik certify --structure shop.csv --rolls demand.csv
  kwik certify trial.csv --improve --features age,region --logged-policy uniform --policy rule.json

A log cannot show what was never tried, so bounds need the states, actions and reward range.
A log with one decision a row needs only its action, its reward and the chance of that action.";

const PREDICT: &str = "\
Examples:
  kwik predict rule.json customers.csv > mailing.csv

A blank or a category that a test does not name takes the rule's else branch.";

const EVALUATE: &str = "\
Examples:
  kwik evaluate policy.csv riverswim --epsilon 500
  kwik evaluate new.csv gym:Taxi-v4 --baseline old.csv --episodes 1000 --workers 4
  kwik evaluate orders.csv inventory --average
  kwik evaluate logged --log log.csv --return-range 0,1
  kwik evaluate new.csv --log log.csv --baseline logged --return-range 0,1
  kwik evaluate uniform --log clicks.csv --column action=item_id --column reward=click";

const SOLVE: &str = "\
Examples:
  kwik solve riverswim
  kwik solve table.csv --gamma 0.99 --policy best.csv
  kwik solve gym:FrozenLake-v1 --env-arg map_name=8x8
  kwik solve gym:FrozenLake-v1 --horizon 100    The chance of success in time
  kwik solve inventory --average                The cost a period
  kwik solve model.umb --reach done --reward-model time --minimize
  kwik solve model.umb --steps-to stable --worst-start --relative
  kwik solve gym:Taxi-v4 --evaluate taxi.csv    What is a policy really worth?";

const EXPORT: &str = "\
Examples:
  kwik export riverswim > river.csv            A table to edit into your own
  kwik export gym:Taxi-v4 > taxi.csv           From Gymnasium's env.P
  kwik export gym:FrozenLake-v1 --env-arg is_slippery=false";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Learn to act in an unknown environment, and certify the policy
    #[command(after_help = RUN, mut_arg("average", shown), mut_arg("bins", shown))]
    Run {
        #[arg(value_name = "ENV", help = Env::CHOICES)]
        env: Env,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Get a policy and its certificate from logged transitions, with no simulator
    #[command(after_help = CERTIFY)]
    Certify {
        /// Tables of state, action, reward, next_state and optionally terminal, episode, step and
        /// propensity; or of one decision a row
        #[arg(required_unless_present = "structure", value_name = "LOG.csv")]
        logs: Vec<Input>,
        #[command(flatten)]
        options: CertifyOptions,
    },
    /// Bound what a given policy is worth, by playing it or from logs
    #[command(after_help = EVALUATE, mut_group("EnvOptions", |it| it.conflicts_with("log")))]
    #[command(mut_arg("average", shown))]
    Evaluate {
        /// A table of state, action and optionally probability and step; the kernel agent's JSON; or
        /// "logged", for whatever wrote the logs. In an environment or with one decision a row:
        /// uniform or always:ACTION. In the latter also column:NAME, chance:NAME or a saved rule
        #[arg(value_name = "POLICY")]
        policy: Input,
        #[arg(value_name = "ENV", help = Env::CHOICES, required_unless_present = "log")]
        env: Option<Env>,
        #[command(flatten)]
        options: EvaluateOptions,
        /// Judge from a table of state, action, reward, next_state and optionally terminal, episode,
        /// step and propensity; may be repeated
        #[arg(long, value_name = "LOG.csv", conflicts_with = "env", help_heading = "Logs")]
        #[arg(display_order = 0)]
        log: Vec<Input>,
    },
    /// Add a saved rule's action to each row of a table, and print it as CSV
    #[command(after_help = PREDICT)]
    Predict {
        /// What certify --improve --features wrote to --policy
        #[arg(value_name = "RULE.json")]
        rule: PathBuf,
        /// A table with the columns that the rule tests
        #[arg(value_name = "ROWS.csv")]
        rows: Input,
    },
    /// Plan exactly in a known table
    #[command(after_help = SOLVE, mut_arg("average", shown))]
    Solve {
        #[arg(value_name = "ENV", help = Env::CHOICES)]
        env: Env,
        #[command(flatten)]
        options: SolveOptions,
    },
    /// Print a task's table as CSV
    #[command(after_help = EXPORT)]
    Export {
        #[arg(value_name = "ENV", help = Env::CHOICES)]
        env: Env,
        #[command(flatten)]
        options: ExportOptions,
    },
}

/// For an option that many jobs take, and only this one has a use for.
fn shown(flag: Arg) -> Arg {
    flag.hide(false)
}

impl Command {
    pub(super) fn execute(self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Run { env, options } => {
                terminal::show(&control::run(&env, &options, None, context)?, context)
            }
            Self::Certify { logs, options } => {
                let trial = Question::of_certify(&options);
                if trial.is_about_a_trial(logs.first(), context) {
                    return terminal::show(&trial.answer(&logs, context)?, context);
                }
                terminal::show(&acting::certify(&logs, &options, context)?, context)
            }
            Self::Evaluate { policy, env, log, options } => {
                let trial = Question::of_evaluate(policy.clone().into(), &options);
                if trial.is_about_a_trial(log.first(), context) {
                    return terminal::show(&trial.answer(&log, context)?, context);
                }
                let evidence = env.map_or(Evidence::Logs(log), Evidence::Env);
                let result = acting::evaluate(&Player::from(policy), &evidence, &options, context)?;
                terminal::show(&result, context)
            }
            Self::Predict { rule, rows } => {
                let rule = Rule::load(&rule, context)?;
                if terminal::wants_json(context) {
                    return print::json(
                        &serde_json::json!({ "actions": rule.predict(&rows, context)? }),
                    );
                }
                let written = print::Stdout.write_all(&rule.annotate(&rows, context)?);
                written.context("cannot write standard output")
            }
            Self::Solve { env, options } => {
                terminal::show(&acting::solve(&env, &options, context)?, context)
            }
            Self::Export { env, options } => {
                let table = acting::export(&env, &options, context)?;
                let written = match terminal::wants_json(context) {
                    true => table.write_json(print::Stdout),
                    false => table.write_csv(print::Stdout),
                };
                written.context("cannot write standard output")
            }
        }
    }
}
