//! Products, and combinators inside one another.

use kwik_compose::{CrossProduct, Error, InputPartition, OutputCombination, Recorded};
use kwik_core::audit::{Audit, Random, Target};
use kwik_core::{Coin, EarlyCoin, Learner, Mean, Memorize};
use rand::{RngExt, SeedableRng};

use crate::support::{accuracy, flip, passed, random_vee_or_line, vee_or_line};

fn furthest_from_fair(chances: &[f64]) -> f64 {
    chances.iter().map(|chance| (chance - 0.5).abs()).fold(0.0, f64::max)
}

#[test]
fn lists_share_delta_out_and_pass_the_audit() {
    let audit = Audit::new(accuracy()).with_runs(300).with_answers(1);
    let flips = |random: &mut Random| (0..30).map(|_| flip(0.5, random)).collect();
    let error = |chances: &Vec<f64>| furthest_from_fair(chances);
    let outputs = passed(audit.run(|_| {
        let learner = OutputCombination::new(30, accuracy(), |_, each| Ok(Coin::new(each)))?;
        Ok((learner, Target::new(|_| (), |(), random| flips(random), |(), y| error(y))))
    }));
    let cross = passed(audit.run(|_| {
        let learner = CrossProduct::new(30, accuracy(), |_, each| Ok(Coin::new(each)))?;
        Ok((learner, Target::new(|_| vec![(); 30], |_, random| flips(random), |_, y| error(y))))
    }));
    let each = (f64::ln(60.0 / 0.05) / 0.02).ceil() as u64;
    assert_eq!((outputs.bound, cross.bound, cross.most_unknown), (30 * each, 30 * each, each));
}

#[test]
fn a_list_of_the_wrong_length_is_refused() {
    let mut product = CrossProduct::new(2, accuracy(), |_, _| Memorize::<u8, u8>::new(5)).unwrap();
    assert_eq!(product.predict(&[1]), Err(Error::WrongLength { expected: 2, found: 1 }));
    assert_eq!(
        product.observe(&[1, 2], &vec![0; 3]),
        Err(Error::WrongLength { expected: 2, found: 3 })
    );
    assert!(OutputCombination::new(0, accuracy(), |_, each| Ok(Coin::new(each))).is_err());
}

#[test]
fn four_levels_of_mixed_learners_pass_the_audit() {
    let blank = InputPartition::new(3, accuracy(), |part| {
        CrossProduct::pair(
            part,
            |each| vee_or_line(each.epsilon(), 0.0),
            |each| OutputCombination::pair(each, EarlyCoin::new, |each| Mean::new(each, 0.5)),
        )
    })
    .unwrap();
    passed(Audit::new(accuracy()).with_runs(40).with_answers(50).run(|random| {
        let parts = [(); 3].map(|()| (random_vee_or_line(random), random.random::<f64>()));
        let target = Target::new(
            |random| (random.random_range(0..3), (random.random_range(-10.0..10.0), ())),
            move |&(part, (x, ())): &(usize, (f64, ())), random| {
                let (curve, bias) = parts[part];
                (curve(x), (flip(bias, random), 2.0 + f64::from(flip(bias, random))))
            },
            move |&(part, (x, ())), &(y, (chance, mean)): &(f64, (f64, f64))| {
                let (curve, bias) = parts[part];
                (y - curve(x)).abs().max((chance - bias).abs()).max((mean - 2.0 - bias).abs())
            },
        );
        Ok((blank.clone(), target))
    }));
}

#[test]
fn a_replayed_learner_answers_as_the_original_does() {
    let mut random = Random::seed_from_u64(1);
    let blank =
        InputPartition::new(4, accuracy(), |each| vee_or_line(each.epsilon(), 0.0)).unwrap();
    let truths = [(); 4].map(|()| random_vee_or_line(&mut random));
    let mut original = Recorded::new(blank.clone());
    for _ in 0..60 {
        let saved = serde_json::to_string(original.observations()).unwrap();
        let loaded: Vec<_> = serde_json::from_str(&saved).unwrap();
        let resumed = Recorded::replay(blank.clone(), loaded).unwrap();
        let input: (usize, f64) = (random.random_range(0..4), random.random_range(-10.0..10.0));
        assert_eq!(resumed.predict(&input), original.predict(&input));
        original.observe(&input, &truths[input.0](input.1)).unwrap();
    }
    assert!((8..=16).contains(&original.observations().len()));
}
