//! The union of classes with noisy observations.

use kwik_compose::{Compose, Expert, NoisyUnion};
use kwik_core::audit::{Audit, Random, Target, Verdict};
use kwik_core::{Accuracy, Error, Learner, LinearClass, Mean, NoisyLinear};
use rand::RngExt;

use crate::support::{accuracy, flip, passed};

fn rain(chance: f64, random: &mut Random) -> f64 {
    f64::from(flip(chance, random))
}

fn constants(chances: &[f64]) -> impl Iterator<Item = Expert<()>> {
    chances.iter().map(|&chance| Expert::new(move |()| chance))
}

#[test]
fn the_bound_is_linear_in_the_number_of_experts() {
    let union = NoisyUnion::from_children(accuracy(), 0.5, 0.0, constants(&[0.0; 11])).unwrap();
    assert_eq!(union.bound(), 10 * (0.5 * f64::ln(400.0) / 0.0025).ceil() as u64);
    let too_far = NoisyUnion::from_children(accuracy(), 0.5, 0.04, constants(&[0.0]));
    assert!(matches!(too_far, Err(Error::Unattainable { .. })));
}

#[test]
fn the_closest_rivals_pass_the_audit_unless_the_noise_is_understated() {
    // The right expert is as far off as allowed, and each rival only just far enough from it.
    let audit = |noise| {
        Audit::new(accuracy()).with_runs(200).with_answers(1).run(|_| {
            let experts = constants(&[0.399, 0.49, 0.581, 0.672]);
            let union = NoisyUnion::from_children(accuracy(), noise, 0.01, experts)?;
            Ok((union, Target::real(|_| (), |()| 0.48, rain)))
        })
    };
    passed(audit(0.5));
    assert_eq!(audit(0.05).unwrap().verdict, Verdict::Inaccurate);
}

#[test]
fn many_forecasters_pass_the_audit() {
    passed(Audit::new(accuracy()).with_runs(60).run(|random| {
        let tables: [[f64; 6]; 12] = random.random();
        let truth = tables[random.random_range(0..12)];
        let experts = tables.map(|table| Expert::new(move |&day: &usize| table[day]));
        let target =
            Target::real(|random| random.random_range(0..6), move |&day: &usize| truth[day], rain);
        Ok((NoisyUnion::from_children(accuracy(), 0.5, 0.0, experts)?, target))
    }));
}

#[test]
fn learning_children_of_different_types_pass_the_audit() {
    passed(Audit::new(accuracy()).with_runs(40).with_answers(50).run(|random| {
        let union = NoisyUnion::new(accuracy(), 0.05, |each| {
            assert_eq!(each, Accuracy::new(0.2 * 0.1, 0.025)?);
            let slope = NoisyLinear::new(LinearClass::new(1, 1.0, 1.0)?, each, 0.05)?;
            Ok(vec![Mean::new(each, 0.05)?.map_input(|_| ()), slope.map_input(|&x| [x])])
        })?;
        let (constant, size) = (random.random(), random.random_range(-1.0..1.0));
        let target = Target::real(
            |random| random.random_range(-1.0..1.0),
            move |&x: &f64| if constant { size } else { size * x },
            |y, random| y + 0.1 * (rain(0.5, random) - 0.5),
        );
        Ok((union, target.between(|a, b| a.midpoint(*b))))
    }));
}
