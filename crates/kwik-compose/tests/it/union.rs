//! The union of classes with exact observations.

use kwik_compose::{Compose, Expert, MistakeBound, Union};
use kwik_core::audit::{Audit, Target};
use kwik_core::{Contradiction, Enumeration, Epsilon, Error, Learner, Memorize, Prediction};
use rand::RngExt;

use crate::support::{passed, random_vee_or_line, vee_or_line};

fn tables<const N: usize>(class: Vec<[u8; N]>) -> Enumeration<[u8; N], usize, u8> {
    Enumeration::new(class, |table, &x: &usize| table[x]).unwrap()
}

#[test]
fn two_classes_of_bound_one_force_three_abstentions() {
    let children = [tables(vec![[0, 0, 0], [1, 0, 0]]), tables(vec![[0, 0, 1], [0, 1, 1]])];
    let mut union = Union::new(children).unwrap();
    for x in [1, 0, 2] {
        assert_eq!(union.predict(&x), Ok(Prediction::Unknown));
        union.observe(&x, &0).unwrap();
    }
    assert_eq!((union.bound(), union.predict(&2)), (3, Ok(Prediction::Known(0))));
}

#[test]
fn the_vee_and_the_line_disagree_once() {
    let mut union = vee_or_line(Epsilon::new(1e-3).unwrap(), 0.0).unwrap();
    union.observe(&2.0, &2.0).unwrap();
    union.observe(&8.0, &4.0).unwrap();
    for ((_, child), expected) in union.survivors().zip([3.0, 5.0 / 3.0]) {
        assert!((child.predict(&1.0).unwrap().known().unwrap() - expected).abs() < 1e-9);
    }
    assert_eq!((union.survivors().len(), union.predict(&1.0)), (2, Ok(Prediction::Unknown)));
    assert_eq!(union.observe(&1.0, &7.0), Err(Contradiction::NoClassLeft.into()));
    union.observe(&1.0, &3.0).unwrap();
    assert_eq!(union.survivors().map(|(place, _)| place).collect::<Vec<_>>(), [0]);
    assert!(matches!(union.predict(&11.0), Err(Error::InputTooLarge { .. })));
}

#[test]
fn real_valued_unions_pass_the_audit() {
    for (epsilon, error) in [(1e-3, 0.0), (0.5, 1e-5)] {
        let epsilon = Epsilon::new(epsilon).unwrap();
        let report =
            passed(Audit::certain(epsilon).with_runs(100).with_answers(50).run(|random| {
                let truth = random_vee_or_line(random);
                let target = Target::real(
                    |random| random.random_range(-10.0..10.0),
                    move |&x| truth(x),
                    |y, random| if random.random() { y + error } else { y - error },
                );
                Ok((vee_or_line(epsilon, error)?, target.between(|a: &f64, b| a.midpoint(*b))))
            }));
        assert!(report.bound < 200, "{report}");
    }
}

#[test]
fn a_union_of_unions_of_mixed_types_passes_the_audit() {
    passed(Audit::exact().run(|random| {
        let mut class = || (0..5).map(|_| [(); 8].map(|()| random.random_range(0..2))).collect();
        let classes: [Vec<[u8; 8]>; 3] = [class(), class(), class()];
        let truth = classes[random.random_range(0..3)][0];
        let [first, second, third] = classes.map(tables);
        let parity = Memorize::new(2)?.map_input(|x: &usize| x % 2);
        let union = Union::new([Union::new([first, second])?.boxed(), third.boxed(), parity])?;
        assert_eq!(union.bound(), 2 + (1 + 4 + 4) + 4 + 2);
        Ok((union, Target::exact(|random| random.random_range(0..8), move |&x: &usize| truth[x])))
    }));
}

/// Claims a bound of 2, and never learns.
#[derive(Clone)]
struct Stubborn;

impl Learner for Stubborn {
    type Input = usize;
    type Output = u8;
    type Observation = u8;

    fn predict(&self, _: &usize) -> Result<Prediction<u8>, Error> {
        Ok(Prediction::Unknown)
    }

    fn observe(&mut self, _: &usize, _: &u8) -> Result<(), Error> {
        Ok(())
    }

    fn bound(&self) -> u64 {
        2
    }
}

#[test]
fn a_child_that_would_pass_its_bound_is_ruled_out() {
    let report = passed(Audit::exact().run(|_| {
        let union = Union::new([Stubborn.boxed(), tables(vec![[7]]).boxed()])?;
        Ok((union, Target::exact(|_| 0, |_: &usize| 7)))
    }));
    assert_eq!(report.most_unknown, 2);
}

#[test]
fn guessing_makes_at_most_as_many_mistakes_as_the_bound() {
    let learner = Enumeration::new(0..=20, |threshold: &u32, x: &u32| x >= threshold).unwrap();
    let mut guesser = MistakeBound::new(learner, false);
    let mut mistakes = 0;
    for x in (0..20).rev().cycle().take(200) {
        if !guesser.predict(&x).unwrap() {
            mistakes += 1;
            guesser.observe(&x, &true).unwrap();
        }
    }
    assert_eq!((mistakes, guesser.bound()), (20, 20));
}

#[test]
fn a_label_that_is_no_number_rules_nothing_out() {
    let mut union = Union::within(Epsilon::new(0.1).unwrap(), 0.0, |_| {
        Ok(vec![Expert::new(|_: &u8| 1.0).boxed(), Memorize::new(9)?.boxed()])
    })
    .unwrap();
    for label in [f64::NAN, f64::INFINITY] {
        assert!(matches!(union.observe(&0, &label), Err(Error::OutOfRange { .. })));
    }
    assert_eq!(union.survivors().len(), 2);
}
