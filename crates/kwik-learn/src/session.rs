//! The protocol, played one example at a time.

use kwik_core::labels::Assumption;
use kwik_core::{Contradiction, Error as LearnerError, Interval, Learner, Prediction};
use kwik_report::safe;
use kwik_runtime::{Context, Error, Result, invalid};

use crate::check::{Checker, Comparison, Novelty, RepeatWatch, SpotChecker, USUAL_SPOT_CHECK};
use crate::evidence::{self, Evidence};
use crate::explain;
use crate::kind::Kind;
use crate::model::{self, Footprint, RecordedModel};
use crate::options::{INPUT_BOUND, LearnOptions};
use crate::oracle::Oracle;
use crate::outcome::{RowResult, shortened};
use crate::refuted::Finding;
use crate::settings::Settings;
use crate::value::{Answer, GroupedInput, Value};

/// After this many failed spot checks, those who read only the answers are warned.
const FAILURES_TOLD: u64 = 3;

/// An input, and perhaps its label.
pub(super) trait Example {
    fn input(&self) -> &GroupedInput;

    /// The label, unless this is a query. It is read only if it is wanted.
    fn label(&self) -> Result<Option<Value>>;

    /// Where it came from, for messages.
    fn place(&self) -> Option<String>;

    fn locate(&self, error: Error) -> Error {
        self.place().into_iter().fold(error, Error::at)
    }

    fn remark(&self, text: &str) -> String {
        self.place().map_or_else(|| text.into(), |place| format!("{place}: {text}"))
    }
}

/// What happened in this run.
#[derive(Clone, Debug, Default)]
pub(super) struct RunCounts {
    pub(super) rows: u64,
    pub(super) unknown: u64,
    pub(super) labels: u64,
    pub(super) oracle_calls: u64,
    /// The answers that were compared with a label.
    pub(super) checked: u64,
    /// Those of a tuned kernel's that their row's own label showed to be wrong.
    pub(super) wrong: u64,
    /// Whether labels were learnt that the resumed state seems to have counted already.
    pub(super) repeated: bool,
    /// The number of each row whose label was learnt.
    pub(super) labelled_rows: Vec<u64>,
}

pub(super) struct Session {
    pub(super) settings: Settings,
    pub(super) learner: RecordedModel,
    pub(super) counts: RunCounts,
    pub(super) spot_checker: Option<SpotChecker>,
    pub(super) evidence: Evidence,
    /// For spelling the options that a remedy names.
    pub(super) context: Context,
    is_tested: bool,
    checker: Option<Checker>,
    repeat_watch: Option<RepeatWatch>,
    footprint: Footprint,
}

impl Session {
    pub(super) fn new(
        settings: Settings,
        learner: RecordedModel,
        mut evidence: Evidence,
        options: &LearnOptions,
        context: &Context,
    ) -> Result<Self> {
        let mut footprint = Footprint::default();
        let is_tested = !options.no_check && evidence::is_tested(&settings);
        // Where no tests were saved, they start from the labels that were.
        let starts_tests = is_tested && evidence.is_empty();
        for (input, label) in learner.observations() {
            if starts_tests {
                evidence.observe(&settings, input, label);
            }
            footprint.add(&settings, input, label);
        }
        let usual = (settings.is_tuned() && !options.no_check).then_some(USUAL_SPOT_CHECK);
        Ok(Self {
            spot_checker: options
                .spot_check
                .or(usual)
                .map(|every| SpotChecker::new(every, options.seed, learner.observations().len())),
            checker: (!options.no_check).then(Checker::default),
            repeat_watch: RepeatWatch::new(&settings, learner.observations())?,
            counts: RunCounts::default(),
            footprint,
            evidence,
            context: context.clone(),
            is_tested,
            settings,
            learner,
        })
    }

    /// Checks the learner's `prediction` for the example or, if there is none, learns its label.
    pub(super) fn step(
        &mut self,
        example: &impl Example,
        prediction: Prediction<Answer>,
        oracle: Option<&mut Oracle<'_>>,
        context: &Context,
    ) -> Result<RowResult> {
        let mut outcome =
            RowResult { answer: prediction.known(), oracle_label: None, interval: None };
        let is_known = outcome.answer.is_some();
        let mut label = if is_known && self.checker.is_none() { None } else { example.label()? };
        let oracle = oracle.filter(|_| label.is_none());
        let is_spot_check = is_known
            && oracle.is_some()
            && self.spot_checker.as_mut().is_some_and(SpotChecker::is_due);
        if let Some(oracle) = oracle.filter(|_| !is_known || is_spot_check) {
            label = (oracle.ask(example.input(), self.settings.label_type(), context))
                .map_err(|error| example.locate(error))?;
            self.counts.oracle_calls += u64::from(label.is_some());
            outcome.oracle_label = label.clone();
            // An answer whose check was interrupted is withheld, or the checks would not be random.
            outcome.answer.take_if(|_| label.is_none());
        }
        if let Some(label) = &label {
            let is_right = match &outcome.answer {
                Some(answer) => self.compare(example, answer, label)?,
                None => false,
            };
            if is_spot_check && !is_right {
                outcome.answer = None;
                self.count_failed_check(context);
            }
            self.counts.checked += u64::from(outcome.answer.is_some());
            self.counts.wrong += u64::from(outcome.answer.is_some() && !is_right);
            self.test(example, label, outcome.oracle_label.is_some(), context)?;
            if !is_right {
                self.learn(example, label, context)?;
            }
        }
        if let Some(checker) = self.spot_checker.as_mut().filter(|_| is_spot_check) {
            checker.close(label.is_some());
        }
        self.counts.rows += 1;
        self.counts.unknown += u64::from(outcome.answer.is_none());
        self.watch_for_repeat(example)?;
        Ok(outcome)
    }

    /// A range that holds the target's value at the example, if there is one.
    pub(super) fn interval(
        &mut self,
        example: &impl Example,
        prediction: &Prediction<Answer>,
    ) -> Result<Option<Interval>> {
        if !self.settings.has_intervals() {
            return Ok(None);
        }
        let own = self.learner.interval(example.input());
        let own = own.map_err(|error| self.refusal(example, &error))?;
        let promised = match *prediction {
            Prediction::Known(Answer::Value(Value::Number(answer))) => {
                Some(Interval { lower: answer, upper: answer }.widened(self.settings.epsilon.get()))
            }
            _ => None,
        };
        Ok(own.filter(|own| own.width().is_finite()).or(promised))
    }

    /// Fails for good once an assumption is refuted.
    pub(super) fn stands(&self) -> Result<()> {
        let Some(finding) = &self.evidence.refuted else { return Ok(()) };
        Err(finding.error(&self.settings).at("in earlier rows"))
    }

    /// The number of the example in hand, from 1.
    fn row(&self) -> u64 {
        self.counts.rows + 1
    }

    fn learn(&mut self, example: &impl Example, label: &Value, context: &Context) -> Result<()> {
        model::teach(&mut self.learner, &self.settings, example.input(), label)
            .map_err(|error| self.refusal(example, &error))?;
        self.counts.labels += 1;
        self.counts.labelled_rows.push(self.row());
        self.footprint.add(&self.settings, example.input(), label);
        self.footprint.check(&self.settings, self.learner.learner().groups(), context)
    }

    /// Asks the learner, first rebuilding it with a wider input bound if the example needs that.
    pub(super) fn predict(
        &mut self,
        example: &impl Example,
        context: &Context,
    ) -> Result<Prediction<Answer>> {
        self.stands()?;
        let error = match self.learner.predict(example.input()) {
            Ok(prediction) => return Ok(prediction),
            Err(error) => error,
        };
        let wider = match error {
            LearnerError::InputTooLarge { size, .. } => self.settings.widened(size),
            _ => None,
        };
        let wider = wider.ok_or_else(|| self.refusal(example, &error))?;
        let need =
            format!("these inputs need {}", INPUT_BOUND.set_to(Value::Number(wider.input_bound)));
        let observations = self.learner.observations().iter().cloned();
        self.learner = model::replay(&wider, observations, context).map_err(|error| {
            let remedy = "centre and rescale the largest column, or allow a larger epsilon";
            example.locate(invalid!("{need}, but then {error}; {remedy}"))
        })?;
        self.settings = wider;
        context.note(example.remark(&format!("{need}, which holds from here on")));
        self.predict(example, context)
    }

    fn watch_for_repeat(&mut self, example: &impl Example) -> Result<()> {
        let Some(watch) = &mut self.repeat_watch else { return Ok(()) };
        let Ok(Some(label)) = example.label() else { return Ok(()) };
        match watch.see(example.input(), &label, self.learner.observations()) {
            Novelty::Undecided => return Ok(()),
            Novelty::Repeated => self.counts.repeated = self.counts.labels > 0,
            Novelty::New => {}
        }
        self.repeat_watch = None;
        if self.counts.repeated {
            let evidence = "the rows up to here repeat those in the resumed state, so their noisy \
                            labels would count twice; give it new rows only";
            let finding = Finding::new(Assumption::Independent, self.counts.rows, evidence.into());
            return Err(self.refute(example, finding));
        }
        Ok(())
    }

    fn test(
        &mut self,
        example: &impl Example,
        label: &Value,
        is_from_oracle: bool,
        context: &Context,
    ) -> Result<()> {
        if !self.is_tested {
            return Ok(());
        }
        let (input, groups) = (example.input(), self.evidence.groups());
        let found = self.evidence.observe(&self.settings, input, label);
        if self.evidence.groups() > groups {
            self.footprint.check(&self.settings, groups, context)?;
        }
        // Rows that may be the saved ones again are left to the watch, which spares the saved state.
        let found = found.filter(|_| self.repeat_watch.is_none() || is_from_oracle);
        found.map_or(Ok(()), |found| {
            Err(self.refute(example, Finding::of(&found, self.row(), &input.0, &self.settings)))
        })
    }

    fn count_failed_check(&mut self, context: &Context) {
        let Some(checker) = &mut self.spot_checker else { return };
        checker.failed += 1;
        if checker.failed == FAILURES_TOLD {
            context.warning(format_args!(
                "{FAILURES_TOLD} spot checks have found a wrong answer, so the target may not be \
                 smooth; the result says how many more can be wrong"
            ));
        }
    }

    /// Whether the answer stands. Only a tuned kernel survives one that does not.
    fn compare(&mut self, example: &impl Example, answer: &Answer, label: &Value) -> Result<bool> {
        let Some(checker) = &mut self.checker else { return Ok(true) };
        let finding = match checker.compare(&self.settings, &example.input().0, answer, label) {
            Comparison::Consistent => return Ok(true),
            _ if self.settings.is_tuned() => return Ok(false),
            Comparison::Strayed => {
                let evidence = "the labels stray from the answers by more than epsilon on average";
                Finding::new(Assumption::Stationary, self.row(), evidence.into())
            }
            Comparison::Contradiction => self.contradiction(example, answer, label),
        };
        Err(self.refute(example, finding))
    }

    fn contradiction(&mut self, example: &impl Example, answer: &Answer, label: &Value) -> Finding {
        let shown = safe(&label.to_string()).into_owned();
        let mut cause = match answer {
            Answer::Value(answer) => {
                let answer = shortened(answer, &self.settings).to_string();
                format!("the answer is {}, but the label is {shown}", safe(&answer))
            }
            Answer::Chances(_) => format!("`{shown}` is not among the faces"),
        };
        // A label at a known input teaches nothing, but a kernel says what norm it would need.
        if self.settings.only(&[Kind::Kernel])
            && let Err(LearnerError::Contradiction(Contradiction::NormTooSmall { needed, bound })) =
                self.learner.observe(example.input(), label)
        {
            cause += &format!("; {}", explain::norm_needed(needed, bound));
        }
        Finding::new(Assumption::Noise, self.row(), cause)
    }

    fn refusal(&mut self, example: &impl Example, error: &LearnerError) -> Error {
        let LearnerError::Contradiction(cause) = error else {
            return example.locate(explain::refusal(error));
        };
        self.refute(example, Finding::new(Assumption::Noise, self.row(), explain::cause(cause)))
    }

    fn refute(&mut self, example: &impl Example, finding: Finding) -> Error {
        let error = finding.error(&self.settings);
        self.evidence = Evidence::of(finding);
        example.locate(error)
    }
}
