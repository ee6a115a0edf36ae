//! Comparing answers with the labels of their rows.
//!
//! The learner never sees those labels, but they can show that an assumption is false.
//!
//! Noticing that a resumed run is being given the rows that its state was learnt from.
//!
//! Noisy labels that count twice make a learner surer than it has any right to be.
//!
//! Asking the oracle about answered rows too, at random.
//!
//! The first wrong answer that is checked stops the run, and each is checked with chance `1 / N`.
//! So the chance that `w` go by is at most `(1 - 1 / N)^w`, whatever the target is. A caller who
//! goes on after a check has failed gets no such figure. A tuned kernel instead learns from a failed
//! check, and its figure grows with each.

use std::hash::{BuildHasher, RandomState};

use foldhash::HashMap;
use kwik_core::{Error, Learner};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::kind::Kind;
use crate::model::Model;
use crate::session::RunCounts;
use crate::settings::{Promise, Settings};
use crate::value::{Answer, GroupedInput, Value};

/// Sub-Gaussian noise passes this many times its scale less than once in 1e21 labels.
const NOISE_SCALES: f64 = 10.0;
/// The chance that noise alone ever makes one running total look too large.
const FALSE_ALARM: f64 = 1e-9;
/// A tuned kernel has one in this many answers checked, unless the user says otherwise.
pub(super) const USUAL_SPOT_CHECK: u64 = 20;
/// What is left of the stake in [`most_uncaught`] after each wrong answer that is caught.
const STAKE_KEPT: f64 = 0.25;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Consistent,
    /// The labels so far stray from the answers, on average, by more than the promise allows.
    /// So an answer is wrong, even if only in the share `delta` of runs where the promise fails.
    Strayed,
    Contradiction,
}

/// For one group: the labels compared, and their total excess over the answers.
#[derive(Default)]
struct Drift {
    count: f64,
    total: f64,
}

#[derive(Default)]
pub(super) struct Checker {
    drifts: HashMap<String, Drift>,
}

impl Checker {
    pub(super) fn compare(
        &mut self,
        settings: &Settings,
        group: &str,
        answer: &Answer,
        label: &Value,
    ) -> Comparison {
        let (epsilon, noise) = (settings.epsilon.get(), settings.noise());
        let tolerance = tolerance(settings).unwrap_or(f64::INFINITY);
        match (settings.promise(), answer, label) {
            (_, Answer::Chances(_), Value::Text(face)) if settings.faces.contains(face) => {
                Comparison::Consistent
            }
            (
                Promise::ProbablyWithinEpsilon,
                Answer::Value(Value::Number(answer)),
                Value::Number(label),
            ) => {
                if !near(*answer, *label, tolerance) {
                    Comparison::Contradiction
                } else if settings.only(&[Kind::Coin, Kind::Mean]) {
                    // Their own tests see every label, and find any such drift sooner.
                    Comparison::Consistent
                } else {
                    self.drift(group, label - answer, epsilon, noise)
                }
            }
            (
                Promise::WithinEpsilon | Promise::SpotChecked,
                Answer::Value(Value::Number(answer)),
                Value::Number(label),
            ) if near(*answer, *label, tolerance) => Comparison::Consistent,
            (Promise::Exact, Answer::Value(answer), _) if answer == label => Comparison::Consistent,
            _ => Comparison::Contradiction,
        }
    }

    /// Hoeffding's inequality on the totals, with the `n`-th look given `1 / (n (n + 1))` of the risk.
    fn drift(&mut self, group: &str, excess: f64, error: f64, noise: f64) -> Comparison {
        let Drift { count, total } = self.drifts.entry(group.into()).or_default();
        *count += 1.0;
        *total += excess;
        let surprise = (2.0 * *count * (*count + 1.0) / FALSE_ALARM).ln();
        let allowed = *count * error + noise * (2.0 * *count * surprise).sqrt();
        if total.abs() > allowed { Comparison::Strayed } else { Comparison::Consistent }
    }
}

/// The furthest that a label can be from its answer without a contradiction, if any label can be one.
pub(super) fn tolerance(settings: &Settings) -> Option<f64> {
    let epsilon = settings.epsilon.get();
    match settings.promise() {
        _ if settings.has(&[Kind::Coin, Kind::Dice]) => None,
        Promise::Exact => Some(0.0),
        Promise::WithinEpsilon | Promise::SpotChecked => {
            Some(epsilon + settings.label_error + settings.noise)
        }
        Promise::ProbablyWithinEpsilon => Some(epsilon + NOISE_SCALES * settings.noise),
    }
}

fn near(answer: f64, label: f64, allowed: f64) -> bool {
    (answer - label).abs() <= allowed + 16.0 * f64::EPSILON * (label.abs() + allowed)
}

/// Fewer labels than this may well come again by chance.
const TELLING_LABELS: usize = 16;

/// A learner that starts afresh on the new rows. They are the old ones if it needs the same labels.
pub(super) struct RepeatWatch {
    afresh: Model,
    saved: usize,
    matched: usize,
}

/// What the rows so far show.
pub(super) enum Novelty {
    New,
    Undecided,
    Repeated,
}

impl RepeatWatch {
    /// A watch, if a repeat would do harm and could be told from chance.
    pub(super) fn new(
        settings: &Settings,
        saved: &[(GroupedInput, Value)],
    ) -> Result<Option<Self>, Error> {
        let is_telling =
            saved.len() >= TELLING_LABELS && saved.iter().any(|(_, label)| *label != saved[0].1);
        let watch = |afresh| Self { afresh, saved: saved.len(), matched: 0 };
        (is_telling && settings.promise() == Promise::ProbablyWithinEpsilon)
            .then(|| Model::new(settings).map(watch))
            .transpose()
    }

    /// Takes the next labelled row. `observations` must begin with the saved ones.
    pub(super) fn see(
        &mut self,
        input: &GroupedInput,
        label: &Value,
        observations: &[(GroupedInput, Value)],
    ) -> Novelty {
        if self.afresh.predict(input).is_ok_and(|prediction| prediction.is_known()) {
            return Novelty::Undecided;
        }
        let is_next = (observations.get(self.matched))
            .is_some_and(|(saved_input, saved_label)| saved_input == input && saved_label == label);
        if !is_next || self.afresh.observe(input, label).is_err() {
            return Novelty::New;
        }
        self.matched += 1;
        if self.matched == self.saved { Novelty::Repeated } else { Novelty::Undecided }
    }
}

pub(super) struct SpotChecker {
    every: u64,
    seed: u64,
    random: Xoshiro256PlusPlus,
    calls: u64,
    /// The checks that showed a tuned kernel wrong.
    pub(super) failed: u64,
    /// The checks that came due and have not been closed, because they ended in an error.
    open: u64,
}

/// What the spot checks show, with no assumption about the target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpotChecks {
    /// One in this many answers was checked, on average.
    pub every: u64,
    /// The seed of that choice.
    pub seed: u64,
    /// The oracle's calls for checks.
    pub calls: u64,
    /// Those that showed a tuned kernel wrong, and took the place of its answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<u64>,
    /// An answer is wrong if it is further than this from the oracle's label. A flip or a roll
    /// cannot show one wrong, so for those this and the bounds are missing.
    pub tolerance: Option<f64>,
    /// The most answers of this run that are wrong. It is missing once a check has ended in an error.
    pub most_wrong: Option<u64>,
    /// The same, as a share of its answers.
    pub most_wrong_share: Option<f64>,
    /// The chance allowed that a run reports too few.
    pub delta: f64,
}

impl SpotChecker {
    /// Without a seed it draws one, or else every short run would skip the same rows. The count of
    /// `saved_labels` is mixed in, or a resumed run would check the very rows that it has learnt.
    pub(super) fn new(every: u64, seed: Option<u64>, saved_labels: usize) -> Self {
        // Short enough for any reader of JSON to give back.
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let random =
            Xoshiro256PlusPlus::seed_from_u64(seed ^ (saved_labels as u64).rotate_left(32));
        Self { every, seed, random, calls: 0, failed: 0, open: 0 }
    }

    /// A check that is due counts as failed until it is [closed](Self::close).
    pub(super) fn is_due(&mut self) -> bool {
        let is_due = self.random.random_range(0..self.every) == 0;
        self.open += u64::from(is_due);
        is_due
    }

    /// Ends a check that passed, or that was interrupted before it had a label.
    pub(super) fn close(&mut self, has_label: bool) {
        self.open -= 1;
        self.calls += u64::from(has_label);
    }

    pub(super) fn report(&self, settings: &Settings, counts: &RunCounts) -> SpotChecks {
        let Self { every, seed, calls, .. } = *self;
        let answers = counts.rows - counts.unknown;
        let (tolerance, delta) = (tolerance(settings), settings.delta.get());
        let failed = settings.is_tuned().then_some(self.failed);
        let unseen = failed
            .map_or(most_unnoticed(every, delta), |failed| most_uncaught(every, failed, delta));
        let most_wrong = (tolerance.is_some() && self.open == 0)
            .then(|| counts.wrong + unseen.min(answers - counts.checked));
        let most_wrong_share = most_wrong.map(|wrong| wrong as f64 / answers.max(1) as f64);
        SpotChecks { every, seed, calls, failed, tolerance, most_wrong, most_wrong_share, delta }
    }
}

/// More wrong answers than this all go unchecked with chance at most `delta`.
fn most_unnoticed(every: u64, delta: f64) -> u64 {
    (delta.ln() / (-1.0 / every as f64).ln_1p() * (1.0 + 1e-12)).floor() as u64
}

/// The same where the run goes on, after `caught` wrong answers. A fair bet multiplies its stake by
/// `STAKE_KEPT` at each that is caught, and by `1 + gain` at each that is not. By Ville's inequality
/// the stake ever reaches `1 / delta` with chance at most `delta`.
fn most_uncaught(every: u64, caught: u64, delta: f64) -> u64 {
    let gain = (1.0 - STAKE_KEPT) / (every - 1) as f64;
    (-(delta.ln() + caught as f64 * STAKE_KEPT.ln()) / gain.ln_1p() * (1.0 + 1e-12)).floor() as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, LearnOptions, Learner, Query, Value};
    use kwik_runtime::Context;
    use kwik_runtime::invalid;

    #[test]
    fn going_on_after_a_failed_check_gives_no_bound() {
        let options = LearnOptions {
            learners: vec![Kind::Memorize],
            inputs: Some(vec!["word".into()]),
            spot_check: Some(10),
            seed: Some(1),
            ..LearnOptions::default()
        };
        let (context, inputs) = (Context::default(), [Value::Text("one".into())]);
        let query = Query { group: None, inputs: &inputs };
        // The oracle agrees with the label learnt, or disagrees, or fails.
        for (label, most_wrong) in [(Some(1.0), Some(28)), (Some(2.0), None), (None, None)] {
            let mut learner = Learner::new(&options, &context).unwrap();
            learner.observe(query, &Value::Number(1.0), &context).unwrap();
            for _ in 0..200 {
                let mut oracle = |_: Option<&str>, _: &[Value]| {
                    label.map(Value::Number).ok_or_else(|| invalid!("no label"))
                };
                _ = learner.ask(query, &mut oracle, &context);
            }
            let result = learner.result().unwrap();
            assert_eq!(result.refuted.is_empty(), label != Some(2.0));
            assert_eq!(result.spot_check.unwrap().most_wrong, most_wrong);
        }
    }

    #[test]
    fn a_run_that_goes_on_passes_its_bound_at_some_time_in_under_delta_of_runs() {
        assert_eq!(most_uncaught(1, 7, 0.05), 0);
        // Every answer is wrong, and the run is stopped at the worst moment.
        let is_ever_passed = |&seed: &u64| {
            let (mut checker, mut caught) = (SpotChecker::new(10, Some(seed), 0), 0);
            (1..=600).any(|wrong| {
                caught += u64::from(checker.is_due());
                wrong - caught > most_uncaught(10, caught, 0.05)
            })
        };
        let runs = (0..4000).filter(is_ever_passed).count();
        assert!((150..=220).contains(&runs), "{runs}");
    }

    #[test]
    fn a_resumed_run_checks_other_rows_under_the_same_seed() {
        let due = |saved_labels| {
            let mut checker = SpotChecker::new(10, Some(3), saved_labels);
            (0..5000).map(|_| checker.is_due()).collect::<Vec<_>>()
        };
        // Independent draws share a hundredth of the rows, and repeated ones a tenth.
        let shared = due(0).into_iter().zip(due(40)).filter(|&(first, second)| first && second);
        assert!((25..80).contains(&shared.count()));
    }

    #[test]
    fn one_more_wrong_answer_than_the_bound_slips_by_in_just_under_delta_of_runs() {
        assert_eq!([1, 2, 10, 100].map(|every| most_unnoticed(every, 0.05)), [0, 4, 28, 298]);
        let slips_by = |&seed: &u64| {
            let mut checker = SpotChecker::new(10, Some(seed), 0);
            (0..=28).all(|_| !checker.is_due())
        };
        // 0.9^29 is 0.0471.
        let runs = (0..100_000).filter(slips_by).count();
        assert!((4400..=5000).contains(&runs), "{runs}");
    }
}
