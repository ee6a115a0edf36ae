//! Input-partition.

use kwik_compose::{Compose, Error, InputPartition, OpenPartition};
use kwik_core::audit::{Audit, Target, Verdict};
use kwik_core::{Accuracy, Coin, Learner, Mean, Memorize, Prediction};
use rand::RngExt;

use crate::support::{accuracy, flip, passed};

fn coins(parts: u64) -> InputPartition<u32, Coin> {
    InputPartition::new(parts, Accuracy::new(0.1, 0.05).unwrap(), |each| Ok(Coin::new(each)))
        .unwrap()
}

#[test]
fn the_transition_bound_is_the_textbook_one_and_saturates() {
    let entries = 6.0 * 6.0 * 2.0;
    let each = (f64::ln(2.0 * entries / 0.05) / 0.02).ceil();
    assert_eq!(coins(72).bound() as f64, entries * each);
    assert_eq!(coins(u64::MAX).bound(), u64::MAX);
}

#[test]
fn children_are_made_on_demand_up_to_the_declared_number() {
    let mut partition = coins(2);
    assert_eq!(partition.predict(&(7, ())), Ok(Prediction::Unknown));
    assert_eq!(partition.children().len(), 0);
    partition.observe(&(7, ()), &true).unwrap();
    partition.insert(3, partition.blank().with_counts(55, 220).unwrap()).unwrap();
    assert_eq!(partition.predict(&(3, ())), Ok(Prediction::Known(0.25)));
    assert_eq!(partition.observe(&(4, ()), &true), Err(Error::TooManyInputs { limit: 2 }));
    assert_eq!(partition.bound(), 440);
}

#[test]
fn a_saved_partition_is_checked_when_loaded() {
    let mut partition = coins(2);
    partition.observe(&(7, ()), &true).unwrap();
    partition.observe(&(3, ()), &false).unwrap();
    let saved = serde_json::to_string(&partition).unwrap();
    let load = |text: &str| serde_json::from_str::<InputPartition<u32, Coin>>(text);
    assert!(load(&saved).unwrap().children().eq(partition.children()));
    assert!(load(&saved.replace(r#""parts":2"#, r#""parts":1"#)).is_err());
    assert!(load(&saved.replace("[3,", "[7,")).is_err());
}

#[test]
fn the_first_saved_form_still_loads() {
    let saved = r#"{"parts": 2,
        "blank": {"known_after": 4, "heads": 0, "flips": 0},
        "children": [[7, {"known_after": 4, "heads": 1, "flips": 4}]]}"#;
    let partition: InputPartition<u32, Coin> = serde_json::from_str(saved).unwrap();
    assert_eq!(partition.predict(&(7, ())), Ok(Prediction::Known(0.25)));
    let mean = r#"{"known_after": 2, "noise": 1.0, "average": 3.5, "samples": 2}"#;
    let mean: Mean = serde_json::from_str(mean).unwrap();
    assert_eq!(mean.predict(&()), Ok(Prediction::Known(3.5)));
}

fn fair_coins(parts: u32) -> Target<'static, (u32, ()), f64, bool> {
    Target::real(move |random| (random.random_range(0..parts), ()), |_| 0.5, flip)
}

#[test]
fn it_passes_the_audit_only_because_delta_is_split() {
    let audit = Audit::new(accuracy()).with_runs(100).with_answers(300);
    let report = passed(audit.run(|_| Ok((coins(60), fair_coins(60)))));
    assert_eq!(report.most_unknown, report.bound);
    let unsplit = InputPartition::from_blank(60, Coin::new(accuracy())).unwrap();
    let report = audit.run(|_| Ok((unsplit.clone(), fair_coins(60)))).unwrap();
    assert_eq!(report.verdict, Verdict::Inaccurate);
}

#[test]
fn an_open_partition_passes_the_audit_and_bounds_the_parts_seen() {
    let blank = OpenPartition::new(accuracy(), |each| Ok(Coin::new(each))).unwrap();
    let audit = Audit::new(accuracy()).with_runs(100).with_answers(300);
    let report = passed(audit.run(|_| Ok((blank.clone(), fair_coins(60)))));

    let mut partition = blank;
    (0..60).for_each(|key| partition.observe(&(key, ()), &true).unwrap());
    let spent = |coin: &Coin| 2.0 * f64::exp(-0.02 * coin.bound() as f64);
    let delta: f64 = partition.children().map(|(_, coin)| spent(coin)).sum();
    assert!((0.04..=0.05).contains(&delta), "{delta}");
    assert_eq!(partition.bound_so_far(), report.most_unknown);
}

#[test]
fn parts_may_have_children_of_different_classes() {
    let coin = Coin::known_after(2).unwrap().map_input(|_: &u8| ()).map_observation(|&y| y == 1.0);
    let mut partition = InputPartition::from_blank(3, coin).unwrap();
    partition.insert("table", Memorize::new(10).unwrap().boxed()).unwrap();
    for (input, label) in [(("table", 4), 0.3), (("coin", 4), 1.0), (("coin", 5), 0.0)] {
        partition.observe(&input, &label).unwrap();
    }
    assert_eq!(partition.predict(&("table", 4)), Ok(Prediction::Known(0.3)));
    assert_eq!(partition.predict(&("coin", 9)), Ok(Prediction::Known(0.5)));
    assert_eq!(partition.bound(), 14);
}
