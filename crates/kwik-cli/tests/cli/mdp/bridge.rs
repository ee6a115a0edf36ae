//! Gymnasium environments of a user's own, and their failures.

use super::*;

fn with_environments() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("own.py", fixture("environments.py"));
    scratch
}

fn run(class: &str) -> String {
    format!("run gym:own.py:{class} --reward-range 0,1 --deterministic --epsilon 0.001")
}

fn assert_has_no_range(s: &Scratch, env: &str) {
    let command = format!("run {env} --steps 10");
    let run = &s.json(&command)["runs"][0];
    assert!(run["lower"].is_null() && run["upper"].is_null(), "{run}");
    assert_contains(&s.ok(&command), "--reward-range");
}

#[test]
fn a_time_limit_is_no_ending_whatever_the_space_and_the_printing() {
    let s = with_environments();
    for class in ["Toll", "Chatty", "Vector", "Integers", "Keyed", "Bits", "Booleans"] {
        let run = &s.json(&run(class))["runs"][0];
        assert_close(number(run, "lower"), 1.0 / (1.0 - 0.95), 0.001);
    }
}

#[test]
fn states_keep_the_labels_of_their_space() {
    let s = with_environments();
    s.ok(&format!("{} --policy policy.csv", run("Toll")));
    assert_contains(&s.read("policy.csv"), "\n6,1,");
    s.ok("run gym:Blackjack-v1 --env-arg sab=false --reward-range -1,1 --steps 500 --policy cards.csv");
    assert_eq!(s.read("cards.csv").lines().count(), 1 + 32 * 11 * 2);
}

#[test]
fn each_failure_names_its_cause() {
    let s = with_environments();
    for (class, cause) in [
        ("Outside", "observation 7 is not in its space"),
        ("Raising", "ValueError: the arm fell off"),
        ("Dying", "exit status 7"),
        ("NotANumber", "reward nan"),
        ("OldStep", "old Gym API"),
        ("OldReset", "old Gym API"),
        ("OldPackage", "old `gym` package"),
        ("Tol", "its environments: Toll, "),
    ] {
        assert_contains(&s.fails(&run(class)), cause);
    }
    assert_contains(&s.fails("run gym:CartPole-v1 --agent interval"), "continuous");
    assert_contains(&s.fails("run gym:Taxi-v99"), "Taxi");
    assert_contains(&s.fails("run gym:nowhere:Env-v0"), "PYTHONPATH");
}

#[test]
fn a_missing_python_or_gymnasium_gets_the_remedy() {
    let s = Scratch::new();
    assert_contains(&s.fails("run gym:Taxi-v4 --python ./no-python"), "--python PATH");
    assert_eq!(s.shell("python3 -m venv --without-pip bare").code, 0);
    assert_contains(&s.fails("run gym:Taxi-v4 --python bare/bin/python"), "pip install gymnasium");
}

#[test]
fn a_table_must_be_there_and_be_true() {
    let s = with_environments();
    assert_contains(&s.fails("solve gym:own.py:Toll"), "env.P");
    assert_contains(&s.fails("solve gym:own.py:StaleTable"), "does not follow its own table");
}

#[test]
fn a_hanging_environment_is_ended() {
    let s = with_environments();
    assert_contains(&s.fails(&format!("{} --env-timeout 8", run("Hanging"))), "--env-timeout");
    assert_ne!(s.shell(&format!("kill -0 {}", s.read("pid"))).code, 0);
}

#[test]
fn a_wrapper_that_may_change_rewards_voids_the_table_and_its_range() {
    let s = with_environments();
    assert_contains(&s.fails("solve gym:own.py:rich_lake"), "the wrapper TransformReward");
    assert_has_no_range(&s, "gym:own.py:rich_lake");
    s.ok("run gym:own.py:Declaring --steps 10");
}

#[test]
fn a_reward_range_is_found_under_wrappers_that_keep_rewards() {
    let s = with_environments();
    assert_contains(&unwrapped(&s.ok("run gym:own:Lever-v0 --steps 10")), "rewards in [0, 1]");
    assert_has_no_range(&s, "gym:own:doubled_lever");
}

#[test]
fn an_automatic_reset_does_not_pass_for_a_step() {
    let s = with_environments();
    assert_close(number(&s.json(&run("resetting"))["runs"][0], "lower"), 19.0, 0.001);
    let mirrored = s.run(&format!("{} --json", run("mirrored_resetting")));
    match serde_json::from_str::<serde_json::Value>(&mirrored.stdout) {
        Ok(result) => assert_close(number(&result["runs"][0], "lower"), 19.0, 0.001),
        Err(_) => assert_contains(&mirrored.stderr, "AutoResetWrapper hides"),
    }
}

#[test]
fn a_table_may_be_on_a_wrapper_and_leave_out_where_episodes_end() {
    let s = with_environments();
    for name in ["table_on_wrapper", "NoRowsAtEnd", "NoKeysAtEnd"] {
        assert_close(number(&s.json(&format!("solve gym:own:{name}")), "value"), 1.0, 1e-6);
    }
}

#[test]
fn a_masked_action_is_never_taken_and_no_bound_counts_on_it() {
    let s = with_environments();
    let learnt = &s.json(&run("Masked"))["runs"][0];
    assert_close(number(learnt, "lower"), 10.0, 0.001);
    assert_close(number(learnt, "upper"), 10.0, 0.001);
    let solve = "solve gym:own:MaskedTable --env-arg listed=";
    assert_close(number(&s.json(&format!("{solve}false")), "value"), 10.0, 1e-6);
    assert_contains(&s.fails(&format!("{solve}true")), "masks state `5`, action `0`");
}

#[test]
fn blackjack_is_markov_only_without_naturals() {
    let s = Scratch::new();
    let play = "run gym:Blackjack-v1 --reward-range -1,1 --steps 1";
    let run = &s.json(play)["runs"][0];
    assert_eq!(run["refuted"][0]["assumption"], "markov");
    assert!(run["upper"].is_null());
    assert_eq!(s.run(&format!("{play} --env-arg sab=false")).stderr, "");
}
