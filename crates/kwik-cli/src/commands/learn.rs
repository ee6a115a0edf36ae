//! `kwik learn`: a KWIK learner in front of a stream of rows.

use std::ops::ControlFlow;

use kwik_jobs::learners::{self, Hooks, LearnOptions};
use kwik_jobs::{Context, Input, JobResult, Spelling};

use crate::{print, say, terminal};

const AFTER_HELP: &str = "\
Each row gets one line on standard output: a prediction, or `unknown`. Only after `unknown` is the
row's label given to the learner. A row whose label is empty, NA or ? is a query. The summary goes
to standard error.

Examples:
  kwik learn linear examples/learn/prices.csv --target price
  kwik learn coin examples/learn/clicks.csv --target clicked --by advert
  kwik learn distance,linear examples/learn/beacon.csv --report beacon.html
  kwik learn enumerate examples/learn/evenings.csv --hypotheses examples/learn/suspects.csv
  kwik learn distance examples/learn/positions.csv --oracle 'python3 examples/learn/oracle.py'
  kwik learn kernel examples/learn/designs.csv --oracle 'python3 examples/learn/drag.py'
  tail -n +1 -f sensor.csv | kwik learn linear --noise 0.05 --save state.json";

/// Predict a stream of rows, or say unknown
#[derive(Debug, clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
pub(crate) struct Args {
    #[command(flatten)]
    options: LearnOptions,
    /// The rows, or - for standard input
    #[arg(value_name = "DATA.csv", default_value = "-")]
    data: Input,
}

pub(crate) fn execute(Args { options, data }: Args, context: &Context) -> anyhow::Result<()> {
    if terminal::wants_json(context) {
        let (mut withdrawn, mut hooks) = (None, Hooks::default());
        hooks.withdrawn = Some(&mut withdrawn);
        let result = learners::learn_with(&data, &options, hooks, context);
        withdrawn.iter().try_for_each(print::json)?;
        return print::json(&result?);
    }
    let mut print_row = |line: Option<&str>| {
        if context.standard_output_owner().is_some() {
            print::divert();
        }
        line.inspect(|line| say!("{line}"));
        let is_wanted = options.save.is_some() || !print::closed();
        if is_wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut hooks = Hooks::default();
    hooks.each_row = Some(&mut print_row);
    let result = learners::learn_with(&data, &options, hooks, context)?;
    // Standard output is one line a row and nothing else.
    print::aside(format_args!("\n{}", result.summary().render(Spelling::Flags).trim_end()));
    Ok(())
}
