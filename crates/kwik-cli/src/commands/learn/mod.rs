//! `kwik learn`: a KWIK learner in front of a stream of rows.

mod args;
mod assumptions;
mod check;
mod explain;
mod hypotheses;
mod members;
mod model;
mod oracle;
mod printer;
mod recipe;
mod repeat;
mod report;
mod rows;
mod saved;
mod session;
mod setup;
mod summary;
mod value;

pub(crate) use self::args::Args;
use self::oracle::Oracle;
use self::printer::Printer;
use self::session::Session;
use self::summary::Summary;
use crate::global::Global;
use crate::output::Output;
use crate::{interrupt, print};

pub(crate) fn execute(args: &Args, global: &Global) -> anyhow::Result<()> {
    let save = Output::claim_if("--save", args.save.as_deref())?;
    let output = Output::claim_if("--output", args.output.as_deref())?;
    let page = args.report.claim()?;
    let (recipe, learner, mut rows) = setup::prepare(args, global)?;
    let mut printer = Printer::new(&recipe, output.as_ref(), global)?;
    let oracle = args.oracle.as_deref().map(|command| Oracle::new(command, args.oracle_timeout));
    let mut session = Session::new(&recipe, learner, oracle, !args.no_check, global)?;

    interrupt::watch();
    let read_once = args.oracle.is_some() || args.is_piped();
    let outcome = session.run(&mut rows, &mut printer, save.as_ref(), read_once);
    // After a fault the old state is kept, unless the labels cannot simply be read again.
    let irreplaceable =
        session.tally.oracle_calls > 0 || (args.is_piped() && session.tally.labels > 0);
    if let Some(save) = save.as_ref().filter(|_| outcome.is_ok() || irreplaceable) {
        session.save(save)?;
        if outcome.is_err() {
            print::note(format_args!("the labels learnt so far are in {}", save.path().display()));
        }
    }
    outcome?;

    let summary = Summary::of(&session, rows.file())?;
    if let Some(page) = &page {
        report::write(page, &summary, &session.tally)?;
    }
    printer.finish(&summary)
}
