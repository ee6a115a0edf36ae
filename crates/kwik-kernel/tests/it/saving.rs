//! Saving, seeds and bad input.

use kwik_kernel::{Agent, End, Episode, Error, MOST_INPUTS, Policy, Saved, Task};
use serde_json::json;

use crate::tasks::Toy;

#[test]
fn a_restored_agent_goes_on_as_the_first_does_on_any_number_of_threads() {
    let mut first = Toy::cart().learn(150, 3);
    let text = serde_json::to_string(&first.save()).unwrap();
    let mut second = Agent::restore(serde_json::from_str(&text).unwrap()).unwrap();
    Toy::cart().train(&mut first, 100);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| Toy::cart().train(&mut second, 100));
    assert_eq!(first.save(), second.save());
    assert_eq!(second.steps(), 250);
}

#[test]
fn damaged_files_are_refused() {
    let agent = Toy::cart().learn(60, 0);
    let saved = serde_json::to_value(agent.save()).unwrap();
    let damages = [
        ("/task/inputs", json!(3)),
        ("/rounds/0/0", json!(99)),
        ("/budget/0", json!(999)),
        ("/episodes/0/actions/0", json!(3)),
        ("/explorer/critic/width", json!(5)),
    ];
    for (place, value) in damages {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        assert!(
            Agent::restore(serde_json::from_value::<Saved>(damaged).unwrap()).is_err(),
            "{place}"
        );
    }
    let policy = serde_json::to_value(agent.best()).unwrap();
    assert_eq!(serde_json::from_value::<Policy>(policy.clone()).unwrap(), agent.best());
    for place in ["/scores/layers/1", "/scores/scaling/scale", "/seen/landmarks/0"] {
        let mut damaged = policy.clone();
        *damaged.pointer_mut(place).unwrap() = json!([1.0]);
        assert!(serde_json::from_value::<Policy>(damaged).is_err(), "{place}");
    }
}

#[test]
fn bad_input_is_an_error_and_teaches_nothing() {
    let task = Toy::cart().task;
    let wide = Agent::new(Task { inputs: MOST_INPUTS + 1, ..task.clone() }, 0);
    assert_eq!(wide.err(), Some(Error::Inputs(MOST_INPUTS + 1)));

    let mut agent = Agent::new(task, 0).unwrap();
    let episode = |last| Episode {
        observations: vec![0.0, 0.0, 0.0, last],
        actions: vec![1],
        rewards: vec![0.0],
        masks: Vec::new(),
        end: End::Terminated,
    };
    assert!(agent.record(vec![episode(0.0), episode(f64::NAN)]).is_err());
    assert_eq!(agent.steps(), 0);
    assert!(!agent.best().known(&[0.0, 0.0]).unwrap());

    // One step, which ended its episode, is little to plan on, but no error.
    agent.record(vec![episode(0.0)]).unwrap();
    agent.extend_budget(1);
    assert!(agent.next_round(&|| false).is_some());
    let policy = agent.best();
    assert!(policy.act(&[0.0], None).is_err() && policy.act(&[0.0, f64::INFINITY], None).is_err());
    assert_eq!(policy.act(&[0.0, 0.0], Some(&[false; 3])), Err(Error::NoActionAllowed));
    assert_eq!(policy.act(&[0.0, 0.0], Some(&[false, false, true])), Ok(2));
}
