//! Input-partition.

use kwik_compose::{Error, InputPartition};
use kwik_core::{Accuracy, Coin, Learner, Prediction};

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
