//! The audit catches learners that are broken on purpose.

use kwik_core::audit::{Adversary, Audit, Random, Report, Target, Verdict};
use kwik_core::{Coin, Error, Learner, Prediction};
use rand::RngExt;

use crate::support::{accuracy, direction, dot, epsilon};

/// A coin that states another bound than its own.
struct Boastful(Coin, u64);

impl Learner for Boastful {
    type Input = ();
    type Output = f64;
    type Observation = bool;

    fn predict(&self, (): &()) -> Result<Prediction<f64>, Error> {
        self.0.predict(&())
    }

    fn observe(&mut self, (): &(), heads: &bool) -> Result<(), Error> {
        self.0.observe(&(), heads)
    }

    fn bound(&self) -> u64 {
        self.1
    }
}

fn audit_coin(audit: &Audit, flips: u64, bound: u64) -> Report {
    let fair = || Target::real(|_| (), |()| 0.5, |bias, random| random.random_bool(bias));
    audit.run(|_| Ok((Boastful(Coin::known_after(flips)?, bound), fair()))).unwrap()
}

#[test]
fn an_overconfident_coin_fails_at_its_true_rate() {
    let report = audit_coin(&Audit::new(accuracy()).with_runs(2000).with_answers(1), 21, 21);
    assert_eq!(report.verdict, Verdict::Inaccurate);
    // 21 fair flips give at most 8 heads, or at most 8 tails, with probability 0.3833.
    assert!((report.failure_rate() - 0.3833).abs() < 0.03, "{report}");
}

#[test]
fn one_abstention_past_the_bound_is_caught() {
    let audit = Audit::new(accuracy());
    assert_eq!(audit_coin(&audit, 185, 185).verdict, Verdict::Passed);
    let report = audit_coin(&audit, 185, 184);
    assert_eq!((report.verdict, report.runs_over_bound), (Verdict::OverBound, 200));
}

#[test]
fn a_learner_that_never_answers_does_not_pass() {
    let report = audit_coin(&Audit::new(accuracy()).with_patience(50), u64::MAX, u64::MAX);
    assert_eq!((report.verdict, report.most_unknown), (Verdict::Inconclusive, 50));
}

#[test]
fn a_seed_fixes_the_report() {
    let report = |seed| audit_coin(&Audit::new(accuracy()).with_seed(seed), 21, 21);
    assert_eq!(report(1), report(1));
    assert_ne!(report(1), report(2));
}

/// The textbook linear learner, with a tolerance on "is the input in the span".
#[derive(Default)]
struct Tolerant(Vec<(Vec<f64>, f64)>);

impl Tolerant {
    fn project(&self, input: &[f64]) -> (Vec<f64>, f64) {
        self.0.iter().fold((input.to_vec(), 0.0), |(rest, value), (axis, label)| {
            let along = dot(&rest, axis);
            (rest.iter().zip(axis).map(|(x, a)| x - along * a).collect(), value + along * label)
        })
    }
}

impl Learner for Tolerant {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        let (rest, value) = self.project(input);
        Ok((self.0.len() == input.len() || dot(&rest, &rest) <= 1e-20).then_some(value).into())
    }

    fn observe(&mut self, input: &[f64], label: &f64) -> Result<(), Error> {
        let (rest, value) = self.project(input);
        let length = dot(&rest, &rest).sqrt();
        self.0.push((rest.iter().map(|x| x / length).collect(), (label - value) / length));
        Ok(())
    }

    fn bound(&self) -> u64 {
        4
    }
}

#[test]
fn only_an_adversary_exposes_a_tolerance_on_the_span() {
    let verdict = |adversary| {
        let audit = Audit::certain(epsilon(1e-9)).with_adversary(adversary).with_runs(20);
        let report = audit.run(|random| {
            let weights = direction(4, random);
            let input = |random: &mut Random| direction(4, random);
            let target = Target::real(input, move |x| dot(&weights, x), |y, _| y);
            Ok((Tolerant::default(), target.convex()))
        });
        report.unwrap().verdict
    };
    assert_eq!(verdict(Adversary::Random), Verdict::Passed);
    assert_eq!(verdict(Adversary::Frontier), Verdict::Inaccurate);
}
