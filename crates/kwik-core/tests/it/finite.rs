//! Memorisation and the two enumerations.

use kwik_core::audit::{Audit, Target};
use kwik_core::{
    Contradiction, Enumeration, Error, Learner, Memorize, MisspecifiedEnumeration, Prediction,
};
use rand::RngExt;

use crate::support::{epsilon, passed, sign};

const PEOPLE: u32 = 6;

fn trouble(&(troublemaker, peacemaker): &(u32, u32), group: &u32) -> bool {
    group >> troublemaker & 1 == 1 && group >> peacemaker & 1 == 0
}

fn pairs() -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..PEOPLE).flat_map(|a| (0..PEOPLE).map(move |b| (a, b))).filter(|(a, b)| a != b)
}

fn groups(pair: (u32, u32)) -> Target<'static, u32, bool, bool> {
    Target::exact(|random| random.random_range(0..1 << PEOPLE), move |group| trouble(&pair, group))
}

#[test]
fn the_troublemaker_costs_memorisation_every_group_and_enumeration_few() {
    let audit = Audit::exact().with_runs(60).with_answers(600);
    let report = passed(audit.run(|_| Ok((Memorize::new(1 << PEOPLE)?, groups((1, 4))))));
    assert_eq!((report.most_unknown, report.bound), (64, 64));
    let mut targets = pairs().cycle();
    let enumeration = Enumeration::new(pairs(), trouble).unwrap();
    let report = passed(audit.run(|_| Ok((enumeration.clone(), groups(targets.next().unwrap())))));
    assert_eq!(report.bound, 29);
}

#[test]
fn enumeration_can_be_forced_to_its_bound() {
    let mut learner = Enumeration::new(0..10, |point: &u32, x: &u32| point == x).unwrap();
    for x in 0..9 {
        assert_eq!(learner.predict(&x), Ok(Prediction::Unknown));
        learner.observe(&x, &false).unwrap();
    }
    assert_eq!((learner.predict(&9), learner.bound()), (Ok(Prediction::Known(true)), 9));
}

#[test]
fn a_contradiction_is_an_error_that_loses_nothing() {
    let mut learner = Enumeration::new([1, 2], |factor: &i32, x: &i32| factor * x).unwrap();
    assert_eq!(learner.observe(&1, &7), Err(Contradiction::NoHypothesisLeft.into()));
    assert_eq!(learner.survivors(), [1, 2]);
    assert!(Enumeration::new([], |(): &(), (): &()| ()).is_err());

    let mut memory = Memorize::new(1).unwrap();
    memory.observe(&'a', &1).unwrap();
    assert_eq!(memory.observe(&'a', &2), Err(Contradiction::ChangedLabel.into()));
    assert_eq!(memory.observe(&'b', &2), Err(Error::TooManyInputs { limit: 1 }));
    assert_eq!(memory.predict(&'a'), Ok(Prediction::Known(1)));
}

#[test]
fn a_target_outside_a_finite_class_is_learnt_to_twice_its_distance() {
    let report = passed(Audit::certain(epsilon(0.2 + 1e-12)).run(|random| {
        let mut table = || (0..30).map(|_| random.random_range(0.0..0.4)).collect::<Vec<f64>>();
        let hypotheses: Vec<_> = (0..12).map(|_| table()).collect();
        let truth: Vec<f64> = hypotheses[5].iter().map(|y| y + 0.1 * sign(random)).collect();
        let learner =
            MisspecifiedEnumeration::new(hypotheses, |h, &x: &usize| h[x], epsilon(0.2), 0.1)?;
        Ok((
            learner,
            Target::real(|random| random.random_range(0..30), move |&x| truth[x], |y, _| y),
        ))
    }));
    assert!(report.worst_error > 0.19 && report.bound == 11, "{report}");
}

#[test]
fn less_than_twice_the_misspecification_is_refused() {
    let learner = MisspecifiedEnumeration::new([0.0], |h: &f64, (): &()| *h, epsilon(0.19), 0.1);
    assert!(matches!(learner, Err(Error::Unattainable { .. })));
}
