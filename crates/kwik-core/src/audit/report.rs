//! What an audit found.

use std::fmt;

use super::game::Outcome;
use crate::{Delta, Error, coin_interval};

/// The chance that a learner which keeps its promise is called inaccurate.
const FALSE_ALARM: f64 = 0.001;

/// The conclusion of an audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The learner answered, and nothing showed that it breaks its promise.
    Passed,
    /// More runs failed than `delta` explains. A sound learner gets this once in a thousand audits
    /// at most, and never if it promises certainty.
    Inaccurate,
    /// In some run the learner abstained more often than its bound.
    OverBound,
    /// The learner never answered, so its accuracy was not tested.
    Inconclusive,
}

/// The counts behind a [`Verdict`]. Its `Display` is a short summary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The conclusion.
    pub verdict: Verdict,
    /// The runs played.
    pub runs: u64,
    /// The runs with a wrong answer, or with a contradiction that was not one.
    pub failed_runs: u64,
    /// The share of runs that may fail, or `None` if none may.
    pub delta: Option<Delta>,
    /// The answers judged, over all runs.
    pub answers: u64,
    /// The answers off by more than `epsilon`.
    pub wrong_answers: u64,
    /// The largest error of any answer.
    pub worst_error: f64,
    /// The most abstentions in one run. A run ends at the first one past its bound.
    pub most_unknown: u64,
    /// The learner's bound in that run.
    pub bound: u64,
    /// The runs that passed their bound.
    pub runs_over_bound: u64,
}

impl Report {
    /// The share of runs that failed, to set against `delta`.
    pub fn failure_rate(&self) -> f64 {
        self.failed_runs as f64 / self.runs.max(1) as f64
    }

    pub(super) fn empty(delta: Option<Delta>) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            runs: 0,
            failed_runs: 0,
            delta,
            answers: 0,
            wrong_answers: 0,
            worst_error: 0.0,
            most_unknown: 0,
            bound: 0,
            runs_over_bound: 0,
        }
    }

    pub(super) fn add(&mut self, run: &Outcome) {
        self.runs += 1;
        self.failed_runs += u64::from(run.wrong_answers > 0 || run.contradicted);
        self.answers += run.answers;
        self.wrong_answers += run.wrong_answers;
        self.worst_error = self.worst_error.max(run.worst_error);
        self.runs_over_bound += u64::from(run.unknown > run.bound);
        if run.unknown >= self.most_unknown {
            (self.most_unknown, self.bound) = (run.unknown, run.bound);
        }
    }

    pub(super) fn conclude(self) -> Result<Self, Error> {
        let least_rate = coin_interval(self.failed_runs, self.runs, Delta::new(FALSE_ALARM)?).lower;
        let verdict = if least_rate > self.delta.map_or(0.0, Delta::get) {
            Verdict::Inaccurate
        } else if self.runs_over_bound > 0 {
            Verdict::OverBound
        } else if self.answers == 0 {
            Verdict::Inconclusive
        } else {
            Verdict::Passed
        };
        Ok(Self { verdict, ..self })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, failed_runs, answers, wrong_answers, worst_error, .. } = self;
        let Self { most_unknown, bound, runs_over_bound, .. } = self;
        let verdict = match self.verdict {
            Verdict::Passed => "passed",
            Verdict::Inaccurate => "failed: too many runs had a wrong answer",
            Verdict::OverBound => "failed: more abstentions than the bound",
            Verdict::Inconclusive => "inconclusive: the learner never answered",
        };
        let (rate, delta) = (self.failure_rate(), self.delta.map_or(0.0, Delta::get));
        write!(
            formatter,
            "{verdict}\n\
             failed runs: {failed_runs} of {runs}, a rate of {rate:.3} where {delta} is allowed\n\
             wrong answers: {wrong_answers} of {answers}; the largest error is {worst_error:.3e}\n\
             most abstentions: {most_unknown}, against a bound of {bound}; \
             {runs_over_bound} runs passed theirs"
        )
    }
}
