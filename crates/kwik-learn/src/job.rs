//! A learner in front of a table's rows.

use std::ops::ControlFlow;

use kwik_runtime::{Context, CsvWriter, Error, Input, Output, Result, ensure, usage};

use crate::advice::Unanswered;
use crate::evidence::Evidence;
use crate::options::{LearnOptions, ORACLE, OUTPUT, REPORT, SAVE, SPOT_CHECK};
use crate::oracle::{Oracle, OracleFn};
use crate::outcome::{self, RowResult, RowResults};
use crate::result::{self, LearnResult};
use crate::saved::{Autosave, SavedLearner};
use crate::session::Session;
use crate::settings::Promise;
use crate::source::{self, DataRow, Rows, Source};

/// The caller's own code, for [`learn_with`] to call.
#[derive(Default)]
#[non_exhaustive]
pub struct Hooks<'a> {
    /// Asked for the labels that are needed and missing, in place of a program.
    pub oracle: Option<&'a mut OracleFn<'a>>,
    /// Called after each row, and may end the run. Unless the `output` option takes the outcomes,
    /// it is given the row's as a line of text. The result then lists none of them, so that an
    /// endless stream takes no more memory than a short one.
    pub each_row: Option<&'a mut EachRow<'a>>,
    /// Where to leave the result of a run that fails because the labels refute an assumption. It has
    /// the evidence, and no answers.
    pub withdrawn: Option<&'a mut Option<LearnResult>>,
}

/// Predicts each row of `data` or says unknown, and only then learns the row's label.
///
/// # Errors
/// If the options do not go together, a file cannot be read or written, or the data contradicts
/// the assumptions.
pub fn learn(data: &Input, options: &LearnOptions, context: &Context) -> Result<LearnResult> {
    learn_with(data, options, Hooks::default(), context)
}

/// As [`learn`], with hooks.
///
/// # Errors
/// As for [`learn`], or if the oracle fails.
pub fn learn_with<'a>(
    data: &Input,
    options: &'a LearnOptions,
    hooks: Hooks<'a>,
    context: &Context,
) -> Result<LearnResult> {
    options.check()?;
    let save = Output::claim_if(SAVE, options.save.as_deref(), context)?;
    let output = Output::claim_if(OUTPUT, options.output.as_deref(), context)?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let program = |command| Oracle::program(command, options.oracle_timeout);
    let oracle = hooks.oracle.map(Oracle::Function).or(options.oracle.as_deref().map(program));
    let source = Source { data, has_oracle: oracle.is_some() };
    ensure!(
        options.spot_check.is_none() || source.has_oracle,
        usage!("{SPOT_CHECK} needs {ORACLE}; labels in the table are checked anyway")
    );
    let (settings, learner, evidence, mut rows) = source::prepare(source, options, context)?;
    let csv = output.map(|output| output.csv(&outcome::csv_header(&settings))).transpose()?;
    let mut session = Session::new(settings, learner, evidence, options, context)?;
    session.spot_checker.take_if(|_| !source.has_oracle);
    let mut run = Run::new(session, oracle, csv, hooks.each_row, context);

    context.can_stop();
    let finished = read_and_save(&mut run, &mut rows, source, save.as_ref(), context);
    let Run { session, csv, outcomes, unanswered, .. } = run;
    let outcomes = RowResults::new(outcomes, &session.settings, source.has_oracle);
    let finished = match finished {
        Err(error) if matches!(error.root(), Error::Contradiction(_)) => {
            let result = LearnResult::new(&session, outcomes, true)?;
            report.map(|report| report.write_page(&result::page(&result))).transpose()?;
            if let Some(withdrawn) = hooks.withdrawn {
                *withdrawn = Some(result);
            }
            return Err(error);
        }
        finished => finished?,
    };
    if finished && session.counts.rows == 0 {
        context.warning(format_args!("{} has no rows", rows.file()));
    }
    let mut result = LearnResult::new(&session, outcomes, !finished)?;
    if let Some(unanswered) = unanswered.filter(|_| finished) {
        let _busy = context.busy("trying a larger epsilon");
        let observations = session.learner.observations();
        let resumed = &observations[..result.total_labels.saturating_sub(result.labels) as usize];
        result.half_answered_at =
            unanswered.advice(&session.settings, resumed, session.learner.learner(), context);
    }
    if let Some(report) = report {
        report.write_page(&result::page(&result))?;
    }
    if let Some(csv) = csv {
        csv.finish()?.commit()?;
    }
    Ok(result)
}

/// Says whether it reached the end of the rows. After a fault the old state is kept, unless the
/// labels cannot simply be read again. A refutation of noisy labels is added to it.
fn read_and_save(
    run: &mut Run<'_, '_>,
    rows: &mut Rows,
    source: Source<'_>,
    save: Option<&Output>,
    context: &Context,
) -> Result<bool> {
    run.session.stands()?;
    let resumed = run.session.learner.observations().len();
    let (finished, has_autosaved) = std::thread::scope(|scope| -> Result<_> {
        let output = save.filter(|save| source.is_read_once() && save.is_replaceable());
        let mut autosave = output.map(|output| Autosave::start(scope, output)).transpose()?;
        let finished = run.read(rows, autosave.as_mut());
        Ok((finished, autosave.map_or(Ok(false), Autosave::finish)?))
    })?;
    let Session { settings, learner, counts, evidence, .. } = &run.session;
    // A stray label comes first, since it would explain a contradiction.
    let oracle_ended =
        run.oracle.as_mut().map_or(Ok(()), |oracle| oracle.finish(settings.label_type()));
    let finished = oracle_ended.and(finished);

    let is_in_step = run.oracle.as_ref().is_none_or(Oracle::is_in_step);
    let mut labels = learner.observations();
    if !is_in_step {
        labels = labels.get(..run.labels_before_oracle).unwrap_or_default();
    }
    if counts.repeated {
        labels = labels.get(..resumed).unwrap_or_default();
    }
    let has_piped_labels = source.is_piped() && labels.len() > resumed;
    let is_irreplaceable = has_piped_labels || (is_in_step && counts.oracle_calls > 0);
    let keeps_labels = finished.is_ok() || is_irreplaceable || has_autosaved;
    // Exact labels stay good under other assumptions, and refused rows say nothing of saved ones.
    let keeps_evidence =
        settings.promise() == Promise::ProbablyWithinEpsilon && is_in_step && !counts.repeated;
    let is_refuted = keeps_evidence && evidence.refuted.is_some();
    if let Some(save) = save.filter(|_| keeps_labels || is_refuted) {
        let labels = if keeps_labels { labels } else { labels.get(..resumed).unwrap_or_default() };
        let evidence = if keeps_evidence { evidence.clone() } else { Evidence::default() };
        SavedLearner::new(settings, labels).with(evidence).save(save)?;
        if finished.is_err() && keeps_labels {
            let which = if is_in_step { "learnt so far" } else { "from before the oracle's first" };
            context.note(format_args!("the labels {which} are in {}", save.path().display()));
        }
    }
    finished
}

const PROGRESS_EVERY: u64 = 1024;

/// See [`Hooks::each_row`].
pub type EachRow<'a> = dyn FnMut(Option<&str>) -> ControlFlow<()> + 'a;

/// The loop over a table's rows.
struct Run<'a, 'c> {
    session: Session,
    oracle: Option<Oracle<'a>>,
    csv: Option<CsvWriter>,
    outcomes: Vec<RowResult>,
    unanswered: Option<Unanswered>,
    /// How many of the learner's labels came before the oracle's first.
    labels_before_oracle: usize,
    each_row: Option<&'a mut EachRow<'a>>,
    outcome_bytes: f64,
    context: &'c Context,
}

impl<'a, 'c> Run<'a, 'c> {
    fn new(
        session: Session,
        oracle: Option<Oracle<'a>>,
        csv: Option<CsvWriter>,
        each_row: Option<&'a mut EachRow<'a>>,
        context: &'c Context,
    ) -> Self {
        Self {
            outcomes: Vec::new(),
            unanswered: Unanswered::new(&session.settings),
            labels_before_oracle: session.learner.observations().len(),
            outcome_bytes: 0.0,
            session,
            oracle,
            csv,
            each_row,
            context,
        }
    }

    /// Goes through the rows, and says whether it reached their end.
    fn read(&mut self, rows: &mut Rows, mut autosave: Option<&mut Autosave<'_>>) -> Result<bool> {
        let context = self.context;
        let progress = (!self.gives_lines()).then(|| context.progress("rows", None));
        let stride = if self.oracle.is_some() { 1 } else { PROGRESS_EVERY };
        while !context.should_stop() {
            let Some(row) = rows.next()? else { return Ok(!context.should_stop()) };
            let outcome = self.play(&row)?;
            let is_due = self.session.counts.rows.is_multiple_of(stride);
            progress.iter().filter(|_| is_due).for_each(|progress| progress.advance(stride));
            let is_saving = autosave.as_mut().is_none_or(|autosave| autosave.follow(&self.session));
            if self.hand_over(&row, outcome)?.is_break() || !is_saving {
                break;
            }
        }
        Ok(false)
    }

    fn gives_lines(&self) -> bool {
        self.each_row.is_some() && self.csv.is_none()
    }

    fn play(&mut self, row: &DataRow<'_>) -> Result<RowResult> {
        let (labels, gives_lines) = (self.session.counts.labels, self.gives_lines());
        let session = &mut self.session;
        let prediction = session.predict(row, self.context)?;
        let interval = if gives_lines { None } else { session.interval(row, &prediction)? };
        let outcome = session.step(row, prediction, self.oracle.as_mut(), self.context)?;
        let observations = session.learner.observations();
        if session.counts.oracle_calls == 0 {
            self.labels_before_oracle = observations.len();
        }
        self.unanswered.take_if(|_| outcome.answer.is_some());
        if let Some(unanswered) = &mut self.unanswered {
            let learnt = observations.last().filter(|_| session.counts.labels > labels);
            unanswered.push(&row.input, learnt.map(|(_, label)| label));
        }
        Ok(RowResult { interval, ..outcome })
    }

    fn hand_over(&mut self, row: &DataRow<'_>, outcome: RowResult) -> Result<ControlFlow<()>> {
        let settings = &self.session.settings;
        if let Some(csv) = &mut self.csv {
            outcome::write_row(csv, &row.input, row.row.line(), &outcome, settings)?;
        }
        let line = self.gives_lines().then(|| outcome::line(&outcome, settings));
        if let Some(each_row) = &mut self.each_row {
            return Ok(each_row(line.as_deref()));
        }
        self.outcome_bytes += outcome.bytes() as f64;
        self.outcomes.push(outcome);
        self.context.check_memory("the list of predictions", self.outcome_bytes)?;
        Ok(ControlFlow::Continue(()))
    }
}
